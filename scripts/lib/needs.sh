# shellcheck shell=bash
# What a build or a run needs of any distribution. packaging/needs has the packages.

# Prints the names under which packaging/needs may know this system, the most exact first.
system_names() {
    local file line key value id='' version='' like=''
    for file in "${ZEGLASS_OS_RELEASE:-/etc/os-release}" /usr/lib/os-release /dev/null; do
        [[ ! -r $file ]] || break
    done
    while IFS= read -r line || [[ $line ]]; do
        line=${line#$'\xef\xbb\xbf'}
        IFS=$'= \t' read -r key value <<<"${line//[\"\'$'\r']/}"
        case $key in
        ID) id=$value ;;
        VERSION_ID) version=$value ;;
        ID_LIKE) like=$value ;;
        esac
    done <"$file"
    echo "$id-$version $id $like"
}

# look_up NEED SYSTEM...: prints the value for the first of these systems that has one.
look_up() {
    local wanted need system value
    for wanted in "${@:2}"; do
        while read -r need system value; do
            if [[ $need == "$1" && $system == "$wanted" ]]; then
                echo "$value"
                return
            fi
        done <"$ROOT/packaging/needs"
    done
}

# provide NEED...: installs these where apt can. Otherwise it says how to get them, and fails.
provide() {
    local need words value systems packages=() wanted=() elsewhere=()
    (($#)) || return 0
    read -ra systems < <(system_names)
    for need; do
        words=$(look_up "$need" '*') value=$(look_up "$need" "${systems[@]}")
        case $value in
        '') elsewhere+=("$words (on Debian: $(look_up "$need" debian))") ;;
        -*) elsewhere+=("$words, ${value#- }") ;;
        *) wanted+=("$words") && read -ra value <<<"$value" && packages+=("${value[@]}") ;;
        esac
        unset value
    done
    if has_apt && ((${#elsewhere[@]} == 0)); then
        need_packages "${packages[@]}"
        return
    fi
    for words in "${wanted[@]}" "${elsewhere[@]}"; do say "missing: $words"; done
    if ((${#packages[@]})); then
        say "to install the packages: $(look_up install "${systems[@]}") ${packages[*]}"
    fi
    return 2
}

# has NEED: whether the system can do it, however it came by the means.
has() {
    case $1 in
    tools) hash find getopt gzip tar 2>/dev/null ;;
    rust) find_cargo ;;
    cc) can_link ;;
    opencl-link) can_link -lOpenCL ;;
    esac
}

can_link() { cc -x c -o /dev/null - "$@" <<<'int main(void) { return 0; }' &>/dev/null; }

# need NEED...: provides those that are missing, or ends the script.
need() {
    local need missing=()
    for need; do has "$need" || missing+=("$need"); done
    provide "${missing[@]}" || exit 2
    for need in "${missing[@]}"; do
        has "$need" || die "its packages are installed, and still missing is: $(look_up "$need" '*')"
    done
}
