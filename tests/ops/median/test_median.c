/* Each of the CPU's methods for ranks, on pictures of several tiles and chunks, with every kind of
 * gap and of footprint; and the windows at which a method's counters or tiles reach their limit. */
#include <string.h>

#include "cpu/planner.h"
#include "support/check.h"
#include "support/pictures.h"
#include "support/trial.h"

static options given;
static context_pair contexts;
static rng generator;

static const sfu_type types[] = {SFU_U8, SFU_U16, SFU_F32, SFU_F64};

static trial median_of(sfu_type type, sfu_size image, int channels, sfu_size window) {
    trial t = {"median", .params.median.size = SFU_SET_XY(window.width, window.height),
               .source = ref_picture_create(type, image.width, image.height, channels, 0)};
    t.params.common.border = random_int(&generator, SFU_BORDER_RENORMALIZE, SFU_BORDER_ZERO);
    picture_paint(&t.source, PATTERN_NOISE, &generator);
    return t;
}

/* Forces the method unless it is NULL, and frees the trial. The plan must name `expected`. */
static void verify(trial t, const char *method, const char *expected) {
    ((sfu_cpu *)contexts.first)->only_method = ((sfu_cpu *)contexts.second)->only_method = method;
    check_context("%s by %s", trial_describe(&t), method ? method : "any method");
    const char *plan = trial_verify(&t, contexts, &generator);
    CHECK_THAT(plan && strstr(plan, expected), "it ran as '%s'", plan);
    trial_free(&t);
}

/* Rows shorter than a vector, of one vector and a little, and of many. */
static void test_compiled_networks(sfu_type type) {
    static const int widths[] = {1, 11, 70};
    for (int side = 3; side <= 9; side += 2)
        for (size_t i = 0; i < COUNT_OF(widths); i++)
            verify(median_of(type, (sfu_size){widths[i], 11}, random_int(&generator, 1, 5),
                             (sfu_size){side, side}),
                   NULL, "compiled");
}

/* Every size of pixel and of last step, on rows just too short and just long enough to be read
 * without a copy. */
static void test_stencil(sfu_type type) {
    for (int channels = 1; channels <= 4; channels++)
        for (int extra = 0; extra < 3; extra++) {
            int width = 64 / (channels * (type == SFU_U8    ? 1
                                          : type == SFU_U16 ? 2
                                                            : 4)) +
                        1 + extra;
            trial t = median_of(type, (sfu_size){width, 3 + channels + extra}, channels,
                                (sfu_size){3, 3});
            t.params.common.border = random_int(&generator, SFU_BORDER_REFLECT, SFU_BORDER_WRAP);
            verify(t, NULL, "compiled");
        }
}

/* Floats are read without a copy until one is negative or NaN: here, from each row in turn. With
 * two tiles across, a NaN also lies just beside a tile. */
static void test_floats_that_end_a_stencil(void) {
    for (int y = 0; y < 10; y++) {
        int width = y == 5 ? 8192 : 30;
        trial t = median_of(SFU_F32, (sfu_size){width, 10}, 1, (sfu_size){3, 3});
        t.params.common.border = SFU_BORDER_WRAP - y % 4;
        for (int i = 0; i < width * 10; i++)
            t.source.samples[i] =
                fabs(t.source.samples[i]) * (y % 2 == 0 && i >= y * width ? -1 : 1);
        if (y % 2)
            *ref_pixel(&t.source, y == 5 ? width / 2 : y % 3 * (width - 1) / 2, y) = NAN;
        verify(t, NULL, "compiled");
    }
}

/* Each size of block, as a whole row and as a part of one; and several rows in one block. */
static void test_block_sizes(sfu_type type) {
    static const int widths[] = {2, 8, 9, 11, 13, 17, 21, 25};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        sfu_size window = {widths[i], random_int(&generator, 2, 6)};
        sfu_size image = {random_int(&generator, 10, 140), 7};
        verify(median_of(type, image, random_int(&generator, 1, 3), window), "network", "steps");
    }
}

/* A hole wider than the window, and specks. */
static void make_gaps(ref_picture *picture, int channel, double value) {
    for (int y = 0; y < picture->height; y++)
        for (int x = 0; x < picture->width; x++)
            if ((x > 20 && x < 36 && y > 10 && y < 25) || (y > 30 && random_one_in(&generator, 90)))
                ref_pixel(picture, x, y)[channel] = value;
}

static void test_gaps(sfu_type type, const char *method, sfu_size window) {
    sfu_size size = {given.scale == SCALE_FULL ? 140 : 40, 37};
    for (sfu_nan nan = SFU_NAN_PROPAGATE; nan <= SFU_NAN_PRESERVE; nan++) {
        if (nan == SFU_NAN_PROPAGATE && strcmp(method, "histogram") == 0)
            continue;
        trial t = median_of(type, size, 1, window);
        t.params.common.nan = nan;
        if (!ref_is_float(type))
            t.params.median.nodata = (sfu_number)SFU_SET(9);
        make_gaps(&t.source, 0, ref_is_float(type) ? NAN : 9);
        verify(t, method, method);
    }
    trial t = median_of(type, size, 2, window);
    t.source.alpha = SFU_ALPHA_STRAIGHT;
    make_gaps(&t.source, 1, 0);
    verify(t, method, method);
}

/* Patterns whose median stays still, jumps from end to end, and drifts. */
static void test_patterns(sfu_type type, const char *method) {
    static const pattern patterns[] = {PATTERN_FLAT, PATTERN_EXTREMES, PATTERN_PHOTO};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        bool is_histogram = strcmp(method, "histogram") == 0;
        trial t = median_of(type, is_histogram ? (sfu_size){800, 12} : (sfu_size){100, 70}, 1,
                            (sfu_size){9, 9});
        t.params.median.percentile = (sfu_number)SFU_SET(random_real(&generator, 30, 70));
        if (!is_histogram && i % 2 == 0)
            t.params.median.footprint.name = "disc";
        picture_paint(&t.source, patterns[i], &generator);
        verify(t, method, method);
    }
}

/* Under renormalize, the windows along one edge have no pixel inside the image. */
static void test_footprint_beside_the_pixel(sfu_type type, const char *method) {
    trial t = median_of(type, (sfu_size){40, 9}, 1, (sfu_size){0});
    t.params.median.size = (sfu_pair){0};
    t.params.common.border = SFU_BORDER_RENORMALIZE;
    t.weights = ref_picture_create(SFU_U8, 9, 3, 1, 0);
    for (int i = 0; i < 6; i++)
        *ref_pixel(&t.weights, i % 2, i / 2) = 1;
    verify(t, method, method);
}

static void test_limits(void) {
    sfu_size size = {7, 4};
    verify(median_of(SFU_U16, size, 1, (sfu_size){32, 32}), "network", "network");
    verify(median_of(SFU_F32, size, 1, (sfu_size){127, 8}), "network", "network");
    verify(median_of(SFU_F32, size, 1, (sfu_size){8, 127}), "network", "network");
    verify(median_of(SFU_U8, size, 1, (sfu_size){255, 257}), NULL, "histogram");
    verify(median_of(SFU_U8, size, 1, (sfu_size){256, 256}), NULL, "ordinal");
    verify(median_of(SFU_F32, (sfu_size){3, 2}, 1, (sfu_size){511, 511}), NULL, "ordinal");
}

int main(int count, char **arguments) {
    given = options_parse(count, arguments);
    generator = (rng){.state = (uint64_t)given.seed};
    if (!options_select(&given, "median"))
        return EXIT_SKIPPED;
    contexts = context_pair_open(given.context);
    static const char *const methods[] = {"network", "ordinal", "histogram"};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        test_compiled_networks(types[i]);
        test_stencil(types[i]);
        test_block_sizes(types[i]);
        test_gaps(types[i], "network", (sfu_size){3 + 2 * (int)i, 3 + 2 * (int)i});
        for (size_t m = 0; m < COUNT_OF(methods) - (types[i] != SFU_U8); m++) {
            test_gaps(types[i], methods[m], (sfu_size){9, 6});
            test_footprint_beside_the_pixel(types[i], methods[m]);
            if (given.scale == SCALE_FULL)
                test_patterns(types[i], methods[m]);
        }
    }
    test_floats_that_end_a_stencil();
    if (given.scale == SCALE_FULL)
        test_limits();
    context_pair_close(&contexts);
    return check_summary();
}
