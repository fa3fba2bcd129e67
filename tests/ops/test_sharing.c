/* Contexts and plans that several threads use at once. Each result must equal the one made alone.
 */
#include <pthread.h>

#include "support/check.h"
#include "support/compare.h"
#include "support/pictures.h"
#include "support/trial.h"

enum { MOST_CALLERS = 4 };

typedef struct caller {
    const trial *t;
    sfu_context *context;
    const sfu_plan *plan; /* if NULL, each round makes its own */
    const ref_picture *alone;
    int rounds;
} caller;

static void *call(void *user) {
    const caller *c = user;
    check_context("%s", trial_describe(c->t));
    for (int round = 0; round < c->rounds; round++) {
        ref_picture got = c->plan ? trial_run_plan(c->t, c->plan) : trial_run(c->t, c->context);
        bool same = got.samples && check_identical(&got, c->alone, "beside other threads");
        ref_picture_free(&got);
        if (!same)
            break;
    }
    return NULL;
}

static void call_at_once(caller *callers, int count) {
    pthread_t threads[MOST_CALLERS];
    int started = 0;
    while (started < count &&
           CHECK(pthread_create(&threads[started], NULL, call, &callers[started]) == 0))
        started++;
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

static void test_two_gaussians(sfu_context *context, int rounds) {
    trial trials[2];
    ref_picture alone[2];
    caller callers[2];
    for (int i = 0; i < 2; i++) {
        trials[i] = (trial){"gaussian", .params.gaussian.sigma = SFU_SET_XY(1 + 2 * i, 1 + 2 * i),
                            .source = picture_painted(SFU_U8, 24, 16, 3, PATTERN_NOISE, i)};
        alone[i] = trial_run(&trials[i], context);
        callers[i] = (caller){&trials[i], context, NULL, &alone[i], rounds};
    }
    if (alone[0].samples && alone[1].samples)
        call_at_once(callers, 2);
    for (int i = 0; i < 2; i++) {
        ref_picture_free(&alone[i]);
        trial_free(&trials[i]);
    }
}

static void test_one_plan(const trial *t, sfu_context *context) {
    sfu_plan *plan;
    check_context("%s", trial_describe(t));
    if (!CHECK_OK(trial_plan(t, context, &plan)))
        return;
    ref_picture alone = trial_run_plan(t, plan);
    caller callers[MOST_CALLERS];
    for (int i = 0; i < MOST_CALLERS; i++)
        callers[i] = (caller){t, context, plan, &alone, 1};
    if (alone.samples)
        call_at_once(callers, MOST_CALLERS);
    ref_picture_free(&alone);
    sfu_plan_destroy(plan);
}

int main(int count, char **arguments) {
    static const trial_limits limits[] = {[SCALE_TINY] = {20, 200, 4, 2e5, true},
                                          [SCALE_SMALL] = {400, 20000, 12, 4e6, true},
                                          [SCALE_FULL] = {700, 70000, 20, 2e7, true}};
    options given = options_parse(count, arguments);
    given.context.threads = 3;
    sfu_context *context = context_open(given.context);
    if (options_select(&given, "gaussian")) {
        int rounds = given.scale == SCALE_TINY ? 5 : 200;
        test_two_gaussians(context, rounds);
        if (context_is_cpu(context))
            test_two_gaussians(NULL, rounds);
    }
    for (int kind = 0; kind < TRIAL_KINDS; kind++)
        for (int i = 0; options_select(&given, trial_kinds[kind]) && i < 2; i++) {
            rng r = {.state = given.seed * 1000 + kind * 10 + i};
            trial t = trial_random(trial_kinds[kind], limits[given.scale], &r);
            test_one_plan(&t, context);
            trial_free(&t);
        }
    sfu_context_destroy(context);
    return check_summary();
}
