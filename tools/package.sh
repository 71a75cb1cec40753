#!/usr/bin/env bash
source "$(dirname "$0")/common.sh"

(($# == 0)) || die "usage: ./dev package"
need build package
umask 022
build=$build/package
cmake_options+=(-DMOLT_PACKAGE=ON -DCMAKE_INSTALL_PREFIX=/usr -DCMAKE_BUILD_TYPE=RelWithDebInfo)
compile all
rm -f "$build"/*.deb
quietly cpack --config "$build/CPackConfig.cmake" -B "$build"
echo "$build"/*.deb
