/* Apps' output: from a pipe for each process tree, in whole lines, to one rotated file for each
 * app, and to the console. Nothing here waits for a reader or gives up on a full disk: lines
 * are dropped, counted and reported. */
#pragma once

#include "base/json.h"
#include "supervisor/settings/settings.h"

enum {
    /* A longer line is logged as several. */
    LONGEST_LINE = 256 * 1024
};

struct app_log;
struct capture;

/* Writes DIRECTORY/NAME.log. Touches nothing until there is a line, and makes the directory again
 * if it is removed. */
struct app_log *app_log_open(const char *directory, const char *name,
                             const struct log_settings *settings);
void app_log_configure(struct app_log *log, const struct log_settings *settings);
/* After its captures. */
void app_log_close(struct app_log *log);
uint64_t app_log_dropped(const struct app_log *log);

/* Takes over `pipe`, the reading end, and has the keeper hold it. */
struct capture *capture_open(struct app_log *log, int pipe, uint64_t domain);
/* The last few lines, after reading what is in the pipe; "" if none. The caller frees it. */
char *capture_tail(struct capture *capture);
/* Logs what is left, an unfinished line too. NULL is fine. */
void capture_close(struct capture *capture);

/* With `leaving`, as before an upgrade, the record carries the unfinished line and the tail.
 * Once resumed, save without it, or a crash repeats the line. */
void capture_save(struct buffer *out, const char *name, const struct capture *capture,
                  bool leaving);
/* Leaves the rest of the pipe to the next supervisor. */
void capture_stop(struct capture *capture);
/* NULL if the pipe was not inherited. */
struct capture *capture_resume(struct app_log *log, const json_t *saved, uint64_t domain);
