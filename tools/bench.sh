#!/usr/bin/env bash
source "$(dirname "$0")/common.sh"

install_node_peers() {
    [[ -x $1/node_modules/.bin/pm2 && -x $1/node_modules/.bin/nodemon ]] && return
    echo "Installing pm2 and nodemon under $1" >&2
    quietly npm install --prefix "$1" --no-audit --no-fund --ignore-scripts pm2@7.0 nodemon@3.1
}

describe_machine() {
    local processor
    processor=$(sed -n 's/^model name\s*: //p' /proc/cpuinfo | uniq)
    echo "$(nproc) cores (${processor:-$(uname -m)}), Linux $(uname -r)," \
        "$(df --output=fstype "$scratch" | tail -n 1), load $(cut -d ' ' -f 1 /proc/loadavg) at the start."
    [[ -z ${BENCH_QUICK:-} ]] || echo "A quick run: every size is cut, so these are not the figures."
}

if [[ ${1:-} == --quick ]]; then
    export BENCH_QUICK=1
    shift
fi
known=$(sed -n 's/^Row(\([0-9]*\)).*/\1/p' "$root"/tests/bench/rows/*.c | sort -n)
for row; do
    grep -qxF -- "$row" <<<"$known" || die "there is no row $row; there are: ${known//$'\n'/ }"
done
mapfile -t rows <<<"$known"
(($# == 0)) || rows=("$@")

need build bench
install_node_peers "$build/npm"
compile bench

scratch=$(mktemp -d "${TMPDIR:-/tmp}/molt-XXXX")
trap 'remove_tree "$scratch"' EXIT
export TMPDIR=$scratch PATH=$build/npm/node_modules/.bin:$PATH NODE_PATH=$build/npm/node_modules
# Nothing is deleted until the end: some file systems are slow to create files after that.
export MOLT_TEST_KEEP=1
ulimit -n "$(ulimit -Hn)"

describe_machine
echo
echo '| Row | Work | molt | Peers and floor | Target | Result |'
echo '|---|---|---|---|---|---|'
status=0
for row in "${rows[@]}"; do
    sync --file-system "$scratch"
    "$build/tests/fixtures/contain" "$build/tests/bench/bench" --filter "row/$row" \
        2>"$scratch/errors" </dev/null || { cat "$scratch/errors" >&2 && status=1; }
done
echo
echo "Medians, with the quartiles in brackets. The run took $SECONDS s."
exit "$status"
