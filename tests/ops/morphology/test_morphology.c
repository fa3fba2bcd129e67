/* Erosion and dilation where random trials seldom go: each count of passes over a row, rows about
 * as long as a chunk, several tiles, and windows that leave the image. */
#include <string.h>

#include "support/check.h"
#include "support/pictures.h"
#include "support/trial.h"

static options given;
static context_pair contexts;
static rng r;

static void verify(trial t) {
    check_context("%s", trial_describe(&t));
    trial_verify(&t, contexts, &r);
    trial_free(&t);
}

/* Sparse extremes, so that a window that is one pixel off changes the result. */
static trial trial_of(const char *shape, sfu_size window, sfu_size size, int channels) {
    bool dilates = random_one_in(&r, 2);
    sfu_type type = random_int(&r, SFU_U8, SFU_I16);
    trial t = {dilates ? "dilate" : "erode",
               .params.morphology = {.border = random_int(&r, 0, SFU_BORDER_ZERO),
                                     .size = SFU_SET_XY(window.width, window.height),
                                     .footprint.name = shape},
               .source = ref_picture_create(type, size.width, size.height, channels, 0)};
    for (size_t i = 0; i < ref_sample_count(&t.source); i++)
        t.source.samples[i] =
            random_one_in(&r, window.width * window.height) ? random_int(&r, 1, 255) : 128;
    return t;
}

static void test_sides(int longest) {
    for (int side = 1; side <= longest; side += side < 34 ? 1 : 13) {
        verify(trial_of("square", (sfu_size){side, 2}, (sfu_size){2 * side + 40, 3}, 3));
        verify(trial_of("square", (sfu_size){2, side}, (sfu_size){3, 3 * side + 5}, 1));
        verify(trial_of("disc", (sfu_size){side, 7}, (sfu_size){side + 90, 9}, 1));
        verify(trial_of("disc", (sfu_size){7, side}, (sfu_size){9, side + 9}, 2));
    }
}

static void test_row_lengths(int step) {
    for (int width = 30; width <= 132; width += step)
        verify(trial_of(width % 3 ? "disc" : "square", (sfu_size){5, 5}, (sfu_size){width, 5}, 2));
}

/* The square and the cross of radius 1, on rows around the shortest that is read without a copy. A
 * float that is negative or NaN ends that part of the way down. */
static void test_stencils(int rounds) {
    for (int i = 0; i < rounds; i++) {
        int channels = 1 + i % 4;
        sfu_size size = {random_int(&r, 32, 100) / channels, random_int(&r, 1, 10)};
        trial t = trial_of(i / 4 % 2 ? "disc" : "square", (sfu_size){3, 3}, size, channels);
        for (int k = 0; i % 3 && t.source.type != SFU_U8 && t.source.type != SFU_U16 && k < 2; k++)
            t.source.samples[random_int(&r, 0, (int)ref_sample_count(&t.source) - 1)] =
                ref_is_float(t.source.type) && i % 3 == 2 ? (double)NAN : -1 - k;
        verify(t);
    }
}

static void test_tiles(void) {
    verify(trial_of("square", (sfu_size){9, 3}, (sfu_size){7000, 5}, 3));
    verify(trial_of("square", (sfu_size){3, 3}, (sfu_size){7000, 5}, 3));
    verify(trial_of("disc", (sfu_size){7, 5}, (sfu_size){7000, 5}, 3));
    verify(trial_of("disc", (sfu_size){3, 5}, (sfu_size){40, 2501}, 1));
}

/* The one pixel of this footprint lies two to the right, which is outside for the last columns. */
static void test_window_outside(void) {
    trial t = {"erode", .params.common.border = SFU_BORDER_RENORMALIZE,
               .source = ref_picture_create(SFU_U8, 4, 1, 1, 0),
               .weights = ref_picture_create(SFU_U8, 5, 1, 1, 0)};
    memcpy(t.source.samples, (double[]){10, 20, 30, 40}, 4 * sizeof(double));
    t.weights.samples[4] = 1;
    check_context("%s", trial_describe(&t));
    ref_picture got = trial_run(&t, contexts.first);
    for (int x = 0; got.samples && x < 4; x++)
        CHECK(got.samples[x] == (x % 2 ? 40 : 30));
    ref_picture_free(&got);
    verify(t);
}

static void test_order_of_zeros(const char *filter, bool is_negative) {
    trial t = {filter, .source = ref_picture_create(SFU_F32, 2, 2, 1, 0)};
    t.source.samples[1] = -0.0;
    check_context("%s", trial_describe(&t));
    ref_picture got = trial_run(&t, contexts.first);
    for (int i = 0; got.samples && i < 4; i++)
        CHECK(got.samples[i] == 0 && !!signbit(got.samples[i]) == is_negative);
    ref_picture_free(&got);
    trial_free(&t);
}

int main(int count, char **arguments) {
    given = options_parse(count, arguments);
    contexts = context_pair_open(given.context);
    r = (rng){.state = (uint64_t)given.seed};
    if (options_select(&given, "morphology")) {
        test_sides(given.scale == SCALE_FULL ? 270 : 30);
        test_row_lengths(given.scale == SCALE_FULL ? 1 : 17);
        test_stencils(given.scale == SCALE_FULL ? 400 : 40);
        if (given.scale == SCALE_FULL)
            test_tiles();
        test_window_outside();
        test_order_of_zeros("erode", true);
        test_order_of_zeros("dilate", false);
    }
    context_pair_close(&contexts);
    return check_summary();
}
