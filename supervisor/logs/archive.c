#include "supervisor/logs/archive.h"

#include <zlib.h>

#include "base/list.h"
#include "fs/file.h"
#include "supervisor/logs/rotated.h"
#include "supervisor/loop/work.h"

enum {
    COPY_STEP = 64 * 1024
};

/* One kind of work for one log. However fast the log rotates, there is at most one of each. */
struct archive_job {
    TAILQ_ENTRY(archive_job) link;
    struct archive_queue *queue;
    char *path;
    unsigned next_keep;
    bool asked_again;
    /* The worker's, while the job runs. */
    unsigned keep;
    bool unfinished;
};

struct archive_queue {
    TAILQ_HEAD(, archive_job) jobs;
    struct lane lane;
    void (*run)(void *job);
};

static void prune(void *context)
{
    const struct archive_job *job = context;
    AUTO_ROTATED struct rotated list;
    rotated_list(job->path, &list);
    for (size_t i = 0; i + job->keep < list.count; i++) {
        AUTO_FREE char *plain = rotated_path(job->path, list.numbers[i], false);
        AUTO_FREE char *packed = rotated_path(job->path, list.numbers[i], true);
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
    struct archive_job *job = context;
    AUTO_ROTATED struct rotated list;
    rotated_list(job->path, &list);
    for (size_t age = 1; age <= list.count && age <= job->keep && !job->unfinished; age++)
        job->unfinished = compress_file(job->path, list.numbers[list.count - age]);
}

/* Two lanes: disk use stays bounded when compression falls behind, and takes one core at most. */
static struct archive_queue pruning = {.jobs = TAILQ_HEAD_INITIALIZER(pruning.jobs), .run = prune};
static struct archive_queue compressing = {.jobs = TAILQ_HEAD_INITIALIZER(compressing.jobs),
                                           .run = compress_one};

static bool winding_down;

static void advance(void *context)
{
    struct archive_job *job = context;
    if (!winding_down && (job->asked_again || job->unfinished)) {
        job->asked_again = job->unfinished = false;
        job->keep = job->next_keep;
        work_submit(&job->queue->lane, job->queue->run, advance, job);
        return;
    }
    TAILQ_REMOVE(&job->queue->jobs, job, link);
    free(job->path);
    free(job);
}

static void ask(struct archive_queue *queue, const char *path, unsigned keep)
{
    EACH (job, &queue->jobs) {
        if (same_string(job->path, path)) {
            job->next_keep = keep;
            job->asked_again = true;
            return;
        }
    }
    struct archive_job *job = NEW(struct archive_job);
    *job = (struct archive_job){
        .queue = queue, .path = copy_string(path), .next_keep = keep, .asked_again = true};
    TAILQ_INSERT_TAIL(&queue->jobs, job, link);
    advance(job);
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
