# shellcheck shell=bash
# Downloads and builds that are made once, and shared by all checkouts and concurrent runs.

CACHE=$(readlink -m "${XDG_CACHE_HOME:-$HOME/.cache}/zeglass-rig")

# digest WORD...: a short name for these words.
digest() {
    local sum
    sum=$(printf '%s\0' "$@" | sha256sum)
    echo "${sum:0:16}"
}

# cached NAME KEY FILL [ARGUMENT...]: prints a directory that `FILL DIRECTORY ARGUMENT...` has
# filled for this KEY. It is filled in place, since some contents cannot be moved, and counts only
# once it is marked complete; what an interrupted run left is thrown away.
cached() {
    local directory fill=$3
    directory=$CACHE/$1-$(digest "$2")
    shift 3
    if [[ ! -e $directory/.complete ]]; then
        mkdir -p "$CACHE"
        (
            flock --nonblock 9 || { say "waiting for another run to make $directory" && flock 9; }
            [[ ! -e $directory/.complete ]] || exit 0
            rm -rf --one-file-system "$directory"
            mkdir "$directory"
            "$fill" "$directory" "$@" </dev/null >&2 9>&-
            touch "$directory/.complete"
        ) 9>"$directory.lock"
    fi
    echo "$directory"
}

# shared_library NAME ARGUMENT...: prints the path of NAME.so, compiled with these arguments to cc.
# Those that are files make the key by their contents; headers are listed for that reason alone.
shared_library() {
    local name=$1 argument files=() flags=() key directory
    shift
    for argument; do
        if [[ -f $argument ]]; then files+=("$argument"); else flags+=("$argument"); fi
    done
    key="$(cat /etc/debian_version "${files[@]}" | sha256sum) ${flags[*]}"
    directory=$(cached "$name" "$key" compile "$name" "$@")
    echo "$directory/$name.so"
}

compile() {
    local directory=$1 name=$2 argument arguments=()
    shift 2
    for argument; do [[ $argument == *.h ]] || arguments+=("$argument"); done
    need_packages gcc libc6-dev
    say "compiling $name.so"
    "${CC:-cc}" -O2 -g -Wall -Wextra -shared -fPIC -o "$directory/$name.so" "${arguments[@]}"
}

# python_packages NAME REQUIREMENT...: prints a virtual environment that holds them.
python_packages() {
    cached "$1" "${*:2}" fill_virtual_environment "${@:2}"
}

fill_virtual_environment() {
    need_packages python3-venv ca-certificates
    say "downloading ${*:2} from PyPI into $1"
    /usr/bin/python3 -m venv "$1"
    "$1/bin/pip" install --no-cache-dir --disable-pip-version-check --only-binary :all: "${@:2}"
}
