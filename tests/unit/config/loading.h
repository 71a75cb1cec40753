/* Loading configs from a test's sandbox. What these return lasts until the test ends. */
#pragma once

#include <criterion/criterion.h>

#include "supervisor/config/config.h"
#include "tests/support/sandbox.h"

#define ConfigTest(suite, name) Test(suite, name, .init = sandbox_open, .fini = loading_close)

/* A config that must be refused, and a part of the error. */
struct refusal {
    const char *written, *error;
};

void loading_close(void);

/* These insist that it loads. */
struct config *load_origin(json_t *origin);
struct config *load_file(const char *path);
struct config *load(const char *content);
/* A config of one app named "a", with these keys. */
struct settings *load_app(const char *keys);

/* These insist that it does not. */
const char *file_error(const char *path);
void check_refused(const char *content, const char *part);
void check_app_refused(const char *keys, const char *part);

/* The items with "|" between them. */
const char *shown(const struct strings *list);
void check_text(const char *actual, const char *expected);
