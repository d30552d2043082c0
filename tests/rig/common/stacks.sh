# shellcheck shell=bash
# The OpenCL and GL stacks from which the rigs are put together.
# shellcheck disable=SC2153 # ROOT and LIBRARY come from scripts/rig.

# register_drivers LIBRARY...: makes these the only OpenCL drivers, in this order.
register_drivers() {
    local vendors=$RIG_TMP/vendors file index
    need_packages ocl-icd-libopencl1
    mkdir "$vendors"
    # Loaders take the files as the directory lists them, whatever their names.
    for ((index = 0; index < $#; index++)); do : >"$vendors/driver-$index.icd"; done
    while read -r file; do
        echo "$1" >"$file"
        shift
    done < <(find "$vendors" -type f)
    rig_set OCL_ICD_VENDORS "$vendors"
    rig_set OCL_ICD_PLATFORM_SORT none
}

level_zero_validation() {
    rig_default ZE_ENABLE_VALIDATION_LAYER 1
    rig_default ZE_ENABLE_PARAMETER_VALIDATION 1
}

system_mesa() {
    need_packages libegl1 libgl1 libgles2 libopengl0 libegl-mesa0 libglx-mesa0 libgl1-mesa-dri libgbm1
}

# Mesa 25 or later, the first with the interop calls on EGL and export from llvmpipe: the system's
# if it is that new, else the one in Debian 12's backports.
recent_mesa() {
    local version root libraries
    system_mesa
    version=$(dpkg-query -Wf '${Version}\n' libegl-mesa0)
    if ((${version%%.*} >= 25)); then return; fi
    root=$(unpacked_packages mesa bookworm-backports mesa-libgallium libegl-mesa0 libglx-mesa0 \
        libgbm1 libgl1-mesa-dri libdrm2 libdrm-intel1 libdrm-amdgpu1 libdrm-common)
    libraries=$root/usr/lib/x86_64-linux-gnu
    rig_prepend LD_LIBRARY_PATH "$libraries"
    rig_set GBM_BACKENDS_PATH "$libraries/gbm"
    rig_set LIBGL_DRIVERS_PATH "$libraries/dri"
}

llvmpipe() {
    rig_set LIBGL_ALWAYS_SOFTWARE 1
    rig_set GALLIUM_DRIVER llvmpipe
    rig_set __GLX_VENDOR_LIBRARY_NAME mesa
    rig_set __EGL_VENDOR_LIBRARY_FILENAMES /usr/share/glvnd/egl_vendor.d/50_mesa.json
}

# zink on lavapipe, with a stand-in for the render node that it wants.
zink() {
    local version stand_in lavapipe
    system_mesa
    version=$(dpkg-query -Wf '${Version}\n' libegl-mesa0)
    ((${version%%.*} >= 26)) || die "zink needs Mesa 26: use scripts/rig --latest"
    need_packages mesa-vulkan-drivers libdrm-dev
    stand_in=$(shared_library render-node -I/usr/include/libdrm "$ROOT"/tests/rig/common/render_node.c \
        -Wl,--no-as-needed -ldrm)
    rig_prepend LD_PRELOAD "$stand_in"

    lavapipe=(/usr/share/vulkan/icd.d/lvp_icd*.json)
    rig_set VK_DRIVER_FILES "${lavapipe[0]}"
    rig_set LIBGL_ALWAYS_SOFTWARE 1
    rig_set MESA_LOADER_DRIVER_OVERRIDE zink
    rig_set GALLIUM_DRIVER zink
    # Xvfb has no DRI3.
    rig_set LIBGL_KOPPER_DRI2 1
}

udmabuf_stand_in() {
    local library
    library=$(shared_library udmabuf "$ROOT"/tests/rig/common/udmabuf.c)
    rig_prepend LD_PRELOAD "$library"
}

# The ICD on the software Level Zero device.
software_device() {
    local runtime library
    need_packages libze1 libze-dev opencl-c-headers intel-opencl-icd
    runtime=$(python_packages cpu-runtime intel-opencl-rt==2026.2.1 intel-cmplr-lib-rt==2026.2.1 \
        tbb==2023.2.0)
    library=$(shared_library softze -pthread -fvisibility=hidden -Wno-unused-parameter \
        -Wno-missing-field-initializers -Wl,-z,nodelete,-z,defs "$ROOT"/tests/rig/soft/device/*.[ch])
    rig_set SOFTZE_RUNTIME "$runtime/lib/libintelocl.so"
    rig_set ZE_ENABLE_ALT_DRIVERS "$library"
    level_zero_validation
    register_drivers "$LIBRARY"
}

# The layer over PoCL.
layer_over_pocl() {
    local library
    need_packages pocl-opencl-icd
    register_drivers "$(</etc/OpenCL/vendors/pocl.icd)"
    rig_set OPENCL_LAYERS "$LIBRARY"
    if [[ ${ZEGLASS_RIG_GPU-} == 1 ]]; then
        need_packages opencl-c-headers
        library=$(shared_library as-gpu "$ROOT"/tests/rig/common/as_gpu.c)
        # The last in the list is nearest to the application, so zeglass still sees a CPU.
        rig_set OPENCL_LAYERS "$LIBRARY:$library"
    fi
}
