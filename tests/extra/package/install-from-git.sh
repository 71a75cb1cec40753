#!/usr/bin/env bash
# install-from-git.sh URL PREFIX: as docs/installing.md says, leaving neither source nor build.
set -euo pipefail

clone=$(mktemp -d)
trap 'rm -rf "$clone"' EXIT
rm -rf "$2"
git clone --quiet "$1" "$clone"
cd "$clone"
{
    cmake -B build
    cmake --build build --parallel "$(nproc)"
    cmake --install build --prefix "$2"
} >/dev/null
