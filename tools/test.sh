#!/usr/bin/env bash
source "$(dirname "$0")/common.sh"

# Most tests wait more than they compute, so many run on each core.
suites_at_once=$(nproc)
tests_at_once=${MOLT_TEST_JOBS:-4}

# Prints KIND/NAME for each suite that NAME, KIND or KIND/NAME selects; the slower kinds first.
# Nothing selects all but the extra ones, and "all" those too.
find_suites() {
    local source suite
    for source in "$root"/tests/{extra,system,unit}/*/*.c; do
        suite=${source#"$root/tests/"}
        suite=${suite%/*}
        [[ -e $source ]] || continue
        if [[ $1 == all || /$suite/ == */"$1"/* || (-z $1 && $suite != extra/*) ]]; then
            echo "$suite"
        fi
    done | uniq
}

# Leaves "PASSED FAILED SKIPPED" in a file, and prints the suite's line and any failures.
run_suite() {
    local suite=$1 result=$scratch/${1/\//-} began=$SECONDS status=0 passed failed skipped
    touch "$result.tap"
    TMPDIR=$scratch "$build/tests/fixtures/contain" "$build/tests/$suite" --jobs "$tests_at_once" \
        --filter "*$filter*" --tap="$result.tap" >"$result.log" 2>&1 </dev/null || status=$?
    read -r passed failed skipped < <(awk '/^not ok/ { failed++ } /^ok.*# SKIP/ { skipped++; next }
        /^ok/ { passed++ } END { print passed + 0, failed + 0, skipped + 0 }' "$result.tap")
    # Criterion only warns of a crash before or after a test's body, as when a leak is reported.
    if ((!failed)) && { ((status)) || grep -q 'crashed during its setup' "$result.log"; }; then
        failed=1
    fi
    [[ -z $filter ]] || skipped=0
    echo "$passed $failed $skipped" >"$result.count"
    # Of a suite that passed, only a table of measurements is worth showing.
    ((failed)) || [[ -n ${MOLT_TEST_KEEP:-} ]] || sed -i '/^|/!d' "$result.log"
    printf '%-22s %4d ok %3d bad %4d s\n' "$suite" "$passed" "$failed" $((SECONDS - began)) \
        >>"$result.log"
    cat "$result.log"
}

if [[ ${1:-} == --sanitize ]]; then
    use_sanitizers
    export ASAN_OPTIONS=abort_on_error=1 UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1
    shift
fi
(($# <= 2)) || die "usage: ./dev test [--sanitize] [SUITES [FILTER]]"
filter=${2:-}
IFS=, read -ra names <<<"${1:-},"
found=
for name in "${names[@]}"; do
    found+=$(find_suites "$name" | grep .)$'\n' ||
        die "there is no suite \"$name\"; there are: $(find_suites all | xargs)"
done
mapfile -t suites < <(awk 'NF && !seen[$0]++' <<<"$found")

lists=(build test)
for suite in "${suites[@]}"; do
    [[ ! -e $root/tools/packages/$suite.txt ]] || lists+=("$suite")
done
need "${lists[@]}"
compile program-contain "${suites[@]/\//-}"

scratch=$(mktemp -d "${TMPDIR:-/tmp}/molt-XXXX")
chmod 755 "$scratch"
[[ -n ${MOLT_TEST_KEEP:-} ]] || trap 'remove_tree "$scratch"' EXIT
export build scratch filter tests_at_once
export -f run_suite
# shellcheck disable=SC2016 # for the inner shell
printf '%s\n' "${suites[@]}" | xargs -n 1 -P "$suites_at_once" bash -c 'run_suite "$1"' run_suite

read -r passed failed skipped < <(awk '{ passed += $1; failed += $2; skipped += $3 }
    END { print passed, failed, skipped }' "$scratch"/*.count)
((!skipped)) || echo "$skipped skipped"
((passed || failed)) || echo "No test's name contains \"$filter\"." >&2
echo "$passed passed, $failed failed"
((passed && !failed))
