/* Windows of every size in turn, so that both sides of each change of method, and of each lane
 * width, meet the reference; and the bias of 8-bit results on a photo. */
#include <string.h>

#include "support/check.h"
#include "support/pictures.h"
#include "support/trial.h"

static options given;
static context_pair contexts;

/* Sets the parameters for one step of a sweep, from 1. */
typedef void (*sizer)(trial *t, int step);

static void size_box(trial *t, int step) {
    t->params.box.size = (sfu_pair)SFU_SET_XY(step, step);
}

static void size_gaussian(trial *t, int step) {
    t->params.gaussian.sigma = (sfu_pair)SFU_SET_XY(step / 4.0, step / 4.0);
}

static void size_sharpen(trial *t, int step) {
    t->params.sharpen.sigma = (sfu_pair)SFU_SET_XY(step / 4.0, step / 4.0);
}

static void size_kernel(trial *t, int step) {
    ref_picture_free(&t->weights);
    t->weights = picture_painted(SFU_F32, step, step, 1, PATTERN_NOISE, step);
    t->params.convolve.normalize = 1;
}

static void size_bokeh(trial *t, int step) {
    t->params.bokeh.radius = (sfu_number)SFU_SET(step / 2.0);
}

static void size_kuwahara(trial *t, int step) {
    t->params.kuwahara.radius = (sfu_number)SFU_SET(step);
}

static void size_median(trial *t, int step) {
    t->params.median.size = (sfu_pair)SFU_SET_XY(step, step);
}

static const struct sweep {
    const char *filter;
    sizer size;
    int last_step;
    int edges[6]; /* steps past which a sum of full-scale samples outgrows 16, 24, 31 or 32 bits */
} sweeps[] = {
    {"box", size_box, 300, {11, 16, 181, 256}},
    {"gaussian", size_gaussian, 160, {0}},
    {"sharpen", size_sharpen, 60, {0}},
    {"correlate", size_kernel, 34, {0}},
    {"bokeh", size_bokeh, 34, {0}},
    {"median", size_median, 30, {0}},
    {"kuwahara", size_kuwahara, 24, {10, 15, 18}},
};

static void verify(trial *t, const struct sweep *sweep, int step) {
    rng r = {.state = given.seed * 1000 + step};
    sweep->size(t, step);
    t->params.common.border = random_int(&r, SFU_BORDER_RENORMALIZE, SFU_BORDER_ZERO);
    picture_paint(&t->source, random_one_in(&r, 2) ? PATTERN_EXTREMES : PATTERN_BRIGHT, &r);
    check_context("%s", trial_describe(t));
    trial_verify(t, contexts, &r);
}

/* The words of a plan's description, without its figures. */
static void method_of(const trial *t, char words[256]) {
    sfu_plan *plan = NULL;
    if (CHECK_OK(trial_plan(t, contexts.first, &plan)))
        for (const char *letter = sfu_plan_describe(plan); *letter; letter++)
            if (*letter >= 'a' && *letter <= 'z' && strlen(words) < 255)
                strncat(words, letter, 1);
    sfu_plan_destroy(plan);
}

static void run_sweep(const struct sweep *sweep, sfu_type type, int channels) {
    int side = given.scale == SCALE_TINY ? 12 : 37, last_verified = 0;
    trial t = {sweep->filter, .source = ref_picture_create(type, side + 4, side, channels, 0)};
    char previous[256] = "";
    for (int step = 1; step <= sweep->last_step / (given.scale == SCALE_FULL ? 1 : 2); step++) {
        char method[256] = "";
        sweep->size(&t, step);
        t.params.common.border = 0;
        check_context("%s", trial_describe(&t));
        method_of(&t, method);
        bool is_switch = strcmp(method, previous) != 0;
        for (const int *edge = sweep->edges; *edge && !ref_is_float(type); edge++)
            is_switch |= step == *edge + 1;
        if (is_switch && last_verified < step - 1)
            verify(&t, sweep, step - 1);
        if (is_switch || (step <= 7 && given.scale == SCALE_FULL))
            verify(&t, sweep, last_verified = step);
        memcpy(previous, method, sizeof previous);
    }
    trial_free(&t);
}

static void test_bias(const struct sweep *sweep, int step, sfu_light light) {
    trial t = {sweep->filter, .params.common.light = light,
               .source = picture_painted(SFU_U8, 230, 170, 1, PATTERN_PHOTO, 3)};
    sweep->size(&t, step);
    check_context("%s", trial_describe(&t));
    ref_expectation expected =
        ref_filter(t.filter, &t.params, t.weights.samples ? &t.weights : NULL, &t.source, SFU_U8);
    ref_picture got = trial_run(&t, contexts.first);
    double bias = 0;
    for (size_t i = 0; got.samples && i < ref_sample_count(&got); i++)
        bias += (got.samples[i] - expected.answers[i].values[0]) / ref_sample_count(&got);
    CHECK_THAT(fabs(bias) <= 0.05, "the mean signed error is %g", bias);
    ref_picture_free(&got);
    ref_expectation_free(&expected);
    trial_free(&t);
}

int main(int count, char **arguments) {
    given = options_parse(count, arguments);
    contexts = context_pair_open(given.context);
    for (const struct sweep *sweep = sweeps; sweep < sweeps + COUNT_OF(sweeps); sweep++) {
        if (!options_select(&given, sweep->filter))
            continue;
        run_sweep(sweep, SFU_U8, 3);
        run_sweep(sweep, SFU_F32, 1);
        if (given.scale < SCALE_FULL)
            continue;
        run_sweep(sweep, SFU_U8, 1);
        run_sweep(sweep, SFU_U16, 1);
        run_sweep(sweep, SFU_F64, 1);
        bool averages = sweep->size != size_kuwahara && sweep->size != size_median;
        for (int step = 3; step <= sweep->last_step && averages; step *= 3) {
            test_bias(sweep, step, SFU_LIGHT_STORED);
            test_bias(sweep, step, SFU_LIGHT_LINEAR);
        }
    }
    context_pair_close(&contexts);
    return check_summary();
}
