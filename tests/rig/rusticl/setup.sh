# shellcheck shell=bash
# Mesa's rusticl sharing with GL, both on zink over lavapipe. It needs Mesa 26: use --latest.
#   RUSTICL_LAYER=1 puts the layer over it.

rusticl() {
    local version stand_in lavapipe
    system_mesa
    version=$(dpkg-query -Wf '${Version}\n' libegl-mesa0)
    ((${version%%.*} >= 26)) || die "the rusticl rig needs Mesa 26: use scripts/rig --latest"
    need_packages mesa-opencl-icd mesa-vulkan-drivers libdrm-dev
    stand_in=$(shared_library render-node -I/usr/include/libdrm "$RIG/render_node.c" \
        -Wl,--no-as-needed -ldrm)
    rig_prepend LD_PRELOAD "$stand_in"

    lavapipe=(/usr/share/vulkan/icd.d/lvp_icd*.json)
    rig_set VK_DRIVER_FILES "${lavapipe[0]}"
    rig_set RUSTICL_ENABLE zink:0
    rig_set LIBGL_ALWAYS_SOFTWARE 1
    rig_set MESA_LOADER_DRIVER_OVERRIDE zink
    rig_set GALLIUM_DRIVER zink
    # Xvfb has no DRI3.
    rig_set LIBGL_KOPPER_DRI2 1
    register_drivers "$(</etc/OpenCL/vendors/rusticl.icd)"
}

private_caches
private_display
udmabuf_stand_in
rusticl
if [[ ${RUSTICL_LAYER-} == 1 ]]; then rig_set OPENCL_LAYERS "$LIBRARY"; fi
