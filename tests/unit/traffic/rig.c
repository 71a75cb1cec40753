#include "tests/unit/traffic/rig.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "supervisor/config/config.h"
#include "supervisor/traffic/slots.h"

struct ports *ports;
unsigned clients_heard, shut_down_slots;
static struct config *configs[32];
static size_t config_count;

static void on_client(struct app *unused)
{
    (void)unused;
    clients_heard++;
}

static void on_shut_down(struct app *unused, int slot)
{
    (void)unused;
    shut_down_slots |= 1U << slot;
}

static void on_change(struct app *unused)
{
    (void)unused;
}

const struct ports_callbacks rig_callbacks = {on_client, on_shut_down, on_change};

void rig_open(void)
{
    sandbox_open();
    loop_init();
    ports = ports_new(&rig_callbacks, NULL);
}

void rig_close(void)
{
    ports_free(ports);
    while (config_count)
        config_free(configs[--config_count]);
    sandbox_close();
}

void turn(void)
{
    event_base_loop(loop_base(), EVLOOP_ONCE | EVLOOP_NONBLOCK);
    pause_for(1);
}

json_t *saved_ports(void)
{
    AUTO_BUFFER struct buffer out = {0};
    ports_save(&out, NULL, ports);
    return json_loads(out.bytes, 0, NULL);
}

void resume_ports(const json_t *saved)
{
    EACH_SAFELY (pool, &ports->pools) {
        connect_signal_disarm(&pool->arrival);
        for (int slot = 0; slot < SLOTS; slot++)
            loop_forget(&pool->watches[slot]);
        until_test_ends(pool);
    }
    TAILQ_INIT(&ports->pools);
    ports_free(ports);
    ports = ports_resume(saved, &rig_callbacks, NULL);
}

struct settings *app(const char *keys, ...)
{
    va_list arguments;
    va_start(arguments, keys);
    AUTO_FREE char *given = format_list(keys, arguments);
    va_end(arguments);
    AUTO_FREE char *source = format("{'home': '%s', 'app': {'name': 'web', 'command': 'true', %s}}",
                                    sandbox_path("."), given);
    for (char *at = source; *at; at++)
        if (*at == '\'')
            *at = '"';
    AUTO_JSON json_t *origin = json_loads(source, 0, NULL);
    char *error = NULL;
    struct config *config = config_load(origin, &error);
    cr_assert(config && config_count < COUNT(configs), "%s", error);
    configs[config_count++] = config;
    return config->apps[0];
}

struct settings *inheriting(const char *address)
{
    return app("'sockets': 'inherit', 'listen': ['%s']", address);
}

struct socket_owner own_user(void)
{
    return (struct socket_owner){geteuid(), (gid_t)-1};
}

int lend(const struct settings *settings)
{
    struct failure failure = {0};
    int slot = ports_lend(ports, settings, own_user(), false, &failure);
    cr_assert(slot != NO_SLOT, "%s", failure.text);
    return slot;
}

int go_live(const struct settings *settings)
{
    int slot = lend(settings);
    ports_switch(ports, slot);
    return slot;
}

const char *lend_error(const struct settings *settings)
{
    struct failure failure = {0};
    cr_assert(ports_lend(ports, settings, own_user(), false, &failure) == NO_SLOT);
    return until_test_ends(failure.text);
}

int socket_of(int slot, const struct settings *settings)
{
    int fds[8];
    ports_sockets(ports, slot, settings, fds);
    cr_assert(fds[0] >= 0);
    return fds[0];
}

int client_of(const char *address)
{
    int fd = connect_to(address);
    cr_assert(fd >= 0, "%s: %s", address, strerror(errno));
    return fd;
}

int hopeful_client_of(const char *address)
{
    struct address parsed;
    char *error = NULL;
    cr_assert(address_parse(address, &parsed, &error));
    int fd = socket(parsed.inet.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    cr_assert(connect(fd, &parsed.inet.any, sizeof parsed.inet) == 0 || errno == EINPROGRESS);
    return fd;
}

bool has_waiting(int listener)
{
    return poll_now(listener, POLLIN) == POLLIN;
}

int accept_from(int listener)
{
    TURN_UNTIL(has_waiting(listener));
    return accept4(listener, NULL, NULL, SOCK_CLOEXEC);
}

void assert_reaches(const char *address, int listener)
{
    AUTO_CLOSE int client = client_of(address);
    AUTO_CLOSE int accepted = accept_from(listener);
    char byte = 0;
    cr_assert(write(client, "x", 1) == 1);
    TURN_UNTIL(poll_now(accepted, POLLIN));
    cr_assert(read(accepted, &byte, 1) == 1 && byte == 'x');
}

void note_verdict(void *verdict, const struct failure *failure)
{
    *(struct verdict *)verdict =
        failure ? (struct verdict){true, text("%s", failure->text), failure->cause}
                : (struct verdict){.given = true};
}

void assert_says(int line, const char *message, const char *part)
{
    cr_assert(contains(message, part), "line %d: \"%s\" lacks \"%s\"", line, message ? message : "",
              part);
}
