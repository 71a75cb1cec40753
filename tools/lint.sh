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

product_files() {
    local file
    files "$@" | while read -rd '' file; do
        [[ $file == "$root"/tests/* ]] || printf '%s\0' "$file"
    done
}

check_layout() {
    files '*.[ch]' '*.cpp' | xargs -0r clang-format --dry-run --Werror
}

check_scripts() {
    files '*.sh' '*.bash' '*/debian/p*' "$root/dev" "$root/.ci/run" |
        xargs -0r shellcheck --external-sources --source-path=SCRIPTDIR
}

# Libraries keep some headers among the machine's own, which must not stand in for aarch64's.
link_library_headers() {
    local header
    rm -rf "$1"
    mkdir "$1"
    for header in "/usr/include/$(cc -print-multiarch)"/*; do
        [[ -e /usr/aarch64-linux-gnu/include/${header##*/} ]] || ln -s "$header" "$1"
    done
}

# Runs the build's own commands with another compiler, and links nothing.
check_aarch64() {
    local sources compiler
    mapfile -d '' sources < <(product_files '*.c')
    link_library_headers "$build/library-headers"
    compiler="$(command -v ccache) aarch64-linux-gnu-gcc -idirafter library-headers"
    jq -j --arg compiler "$compiler" '
        map(select(.file | IN($ARGS.positional[]))) | unique_by(.file)[] | .command |
        sub("^[^ ]+"; $compiler) | sub(" -o [^ ]+"; " -g0 -o /dev/null") + "\u0000"' \
        "$build/compile_commands.json" --args "${sources[@]}" |
        (cd "$build" && xargs -0r -n 1 -P "$(nproc)" sh -c)
}

# Prints each name that two definitions share, where one lies under the chosen paths. The macros of
# sys/queue.h define structs too.
shared_struct_names() {
    local chosen
    chosen=$(product_files '*.[ch]' | tr '\0' '\n')
    local paths=("$root")
    product_files '*.[ch]' | xargs -0 grep -HnoE '\<(struct|union) \w+ \{|[A-Z]_HEAD\(\w+,' |
        sed -E 's/:(struct |union |[A-Z]_HEAD\()(\w+).*$/:\2/' |
        chosen=$chosen awk -F : '
            { count[$3]++; places[$3] = places[$3] "\n    " $1 ":" $2 }
            index(ENVIRON["chosen"] "\n", $1 "\n") { wanted[$3] = 1 }
            END { for (name in wanted) if (count[name] > 1) print "struct " name ":" places[name] }'
}

check_structs() {
    local shared
    shared=$(shared_struct_names) && ! grep . <<<"$shared"
}

check_includes() {
    product_files '*.[ch]' | sed -z "s|^$root/||" |
        (cd "$root" && xargs -0r awk -f tools/includes.awk docs/architecture.md)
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
checks=(layout scripts structs includes analysis aarch64)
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
