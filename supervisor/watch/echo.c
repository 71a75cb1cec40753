#include "supervisor/watch/echo.h"

#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "fs/file.h"
#include "supervisor/source/selection.h"

#define SOON (5 * SECOND)
#define FIRST_DELAY (5 * SECOND)

enum {
    WEIGHT_WHILE_STARTING = 4,
    TOLERATED_SCORE = 12,
    MOST_DOUBLINGS = 7,
};

static bool is_code(const struct settings *settings, const char *name, const struct stat *status)
{
    static const char *const endings[] = {".js", ".mjs", ".cjs", ".ts",  ".py",  ".rb",   ".php",
                                          ".pl", ".lua", ".sh",  ".jar", ".dll", ".html", ".css"};
    if (!S_ISREG(status->st_mode) || (status->st_mode & 0111) || is_library(name) ||
        (settings->module && same_string(path_name(settings->module), name)))
        return true;
    for (size_t i = 0; i < COUNT(endings); i++)
        if (has_suffix(name, endings[i]))
            return true;
    return false;
}

/* A hash of the files that changed and still exist, or 0 if they do not look like an app's. */
static uint64_t suspects(const struct settings *settings, const struct change_set *changes,
                         const char **file)
{
    if (changes->whole || strings_contain(&changes->paths, ""))
        return 0;
    uint64_t hash = 0;
    EACH_STRING (path, &changes->paths) {
        struct stat status;
        if (lstat(path, &status) < 0)
            continue;
        if (is_code(settings, path_name(path), &status))
            return 0;
        hash ^= XXH3_64bits(path, strlen(path));
        *file = path;
    }
    return hash;
}

static unsigned score(const struct echo *echo, const struct settings *settings,
                      const struct change_set *changes, uint64_t files)
{
    if (!files || !echo->last_deploy)
        return 0;
    unsigned before = files == echo->files ? echo->score : 0;
    if (echo->while_starting)
        return before + WEIGHT_WHILE_STARTING;
    return settings->dev || changes->first_change - echo->last_deploy > SOON ? 0 : before + 1;
}

millis echo_delay(const struct echo *echo, const struct settings *settings,
                  const struct change_set *changes, const char **file)
{
    unsigned total = score(echo, settings, changes, suspects(settings, changes, file));
    if (total < TOLERATED_SCORE)
        return 0;
    /* One change after each start could still be a user's script, so that wait does not grow. */
    unsigned excess = total - TOLERATED_SCORE;
    bool keeps_changing = changes->last_change - changes->first_change > SECOND;
    unsigned doublings = echo->while_starting ? excess / WEIGHT_WHILE_STARTING
                         : keeps_changing     ? excess
                                              : 0;
    millis delay = FIRST_DELAY << (doublings < MOST_DOUBLINGS ? doublings : MOST_DOUBLINGS);
    return changes->first_change + delay - monotonic_now();
}

void echo_record(struct echo *echo, const struct settings *settings,
                 const struct change_set *changes)
{
    const char *file;
    uint64_t files = suspects(settings, changes, &file);
    echo->score = score(echo, settings, changes, files);
    echo->files = files;
    echo->last_deploy = monotonic_now();
    echo->while_starting = false;
}
