# shellcheck shell=bash
# The machine's own drivers and display, with zeglass registered before its other platforms.
private_caches
[[ ${DISPLAY-} ]] || private_display

drivers=("$LIBRARY")
for file in /etc/OpenCL/vendors/*.icd; do
    if [[ -r $file && $(<"$file") != *libzeglass* ]]; then drivers+=("$(<"$file")"); fi
done
register_drivers "${drivers[@]}"
