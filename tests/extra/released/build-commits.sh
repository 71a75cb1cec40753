#!/usr/bin/env bash
# Usage: build-commits.sh DIRECTORY
# Builds each commit of commits.txt that is not built yet, as DIRECTORY/COMMIT/bin/molt.
source "$(dirname "$0")/../../../tools/common.sh"

# The programs get their final path last, so that an interrupted build is not taken for a whole one.
build_commit() {
    local commit=$1 prefix=$2 work=$2.unfinished
    git -C "$root" cat-file -e "$commit^{commit}" 2>/dev/null ||
        die "the released commit $commit is not in this clone of molt;" \
            "a shallow clone gets it by \`git fetch --unshallow\`"
    echo "Building the released commit $commit" >&2
    rm -rf "$work"
    mkdir -p "$work/prefix"
    git -C "$root" archive "$commit" | tar -x -C "$work"
    # With no optimisation it builds in half the time, and stores the same.
    quietly cmake -S "$work" -B "$work/build" -G Ninja -DCMAKE_BUILD_TYPE=Debug
    quietly cmake --build "$work/build" --parallel "$(nproc)" \
        --target molt molt-keeper molt-supervisor molt-runner molt-exec
    mv "$work/build/bin" "$work/build/libexec" "$work/prefix"
    mv "$work/prefix" "$prefix"
    rm -rf "$work"
}

(($# == 1)) || die "usage: $0 DIRECTORY"
mapfile -t commits < <(grep '^[0-9a-f]' "$(dirname "$0")/commits.txt")
for commit in "${commits[@]}"; do
    [[ -d $1/$commit ]] || build_commit "$commit" "$1/$commit"
done
