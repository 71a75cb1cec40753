/* Answers that say that something has been done. They wait for the end of the turn, when it is
 * known whether a successor would find it done too. */
#include "supervisor/daemon/daemon.h"

struct queued_answer {
    TAILQ_ENTRY(queued_answer) link;
    struct request *request;
    char *result;
};

static TAILQ_HEAD(, queued_answer) answers = TAILQ_HEAD_INITIALIZER(answers);

void answer_once_saved(struct request *request, const char *result)
{
    struct queued_answer *answer = NEW(struct queued_answer);
    *answer = (struct queued_answer){.request = request, .result = copy_string(result)};
    TAILQ_INSERT_TAIL(&answers, answer, link);
}

void send_answers(void)
{
    EACH_SAFELY (answer, &answers) {
        if (supervisor.unsaved)
            request_fail(answer->request, RPC_FAILED,
                         "done, but molt cannot write its records (%s), so a crash of the "
                         "supervisor would undo it",
                         strerror(supervisor.unsaved));
        else
            request_answer(answer->request, slice_of(answer->result));
        free(answer->result);
        free(answer);
    }
    TAILQ_INIT(&answers);
}
