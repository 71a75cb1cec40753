/* A warm template: a runner that holds libraries and no module, from which domains are forked. */
#include <dlfcn.h>
#include <link.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "ipc/stream.h"
#include "ipc/template.h"
#include "runner/runner.h"

enum {
    EXIT_NOT_RUN = 127,
};

struct fork_request {
    int fds[FORK_DESCRIPTORS];
    char *fields;
    size_t length;
};

struct strings template_libraries;
static struct strings held_names, held_versions; /* of those, as the loader knows them */

static char *version_of(const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    return format("%ju %jd %jd.%ld", (uintmax_t)status.st_ino, (intmax_t)status.st_size,
                  (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

static int note_library(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    char *path = library->dlpi_name[0] == '/' ? realpath(library->dlpi_name, NULL) : NULL;
    if (path) {
        strings_add(&held_names, library->dlpi_name);
        strings_push(&template_libraries, path);
        strings_push(&held_versions, version_of(library->dlpi_name));
    }
    return 0;
}

static bool receive(struct fork_request *request)
{
    size_t count;
    struct iovec space = {request->fields, FORK_REQUEST_LIMIT};
    ssize_t length = TEMP_FAILURE_RETRY(
        stream_receive(TEMPLATE_FD, space, 0, request->fds, COUNT(request->fds), &count));
    request->length = (size_t)length;
    return length > 0 && count == COUNT(request->fds) && !request->fields[length - 1];
}

/* The field of that kind which follows `previous`, or with NULL the first. */
static char *next_field(const struct fork_request *request, enum fork_field kind, char *previous)
{
    char *at = previous ? previous + strlen(previous) + 1 : request->fields;
    for (; at < request->fields + request->length; at += strlen(at) + 1)
        if (*at == (char)kind)
            return at + 1;
    return NULL;
}

#define EACH_FIELD(item, request, kind)                                                            \
    for (char *(item) = NULL; ((item) = next_field(request, kind, item));)

/* Whether the app has a library of its own that a fresh process would take for one of these. */
static bool is_shadowed(void)
{
    AUTO_FREE char *search_path = copy_string(getenv("LD_LIBRARY_PATH"));
    for (char *rest = search_path; rest;) {
        const char *directory = strsep(&rest, ":");
        EACH_STRING (held, &held_names) {
            AUTO_FREE char *rival = path_from(*directory ? directory : ".", path_name(held));
            if (!same_string(rival, held) && access(rival, F_OK) == 0)
                return true;
        }
    }
    return false;
}

/* A library outside the snapshot may have been replaced, or worse, overwritten in place. */
static bool is_stale(void)
{
    for (size_t i = 0; i < held_names.count; i++) {
        AUTO_FREE char *version = version_of(held_names.items[i]);
        if (!same_string(version, held_versions.items[i]))
            return true;
    }
    return false;
}

/* The loader read its search path when the template began. So the app's own libraries are loaded
 * by their paths, and then meet the module's needs by their sonames. */
static bool load_own_libraries(const struct fork_request *request)
{
    EACH_FIELD (path, request, FORK_LIBRARY) {
        void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        if (!library || dlopen(path_name(path), RTLD_NOW | RTLD_NOLOAD) != library)
            return false;
    }
    return true;
}

/* They last for the life of the process, as real arguments and variables do. */
static char **list_fields(const struct fork_request *request, enum fork_field kind)
{
    static char *items[FORK_REQUEST_LIMIT / 2 + 2], **end = items;
    char **list = end;
    EACH_FIELD (field, request, kind)
        *end++ = field;
    *end++ = NULL;
    return list;
}

static char **become_domain(const struct fork_request *request)
{
    setsid();
    for (int i = 0; i < FORK_DESCRIPTORS; i++) {
        dup2(request->fds[i], i);
        close(request->fds[i]);
    }
    if (recv(DOMAIN_ORDERS_FD, &(char){0}, 1, MSG_PEEK) != 1)
        _exit(EXIT_SUCCESS);
    const char *directory = next_field(request, FORK_DIRECTORY, NULL);
    if (directory && chdir(directory) < 0) {
        fprintf(stderr, "cannot enter the workdir %s: %m\n", directory);
        _exit(EXIT_NOT_RUN);
    }
    environ = list_fields(request, FORK_VARIABLE);
    char **arguments = list_fields(request, FORK_ARGUMENT);
    if (!is_stale() && !is_shadowed() && load_own_libraries(request))
        return arguments;

    /* Sharing would change what is loaded, so this domain does without. */
    execv("/proc/self/exe", arguments);
    fprintf(stderr, "cannot execute the runner: %m\n");
    _exit(EXIT_NOT_RUN);
}

/* Forks by way of a process that then exits, which leaves the child to the keeper. That one only
 * borrows this memory, so it costs little; and it uses the C library's own fork, so the libraries'
 * handlers run, and reseed what must not be shared. Returns as fork does. */
static pid_t fork_orphan(const struct fork_request *request)
{
    const char *mark = next_field(request, FORK_MARK, NULL);
    if (!mark)
        return -1;
    const struct rlimit marked = {strtoull(mark, NULL, 10), RLIM_INFINITY};
    volatile pid_t child = -1;
    /* NOLINTBEGIN(*vfork*,*Vfork*) */
    pid_t between = vfork();
    if (between == 0) {
        if (setrlimit(RLIMIT_LOCKS, &marked) == 0 && (child = fork()) == 0)
            return 0;
        _exit(EXIT_SUCCESS);
    }
    /* NOLINTEND(*vfork*,*Vfork*) */
    if (between > 0)
        waitpid(between, NULL, 0);
    return child;
}

char **template_serve(char **libraries)
{
    /* Keeps whatever a library opens clear of the numbers that a domain's sockets get. */
    dup2(TEMPLATE_FD, DOMAIN_REQUESTS_FD);
    /* What fails here fails again in the domain, which can say why. */
    for (; *libraries; libraries++)
        dlopen(*libraries, RTLD_NOW | RTLD_LOCAL);
    dl_iterate_phdr(note_library, NULL);

    static char fields[FORK_REQUEST_LIMIT];
    static struct fork_request request = {.fields = fields};
    /* A thread that a library has started would be missing from a fork. */
    while (__libc_single_threaded && receive(&request)) {
        pid_t child = fork_orphan(&request);
        if (child == 0)
            return become_domain(&request);
        for (int i = 0; i < FORK_DESCRIPTORS; i++)
            close(request.fds[i]);
        explicit_bzero(request.fields, request.length); /* the next fork may be another app's */
        send(TEMPLATE_FD, &child, sizeof child, MSG_NOSIGNAL);
    }
    _exit(EXIT_SUCCESS);
}
