/* Two steps of one job, in turn and on two threads. */
#include "supervisor/source/progress.h"
#include "tests/unit/deploy/rig.h"

static bool count_a_file(void *context, struct copy_task *task)
{
    (void)context;
    progress_of(task)->files++;
    return may_go_on(task);
}

static bool meet_a_writer(void *context, struct copy_task *task)
{
    return fail_unsettled(task, context);
}

static bool run_out_of_space(void *context, struct copy_task *task)
{
    errno = ENOSPC;
    return fail_to(task, "store", context);
}

RigTest(steps, either_failure_reaches_the_job_with_its_type_and_the_first_wins)
{
    char path[] = "a/b";
    for (int apart = 0; apart < 2; apart++) {
        AUTO_COPY_TASK struct copy_task task = {0};
        cr_expect(!run_both(&task, apart, run_out_of_space, count_a_file, path));
        cr_expect_eq(task.failure.cause, ENOSPC);
        copy_task_free(&task);
        cr_expect(!run_both(&task, apart, count_a_file, run_out_of_space, path));
        cr_expect_eq(task.failure.cause, ENOSPC);
        copy_task_free(&task);
        cr_expect(!run_both(&task, apart, meet_a_writer, run_out_of_space, path));
        cr_expect(same_string(task.unsettled, path) && task.failure.cause == 0);
    }
}

RigTest(steps, both_share_the_progress_and_are_cut_short_together)
{
    for (int apart = 0; apart < 2; apart++) {
        AUTO_COPY_TASK struct copy_task task = {0};
        cr_expect(run_both(&task, apart, count_a_file, count_a_file, NULL));
        cr_expect_eq(task.progress.files, 2);
        task.progress.cancelled = true;
        cr_expect(!run_both(&task, apart, count_a_file, run_out_of_space, (char[]){"a"}));
        cr_expect_str_eq(task.failure.text, "cut short");
    }
}
