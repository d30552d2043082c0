# shellcheck shell=bash
# Mesa's rusticl sharing with GL, both on zink over lavapipe. It needs Mesa 26: use --latest.
#   RUSTICL_LAYER=1 puts the layer over it.

rusticl() {
    zink
    need_packages mesa-opencl-icd
    rig_set RUSTICL_ENABLE zink:0
    register_drivers "$(</etc/OpenCL/vendors/rusticl.icd)"
}

private_caches
private_display
udmabuf_stand_in
rusticl
if [[ ${RUSTICL_LAYER-} == 1 ]]; then rig_set OPENCL_LAYERS "$LIBRARY"; fi
