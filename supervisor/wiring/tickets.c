/* Those who wait for a verb's outcome. */
#include "supervisor/snapshots/store.h"
#include "supervisor/wiring/apps.h"

#define PROGRESS_STEP ((millis)200)

static struct ticket *ticket_of(struct waiter *waiter)
{
    return (struct ticket *)waiter;
}

struct waiter *ticket_for(struct request *request, bool wants_progress)
{
    struct ticket *ticket = NEW(struct ticket);
    ticket->request = request;
    ticket->wants_progress = wants_progress;
    return &ticket->waiter;
}

struct waiter *ticket_calling(void (*done)(void *context, const char *app, const char *failure),
                              void *context)
{
    struct ticket *ticket = NEW(struct ticket);
    ticket->done = done;
    ticket->context = context;
    return &ticket->waiter;
}

void world_answer(struct app *app, struct waiter *waiter, const char *failure)
{
    AUTO_FREE struct ticket *ticket = ticket_of(waiter);
    if (ticket->done) {
        ticket->done(ticket->context, app->settings->name, failure);
    } else if (failure) {
        request_fail(ticket->request, RPC_FAILED, "%s", failure);
    } else {
        AUTO_BUFFER struct buffer status = {0};
        add_app_status(&status, io_of(app), false);
        request_answer(ticket->request, (struct slice){status.bytes, status.length});
    }
}

ON_EVENT(on_progress, context)
{
    struct app_io *io = context;
    struct store_progress progress;
    if (!io->app->taking.made) {
        loop_forget(&io->progress);
        return;
    }
    loop_set(io->progress, PROGRESS_STEP);
    if (!store_progress(io->store, &progress) || !progress.total_files)
        return;
    AUTO_FREE char *params = format(
        "{\"app\":\"%s\",\"files\":%ju,\"total_files\":%ju,\"bytes\":%ju,\"total_bytes\":%ju}",
        io->name, (uintmax_t)progress.files, (uintmax_t)progress.total_files,
        (uintmax_t)progress.bytes, (uintmax_t)progress.total_bytes);
    EACH (waiter, &io->app->waiters)
        if (ticket_of(waiter)->wants_progress)
            request_notify(ticket_of(waiter)->request, "progress", slice_of(params));
}

void show_progress(struct app_io *io)
{
    if (!io->progress)
        io->progress = loop_timer(on_progress, io);
    loop_set(io->progress, PROGRESS_STEP);
}

json_t *tickets_save(const struct app *app)
{
    AUTO_BUFFER struct buffer out = {0};
    open_array(&out, NULL);
    EACH (waiter, &app->waiters) {
        const struct ticket *ticket = ticket_of(waiter);
        /* The snapshot being taken is given up, and the next one takes its place. */
        enum wait wait = waiter->wait == WAIT_SNAPSHOT ? WAIT_NEXT_SNAPSHOT : waiter->wait;
        open_object(&out, NULL);
        request_save(&out, "request", ticket->request);
        add_number_member(&out, "wait", wait);
        add_flag_member(&out, "progress", ticket->wants_progress);
        close_object(&out);
    }
    close_array(&out);
    return json_loads(out.bytes, 0, NULL);
}

void tickets_resume(struct app *app, const json_t *saved)
{
    for (size_t i = 0; i < json_array_size(saved); i++) {
        const json_t *ticket = json_array_get(saved, i);
        struct waiter *waiter = ticket_for(request_resume(json_object_get(ticket, "request")),
                                           flag_member(ticket, "progress"));
        waiter->wait = (enum wait)integer_member(ticket, "wait");
        TAILQ_INSERT_TAIL(&app->waiters, waiter, link);
    }
}
