# shellcheck shell=bash
# What the commands of ./dev share.
set -euo pipefail

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
build=$(realpath -m "${MOLT_BUILD:-$root/build}")
cmake_options=()
PATH=$PATH:/usr/sbin:/sbin

die() {
    echo "dev: $*" >&2
    exit 2
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        echo "$output" >&2
        return 1
    }
}

# A line of a list is a package, and perhaps a program that makes it unnecessary.
missing_packages() {
    local list package program installed
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n')
    for list; do
        while read -r package program; do
            [[ -z $package || $package == \#* ]] && continue
            [[ -n $program ]] && command -v "$program" >/dev/null && continue
            grep -qxF "installed $package" <<<"$installed" || echo "$package"
        done <"$root/tools/packages/$list.txt"
    done | sort -u
}

# need LIST...: installs what is missing of tools/packages/LIST.txt.
need() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian: install the equivalents of tools/packages/ yourself." >&2
        return
    fi
    local missing as_root=()
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    ((EUID == 0)) || as_root=(sudo)
    quietly "${as_root[@]}" "$root/tools/install-packages.sh" "${missing[@]}"
}

use_sanitizers() {
    build=$build/sanitize
    cmake_options+=(-DMOLT_SANITIZE=ON)
}

# Runs every time, so that it finds the libraries that `need` has just installed.
configure() {
    [[ -e $build/CMakeCache.txt ]] || cmake_options+=(-G Ninja)
    if command -v ccache >/dev/null; then
        cmake_options+=(-DCMAKE_C_COMPILER_LAUNCHER=ccache)
    fi
    quietly cmake -S "$root" -B "$build" "${cmake_options[@]}"
}

# compile TARGET...
compile() {
    configure
    if [[ -t 2 ]]; then
        cmake --build "$build" --parallel "$(nproc)" --target "$@" >&2
    else
        cmake --build "$build" --parallel "$(nproc)" --target "$@" | sed '/^\[[0-9]/d; /^ninja: no work/d' >&2
    fi
}

# Snapshots are read-only.
remove_tree() {
    chmod -R u+rwX "$1" 2>/dev/null || true
    rm -rf "$1"
}
