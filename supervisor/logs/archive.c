#include "supervisor/logs/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/list.h"
#include "base/strings.h"
#include "supervisor/logs/rotated.h"
#include "supervisor/loop/work.h"

enum {
    COPY_STEP = 64 * 1024
};

/* One kind of work for one log. However fast the log rotates, there is at most one of each. */
struct chore {
    TAILQ_ENTRY(chore) link;
    struct queue *queue;
    char *path;
    unsigned next_keep;
    bool asked_again;
    /* The worker's, while the chore runs. */
    unsigned keep;
    bool unfinished;
};

struct queue {
    TAILQ_HEAD(, chore) chores;
    struct lane lane;
    void (*run)(void *chore);
};

static void prune(void *context)
{
    const struct chore *chore = context;
    AUTO_ROTATED struct rotated list;
    rotated_list(chore->path, &list);
    for (size_t i = 0; i + chore->keep < list.count; i++) {
        AUTO_FREE char *plain = rotated_path(chore->path, list.numbers[i], false);
        AUTO_FREE char *packed = rotated_path(chore->path, list.numbers[i], true);
        unlink(plain);
        unlink(packed);
    }
}

static bool write_gzip(int from, int to)
{
    AUTO_CLOSE int copy = fcntl(to, F_DUPFD_CLOEXEC, 0);
    gzFile packed = gzdopen(copy, "wb");
    if (!packed)
        return false;
    take_fd(&copy);
    AUTO_FREE char *bytes = allocate(COPY_STEP, 1);
    ssize_t got;
    do
        got = read(from, bytes, COPY_STEP);
    while (got > 0 && gzwrite(packed, bytes, (unsigned)got) == got);
    return gzclose_w(packed) == Z_OK && got == 0;
}

/* At every moment, and over a power cut, one of the file's two names holds all of it. */
static bool compress_file(const char *path, uint64_t number)
{
    AUTO_FREE char *plain = rotated_path(path, number, false);
    AUTO_CLOSE int from = open(plain, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    struct stat status;
    if (from < 0 || fstat(from, &status) < 0)
        return false;
    AUTO_FREE char *draft = format("%s.draft", path);
    AUTO_FREE char *packed = rotated_path(path, number, true);
    AUTO_CLOSE int to = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (to < 0)
        return false;
    if (!write_gzip(from, to) ||
        futimens(to, (struct timespec[]){status.st_atim, status.st_mtim}) < 0 ||
        fdatasync(to) < 0 || rename(draft, packed) < 0) {
        unlink(draft);
        return false;
    }
    if (unlink(plain) == 0)
        return true;
    /* It was pruned meanwhile. */
    return errno == ENOENT && unlink(packed) == 0;
}

/* One file a turn, so that logs share the lane; the newest, which has the longest to live. */
static void compress_one(void *context)
{
    struct chore *chore = context;
    AUTO_ROTATED struct rotated list;
    rotated_list(chore->path, &list);
    for (size_t age = 1; age <= list.count && age <= chore->keep && !chore->unfinished; age++)
        chore->unfinished = compress_file(chore->path, list.numbers[list.count - age]);
}

/* Two lanes: disk use stays bounded when compression falls behind, and takes one core at most. */
static struct queue pruning = {.chores = TAILQ_HEAD_INITIALIZER(pruning.chores), .run = prune};
static struct queue compressing = {.chores = TAILQ_HEAD_INITIALIZER(compressing.chores),
                                   .run = compress_one};

static bool winding_down;

static void advance(void *context)
{
    struct chore *chore = context;
    if (!winding_down && (chore->asked_again || chore->unfinished)) {
        chore->asked_again = chore->unfinished = false;
        chore->keep = chore->next_keep;
        work_submit(&chore->queue->lane, chore->queue->run, advance, chore);
        return;
    }
    TAILQ_REMOVE(&chore->queue->chores, chore, link);
    free(chore->path);
    free(chore);
}

static void ask(struct queue *queue, const char *path, unsigned keep)
{
    EACH (chore, &queue->chores) {
        if (same_string(chore->path, path)) {
            chore->next_keep = keep;
            chore->asked_again = true;
            return;
        }
    }
    struct chore *chore = NEW(struct chore);
    *chore = (struct chore){
        .queue = queue, .path = copy_string(path), .next_keep = keep, .asked_again = true};
    TAILQ_INSERT_TAIL(&queue->chores, chore, link);
    advance(chore);
}

void archive_tidy(const char *path, unsigned keep, bool compress)
{
    ask(&pruning, path, keep);
    if (compress)
        ask(&compressing, path, keep);
}

void archive_wind_down(void)
{
    winding_down = true;
}
