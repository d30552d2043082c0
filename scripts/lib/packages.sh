# shellcheck shell=bash
# Debian packages: installed from the system's release, or unpacked beside it from another.

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "this needs root, and there is no sudo: $*"
    fi
}

is_like_debian() { [[ " $(system_names) " == *" debian "* ]]; }

has_apt() { hash dpkg-query apt-get 2>/dev/null && is_like_debian; }

# need_packages PACKAGE...: installs those that are missing.
need_packages() {
    local package installed missing=()
    (($#)) || return 0
    has_apt || die "this needs Debian's apt, to install: $*"
    # shellcheck disable=SC2016 # The variables are dpkg's.
    installed=$(dpkg-query -Wf '${db:Status-Status}:${Package} ' "$@" 2>/dev/null || true)
    for package; do
        [[ " $installed" == *" installed:$package "* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "installing Debian packages: ${missing[*]}"
    mkdir -p "$CACHE" || return
    (
        # apt waits for dpkg's lock, but fails at once on the lock of its lists.
        flock 9
        as_root apt-get update -q || say "going on with the package lists at hand"
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends \
            --no-remove -o DPkg::Lock::Timeout=600 "${missing[@]}"
    ) 9>"$CACHE/apt.lock" </dev/null >&2
}

# Prints the address from which apt takes Debian's main archive.
debian_mirror() {
    local mirror
    # shellcheck disable=SC2016 # The variables are apt's.
    mirror=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' \
        'Identifier: Packages' 'Component: main' |
        awk '!found && $1 ~ /^(bookworm|trixie|forky|sid|(old)*stable|testing|unstable)$/ {
            found = 1; print $2 }')
    [[ $mirror ]] || die "apt's sources name no Debian mirror"
    echo "${mirror%/}"
}

# unpacked_packages NAME SUITE PACKAGE...: prints a directory with these packages of that suite
# unpacked in it. The system's apt configuration and packages stay as they are.
unpacked_packages() {
    cached "$1" "${*:2}" unpack_packages "${@:2}"
}

unpack_packages() {
    local directory=$1 suite=$2 apt=$1/apt mirror file
    shift 2
    say "unpacking from $suite into $directory: $*"
    mirror=$(debian_mirror)
    mkdir -p "$apt"/{lists/partial,cache,parts}
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" \
        >"$apt/sources.list"
    local options=(
        -q -o "Dir::Etc::SourceList=$apt/sources.list" -o "Dir::Etc::SourceParts=$apt/parts"
        -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt/cache" -o Dir::State::Status=/dev/null
        -o Acquire::Languages=none -o Acquire::Check-Valid-Until=false -o Acquire::Retries=3
        -o "APT::Sandbox::User=$(id -un)"
    )
    apt-get "${options[@]}" update --error-on=any
    (cd "$apt" && apt-get "${options[@]}" download "$@")
    for file in "$apt"/*.deb; do dpkg-deb --extract "$file" "$directory"; done
    rm -rf "$apt"
}

# copy_network_settings ROOT: lets another Debian root reach its packages the way this system does.
copy_network_settings() {
    local path
    for path in /etc/hosts /etc/resolv.conf /etc/pip.conf /usr/local/share/ca-certificates; do
        if [[ -e $path ]]; then as_root cp -rLT "$path" "$1$path"; fi
    done
    {
        apt-config dump | grep -E '^Acquire::https?::' || true
        echo 'Acquire::Check-Valid-Until "false";'
    } | as_root tee "$1/etc/apt/apt.conf.d/90rig" >/dev/null
}
