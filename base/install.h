/* Where molt's other programs are. The build tree is laid out like an installed prefix. */
#pragma once

#include "base/memory.h"

/* The absolute path of "molt-keeper", "molt-supervisor" or "molt-runner", as seen from `molt`. */
NEVER_NULL char *installed_program(const char *name);
