/* One target for each parser of molt's own. A target aborts where a property fails; the sanitizers
 * judge the rest. seeds/NAME/ holds inputs to start from. */
#pragma once

#include "ipc/message.h"

struct fuzz_target {
    const char *name; /* NULL ends the table */
    void (*run)(struct slice input);
};

extern const struct fuzz_target fuzz_targets[];

#define INSIST(condition) ((condition) ? (void)0 : abort())

/* Writes the input to that file in the working directory. The caller frees the absolute path. */
NEVER_NULL char *input_file(const char *name, struct slice input);

void fuzz_message(struct slice input);
void fuzz_words(struct slice input);
void fuzz_notice(struct slice input);
void fuzz_config(struct slice input);
void fuzz_dotenv(struct slice input);
void fuzz_procfile(struct slice input);
void fuzz_supervisord(struct slice input);
void fuzz_elf(struct slice input);
void fuzz_manifest(struct slice input);
void fuzz_script(struct slice input);
void fuzz_journal(struct slice input);
void fuzz_data(struct slice input);
void fuzz_log(struct slice input);
