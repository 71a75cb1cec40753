/* What the files of `molt` share. */
#pragma once

#include "base/json.h"
#include "base/units.h"
#include "fs/file.h"
#include "ipc/client.h"

/* ---- arguments.c ---- */

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2, /* or a bad config */
    EXIT_NOT_RUNNING = 3,
    EXIT_NO_SUPERVISOR = 4,
};

struct flag {
    const char *name;  /* without its dashes */
    const char *value; /* what help calls its value; NULL if it takes none */
    const char *help;
    char letter;
    bool repeats;
};

/* What becomes of the words that are not a verb's own. */
enum tail {
    TAIL_NONE,
    TAIL_COMMAND,   /* those after "--" are a command */
    TAIL_ARGUMENTS, /* all after the first operand are that operand's arguments */
};

struct arguments;

struct verb {
    const char *name;
    const char *operands; /* as help shows them, which also says how many there may be */
    size_t most;          /* a bound on those that end in "..."; 0 for none */
    enum tail tail;
    int (*perform)(const struct arguments *arguments); /* returns an enum exit_status */
    const struct flag *const *flags;                   /* ends in NULL; may be NULL */
    const char *summary;
    const char *details; /* may be NULL */
};

struct arguments {
    const struct verb *verb;
    struct strings operands;
    struct strings tail;
    struct strings flags, values; /* side by side; a flag that takes no value has "" */
};

/* The flags that every verb takes. Ends in NULL. */
extern const struct flag *const common_flags[];

/* Where the verb is among `words`, which end in NULL; at that end if there is none. */
size_t verb_position(char *const *words);
/* Reads all the words but the verb, for `arguments->verb`. */
bool arguments_read(struct arguments *arguments, char *const *words, char **error);

/* How many operands a form such as "APP [KEY [JSON]]" or "APP..." takes. */
void count_operands(const char *form, size_t *least, size_t *most);
/* NULL where it was not given. */
const char *operand(const struct arguments *arguments, size_t index);
const char *flag_value(const struct arguments *arguments, const char *name);
bool has_flag(const struct arguments *arguments, const char *name);

/* ---- verbs.c ---- */

/* Ends in one with no name. */
extern const struct verb verbs[];

int verb_run(const struct arguments *arguments);
int verb_check(const struct arguments *arguments);
int verb_import(const struct arguments *arguments);
int verb_exec(const struct arguments *arguments);
int verb_status(const struct arguments *arguments);
int verb_history(const struct arguments *arguments);
int verb_inspect(const struct arguments *arguments);
int verb_events(const struct arguments *arguments);
int verb_logs(const struct arguments *arguments);
/* start, stop, restart and recycle. */
int verb_change(const struct arguments *arguments);
int verb_signal(const struct arguments *arguments);
int verb_reload(const struct arguments *arguments);
int verb_hold(const struct arguments *arguments);
int verb_rollback(const struct arguments *arguments);
int verb_call(const struct arguments *arguments);
int verb_data(const struct arguments *arguments);
int verb_fleet(const struct arguments *arguments);
int verb_apply(const struct arguments *arguments);
int verb_upgrade(const struct arguments *arguments);
int verb_shutdown(const struct arguments *arguments);
int verb_help(const struct arguments *arguments);

/* ---- output.c ---- */

/* Prints a line, with any further ones indented. */
PRINTF(1, 2) void say(const char *text, ...);
/* The same on standard error, as "molt: ...". */
PRINTF(1, 2) void complain(const char *text, ...);
/* Complains, and ends the program with an enum exit_status. */
PRINTF(2, 3) _Noreturn void quit(int status, const char *text, ...);
/* Returns `status`, unless the output cannot be written. */
int finish_output(int status);

/* Appends `text` and a newline, with `indent` before each line but the first. */
void add_lines(struct buffer *out, const char *text, const char *indent);
void print_buffer(const struct buffer *out);
/* Prints the value on a line as it came, but for escapes in place of control characters. */
void print_json(struct slice value);

json_t *parse_answer(struct slice answer);
/* With --json as it came, and otherwise through `for_people`. */
void print_answer(const struct arguments *arguments, struct slice answer,
                  void (*for_people)(const json_t *answer));
/* Members as people read them. */
const char *text_or_dash(const json_t *object, const char *name);
struct label size_member(const json_t *object, const char *name);

/* ---- table.c ---- */

enum {
    MOST_COLUMNS = 12
};

struct table {
    struct buffer text; /* a cell ends in a NUL, and a row in a newline */
    size_t widths[MOST_COLUMNS];
    size_t column;
};

/* Spaces separate them. */
struct table table_with_headings(const char *headings);
void table_cell(struct table *table, const char *text);
/* A cell for a JSON string or number; "-" for anything else. */
void table_value(struct table *table, struct slice value);
void table_end_row(struct table *table);
/* Between rows: lines that belong to no column. NULL adds nothing. */
void table_remark(struct table *table, const char *label, const char *text);
/* Also frees it. */
void table_print(struct table *table);

/* ---- project.c ---- */

/* The one that --state-dir, --system or MOLT_STATE_DIR names, or NULL. */
const char *named_state_directory(const struct arguments *arguments);
/* The default for the project in `folder`, a resolved path. NULL if this user has no home. */
char *derived_state_directory(const char *folder);

struct project {
    char *folder;          /* NULL outside any project */
    char *state_directory; /* NULL if this user has no home */
};

#define AUTO_PROJECT __attribute__((cleanup(project_free)))

/* The nearest at or above the working directory. */
struct project find_project(void);
void project_free(struct project *project);

/* Every state directory in the default places, in use or not. */
struct strings default_state_directories(void);

/* state_directory.c: makes the directory if need be, checks that it is safe to use, and locks it;
 * or quits. Returns the descriptor that holds the lock. The caller frees `*resolved`. */
int claim_state_directory(const char *path, char **resolved);

/* ---- connection.c ---- */

extern struct rpc_client connection;

/* The state directory that the verb means, which the caller frees; NULL if there can be none. */
char *meant_state_directory(const struct arguments *arguments);

/* Makes the connection, unless it is there. */
void reach(const struct arguments *arguments);
/* The same, but gives a `molt run &` that was typed just before two seconds to come up. */
void reach_patiently(const struct arguments *arguments);

/* An object that is open for more members. It has "app", unless that is NULL. */
struct buffer params_about(const char *app);
/* Adds "domain" if --domain was given. */
void add_domain_param(struct buffer *params, const struct arguments *arguments);

/* Takes `params` over, and closes it. The result is valid until the next question. */
const char *ask(const struct arguments *arguments, const char *method, struct buffer params);
/* The same, but returns an enum exit_status, and if that is a failure `*answer` is its reason. */
int try_to_ask(const struct arguments *arguments, const char *method, struct buffer params,
               const char **answer);
