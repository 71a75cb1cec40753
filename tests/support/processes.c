#include "tests/support/processes.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/strings.h"
#include "fs/file.h"
#include "tests/support/jobs.h"
#include "tests/support/waiting.h"

struct process {
    pid_t pid, parent;
    char state;
};

struct processes {
    struct process *items;
    size_t count;
};

static bool read_process(pid_t pid, struct process *process)
{
    AUTO_FREE char *path = format("/proc/%d/stat", pid);
    AUTO_BUFFER struct buffer line = {0};
    if (!read_file(AT_FDCWD, path, 4096, &line) || !line.length)
        return false;
    const char *name_end = strrchr(line.bytes, ')');
    *process = (struct process){pid, (pid_t)strtol(name_end + 3, NULL, 10), name_end[2]};
    return true;
}

static struct processes every_process(void)
{
    struct processes all = {0};
    DIR *listing = opendir("/proc");
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        all.items = reallocate(all.items, all.count + 1, sizeof *all.items);
        all.count += pid > 0 && read_process(pid, &all.items[all.count]);
    }
    if (listing)
        closedir(listing);
    until_test_ends(all.items);
    return all;
}

/* Moves the children of `parent` to the end of the first `found` items. */
static size_t gather_children(struct processes all, size_t found, pid_t parent)
{
    for (size_t i = found; i < all.count; i++) {
        struct process process = all.items[i];
        if (process.parent == parent) {
            all.items[i] = all.items[found];
            all.items[found++] = process;
        }
    }
    return found;
}

static struct processes descendants(pid_t ancestor)
{
    struct processes all = every_process();
    size_t found = ancestor > 0 ? gather_children(all, 0, ancestor) : 0;
    for (size_t i = 0; i < found; i++)
        found = gather_children(all, found, all.items[i].pid);
    return (struct processes){all.items, found};
}

const pid_t *list_descendants(pid_t ancestor)
{
    struct processes tree = descendants(ancestor);
    pid_t *pids = until_test_ends(allocate(tree.count + 1, sizeof *pids));
    for (size_t i = 0; i < tree.count; i++)
        pids[i] = tree.items[i].pid;
    return pids;
}

static const char *command_line(pid_t pid)
{
    struct buffer line = read_bytes(text("/proc/%d/cmdline", pid));
    for (size_t i = 0; i + 1 < line.length; i++)
        if (!line.bytes[i])
            line.bytes[i] = ' ';
    return line.length ? line.bytes : "";
}

bool is_alive(pid_t pid)
{
    struct process process;
    return read_process(pid, &process) && process.state != 'Z';
}

size_t count_descriptors(pid_t pid)
{
    return count_entries(text("/proc/%d/fd", pid));
}

long process_number(pid_t pid, const char *field)
{
    const char *label = text("\n%s:", field);
    const char *at = strstr(read_text(text("/proc/%d/status", pid)), label);
    return at ? strtol(at + strlen(label), NULL, 10) : -1;
}

const char *process_variable(pid_t pid, const char *name)
{
    struct buffer all = read_bytes(text("/proc/%d/environ", pid));
    const char *prefix = text("%s=", name), *value = NULL;
    for (size_t at = 0; !value && at < all.length; at += strlen(all.bytes + at) + 1)
        value = after_prefix(all.bytes + at, prefix);
    return value;
}

static size_t count_by_life(pid_t ancestor, bool alive)
{
    struct processes tree = descendants(ancestor);
    size_t count = 0;
    for (size_t i = 0; i < tree.count; i++)
        count += (tree.items[i].state != 'Z') == alive;
    return count;
}

size_t count_descendants(pid_t ancestor)
{
    return count_by_life(ancestor, true);
}

size_t count_zombies(pid_t ancestor)
{
    return count_by_life(ancestor, false);
}

static struct processes matching(const char *words)
{
    struct processes tree = descendants(getpid());
    size_t count = 0;
    for (size_t i = 0; i < tree.count; i++)
        if (tree.items[i].state != 'Z' && contains(command_line(tree.items[i].pid), words))
            tree.items[count++] = tree.items[i];
    return (struct processes){tree.items, count};
}

size_t count_processes(const char *words)
{
    return matching(words).count;
}

pid_t find_process(const char *words)
{
    struct processes found = matching(words);
    return found.count ? found.items[0].pid : 0;
}

const char *describe_descendants(pid_t ancestor)
{
    struct processes tree = descendants(ancestor);
    struct buffer out = {0};
    for (size_t i = 0; i < tree.count; i++)
        buffer_format(&out, "%d (child of %d) %c %s\n", tree.items[i].pid, tree.items[i].parent,
                      tree.items[i].state, command_line(tree.items[i].pid));
    return until_test_ends(buffer_take(&out));
}

void send_signal(pid_t pid, int signal)
{
    struct process process = {.parent = pid};
    while (process.parent != getpid())
        CHECK_SAYING(read_process(process.parent, &process), "process %d is not this test's", pid);
    CHECK(pid != getpid() && kill(pid, signal) == 0);
}

void kill_descendants(void)
{
    millis since = monotonic_now();
    for (struct processes tree; (tree = descendants(getpid())).count;) {
        for (size_t i = 0; i < tree.count; i++)
            kill(tree.items[i].pid, SIGKILL);
        if (!keep_waiting(since))
            return;
        reap_children(false);
    }
}

void await_rest(pid_t pid)
{
    long before, after;
    millis since = monotonic_now();
    do {
        CHECK_SAYING(keep_waiting(since), "process %d never rests", pid);
        before = process_number(pid, "voluntary_ctxt_switches");
        pause_for(250);
        after = process_number(pid, "voluntary_ctxt_switches");
    } while (after != before || !contains(read_text(text("/proc/%d/status", pid)), "State:\tS"));
}
