/* Follows a page of the manual as its reader would, in the sandbox. */
#pragma once

#include "tests/support/harness.h"

/* The text under "## heading" in a file of the project, with a free port in place of 8080. */
const char *section_of(const char *page, const char *heading);

/* A block after a line that ends in "`PATH`:" is written to that file. In a "console" block, each
 * "$ " line is run and must succeed. One with lines below it is repeated until it prints them, and
 * one that ends in "&" is a molt, which must have ended well when the text does. */
void follow(const char *section);
