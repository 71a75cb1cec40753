#!/usr/bin/env bash
source "$(dirname "$0")/common.sh"

if [[ ${1:-} == --sanitize ]]; then
    use_sanitizers
    shift
fi
[[ $# -le 1 && ${1:-1} =~ ^[0-9]+$ ]] || die "usage: ./dev soak [--sanitize] [SEED]"
need build test
compile program-contain system-soak
export MOLT_SOAK_SEED=${1:-1} MOLT_SOAK_KILLS=${MOLT_SOAK_KILLS:-1000} MOLT_SOAK_PACE=${MOLT_SOAK_PACE:-650}
"$build/tests/fixtures/contain" "$build/tests/system/soak"
