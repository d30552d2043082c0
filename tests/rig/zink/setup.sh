# shellcheck shell=bash
# The layer over PoCL, with a GL driver that offers exports and must not be asked. Use --latest.
private_caches
private_display
udmabuf_stand_in
zink
layer_over_pocl
