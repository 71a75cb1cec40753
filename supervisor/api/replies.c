/* Clients that wait: for a verb's outcome, or for an answer that takes long to make. */
#include "supervisor/api/api.h"
#include "supervisor/api/methods.h"
#include "supervisor/core/record.h"
#include "supervisor/daemon/daemon.h"
#include "supervisor/snapshots/store.h"

#define PROGRESS_STEP ((millis)200)

struct pending_reply {
    struct waiter waiter;
    struct app *app;
    struct request *request;
    struct event *progress; /* NULL unless it is wanted */
};

static void on_outcome(struct waiter *waiter, struct app *app, const char *failure)
{
    AUTO_FREE struct pending_reply *reply = (struct pending_reply *)waiter;
    loop_forget(&reply->progress);
    if (failure) {
        request_fail(reply->request, RPC_FAILED, "%s", failure);
        return;
    }
    AUTO_BUFFER struct buffer status = {0};
    add_app_status(&status, app, false);
    answer_once_saved(reply->request, status.bytes);
}

ON_EVENT(on_progress, context)
{
    const struct pending_reply *reply = context;
    const struct store *store = reply->app->world->store;
    const struct copy_progress *progress = store ? store_progress(store) : NULL;
    loop_set(reply->progress, PROGRESS_STEP);
    if (!progress || !progress->total_files)
        return;
    AUTO_BUFFER struct buffer out = new_object();
    add_text_member(&out, "app", reply->app->settings->name);
    add_number_member(&out, "files", (int64_t)progress->files);
    add_number_member(&out, "total_files", (int64_t)progress->total_files);
    add_number_member(&out, "bytes", (int64_t)progress->bytes);
    add_number_member(&out, "total_bytes", (int64_t)progress->total_bytes);
    request_notify(reply->request, "progress", slice_of(finish_object(&out)));
}

static struct waiter *new_reply(struct app *app, struct request *request, bool wants_progress)
{
    struct pending_reply *reply = NEW(struct pending_reply);
    *reply = (struct pending_reply){.waiter.answer = on_outcome, .app = app, .request = request};
    if (wants_progress) {
        reply->progress = loop_timer(on_progress, reply);
        loop_set(reply->progress, PROGRESS_STEP);
    }
    return &reply->waiter;
}

struct waiter *reply_later(const struct rpc *rpc)
{
    return new_reply(rpc->app, rpc->request, flag_parameter(rpc, "progress", false));
}

/* An upgrade waits until there are no waiters of other kinds. */
void replies_save(struct buffer *out, const struct app *app)
{
    open_array(out, "tickets");
    EACH (waiter, &app->waiters) {
        const struct pending_reply *reply = (const struct pending_reply *)waiter;
        open_object(out, NULL);
        request_save(out, "request", reply->request);
        add_number_member(out, "wait", waiter->wait);
        add_flag_member(out, "progress", reply->progress != NULL);
        close_object(out);
    }
    close_array(out);
}

void replies_resume(struct app *app, const json_t *saved)
{
    for (size_t i = 0; i < json_array_size(saved); i++) {
        const json_t *reply = json_array_get(saved, i);
        struct request *request = request_resume(json_object_get(reply, "request"));
        app_resume_waiter(app, new_reply(app, request, flag_member(reply, "progress")),
                          (enum wait)integer_member(reply, "wait"));
    }
}

static void send_slow_answer(void *context)
{
    AUTO_FREE struct slow_answer *answer = context;
    request_answer(answer->request, slice_of(answer->text.bytes));
    settings_drop(answer->settings);
    buffer_free(&answer->text);
    buffer_free(&answer->domains);
}

void answer_off_loop(const struct rpc *rpc, struct lane *lane, void (*finish)(void *answer),
                     struct slow_answer answer)
{
    answer.request = rpc->request;
    answer.settings = settings_retain(rpc->app->settings);
    work_submit(lane, finish, send_slow_answer,
                memcpy(NEW(struct slow_answer), &answer, sizeof answer));
}
