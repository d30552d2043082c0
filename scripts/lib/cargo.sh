# shellcheck shell=bash
# The Rust toolchain and the release build.

if [[ ${CARGO_TARGET_DIR-} ]]; then
    CARGO_TARGET_DIR=$(readlink -m "$CARGO_TARGET_DIR")
elif [[ ! -w $ROOT/target && (-e $ROOT/target || ! -w $ROOT) ]]; then
    export CARGO_TARGET_DIR
    CARGO_TARGET_DIR=$CACHE/target-$(digest "$ROOT")
fi
TARGET=${CARGO_TARGET_DIR:-$ROOT/target}

# is_recent CARGO: whether it can build the workspace.
is_recent() {
    local wanted version
    wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$ROOT/Cargo.toml")
    read -r _ version _ < <("$1" --version 2>/dev/null) &&
        printf '%s\n' "$wanted" "$version" | sort --version-sort --check=quiet
}

# Puts such a cargo on the path: the one that is there, else rustup's, else the distribution's.
find_cargo() {
    local directory
    if is_recent cargo; then return; fi
    for directory in "${CARGO_HOME:-$HOME/.cargo}/bin" /usr/bin; do
        if is_recent "$directory/cargo"; then
            PATH=$directory:$PATH
            return
        fi
    done
    return 1
}

need_cargo() { need rust cc opencl-link; }

# build_release [ARGUMENT...]: builds the library and the command into $TARGET/release.
# shellcheck disable=SC2120 # The arguments are optional.
build_release() {
    local quiet=()
    need_cargo
    if [[ -e $TARGET/release/libzeglass.so ]]; then quiet=(--quiet); else say "building zeglass"; fi
    (cd "$ROOT" && cargo build --release --target-dir "$TARGET" "${quiet[@]}" "$@") </dev/null >&2
}
