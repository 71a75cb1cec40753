#!/usr/bin/env bash
# Installs Debian packages, as root, without starting or enabling the services among them.
set -euo pipefail

policy=/usr/sbin/policy-rc.d
preset=/run/systemd/system-preset/00-molt-dev.preset
made=("$preset")
trap 'rm -f "${made[@]}"' EXIT

mkdir -p "$(dirname "$preset")"
echo 'disable *' >"$preset"
if [[ ! -e $policy ]]; then
    made+=("$policy")
    printf '#!/bin/sh\nexit 101\n' >"$policy"
    chmod 755 "$policy"
fi

export DEBIAN_FRONTEND=noninteractive
apt-get -q update
apt-get -qy -o DPkg::Lock::Timeout=300 install --no-install-recommends "$@"
