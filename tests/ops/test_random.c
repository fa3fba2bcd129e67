/* Seeded random calls of every filter, compared with the reference through the public API. */
#include <stdio.h>

#include "support/check.h"
#include "support/trial.h"

enum { MOST_FAILURES = 8 };

/* Most cases are small; one in `large_every` spans several tiles. */
static const struct {
    long cases, large_every;
    trial_limits usual, large;
} scales[] = {
    [SCALE_TINY] = {6, 6, {20, 160, 6, 2e5, false}, {70, 700, 6, 1e6, true}},
    [SCALE_SMALL] = {40, 20, {70, 900, 24, 5e5, false}, {600, 12000, 24, 4e6, true}},
    [SCALE_FULL] = {300, 75, {150, 3000, 300, 3e6, false}, {3000, 160000, 100, 8e7, true}},
};

static void run_case(const options *given, context_pair contexts, int kind, long number) {
    bool is_large = (number + 1) % scales[given->scale].large_every == 0;
    rng r = {.state = (uint64_t)given->seed << 40 | (uint64_t)kind << 32 | number};
    r = random_fork(&r);
    trial t = trial_random(trial_kinds[kind],
                           is_large ? scales[given->scale].large : scales[given->scale].usual, &r);
    check_context("%s", trial_describe(&t));
    if (given->verbose) {
        printf("%ld: %s\n", number, trial_describe(&t));
        fflush(stdout);
    }
    long failures = check_failures();
    const char *plan = trial_verify(&t, contexts, &r);
    if (check_failures() > failures)
        fprintf(stderr,
                "  as %s\n  rerun: %s --device %s --scale %s --seed %ld --filter %s --case %ld\n",
                plan ? plan : "no plan", given->program, given->context.device,
                scale_names[given->scale], given->seed, trial_kinds[kind], number);
    else if (given->verbose)
        printf("  as %s\n", plan ? plan : check_error.message);
    trial_free(&t);
}

int main(int count, char **arguments) {
    options given = options_parse(count, arguments);
    context_pair contexts = context_pair_open(given.context);
    long first = given.only_case < 0 ? 0 : given.only_case;
    long end = given.only_case >= 0 ? first + 1
               : given.cases        ? given.cases
                                    : scales[given.scale].cases;
    for (int kind = 0; kind < TRIAL_KINDS; kind++) {
        if (!options_select(&given, trial_kinds[kind]))
            continue;
        long limit = check_failures() + MOST_FAILURES;
        for (long number = first; number < end && check_failures() < limit; number++)
            run_case(&given, contexts, kind, number);
    }
    context_pair_close(&contexts);
    return check_summary();
}
