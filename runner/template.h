/* A warm template: a runner that holds libraries and no module, from which domains are forked. */
#pragma once

#include "base/strings.h"

/* Returns only in a forked domain, with the arguments that it would have been executed with. */
char **template_serve(char **libraries);
/* The real paths of the libraries that this domain has from its template. */
const struct strings *template_libraries(void);
