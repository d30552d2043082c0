# shellcheck shell=bash
# The life of a rig: its variables, scratch directory, X display and command.

declare -A RIG_VARIABLES
RIG_PROCESSES=()
# Words that a rig puts before the command.
RIG_WRAPPER=()

# rig_set NAME VALUE: sets a variable for the command alone, so that no preloaded stand-in reaches
# the tools that set the rig up.
rig_set() { RIG_VARIABLES[$1]=$2; }

# rig_default NAME VALUE: the same, unless the caller has set it.
rig_default() { [[ -v $1 ]] || rig_set "$1" "$2"; }

# rig_prepend NAME VALUE: puts VALUE first in a list with colons.
rig_prepend() {
    local rest=${RIG_VARIABLES[$1]-${!1-}}
    rig_set "$1" "$2${rest:+:$rest}"
}

# A rig started inside another begins from the outer one's caller: each variable that still has
# the outer rig's value goes back to what it was.
leave_outer_rig() {
    local name given before
    for name in ${ZEGLASS_RIG_CHANGED-}; do
        given=ZEGLASS_RIG_GIVEN_$name before=ZEGLASS_RIG_BEFORE_$name
        if [[ ${!name-} == "${!given-}" ]]; then
            if [[ -v $before ]]; then export "$name=${!before}"; else unset "$name"; fi
        fi
        unset "$given" "$before"
    done
    unset ZEGLASS_RIG_CHANGED
}

close_rig() {
    if ((${#RIG_PROCESSES[@]})); then
        kill "${RIG_PROCESSES[@]}" 2>/dev/null || true
        wait "${RIG_PROCESSES[@]}" 2>/dev/null || true
    fi
    rm -rf "$RIG_TMP"
}

open_rig() {
    # shellcheck disable=SC2034 # For the rig's setup.sh.
    RIG=$ROOT/tests/rig/$1
    LIBRARY=$TARGET/release/libzeglass.so
    RIG_TMP=$(mktemp -d -t zeglass-rig.XXXXXX)
    trap close_rig EXIT
    rig_set ZEGLASS_RIG "$1"
    rig_set ZEGLASS_RIG_LIBRARY "$LIBRARY"
}

# Keeps what the drivers compile out of the user's own caches.
private_caches() {
    local directory
    directory=$CACHE/compiled-$(digest "$ROOT")
    mkdir -p "$directory"/{mesa,pocl,neo}
    rig_default ZEGLASS_CACHE_DIR "$directory/zeglass"
    rig_default MESA_SHADER_CACHE_DIR "$directory/mesa"
    rig_default POCL_CACHE_DIR "$directory/pocl"
    rig_default NEO_CACHE_DIR "$directory/neo"
}

private_display() {
    local number
    need_packages xvfb libgl1-mesa-dri
    mkfifo "$RIG_TMP/display"
    # Without -noreset the server restarts when its last client leaves, and refuses the next one.
    # It has a session of its own, out of reach of the terminal's ^C, and dies with this script.
    setsid setpriv --pdeathsig TERM Xvfb -displayfd 3 -noreset -nolisten tcp -screen 0 1280x800x24 \
        3>"$RIG_TMP/display" </dev/null &>"$RIG_TMP/xvfb.log" &
    RIG_PROCESSES+=($!)
    read -r -t 120 number <"$RIG_TMP/display" || die "Xvfb did not start: $(<"$RIG_TMP/xvfb.log")"
    rig_set DISPLAY ":$number"
}

# Runs the command, passes signals on to it, and exits with its status.
run_in_rig() {
    local name signal child status assignments=("ZEGLASS_RIG_CHANGED=${!RIG_VARIABLES[*]}")
    for name in "${!RIG_VARIABLES[@]}"; do
        assignments+=({,ZEGLASS_RIG_GIVEN_}"$name=${RIG_VARIABLES[$name]}")
        if [[ -v $name ]]; then assignments+=("ZEGLASS_RIG_BEFORE_$name=${!name}"); fi
    done
    # A trap runs only between commands or during `wait`, so the command goes to the background,
    # where bash would take its standard input away and make it ignore INT and QUIT.
    setpriv --pdeathsig KILL env --default-signal=INT,QUIT "${assignments[@]}" \
        "${RIG_WRAPPER[@]}" "$@" <&0 &
    child=$!
    for signal in HUP INT QUIT TERM USR1 USR2; do
        # shellcheck disable=SC2064 # Expanded now, on purpose.
        trap "kill -$signal $child 2>/dev/null || true" "$signal"
    done
    while status=0 && { wait "$child" || status=$?; } && kill -0 "$child" 2>/dev/null; do :; done
    exit "$status"
}
