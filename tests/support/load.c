#include "tests/support/load.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "tests/support/http.h"
#include "tests/support/rpc.h"
#include "tests/support/waiting.h"

struct load {
    struct load_plan plan;
    const char *state, *call;
    pthread_t *threads;
    unsigned running;
    atomic_bool ending;
    pthread_mutex_t lock; /* of the report */
    struct load_report report;
    struct load *next;
};

static struct load *loads;

/* Each asks once, and returns the version or sets `failure`. */

static int ask_by_call(const struct load *load, struct connection *connection, char **failure)
{
    if (connection->fd < 0 && !try_connection(connection, load->state)) {
        set_error(failure, "cannot connect: %s", strerror(errno));
        return -1;
    }
    send_request(connection, "call", load->call);
    struct slice line;
    struct message message;
    if (!try_receive(connection, &line)) {
        close_connection(connection);
        set_error(failure, "no answer");
    } else if (message_parse(line, &message, failure) != 0 || !message.result.bytes) {
        set_error(failure, "%.*s", (int)line.length, line.bytes);
    } else {
        AUTO_FREE char *result = copy_bytes(message.result.bytes, message.result.length);
        return first_number(result);
    }
    return -1;
}

static int ask_by_http(const struct load *load, int *fd, char **failure)
{
    if (*fd < 0)
        *fd = connect_to(load->plan.address);
    if (*fd < 0 || !http_send(*fd, load->plan.path, load->plan.keep_alive)) {
        set_error(failure, "cannot ask: %s", strerror(errno));
        close_at(fd);
        return -1;
    }
    AUTO_BUFFER struct buffer storage = {0};
    struct page page = http_receive_into(*fd, &storage);
    if (page.status != 200)
        set_error(failure, "status %d: %s", page.status, page.body);
    if (page.last || !load->plan.keep_alive)
        close_at(fd);
    return page.version;
}

static void record(struct load_report *report, int newest_before, int version, const char *failure)
{
    if (version >= 0 && version < MOST_VERSIONS)
        report->by_version[version]++;
    if (failure) {
        if (!report->failed++)
            snprintf(report->first_failure, sizeof report->first_failure, "%s", failure);
        return;
    }
    report->answered++;
    report->went_back += version < newest_before;
    report->last = version;
    if (version > report->newest)
        report->newest = version;
}

static void *be_client(void *argument)
{
    struct load *load = argument;
    struct connection connection = {.fd = -1};
    while (!load->ending) {
        AUTO_FREE char *failure = NULL;
        int newest = load_newest(load);
        int version = load->plan.app ? ask_by_call(load, &connection, &failure)
                                     : ask_by_http(load, &connection.fd, &failure);
        pthread_mutex_lock(&load->lock);
        record(&load->report, newest, version, failure);
        pthread_mutex_unlock(&load->lock);
        pause_for(load->plan.pause);
    }
    close_connection(&connection);
    return NULL;
}

struct load *start_load(struct load_plan plan)
{
    CHECK(!plan.app != !plan.address);
    plan.path = plan.path ? plan.path : "/";
    plan.clients = plan.clients ? plan.clients : 2;
    plan.pause = plan.pause ? plan.pause : 2;

    struct load *load = until_test_ends(NEW(struct load));
    load->plan = plan;
    load->state = text("%s", getenv("MOLT_STATE_DIR"));
    if (plan.app)
        load->call =
            text("{\"app\":\"%s\",\"method\":\"%s\",\"params\":%s}", plan.app,
                 plan.method ? plan.method : "version", plan.params ? plan.params : "null");
    load->report.newest = load->report.last = -1;
    load->threads = until_test_ends(allocate(plan.clients, sizeof *load->threads));
    pthread_mutex_init(&load->lock, NULL);
    load->next = loads;
    loads = load;
    for (; load->running < plan.clients; load->running++)
        CHECK(pthread_create(&load->threads[load->running], NULL, be_client, load) == 0);
    await_requests(load, 1);
    return load;
}

struct load_report load_report(struct load *load)
{
    pthread_mutex_lock(&load->lock);
    struct load_report report = load->report;
    pthread_mutex_unlock(&load->lock);
    return report;
}

int load_newest(struct load *load)
{
    return load_report(load).newest;
}

static size_t count_outcomes(struct load *load)
{
    struct load_report report = load_report(load);
    return report.answered + report.failed;
}

void await_requests(struct load *load, size_t count)
{
    size_t wanted = count_outcomes(load) + count;
    EVENTUALLY_SAYING(count_outcomes(load) >= wanted, "the load's requests are stuck");
}

struct load_report finish_load(struct load *load)
{
    load->ending = true;
    while (load->running)
        pthread_join(load->threads[--load->running], NULL);
    return load->report;
}

struct load_report finish_flawless_load(struct load *load)
{
    struct load_report report = finish_load(load);
    CHECK_SAYING(report.answered && !report.failed,
                 "%zu requests failed and %zu did not; first: %s", report.failed, report.answered,
                 report.first_failure);
    return report;
}

void end_loads(void)
{
    for (struct load *load = loads; load; load = load->next)
        finish_load(load);
}
