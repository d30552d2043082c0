# shellcheck shell=bash
# The layer over PoCL, with a Mesa that exports its memory.
private_caches
private_display
recent_mesa
llvmpipe
udmabuf_stand_in
layer_over_pocl
