#include "fs/procfs.h"

#include "fs/file.h"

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

bool proc_read(pid_t pid, const char *name, struct buffer *text)
{
    AUTO_FREE char *path = format("/proc/%d/%s", pid, name);
    return read_file(AT_FDCWD, path, SIZE_MAX - 1, text);
}

uint64_t proc_number(pid_t pid, const char *name, const char *label, int base)
{
    AUTO_BUFFER struct buffer text = {0};
    const char *found = proc_read(pid, name, &text) ? strstr(text.bytes, label) : NULL;
    return found ? strtoull(found + strlen(label), NULL, base) : 0;
}

static void list_numbers(const char *path, struct pids *numbers)
{
    AUTO_STRINGS struct strings names = {0};
    list_directory(path, &names);
    EACH_STRING (name, &names) {
        long number = strtol(name, NULL, 10);
        if (number > 0)
            pids_add(numbers, (pid_t)number);
    }
}

static bool thread_children(pid_t pid, pid_t thread, struct pids *children)
{
    AUTO_FREE char *name = format("task/%d/children", thread);
    AUTO_BUFFER struct buffer text = {0};
    if (!proc_read(pid, name, &text))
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
    AUTO_FREE char *path = format("/proc/%d/task", pid);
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
