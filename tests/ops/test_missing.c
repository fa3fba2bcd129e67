/* Missing data: nodata, preserving holes, and skipping under a kernel with negative weights. The
 * random trials compare the weighted sums with the reference too. */
#include <math.h>
#include <string.h>

#include "support/check.h"
#include "support/compare.h"
#include "support/pictures.h"
#include "support/trial.h"

static sfu_context *context;

static trial row_trial(const char *filter, sfu_type type, const double *samples, int count) {
    trial t = {.filter = filter, .source = ref_picture_create(type, count, 1, 1, SFU_ALPHA_NONE)};
    memset(&t.params, 0, sizeof t.params);
    for (int i = 0; i < count; i++)
        t.source.samples[i] = ref_round(type, samples[i]);
    return t;
}

static void check_row(const trial *t, const double *wanted) {
    check_context("%s", trial_describe(t));
    ref_picture got = trial_run(t, context);
    for (int i = 0; got.samples && i < got.width; i++) {
        double value = ref_round(got.type, wanted[i]);
        CHECK_THAT(is_near(got.samples[i], value, ref_is_float(got.type) ? 1e-5 * fabs(value) : 0),
                   "sample %d is %.9g, not %.9g", i, got.samples[i], value);
    }
    ref_picture_free(&got);
}

static void test_box(void) {
    static const struct {
        sfu_type type;
        sfu_nan nan;
        sfu_border border;
        double nodata, in[5], out[5];
    } cases[] = {
        {SFU_U16, 0, 0, 0, {900, 900, 0, 600, 300}, {900, 900, 0, 450, 450}},
        {SFU_U16, SFU_NAN_SKIP, 0, 0, {900, 900, 0, 600, 300}, {900, 900, 750, 450, 450}},
        {SFU_U16, SFU_NAN_PROPAGATE, 0, 0, {900, 900, 0, 600, 300}, {900, 0, 0, 0, 450}},
        /* The zero border's samples are data, even where 0 marks a hole. */
        {SFU_U8, 0, SFU_BORDER_ZERO, 0, {90, 90, 0, 60, 30}, {60, 90, 0, 45, 30}},
        {SFU_U8, SFU_NAN_SKIP, 0, 7, {7, 7, 7, 7, 9}, {7, 7, 7, 9, 9}},
        /* A valid mean of 100 must not become a hole. */
        {SFU_U8, 0, 0, 100, {99, 101, 100, 50, 50}, {101, 101, 100, 50, 50}},
        {SFU_F32, 0, 0, -9999, {500, -9999, NAN, 2, 4}, {500, -9999, -9999, 3, 3}},
        {SFU_F32, 0, 0, -3.4028235e38, {1, -3.4028235e38, 5, 5, 5}, {1, -3.4028235e38, 5, 5, 5}},
        {SFU_F32, 0, 0, -9999.9, {1, -9999.9, 5, 5, 5}, {1, -9999.9, 5, 5, 5}},
        {SFU_F32, 0, 0, NAN, {1, NAN, 3, 5, 7}, {1, NAN, 4, 5, 6}},
        {SFU_F32, 0, 0, -INFINITY, {1, -INFINITY, 3, 5, 7}, {1, -INFINITY, 4, 5, 6}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        trial t = row_trial("box", cases[i].type, cases[i].in, 5);
        t.params.box.nodata = (sfu_number)SFU_SET(cases[i].nodata);
        t.params.box.nan = cases[i].nan;
        t.params.box.border = cases[i].border;
        t.params.box.size = (sfu_pair)SFU_SET_XY(3, 1);
        check_row(&t, cases[i].out);
        trial_free(&t);
    }
}

static void test_results_avoid_the_mark(void) {
    trial t = row_trial("box", SFU_F32, (const double[]){1, 3}, 2);
    t.params.box.nodata = (sfu_number)SFU_SET(2);
    ref_picture got = trial_run(&t, context);
    CHECK(got.samples && got.samples[0] == nextafterf(2, 3));
    ref_picture_free(&got);
    trial_free(&t);

    t = row_trial("sharpen", SFU_U8, (const double[]){1, 1, 250, 250, 255}, 5);
    t.params.sharpen.nodata = (sfu_number)SFU_SET(255);
    t.params.sharpen.amount = (sfu_number)SFU_SET(100);
    check_row(&t, (const double[]){0, 0, 254, 254, 255});
    trial_free(&t);
}

static void check_kernel(const double weights[3], const double in[5], const double out[5]) {
    static const sfu_method methods[] = {SFU_METHOD_DIRECT, SFU_METHOD_SEPARABLE, SFU_METHOD_FFT};
    trial t = row_trial("correlate", SFU_F32, in, 5);
    t.weights = ref_picture_create(SFU_F64, 3, 1, 1, SFU_ALPHA_NONE);
    memcpy(t.weights.samples, weights, 3 * sizeof *weights);
    t.params.convolve.nodata = (sfu_number)SFU_SET(-1);
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        t.params.convolve.method = methods[i];
        check_row(&t, out);
    }
    trial_free(&t);
}

static void test_negative_weights(void) {
    /* A point-spread function with a shallow negative lobe skips. */
    check_kernel((const double[]){-0.125, 0.625, 0.5}, (const double[]){8, 8, -1, 8, 8},
                 (const double[]){8, 8, -1, 8, 8});
    /* Where only its negative weight meets data, the result is missing. */
    check_kernel((const double[]){1.125, -0.125, 0}, (const double[]){8, -1, 8, 8, 8},
                 (const double[]){8, -1, -1, 8, 8});
    /* A gradient cannot skip, so holes spread. */
    check_kernel((const double[]){-1, 0, 1}, (const double[]){1, 3, 8, -1, 9},
                 (const double[]){2, 7, -1, 1, -1});
}

/* Kuwahara's squares and sectors skip marked integers as they skip NaN among floats. */
static void test_kuwahara(sfu_style style, sfu_type type) {
    const double mark = 77, white = ref_full_scale(type);
    trial marked = {.filter = "kuwahara", .out_type = SFU_F32};
    memset(&marked.params, 0, sizeof marked.params);
    marked.params.kuwahara.style = style;
    marked.params.kuwahara.radius = (sfu_number)SFU_SET(3);
    marked.params.kuwahara.nan = SFU_NAN_PRESERVE;
    trial floats = marked;
    marked.params.kuwahara.nodata = (sfu_number)SFU_SET(mark);
    marked.source = picture_painted(type, 45, 20, 3, PATTERN_NOISE, 5);
    picture_sprinkle(&marked.source, mark, 150, &(rng){.state = 1});
    floats.source = ref_with_nan(&marked.source, marked.params.kuwahara.nodata);
    floats.source.type = SFU_F32;
    for (size_t i = 0; i < ref_sample_count(&floats.source); i++)
        floats.source.samples[i] = (float)(floats.source.samples[i] / white);

    check_context("%s", trial_describe(&marked));
    ref_picture got = trial_run(&marked, context), wanted = trial_run(&floats, context);
    for (size_t i = 0; got.samples && wanted.samples && i < ref_sample_count(&got); i++) {
        double value = got.samples[i] == mark ? NAN : got.samples[i] / white;
        if (!CHECK_THAT(is_near(value, wanted.samples[i], 4 / 255.0) &&
                            (marked.source.samples[i] != mark || isnan(value)),
                        "sample %zu is %g, not %g", i, value, wanted.samples[i]))
            break;
    }
    ref_picture_free(&got), ref_picture_free(&wanted);
    trial_free(&marked), trial_free(&floats);
}

static void test_defocus(void) {
    enum { SIDE = 48, MARK = 250 };
    uint8_t in[SIDE * SIDE], out[SIDE * SIDE], depths[] = {0, 1, 2, 3};
    for (int i = 0; i < SIDE * SIDE; i++)
        in[i] = i % 7 ? 90 : MARK;
    sfu_image source = sfu_image_packed(in, SFU_U8, SIDE, SIDE, 1);
    sfu_image result = sfu_image_packed(out, SFU_U8, SIDE, SIDE, 1);
    sfu_image depth = sfu_image_packed(depths, SFU_U8, 2, 2, 1);
    sfu_defocus_params params = {sizeof params, .radius = SFU_SET(8), .nodata = SFU_SET(MARK)};
    check_context("defocus");
    if (CHECK_OK(sfu_defocus(context, &params, &source, &depth, &result, &check_error)))
        CHECK(memcmp(in, out, sizeof in) == 0);
}

static void test_refusals(void) {
    static const double marks[] = {-9999, 256, 0.5, INFINITY};
    sfu_image like = sfu_image_packed(NULL, SFU_U8, 4, 4, 1);
    sfu_plan *plan;
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        sfu_box_params box = {sizeof box, .nodata = SFU_SET(marks[i])};
        CHECK_REFUSED(sfu_plan_create(context, "box", &box, &like, 0, &plan, &check_error),
                      "nodata");
    }
    sfu_box_params down = {sizeof down, .rounding = SFU_ROUNDING_DOWN, .nodata = SFU_SET(0)};
    CHECK_REFUSED(sfu_plan_create(context, "box", &down, &like, 0, &plan, &check_error), "nodata");
    sfu_convolve_params sobel = {sizeof sobel, .nan = SFU_NAN_PRESERVE, .kernel.name = "sobel-x"};
    CHECK_REFUSED(sfu_params_check("convolve", &sobel, &check_error), "negative");
}

int main(int count, char **arguments) {
    options given = options_parse(count, arguments);
    context = context_open(given.context);
    test_refusals();
    if (options_select(&given, "box")) {
        test_box();
        test_results_avoid_the_mark();
    }
    if (options_select(&given, "correlate"))
        test_negative_weights();
    for (int style = SFU_STYLE_CLASSIC; style <= SFU_STYLE_ANISOTROPIC; style++)
        for (int type = SFU_U8; type <= SFU_U16 && options_select(&given, "kuwahara"); type++)
            test_kuwahara(style, type);
    if (options_select(&given, "defocus"))
        test_defocus();
    sfu_context_destroy(context);
    return check_summary();
}
