/* "molt import", and the config that it prints. */
#pragma once

#include "supervisor/config/config.h"
#include "tests/support/harness.h"

/* Imports the file to out/molt.conf, away from its own directory, and returns the remarks. */
const char *import(const char *path);
/* Of the last import. Each load ends the one before. */
const struct config *imported(void);
const struct config *loaded(const char *path);
const struct settings *app_named(const struct config *config, const char *name);
/* The items with "|" between them. */
const char *shown(const struct strings *list);
