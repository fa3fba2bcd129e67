/* Contexts and plans go on working in the child of a fork, whatever other threads were doing. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/check.h"
#include "support/compare.h"
#include "support/pictures.h"
#include "support/trial.h"

static trial blur = {"gaussian", .params.gaussian.sigma = SFU_SET_XY(2, 2)};
static sfu_context *context;
static sfu_plan *plan;
static ref_picture wanted;
static atomic_bool stop;

static void check_same(ref_picture got, const char *what) {
    if (got.samples)
        check_identical(&got, &wanted, what);
    ref_picture_free(&got);
}

static void *keep_busy(void *unused) {
    buffer from = buffer_create(&blur.source, (layout){0});
    buffer to = buffer_create(&blur.source, (layout){0});
    sfu_run_params run = {sizeof run, .source = &from.image, .destination = &to.image};
    while (!stop)
        CHECK_OK(sfu_plan_run(plan, &run, &check_error));
    buffer_free(&to);
    buffer_free(&from);
    return unused;
}

static void fork_and_filter(int generations) {
    pid_t child = fork();
    if (child == 0) {
        alarm(120); /* a deadlock must not outlive the test */
        check_same(trial_run_plan(&blur, plan), "the parent's plan");
        check_same(trial_run(&blur, context), "the parent's context");
        check_same(trial_run(&blur, NULL), "the shared context");
        if (generations > 1)
            fork_and_filter(generations - 1);
        sfu_plan_destroy(plan);
        sfu_context_destroy(context);
        _exit(check_failures() > 0);
    }
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

int main(void) {
    blur.source = picture_painted(SFU_U8, 300, 700, 1, PATTERN_PHOTO, 1);
    context = context_open((sfu_context_params){.threads = 4});
    wanted = trial_run(&blur, NULL);
    if (!wanted.samples || !CHECK_OK(trial_plan(&blur, context, &plan)))
        return check_summary();
    check_same(trial_run_plan(&blur, plan), "before the fork");
    fork_and_filter(2);

    /* AddressSanitizer's own allocator can be left locked by a fork beside a busy thread. */
#ifndef SFU_SANITIZED
    pthread_t busy;
    if (CHECK(pthread_create(&busy, NULL, keep_busy, NULL) == 0)) {
        for (int i = 0; i < 12; i++)
            fork_and_filter(1);
        stop = true;
        pthread_join(busy, NULL);
    }
#else
    (void)keep_busy;
#endif
    check_same(trial_run_plan(&blur, plan), "after the fork");
    sfu_plan_destroy(plan);
    sfu_context_destroy(context);
    ref_picture_free(&wanted);
    trial_free(&blur);
    return check_summary();
}
