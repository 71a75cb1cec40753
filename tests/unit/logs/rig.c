#include "tests/unit/logs/rig.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "supervisor/logs/own_log.h"
#include "supervisor/loop/loop.h"
#include "supervisor/loop/work.h"

static struct app_log *web;

void rig_open(void)
{
    sandbox_open();
    loop_init();
    work_init();
}

void rig_close(void)
{
    if (web)
        app_log_close(web);
    while (work_pending())
        event_base_loop(loop_base(), EVLOOP_ONCE);
    own_log_close(0);
    sandbox_close();
}

bool turn(void)
{
    event_base_loop(loop_base(), EVLOOP_NONBLOCK);
    return true;
}

void finish_work(void)
{
    EVENTUALLY(turn() && !work_pending());
}

struct app_log *open_web(struct log_settings settings)
{
    return web = app_log_open("apps", "web", &settings);
}

struct feed open_feed(struct app_log *log, uint64_t domain)
{
    int ends[2];
    CHECK(pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0);
    return (struct feed){ends[1], capture_open(log, ends[0], domain)};
}

void put_bytes(const struct feed *feed, const void *bytes, size_t length)
{
    size_t done = 0;
    for (int unread = 0; done < length || unread; ioctl(feed->fd, FIONREAD, &unread)) {
        ssize_t taken = write(feed->fd, (const char *)bytes + done, length - done);
        done += taken > 0 ? (size_t)taken : 0;
        event_base_loop(loop_base(), EVLOOP_ONCE);
    }
}

void put(const struct feed *feed, const char *content)
{
    put_bytes(feed, content, strlen(content));
}

void close_feed(struct feed *feed)
{
    close_at(&feed->fd);
    capture_close(feed->capture);
}

const char *numbers(unsigned first, unsigned last)
{
    struct buffer lines = {0};
    for (unsigned number = first; number <= last; number++)
        buffer_format(&lines, "%u\n", number);
    return until_test_ends(buffer_take(&lines));
}
