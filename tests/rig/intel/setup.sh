# shellcheck shell=bash
# Intel's unmodified Level Zero driver, compiler and Mesa's iris, on a simulated i915 render node.
#   SIM_DEVICE  kbl (UHD 620), tgl (Tiger Lake, the default), dg2 (Arc A770) or mtl (Meteor Lake)
#   SIM_OPENCL  zeglass (the default), intel (Intel's own OpenCL driver), layer (zeglass over it)
#   SIM_TRACE   if set, refused ioctls and the journal go to standard error

# simulated_node DIRECTORY PCI_ID REVISION SLOT: the part of /dev and /sys that the drivers read.
simulated_node() {
    local root=$1 pci_id=$2 revision=$3 slot=$4
    local device=devices/pci0000:00/$slot
    local pci=$root/sys/$device
    mkdir -p "$pci"/drm/{card0,renderD128} "$root"/dev/dri/by-path \
        "$root"/sys/{dev/char,class/drm,bus/pci/devices}

    # The size and the sticky bit are how sim/files.c knows the node.
    truncate -s 915 "$root/dev/dri/renderD128"
    chmod 1666 "$root/dev/dri/renderD128"
    ln -s ../renderD128 "$root/dev/dri/by-path/pci-$slot-render"

    ln -s "../../$device/drm/renderD128" "$root/sys/dev/char/226:128"
    ln -s "../../$device/drm/renderD128" "$root/sys/class/drm/renderD128"
    ln -s "../../../$device" "$root/sys/bus/pci/devices/$slot"
    ln -s "../../../$slot" "$pci/drm/renderD128/device"
    ln -s ../../../bus/pci "$pci/subsystem"
    printf 'MAJOR=226\nMINOR=128\nDEVNAME=dri/renderD128\n' >"$pci/drm/renderD128/uevent"
    printf 'DRIVER=i915\nPCI_SLOT_NAME=%s\n' "$slot" >"$pci/uevent"
    echo 0x8086 | tee "$pci/vendor" >"$pci/subsystem_vendor"
    echo "$pci_id" | tee "$pci/device" >"$pci/subsystem_device"
    echo "$revision" >"$pci/revision"
    echo 1300 >"$pci/drm/card0/gt_max_freq_mhz"

    rig_set SIM_ROOT "$root"
    rig_set SIM_PCI_ID "$pci_id"
    rig_set SIM_REVISION "$revision"
}

simulated_gpu() {
    local stand_in
    case ${SIM_DEVICE:-tgl} in
    kbl) simulated_node "$RIG_TMP/node" 0x5917 0x07 0000:00:02.0 ;;
    tgl) simulated_node "$RIG_TMP/node" 0x9a49 0x01 0000:00:02.0 ;;
    dg2) simulated_node "$RIG_TMP/node" 0x56a0 0x08 0000:03:00.0 ;;
    mtl) simulated_node "$RIG_TMP/node" 0x7d55 0x08 0000:00:02.0 ;;
    *) die "SIM_DEVICE is one of kbl, tgl, dg2 and mtl" ;;
    esac
    rig_set SIM_DEVICE "${SIM_DEVICE:-tgl}"
    need_packages libdrm-dev
    # Fortified headers would define some of the functions that the library replaces.
    stand_in=$(shared_library sim-i915 -D_GNU_SOURCE -U_FORTIFY_SOURCE -I/usr/include/libdrm \
        -fno-delete-null-pointer-checks -Wno-nonnull-compare "$RIG"/sim/*.[ch])
    rig_prepend LD_PRELOAD "$stand_in"
    # Every buffer object holds a descriptor.
    ulimit -n "$(ulimit -Hn)"
}

# Mesa falls back to llvmpipe without a word, and tests would then pass without showing anything.
require_iris() {
    local name assignments=() directory renderer
    directory=$(cached renderer "$(cat "$RIG/renderer.c" /etc/debian_version)" compile_renderer)
    for name in "${!RIG_VARIABLES[@]}"; do assignments+=("$name=${RIG_VARIABLES[$name]}"); done
    renderer=$(env "${assignments[@]}" "$directory/renderer") || die "GL does not start"
    [[ $renderer == *Intel* ]] || die "GL fell back to software: $renderer"
}

compile_renderer() {
    need_packages libegl-dev
    "${CC:-cc}" -Wall -Wextra -o "$1/renderer" "$RIG/renderer.c" -lEGL
}

intel_platform() {
    local intel
    need_packages libze1 intel-opencl-icd
    intel=$(</etc/OpenCL/vendors/intel.icd)
    case ${SIM_OPENCL:-zeglass} in
    zeglass) level_zero_validation && register_drivers "$LIBRARY" ;;
    intel) register_drivers "$intel" ;;
    layer) register_drivers "$intel" && rig_set OPENCL_LAYERS "$LIBRARY" ;;
    *) die "SIM_OPENCL is one of zeglass, intel and layer" ;;
    esac
}

private_caches
recent_mesa
rig_set __EGL_VENDOR_LIBRARY_FILENAMES /usr/share/glvnd/egl_vendor.d/50_mesa.json
# Xvfb has no DRI3, so GLX would be llvmpipe's: this rig has no display.
rig_set DISPLAY ""
simulated_gpu
intel_platform
require_iris
