/* Checks on an installed molt. */
#pragma once

#include "tests/support/harness.h"

/* Builds a version of a module, as its authors would, over the one before. */
void build_module(const char *prefix, const char *path, int version);
/* Replaces the running app "m" by copying, under load. */
void check_deploy(const char *prefix, const char *path, int version);
