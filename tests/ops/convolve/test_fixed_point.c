/* The CPU's fixed-point sums of 8-bit samples, against the reference. */
#include <string.h>

#include "cpu/tile/tiles.h"
#include "support/check.h"
#include "support/compare.h"
#include "support/pictures.h"
#include "support/trial.h"

static context_pair contexts;
static rng r = {.state = 1};

/* Returns whether the plan's description holds `method`. */
static bool verify(const trial *t, const char *method) {
    check_context("%s", trial_describe(t));
    const char *description = trial_verify(t, contexts, &r);
    return description && strstr(description, method);
}

static void allow_only(const char *method) {
    ((sfu_cpu *)contexts.first)->only_method = ((sfu_cpu *)contexts.second)->only_method = method;
}

static sfu_border any_border(void) {
    return random_one_in(&r, 2) ? SFU_BORDER_RENORMALIZE
                                : random_int(&r, SFU_BORDER_REFLECT, SFU_BORDER_ZERO);
}

/* Frees the trial. */
static bool verify_symmetric(trial t) {
    *trial_method(&t) = SFU_METHOD_DIRECT;
    t.params.common.light = SFU_LIGHT_STORED;
    t.params.common.border = any_border();
    bool is_taken = verify(&t, "16 bits");
    trial_free(&t);
    return is_taken;
}

static ref_picture picture(void) {
    int width = random_size(&r, 18, 700), channels = random_int(&r, 1, width < 60 ? 5 : 3);
    pattern colours = random_int(&r, 0, PATTERN_COUNT - 1);
    return picture_painted(SFU_U8, width, 18, channels, colours, random_bits(&r));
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

static void test_symmetric(void) {
    for (int quarters = 4; quarters <= 36; quarters++)
        CHECK(verify_symmetric(
            (trial){"bokeh", .params.bokeh.radius = SFU_SET(quarters / 4.0), .source = picture()}));
    int taken = 0;
    for (int round = 0; round < 100; round++) {
        trial t = {"correlate", .source = picture()};
        t.weights = symmetric_weights();
        taken += verify_symmetric(t);
    }
    CHECK_THAT(taken >= 50, "only %d kernels took the method", taken);
}

/* Other types and linear light take the same method in floats. */
static void test_symmetric_floats(void) {
    static const sfu_type types[] = {SFU_U8, SFU_U16, SFU_F32};
    for (int halves = 4; halves <= 16; halves++) {
        int channels = 1 + halves % 4;
        trial t = {"bokeh", .params.bokeh.radius = SFU_SET(halves / 2.0),
                   .source = picture_painted(types[halves % 3], random_size(&r, 20, 900), 19,
                                             channels, PATTERN_NOISE, random_bits(&r))};

        *trial_method(&t) = SFU_METHOD_DIRECT;
        t.params.common.border = any_border();
        CHECK(verify(&t, "symmetric"));
        trial_free(&t);
    }
}

/* A sanitizer looks at memory, for which a few levels are as good as all. */
#ifdef SFU_SANITIZED
enum { LEVELS = 6 };
#else
enum { LEVELS = 256 };
#endif

/* Channel c holds the level c. */
static void check_constants_stay(trial t, int width, int height) {
    t.source = ref_picture_create(SFU_U8, width, height, LEVELS, 0);
    for (size_t i = 0; i < ref_sample_count(&t.source); i++)
        t.source.samples[i] = (double)(i % LEVELS);
    check_context("%s", trial_describe(&t));
    ref_picture got = trial_run(&t, contexts.first);
    if (got.samples)
        check_identical(&got, &t.source, "constant channels");
    ref_picture_free(&got);
    ref_picture_free(&t.source);
}

/* In the middle of such an image, little more than the hole lies inside. */
static void test_a_ring_on_a_small_image(void) {
    for (int radius = 3; radius <= 12; radius++)
        for (int side = radius + 1; side <= 2 * radius; side += radius - 1) {
            trial t = {"bokeh", .params.bokeh = {.light = SFU_LIGHT_STORED,
                                                 .radius = SFU_SET(radius),
                                                 .aperture.name = "ring",
                                                 .method = SFU_METHOD_DIRECT}};
            check_constants_stay(t, side, side);
        }
}

/* The weights sum to a little over 1, and some of these round up throughout. */
static void test_white_stays_white(void) {
    sfu_context *generic = context_open((sfu_context_params){.device = "cpu:generic"});
    trial t = {"correlate", .params.convolve.method = SFU_METHOD_DIRECT,
               .source = ref_picture_create(SFU_U8, 2, 2, 1, 0),
               .weights = ref_picture_create(SFU_F64, 5, 25, 1, 0)};
    picture_fill(&t.source, 255);
    for (int faint = 250; faint < 280; faint++) {
        picture_fill(&t.weights, faint * 1e-5);
        *ref_pixel(&t.weights, 2, 12) = 1.0009 - 124 * faint * 1e-5;
        check_context("faint weights of %de-5", faint);
        ref_picture got = trial_run(&t, generic);
        if (got.samples)
            check_identical(&got, &t.source, "white");
        ref_picture_free(&got);
    }
    trial_free(&t);
    sfu_context_destroy(generic);
}

/* Each product of two of these short, symmetric means. Its exact halves must round up. */
static void test_separable_means(void) {
    static const double lines[][5] = {{0, 0, 1, 0, 0}, {0, 1, 2, 1, 0}, {0, 1, 4, 1, 0},
                                      {0, 1, 0, 1, 0}, {1, 1, 1, 1, 1}, {1, 4, 6, 4, 1}};
    int taken = 0;
    for (size_t pair = 0; pair < COUNT_OF(lines) * COUNT_OF(lines); pair++) {
        const double *row = lines[pair % COUNT_OF(lines)], *column = lines[pair / COUNT_OF(lines)];
        int left = row[0] ? 0 : row[1] ? 1 : 2, top = column[0] ? 0 : column[1] ? 1 : 2;
        trial t = {"correlate", .params.convolve.normalize = 1, .source = picture(),
                   .weights = ref_picture_create(SFU_F64, 5 - 2 * left, 5 - 2 * top, 1, 0)};
        double sum = 0;
        for (int y = 0; y < t.weights.height; y++)
            for (int x = 0; x < t.weights.width; x++)
                sum += *ref_pixel(&t.weights, x, y) = row[left + x] * column[top + y];
        t.params.common.border = SFU_BORDER_RENORMALIZE;
        check_constants_stay(t, 5, 5);
        taken += verify(&t, "separable");

        t.params.common.border = SFU_BORDER_REFLECT;
        ref_picture got = trial_run(&t, contexts.first);
        t.params.convolve.normalize = 0;
        ref_expectation expected = ref_filter(t.filter, &t.params, &t.weights, &t.source, SFU_F64);
        bool has_halves = sum <= 64 && fmod(sum, 2) == 0;
        size_t wrong = 0;
        for (size_t i = 0; has_halves && got.samples && i < ref_sample_count(&got); i++)
            wrong += got.samples[i] != floor(expected.answers[i].values[0] / sum + 0.5);
        CHECK_THAT(!wrong, "%zu samples are not rounded exactly", wrong);
        ref_picture_free(&got);
        ref_expectation_free(&expected);
        trial_free(&t);
    }
    CHECK_THAT(taken >= 20, "only %d kernels took the method", taken);
}

/* A mean, weights of both signs, or small whole numbers. */
static ref_picture any_weights(int kind) {
    int width = random_size(&r, 2, 9), height = random_size(&r, 2, 9);
    ref_picture weights = ref_picture_create(SFU_F64, width, height, 1, 0);
    for (size_t i = 0; i < ref_sample_count(&weights); i++)
        weights.samples[i] = kind == 0   ? random_real(&r, 0, 1)
                             : kind == 1 ? random_real(&r, -2, 2) / width / height
                                         : random_int(&r, -2, 2);
    return weights;
}

static void test_paired(void) {
    int taken = 0;
    for (int round = 0; round < 240; round++) {
        int kind = round % 3;
        trial t = {"correlate", .source = picture()};
        t.weights = any_weights(kind);
        t.params.convolve.normalize = kind == 0;
        t.params.common.border = random_int(&r, SFU_BORDER_REFLECT, SFU_BORDER_WRAP + (kind > 0));
        t.params.convolve.offset = (sfu_number)SFU_SET(kind ? random_int(&r, -50, 900) / 4.0 : 0);
        taken += verify(&t, "paired");
        if (kind == 0)
            check_constants_stay(t, 2, 2);
        if (kind == 2) {
            ref_expectation expected =
                ref_filter(t.filter, &t.params, &t.weights, &t.source, SFU_U8);
            ref_picture got = trial_run(&t, contexts.first);
            size_t wrong = 0;
            for (size_t i = 0; got.samples && i < ref_sample_count(&got); i++)
                wrong += got.samples[i] != ref_round(SFU_U8, expected.answers[i].values[0]);
            CHECK_THAT(!wrong, "whole weights are not exact at %zu samples", wrong);
            ref_picture_free(&got);
            ref_expectation_free(&expected);
        }
        trial_free(&t);
    }
    /* Only x86 gains from pairs. */
    if (strstr(sfu_context_device(contexts.first), "cpu:avx"))
        CHECK_THAT(taken >= 160, "only %d kernels took the method", taken);
}

/* Stripes down the columns, of every period in turn, are what leaving out rows could get wrong. */
static void test_halved(void) {
    for (int tenths = 22; tenths <= 74; tenths += tenths < 32 ? 1 : 2) {
        double sigma = tenths / 10.0;
        trial t = {"gaussian", .params.gaussian.sigma = SFU_SET_XY(sigma, sigma),
                   .source = ref_picture_create(SFU_U8, 34, 400, 1, 0)};
        for (int y = 0; y < t.source.height; y++)
            for (int x = 0; x < t.source.width; x++)
                *ref_pixel(&t.source, x, y) = sin(y * y / 400.0) < 0 ? 0 : 255;
        t.params.common.border = any_border();
        allow_only(tenths < 24 ? NULL : "halved");
        CHECK(verify(&t, tenths < 24 ? "direct" : tenths < 50 ? "by 1x2" : "by 1x4"));
        trial_free(&t);

        int side = (int)(4 * sigma + 0.5) + 1;
        t.params.common.border = SFU_BORDER_RENORMALIZE;
        check_constants_stay(t, side, side + tenths % 4 * 10);
        allow_only(NULL);
        t.params.gaussian.method = SFU_METHOD_DIRECT;
        check_constants_stay(t, side, side);
    }
}

static void test_sharpen(void) {
    for (int fifths = 2; fifths <= 30; fifths++) {
        double sigma = fifths / 5.0;
        int radius = (int)(4 * sigma + 0.5);
        trial t = {"sharpen", .params.sharpen.sigma = SFU_SET_XY(sigma, sigma)};
        for (int step = 0; step < 2; step++) {
            t.params.sharpen.amount = (sfu_number)SFU_SET(step ? 4 : fmin(4, 24.0 / radius));
            check_constants_stay(t, radius + 1, radius + 1);
            check_constants_stay(t, 2 * radius + 1, 2 * radius + 1);
        }
    }
}

int main(void) {
    contexts = context_pair_open((sfu_context_params){.struct_size = sizeof(sfu_context_params)});
    test_symmetric();
    test_symmetric_floats();
    test_a_ring_on_a_small_image();
    test_white_stays_white();
    test_separable_means();
    test_paired();
    test_halved();
    test_sharpen();
    context_pair_close(&contexts);
    return check_summary();
}
