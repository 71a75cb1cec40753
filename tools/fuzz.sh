#!/usr/bin/env bash
source "$(dirname "$0")/common.sh"

seeds=$root/tests/fuzz/seeds
seconds=${MOLT_FUZZ_SECONDS:-30}
targets=("$@")
(($#)) || mapfile -t targets < <(ls "$seeds")
for target in "${targets[@]}"; do
    [[ -d $seeds/$target ]] || die "there is no target \"$target\": see $seeds"
done

need build test fuzz
build=$build/fuzz
cmake_options+=(-DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ -DMOLT_SANITIZE=ON
    -DCMAKE_C_FLAGS=-fsanitize=fuzzer-no-link)
compile fuzzer

scratch=$(mktemp -d)
trap 'remove_tree "$scratch"' EXIT
cd "$scratch"
failures=0
for target in "${targets[@]}"; do
    mkdir -p "$build/corpus/$target"
    if MOLT_FUZZ_TARGET=$target "$build/tests/fuzz/fuzzer" -max_total_time="$seconds" -timeout=10 \
        -artifact_prefix="$build/$target-" "$build/corpus/$target" "$seeds/$target" 2>log; then
        printf '%-12s %s\n' "$target" "$(tail -n 1 log)"
    else
        grep -v '^#[0-9]' log | tail -n 60
        failures=$((failures + 1))
    fi
done
((!failures))
