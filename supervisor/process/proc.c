#include "supervisor/process/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/strings.h"
#include "fs/file.h"

enum {
    PATH_SIZE = 64,
    /* Enough for the part of stat, limits and status that is read here. */
    TEXT_SIZE = 4096,
};

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum stat_field {
    FIELD_PARENT = 4,
    FIELD_SESSION = 6,
    FIELD_FIRST_TIME = 14,
    FIELD_LAST_TIME = 17,
    FIELD_THREADS = 20,
    FIELD_PAGES = 24,
};

void pids_add(struct pids *list, pid_t pid)
{
    list->items = room_for_one_more(list->items, list->count, sizeof(pid_t));
    list->items[list->count++] = pid;
}

bool pids_contain(const struct pids *list, pid_t pid)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == pid)
            return true;
    return false;
}

void pids_free(struct pids *list)
{
    free(list->items);
    *list = (struct pids){0};
}

static bool read_entry(pid_t pid, const char *name, char text[static TEXT_SIZE])
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? -1 : read(fd, text, TEXT_SIZE - 1);
    text[got > 0 ? got : 0] = '\0';
    return got > 0;
}

bool proc_facts(pid_t pid, struct process_facts *facts)
{
    char text[TEXT_SIZE];
    char *at = read_entry(pid, "stat", text) ? strrchr(text, ')') : NULL;
    if (!at)
        return false;
    *facts = (struct process_facts){.zombie = at[2] == 'Z'};
    at += strlen(") Z");
    uint64_t fields[FIELD_PAGES + 1] = {0};
    for (int field = FIELD_PARENT; field <= FIELD_PAGES; field++)
        fields[field] = strtoull(at, &at, 10);
    for (int field = FIELD_FIRST_TIME; field <= FIELD_LAST_TIME; field++)
        facts->cpu_ms += fields[field] * 1000 / (uint64_t)sysconf(_SC_CLK_TCK);
    facts->parent = (pid_t)fields[FIELD_PARENT];
    facts->session = (pid_t)fields[FIELD_SESSION];
    facts->threads = (unsigned)fields[FIELD_THREADS];
    facts->memory = fields[FIELD_PAGES] * (uint64_t)getpagesize();
    return true;
}

static uint64_t number_after(const char *text, const char *label, int base)
{
    const char *found = strstr(text, label);
    return found ? strtoull(found + strlen(label), NULL, base) : 0;
}

/* /proc is far slower than prlimit, but needs no privilege over another user's process. */
uint64_t proc_mark(pid_t pid)
{
    struct rlimit locks;
    if (pid > 0 && prlimit(pid, RLIMIT_LOCKS, NULL, &locks) == 0)
        return locks.rlim_cur == RLIM_INFINITY ? 0 : locks.rlim_cur;
    char text[TEXT_SIZE];
    read_entry(pid, "limits", text);
    return number_after(text, "\nMax file locks", 10);
}

enum reaction proc_reaction(pid_t pid, int signal)
{
    char text[TEXT_SIZE];
    read_entry(pid, "status", text);
    uint64_t bit = UINT64_C(1) << (signal - 1);
    if (number_after(text, "\nSigIgn:", 16) & bit)
        return REACTION_IGNORES;
    return number_after(text, "\nSigCgt:", 16) & bit ? REACTION_CATCHES : REACTION_DEFAULT;
}

/* By its first argument: the name of a process that runs a script is the script's. */
bool proc_is_shell(pid_t pid)
{
    static const char *const shells[] = {"sh", "dash", "bash", "ash", "ksh", "mksh", "zsh"};
    char text[TEXT_SIZE];
    read_entry(pid, "cmdline", text);
    for (size_t i = 0; i < COUNT(shells); i++)
        if (same_string(path_name(text), shells[i]))
            return true;
    return false;
}

static void list_numbers(const char *path, struct pids *numbers)
{
    DIR *directory = opendir(path);
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        long number = strtol(entry->d_name, NULL, 10);
        if (number > 0)
            pids_add(numbers, (pid_t)number);
    }
    closedir(directory);
}

static bool thread_children(pid_t pid, pid_t thread, struct pids *children)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", pid, thread);
    AUTO_BUFFER struct buffer text = {0};
    if (!read_file(AT_FDCWD, path, SIZE_MAX - 1, &text))
        return false;
    char *at = text.bytes;
    for (long child; (child = strtol(at, &at, 10)) > 0;)
        pids_add(children, (pid_t)child);
    return true;
}

bool proc_children(pid_t pid, unsigned threads, struct pids *children)
{
    if (threads <= 1)
        return thread_children(pid, pid, children);
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    AUTO_PIDS struct pids tasks = {0};
    list_numbers(path, &tasks);
    for (size_t i = 0; i < tasks.count; i++)
        thread_children(pid, tasks.items[i], children);
    return tasks.count > 0;
}

void proc_all(struct pids *all)
{
    list_numbers("/proc", all);
}
