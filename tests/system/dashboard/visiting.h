/* A molt with a dashboard, and requests to it. */
#pragma once

#include "tests/support/harness.h"

#define DASHBOARD BUILD_DIRECTORY "/lib/molt/dashboard.so"
#define FULL "control = \"full\"; data = { sample_seconds = 1; };"

extern const char *address, *token;

/* `keys` are the dashboard's own, and each of `others` ends in a comma. */
void configure_dashboard(const char *keys, const char *others);
/* The same; then waits for it, and asks for its token. */
void start_dashboard(const char *keys, const char *others);
/* What a method of the dashboard gives, as a string. */
const char *ask_dashboard(const char *method);

struct visit {
    int status;
    const char *head, *body;
};

/* `line` is such as "GET /". Each of `headers` ends in CRLF; Host is added unless it is first. */
int begin_visit(const char *line, const char *headers);
struct visit finish_visit(int fd);
struct visit visit_with(const char *line, const char *headers);
/* With the token. */
struct visit visit(const char *line);
const char *bearer(void);
