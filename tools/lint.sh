#!/usr/bin/env bash
source "$(dirname "$0")/common.sh"

# files PATTERN...: those under the chosen paths, each followed by a NUL.
files() {
    local pattern names=(-false)
    for pattern; do
        names+=(-o -path "$pattern")
    done
    find "${paths[@]}" \( -name .git -o -name node_modules -o -path "$root/build*" \) -prune \
        -o -type f \( "${names[@]}" \) -print0
}

check_layout() {
    files '*.[ch]' '*.cpp' | xargs -0r clang-format --dry-run --Werror
}

check_scripts() {
    files '*.sh' '*.bash' '*/debian/p*' "$root/dev" "$root/.ci/run" |
        xargs -0r shellcheck --external-sources --source-path=SCRIPTDIR
}

check_warnings() {
    compile all
}

check_analysis() {
    files '*.c' '*.cpp' | xargs -0r -n 4 -P "$(nproc)" clang-tidy --quiet -p "$build" 2>&1 |
        sed -E '/^[0-9]+ warnings? (generated|treated)/d'
}

paths=()
for path in "${@:-$root}"; do
    [[ -e $path ]] || die "$path does not exist"
    paths+=("$(realpath "$path")")
done
checks=(layout scripts analysis)
(($#)) || checks+=(warnings)

need build lint
build=$build/lint
cmake_options+=(-DCMAKE_C_FLAGS=-Werror)
configure
failures=0
for check in "${checks[@]}"; do
    began=$SECONDS verdict=ok
    "check_$check" || verdict=FAILED failures=$((failures + 1))
    printf '%-9s %-6s %4d s\n' "$check" "$verdict" $((SECONDS - began))
done
((!failures))
