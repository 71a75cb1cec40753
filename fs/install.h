/* Where molt's other programs are. The build tree is laid out like an installed prefix. */
#pragma once

#include "base/memory.h"

/* The absolute path of "molt", or of a helper such as "molt-keeper", as seen from any of them. */
NEVER_NULL char *installed_program(const char *name);
