/* A pass over a config before libconfig sees it. libconfig misreads some mistakes in silence and
 * calls the rest "syntax error"; this names each. */
#pragma once

#include <stdbool.h>

/* `text` is as read_saved_text gives it. Its arrays are turned into lists, which libconfig lets
 * hold any mix of values. */
bool syntax_check(const char *file, char *text, char **error);
