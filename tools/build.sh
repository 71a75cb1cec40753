#!/usr/bin/env bash
source "$(dirname "$0")/common.sh"

case $* in
"") ;;
--sanitize) use_sanitizers ;;
*) die "usage: ./dev build [--sanitize]" ;;
esac
need build
compile all
echo "$build/bin/molt"
