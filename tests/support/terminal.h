/* A pseudo-terminal, and the person at it. */
#pragma once

#include "base/buffer.h"
#include "tests/support/jobs.h"

struct terminal {
    int keyboard; /* the master */
    int device;
    struct buffer shown;
};

struct terminal *open_terminal(void);
/* For a program whose controlling terminal and three standard descriptors it is. */
struct launch on_terminal(const struct terminal *terminal);
void type_keys(const struct terminal *terminal, const char *keys);
/* All that has been printed so far. */
const char *screen(struct terminal *terminal);
void hang_up(struct terminal *terminal);
