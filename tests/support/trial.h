/* One call of a filter, made up at random or by hand, and its comparison with the reference. */
#ifndef TESTS_SUPPORT_TRIAL_H
#define TESTS_SUPPORT_TRIAL_H

#include "support/buffers.h"
#include "support/options.h"

enum { TRIAL_SHAPES = 3 };

typedef struct trial {
    const char *filter;
    ref_params params; /* without their size, picture and lists, which are filled in for a run */
    ref_picture source;
    ref_picture weights, mask;                              /* either may have no samples */
    sfu_type out_type;                                      /* 0 for the source's */
    sfu_rect regions[TRIAL_SHAPES], ellipses[TRIAL_SHAPES]; /* an empty one ends each list */
    ref_picture guide;                                      /* it may have no samples */
} trial;

/* The parameters with those lists, which point into the trial. */
ref_params trial_params(const trial *t);

/* The filters that have a reference, with the sector styles of kuwahara as "sectors", and
 * erode and all that are made of it as "morphology". */
enum { TRIAL_KINDS = 13 };
extern const char *const trial_kinds[TRIAL_KINDS];

typedef struct trial_limits {
    int side;    /* of the image */
    int pixels;  /* of the image */
    int reach;   /* of the window */
    double work; /* about how many multiplications the reference may need */
    bool large;  /* stay near these limits */
} trial_limits;

trial trial_random(const char *kind, trial_limits limits, rng *r);
void trial_free(trial *t);
void trial_drop_mask(trial *t);

/* For the median and morphology: a square, a disc or a picture that reaches at most so far. */
void trial_choose_footprint(trial *t, int reach, rng *r);

/* As on the command line. It lasts until the next call on this thread. */
const char *trial_describe(const trial *t);

/* The parameter of that name, or NULL if the filter has none. */
void *trial_field(trial *t, const char *name);

/* The field that forces a method, or NULL if the filter has none. */
int32_t *trial_method(trial *t);

/* Errors go to check_error. */
sfu_status trial_plan(const trial *t, sfu_context *context, sfu_plan **plan);

/* The whole output, with the trial's mask. It has no samples if the run failed a check. */
ref_picture trial_run(const trial *t, sfu_context *context);
ref_picture trial_run_plan(const trial *t, const sfu_plan *plan);

/* Two contexts on one device that differ in threads and block size. */
typedef struct context_pair {
    sfu_context *first, *second;
} context_pair;

context_pair context_pair_open(sfu_context_params params);
void context_pair_close(context_pair *pair);

/* Compares a whole run and a partial one with the reference, and checks that threads, layout,
 * overlap and the kind of memory change no byte. Gives the plan's description, which lasts until
 * the next call, or NULL if there was no plan. */
const char *trial_verify(const trial *t, context_pair contexts, rng *r);

#endif
