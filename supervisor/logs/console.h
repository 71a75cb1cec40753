/* Standard output for apps' lines, and standard error for molt's own. Nothing here blocks, except
 * console_flush. */
#pragma once

#include "base/memory.h"
#include "base/units.h"

enum console_kind {
    CONSOLE_NONE, /* /dev/null, closed, or not wanted */
    CONSOLE_PLAIN,
    CONSOLE_COLOUR,
    CONSOLE_JOURNAL,
};

void console_open(bool show_apps);
void console_flush(millis patience);

enum console_kind console_own_kind(void);
/* Whole lines, already made safe. */
void console_say(const char *lines, size_t length);

bool console_shows_apps(void);
/* Makes room for the name in the first column, and returns the app's colour. */
unsigned console_add_app(const char *name);
/* Shows any bytes as lines of text. True if this was the first to be dropped in a while. */
bool console_show(const char *name, unsigned colour, const char *lines, size_t length);
/* Whether apps should pause, to let a reader catch up that is slow but has not stopped. */
bool console_behind(void);
