/* What a capture does with its app's log. The rest of `struct app_log` is in capture.h. */
#pragma once

#include "supervisor/logs/capture.h"

/* Whole lines, to the file. */
void app_log_write(struct app_log *log, uint64_t domain, const char *lines, size_t length);
/* To the console, where the last line need not be whole. */
void app_log_show(const struct app_log *log, const char *lines, size_t length);
