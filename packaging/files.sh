# shellcheck shell=bash
# The files of an installation, the same for the package, the tarball and scripts/install.

# lay_out TREE PREFIX: puts them in TREE, as they will be under PREFIX. None holds the prefix.
lay_out() {
    local tree=$1 prefix=$2 command=$TARGET/release/zeglass
    local share=$tree$prefix/share
    install -Dm755 "$command" "$tree$prefix/bin/zeglass"
    install -Dm644 "$TARGET/release/libzeglass.so" "$tree$prefix/lib/zeglass/libzeglass.so"

    mkdir -p "$share/man/man1"
    "$command" manual "$share/man/man1"
    gzip -9n "$share"/man/man1/*.1
    completion bash "$share/bash-completion/completions/zeglass"
    completion fish "$share/fish/vendor_completions.d/zeglass.fish"
    # Debian keeps zsh's own directory for what is installed by hand.
    if [[ $prefix == /usr ]] && is_like_debian; then
        completion zsh "$share/zsh/vendor-completions/_zeglass"
    else
        completion zsh "$share/zsh/site-functions/_zeglass"
    fi

    install -Dm644 "$ROOT/LICENSE" "$share/doc/zeglass/copyright"
    crate_licences | gzip -9n | install -Dm644 /dev/stdin "$share/doc/zeglass/crate-licences.gz"
    install -Dm644 -t "$share/doc/zeglass" "$ROOT"/docs/{command,troubleshooting}.md
    install -Dm644 -t "$share/doc/zeglass/examples" "$ROOT"/examples/*/share.*
}

# lay_out_registration TREE PREFIX ETC: adds the file by which loaders find the driver.
lay_out_registration() {
    mkdir -p "$1$3/OpenCL/vendors"
    echo "$2/lib/zeglass/libzeglass.so" >"$1$3/OpenCL/vendors/zeglass.icd"
}

# Prints the licences of the crates that are linked in, as their sources have them.
crate_licences() {
    local name version licence sources file workspace=(--quiet --locked --manifest-path "$ROOT/Cargo.toml")
    sources=$(cargo metadata "${workspace[@]}" --format-version 1 --filter-platform x86_64-unknown-linux-gnu |
        grep -o '"manifest_path":"[^"]*' | sed 's/^"manifest_path":"//; s|/Cargo.toml$||')
    cargo tree "${workspace[@]}" --package zeglass --package zeglass-cli --edges normal,no-proc-macro \
        --prefix none --no-dedupe --format '{p} {l}' | grep -v '^zeglass\|^$' | LC_ALL=C sort -u |
        while read -r name version licence; do
            printf '==== %s %s: %s\n\n' "$name" "$version" "$licence"
            for file in "$(grep -m1 -F "/$name-${version#v}" <<<"$sources")"/{LICEN[CS]E,COPYING,NOTICE}*; do
                if [[ -f $file ]]; then cat "$file" && echo; fi
            done
        done
}

completion() {
    "$TARGET/release/zeglass" completions "$1" | install -Dm644 /dev/stdin "$2"
}
