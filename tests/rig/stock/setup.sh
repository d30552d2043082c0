# shellcheck shell=bash
# The layer over PoCL and the system's own Mesa. Nothing is simulated.
private_caches
private_display
system_mesa
llvmpipe
layer_over_pocl
