# shellcheck shell=bash
# The ICD on the software Level Zero device, with a Mesa that exports its memory.
private_caches
private_display
recent_mesa
llvmpipe
udmabuf_stand_in
software_device
