/* Forces each of the CPU's registered methods in turn, on one instruction set, and compares it with
 * the reference. A method that no random trial reaches fails. */
#include <stdio.h>
#include <string.h>

#include "api/plan.h"
#include "cpu/planner.h"
#include "support/check.h"
#include "support/trial.h"

/* A method that so many rounds have not reached is taken to be for wide windows. */
enum { MOST_ROUNDS = 10000, ROUNDS_BEFORE_WIDE = 40 };

/* Whether the trial's plan has a stage of the method's kind, which only that method may do. */
static bool uses(const trial *t, sfu_context *context, const sfu_cpu_method *method) {
    sfu_plan *plan;
    if (trial_plan(t, context, &plan) != SFU_OK)
        return false;
    const sfu_stages *stages = &plan->engine.stages;
    bool found = false;
    for (int i = 0; i < stages->count; i++) {
        sfu_operation operation = stages->stage[i].operation;
        operation.pointwise.weighs_by_mask = t->mask.samples && stages->stage[i].mask_separates;
        found |= operation.window.kind == method->kind &&
                 !(method->why_unsupported && method->why_unsupported(&operation));
    }
    sfu_plan_destroy(plan);
    return found;
}

static void test_method(const sfu_cpu_method *method, context_pair contexts, const options *given) {
    static const trial_limits limits[] = {{60, 1200, 3, 3e5, false}, {140, 6000, 24, 2e6, true}};
    static const trial_limits wide = {140, 6000, 64, 1e7, true};
    bool is_wide = false;
    ((sfu_cpu *)contexts.first)->only_method = method->name;
    ((sfu_cpu *)contexts.second)->only_method = method->name;

    /* Each round tries every kind of trial, until it is clear which kinds reach the method. */
    int wanted = given->scale == SCALE_FULL ? 24 : 4, verified = 0, uses_by_kind[TRIAL_KINDS] = {0};
    for (int attempt = 0; attempt < MOST_ROUNDS * TRIAL_KINDS && verified < wanted; attempt++) {
        int kind = attempt % TRIAL_KINDS, round = attempt / TRIAL_KINDS;
        if (verified > 1 && !uses_by_kind[kind] && round > 8)
            continue;
        rng r = random_fork(&(rng){.state = (uint64_t)given->seed << 32 | attempt});
        is_wide |= verified == 0 && round >= ROUNDS_BEFORE_WIDE;
        trial t = trial_random(trial_kinds[kind], is_wide ? wide : limits[round % 4 == 3], &r);
        int32_t *choice = trial_method(&t);
        if (choice)
            *choice = 0;
        /* A masked run is planned apart, for a method that weighs by the mask. */
        if (t.mask.samples && !(method->features & SFU_FEATURE_MASK_WEIGHTS))
            trial_drop_mask(&t);
        if (uses(&t, contexts.first, method)) {
            check_context("method %s: %s", method->name, trial_describe(&t));
            trial_verify(&t, contexts, &r);
            uses_by_kind[kind]++;
            verified++;
        }
        trial_free(&t);
    }
    check_context("method %s", method->name);
    CHECK_THAT(verified == wanted, "only %d of %d trials could use it", verified, wanted);
}

int main(int count, char **arguments) {
    options given = options_parse(count, arguments);
    sfu_context *probe;
    if (sfu_context_create(&given.context, &probe, &check_error) == SFU_ERROR_DEVICE) {
        printf("skipped: %s\n", check_error.message);
        return EXIT_SKIPPED;
    }
    sfu_context_destroy(probe);

    context_pair contexts = context_pair_open(given.context);
    const sfu_cpu_method *method;
    for (size_t i = 0; (method = sfu_cpu_method_at(i)); i++) {
        for (size_t j = 0; j < i; j++)
            CHECK(strcmp(method->name, sfu_cpu_method_at(j)->name) != 0);
        /* These three are left to test_defocus_layers, test_stages and test_masked_bytes. */
        if (strcmp(method->name, "layers") != 0 && strcmp(method->name, "pointwise") != 0 &&
            strcmp(method->name, "masked_sums") != 0)
            test_method(method, contexts, &given);
    }
    context_pair_close(&contexts);
    return check_summary();
}
