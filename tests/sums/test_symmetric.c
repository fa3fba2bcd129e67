/* The CPU's fixed-point sums of symmetric kernels, against the reference. */
#include <string.h>

#include "support/check.h"
#include "support/pictures.h"
#include "support/trial.h"

static context_pair contexts;
static rng r = {.state = 1};

/* Returns whether the trial took the method under test, and frees it. */
static bool verify(trial t) {
    *trial_method(&t) = SFU_METHOD_DIRECT;
    t.params.common.light = SFU_LIGHT_STORED;
    t.params.common.border = random_one_in(&r, 2)
                                 ? SFU_BORDER_RENORMALIZE
                                 : random_int(&r, SFU_BORDER_REFLECT, SFU_BORDER_ZERO);
    check_context("%s", trial_describe(&t));
    const char *description = trial_verify(&t, contexts, &r);
    trial_free(&t);
    return description && strstr(description, "symmetric");
}

static ref_picture picture(void) {
    int width = random_size(&r, 13, 700), channels = random_int(&r, 1, width < 60 ? 5 : 3);
    pattern colours = random_int(&r, 0, PATTERN_COUNT - 1);
    return picture_painted(SFU_U8, width, 14, channels, colours, random_bits(&r));
}

/* Flat, peaked or full of holes, and summing to 1 or less. */
static ref_picture symmetric_weights(void) {
    int across = random_int(&r, 1, 12), down = random_size(&r, 1, 13) - 1;
    double power = random_int(&r, 0, 3) * 3, sum = 0;
    bool has_holes = random_one_in(&r, 2);
    ref_picture weights = ref_picture_create(SFU_F64, 2 * across + 1, 2 * down + 1, 1, 0);
    for (int y = 0; y < weights.height; y++)
        for (int x = 0; x < weights.width; x++) {
            double *weight = ref_pixel(&weights, x, y);
            if (x > across || y > down)
                *weight = *ref_pixel(&weights, x > across ? 2 * across - x : x,
                                     y > down ? 2 * down - y : y);
            else if (!has_holes || x + y == 0 || random_one_in(&r, 2))
                *weight = pow(random_real(&r, 0.1, 1), power);
            sum += *weight;
        }
    sum *= random_one_in(&r, 4) ? 3 : 1;
    for (size_t i = 0; i < ref_sample_count(&weights); i++)
        weights.samples[i] /= sum;
    return weights;
}

int main(void) {
    contexts = context_pair_open((sfu_context_params){.struct_size = sizeof(sfu_context_params)});
    for (int quarters = 4; quarters <= 28; quarters++)
        CHECK(verify(
            (trial){"bokeh", .params.bokeh.radius = SFU_SET(quarters / 4.0), .source = picture()}));
    int taken = 0;
    for (int round = 0; round < 100; round++) {
        trial t = {"correlate", .source = picture()};
        t.weights = symmetric_weights();
        taken += verify(t);
    }
    CHECK_THAT(taken >= 50, "only %d kernels took the method", taken);
    context_pair_close(&contexts);
    return check_summary();
}
