/* This process as a domain: who it is, and whether it is to stop. */
#include <semaphore.h>
#include <sys/eventfd.h>
#include <time.h>

#include "runner/runner.h"

molt_domain this_domain;

static pthread_t main_thread;
static pid_t process;
static sem_t stop_asked; /* a semaphore, since a signal handler may post one */

/* A copy, since the module may change the environment. */
static const char *variable_or(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return copy_string(value ? value : otherwise);
}

bool domain_init(const char *name, const char *module_path, char **error)
{
    AUTO_FREE char *directory = path_directory(module_path);
    const char *id = getenv("MOLT_DOMAIN");
    this_domain = (molt_domain){
        .id = id ? strtoull(id, NULL, 10) : 0,
        .name = name,
        .source_path = variable_or("MOLT_SOURCE", directory),
        .snapshot_path = variable_or("MOLT_SNAPSHOT", directory),
        .data_path = variable_or("MOLT_DATA_DIR", ""),
        .holds_on_crash = getenv(DOMAIN_HOLD_VARIABLE) != NULL,
        .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
    };
    unsetenv(DOMAIN_HOLD_VARIABLE);
    main_thread = pthread_self();
    process = getpid();
    sem_init(&stop_asked, 0, 0);
    return this_domain.wake_fd >= 0 || FAIL(error, "cannot make an eventfd: %m");
}

bool on_main_thread(void)
{
    return pthread_equal(pthread_self(), main_thread);
}

bool in_domain_process(void)
{
    return getpid() == process;
}

void domain_wake(void)
{
    eventfd_write(this_domain.wake_fd, 1);
}

void domain_ask_stop(const char *reason)
{
    const char *none = NULL;
    if (!atomic_compare_exchange_strong(&this_domain.stop_reason, &none, reason))
        return;
    sem_post(&stop_asked);
    domain_wake();
}

int molt_stopping(molt_domain *domain, int wait_ms)
{
    (void)domain;
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    long nanoseconds = until.tv_nsec + wait_ms % 1000 * 1000000L;
    until.tv_sec += wait_ms / 1000 + nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;
    while (wait_ms && !this_domain.stop_reason) {
        int result = wait_ms < 0 ? sem_wait(&stop_asked)
                                 : sem_clockwait(&stop_asked, CLOCK_MONOTONIC, &until);
        if (result == 0)
            sem_post(&stop_asked); /* for the next thread that waits */
        else if (errno != EINTR)
            break;
    }
    return this_domain.stop_reason != NULL;
}

void molt_log(molt_domain *domain, const char *text, ...)
{
    (void)domain;
    int cause = errno;
    AUTO_FREE char *line = FORMAT_REST(text);
    size_t length = strlen(line);
    length -= length && line[length - 1] == '\n';
    for (char *at = line; (at = strchr(at, '\n'));)
        *at = ' ';
    line[length] = '\n';
    write_all(STDERR_FILENO, line, length + 1);
    errno = cause;
}

int molt_listener(molt_domain *domain, size_t index)
{
    return index < domain->listener_count ? domain->listeners[index] : -1;
}

uint64_t molt_id(molt_domain *domain)
{
    return domain->id;
}

const char *molt_name(molt_domain *domain)
{
    return domain->name;
}

const char *molt_source_path(molt_domain *domain)
{
    return domain->source_path;
}

const char *molt_snapshot_path(molt_domain *domain)
{
    return domain->snapshot_path;
}

const char *molt_data_path(molt_domain *domain)
{
    return domain->data_path;
}
