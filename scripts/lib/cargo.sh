# shellcheck shell=bash
# The Rust toolchain and the release build.

if [[ ${CARGO_TARGET_DIR-} ]]; then
    CARGO_TARGET_DIR=$(readlink -m "$CARGO_TARGET_DIR")
elif [[ ! -w $ROOT/target && (-e $ROOT/target || ! -w $ROOT) ]]; then
    export CARGO_TARGET_DIR
    CARGO_TARGET_DIR=$CACHE/target-$(digest "$ROOT")
fi
TARGET=${CARGO_TARGET_DIR:-$ROOT/target}

cargo_is_recent() {
    local wanted version
    wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$ROOT/Cargo.toml")
    read -r _ version _ < <(cargo --version 2>/dev/null) &&
        printf '%s\n' "$wanted" "$version" | sort --version-sort --check=quiet
}

# Puts a cargo that can build the workspace on the path: the user's, else Debian's newest.
need_cargo() {
    need_packages gcc libc6-dev pkgconf ca-certificates
    if ! command -v cargo >/dev/null && [[ -x ${CARGO_HOME:-$HOME/.cargo}/bin/cargo ]]; then
        PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
    fi
    if cargo_is_recent; then return; fi
    need_packages rustc-web cargo-web
    PATH=/usr/bin:$PATH
    cargo_is_recent || die "$(cargo --version) is too old for Cargo.toml: install one with rustup"
}

# build_release [ARGUMENT...]: builds the library and the command into $TARGET/release.
# shellcheck disable=SC2120 # The arguments are optional.
build_release() {
    local quiet=()
    need_cargo
    need_packages libgbm-dev ocl-icd-opencl-dev
    if [[ -e $TARGET/release/libzeglass.so ]]; then quiet=(--quiet); else say "building zeglass"; fi
    (cd "$ROOT" && cargo build --release --target-dir "$TARGET" "${quiet[@]}" "$@") </dev/null >&2
}
