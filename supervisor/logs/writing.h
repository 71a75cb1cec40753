/* Where lines go, for the files of this directory. */
#pragma once

#include "supervisor/logs/capture.h"
#include "supervisor/logs/lines.h"

/* In log_file.c. */

struct log_file {
    char *path;
    struct log_settings settings;
    int fd;
    ino_t inode;
    uint64_t newest_rotated; /* 0 until a rotation looks it up */
    uint64_t dropped;
    uint64_t unmarked; /* dropped lines that the file does not mention yet */
    int cause;         /* the errno of the last drop */
};

void log_file_init(struct log_file *file, const char *directory, const char *name,
                   const struct log_settings *settings);
/* False if some of the lines were dropped. The next write that works says so in the file. */
bool log_file_write(struct log_file *file, const char *lines, size_t length);
void log_file_close(struct log_file *file);

/* In console.c. */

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

/* In app_log.c. */

/* Whole lines, to the file. */
void app_log_write(struct app_log *log, uint64_t domain, const char *lines, size_t length);
/* To the console, where the last line need not be whole. */
void app_log_show(const struct app_log *log, const char *lines, size_t length);
