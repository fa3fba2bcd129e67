/* Faults that are common in filter libraries, each as a small input with its right result. They
 * run as a row and as a column, by every method. */
#include <stdlib.h>
#include <string.h>

#include "support/check.h"
#include "support/compare.h"
#include "support/pictures.h"
#include "support/trial.h"

typedef struct list {
    const double *values;
    size_t count;
} list;

#define LIST(...)                                                                                  \
    { (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__})) }
#define TWICE(...) __VA_ARGS__, __VA_ARGS__
#define THRICE(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
#define X4(...) TWICE(TWICE(__VA_ARGS__))
#define X8(...) TWICE(X4(__VA_ARGS__))
#define X9(...) THRICE(THRICE(__VA_ARGS__))
#define X12(...) THRICE(X4(__VA_ARGS__))

/* An image of one row. The border is `nearest` unless the parameters name one. */
typedef struct row_case {
    const char *kind;
    const char *filter;
    ref_params params;
    sfu_type type;
    int channels; /* 0 for one; four have straight alpha */
    list input;
    list result; /* left out if it is the input */
    list kernel;
    double bound;
} row_case;

#define BOX(width, ...)                                                                            \
    "box", {                                                                                       \
        .box = {.size = SFU_SET_XY(width, 1), __VA_ARGS__ }                                        \
    }
#define CORRELATE(...)                                                                             \
    "correlate", {                                                                                 \
        .convolve = {.struct_size = 0, __VA_ARGS__ }                                               \
    }
#define KUWAHARA(r)                                                                                \
    "kuwahara", {                                                                                  \
        .kuwahara = {.radius = SFU_SET(r) }                                                        \
    }
#define RED 255, 0, 0
#define BLUE 0, 0, 255

static const row_case row_cases[] = {
    {"border applied per tile", BOX(3, .border = SFU_BORDER_WRAP), SFU_U8,
     .input = LIST(0, 0, 0, 0, 0, 0, 0, 60), LIST(20, 0, 0, 0, 0, 0, 20, 20)},
    {"border folded only once", CORRELATE(.border = SFU_BORDER_NEAREST), SFU_F32,
     .input = LIST(10, 20, 60), LIST(250, 300, 350), LIST(X9(1)), 5.4e-3},
    {"border folded only once", CORRELATE(.border = SFU_BORDER_REFLECT), SFU_F32,
     .input = LIST(10, 20, 60), LIST(320, 270, 220), LIST(X9(1)), 5.4e-3},
    {"border folded only once", CORRELATE(.border = SFU_BORDER_MIRROR), SFU_F32,
     .input = LIST(10, 20, 60), LIST(230, 240, 280), LIST(X9(1)), 5.4e-3},
    {"border folded only once", CORRELATE(.border = SFU_BORDER_WRAP), SFU_F32,
     .input = LIST(10, 20, 60), LIST(270, 270, 270), LIST(X9(1)), 5.4e-3},
    {"invisible colour leaks", BOX(3, ), SFU_U8, 4, .input = LIST(RED, 255, TWICE(0, 255, 0, 0)),
     LIST(RED, 170, RED, 85, X4(0))},
    {"a rim round a cut-out", CORRELATE(), SFU_U8, 4,
     .input = LIST(BLUE, 0, THRICE(100), 128, TWICE(THRICE(100), 255), X4(0)),
     LIST(X4(0), THRICE(100), 128, TWICE(THRICE(100), 255), X4(0)), LIST(-1, 3, -1)},
    {"invisible NaN leaks", KUWAHARA(1), SFU_F32, 4,
     .input = LIST(TWICE(X4(1)), THRICE(THRICE(NAN), 0)), LIST(TWICE(X4(1)), X12(0)),
     .bound = 1e-5},
    {"even kernel shifts", CORRELATE(), SFU_U8, .input = LIST(0, 0, 1, 0, 0), LIST(0, 0, 2, 1, 0),
     LIST(1, 2)},
    {"even kernel shifts", "convolve", .type = SFU_U8, .input = LIST(0, 0, 1, 0, 0),
     LIST(0, 1, 2, 0, 0), LIST(1, 2)},
    {"a kernel's sum overflows", CORRELATE(.normalize = 1), SFU_U8, .input = LIST(0, 0, 9, 0, 0),
     LIST(0, 3, 3, 3, 0), LIST(THRICE(1e308))},
    {"truncation", BOX(3, ), SFU_U8, .input = LIST(0, 0, 2, 0, 0), LIST(0, 1, 1, 1, 0)},
    {"NaN ruins the rest", BOX(3, ), SFU_F32, .input = LIST(1, 1, NAN, 1, X12(1)),
     LIST(1, THRICE(NAN), X12(1)), .bound = 1e-5},
    {"infinity ruins the rest", BOX(3, ), SFU_F32, .input = LIST(1, 1, INFINITY, 1, X12(1)),
     LIST(1, THRICE(INFINITY), X12(1)), .bound = 1e-5},
    {"no valid data", BOX(3, .nan = SFU_NAN_SKIP), SFU_F32, .input = LIST(1, NAN, 3), LIST(1, 2, 3),
     .bound = 3e-5},
    {"no valid data", BOX(3, .nan = SFU_NAN_SKIP), SFU_F32, .input = LIST(THRICE(NAN))},
    {"kuwahara loses precision", KUWAHARA(6), SFU_F32,
     .input = LIST(1e6, X12(0.25), THRICE(0.25), TWICE(X8(0.75)))},
    {"kuwahara loses precision", KUWAHARA(1), SFU_U16, .input = LIST(THRICE(60000), THRICE(60004))},
    {"kuwahara smears flat artwork", KUWAHARA(3), SFU_U8, 3,
     .input = LIST(X8(THRICE(255)), X8(RED))},
    {"kuwahara smears flat artwork", KUWAHARA(3), SFU_U8, 4,
     .input = LIST(X8(0, 0, 0, 255), X8(X4(0)))},
    {"a kernel dims alpha, not colour", CORRELATE(), SFU_U8, 4, .input = LIST(200, 100, 50, 255),
     LIST(100, 50, 25, 255), LIST(0.5)},
    {"stored light", BOX(3, ), SFU_U8, .input = LIST(0, 255, 0), LIST(THRICE(85))},
    {"linear light", BOX(3, .light = SFU_LIGHT_LINEAR), SFU_U8, .input = LIST(0, 255, 0),
     LIST(THRICE(156))},
};

static options given;
static sfu_context *context;

static ref_picture line_of(list samples, sfu_type type, int channels, bool as_column) {
    int length = samples.count / channels;
    ref_picture line = ref_picture_create(type, as_column ? 1 : length, as_column ? length : 1,
                                          channels, channels == 4 ? SFU_ALPHA_STRAIGHT : 0);
    for (size_t i = 0; i < samples.count; i++)
        line.samples[i] = ref_round(type, samples.values[i]);
    return line;
}

static ref_picture filled(sfu_type type, int width, int height, double value) {
    ref_picture picture = ref_picture_create(type, width, height, 1, SFU_ALPHA_NONE);
    picture_fill(&picture, value);
    return picture;
}

static bool method_applies(const trial *t, sfu_method method, bool rank_one) {
    if (!strcmp(t->filter, "kuwahara"))
        return method == SFU_METHOD_AUTO;
    if (method == SFU_METHOD_SEPARABLE)
        return rank_one && t->weights.samples && strcmp(t->filter, "bokeh") != 0;
    return method != SFU_METHOD_RESAMPLE ||
           (!strcmp(t->filter, "gaussian") && t->source.type == SFU_U8);
}

/* Every method must give `wanted` within `bound`, except where that is ANY, and nothing negative.
 */
#define ANY (-1.0)
static void expect(const char *kind, trial t, const ref_picture *wanted, double bound,
                   bool rank_one) {
    bool is_sector = !strcmp(t.filter, "kuwahara") && t.params.kuwahara.style > SFU_STYLE_DISJOINT;
    if (!options_select(&given, is_sector ? "sectors" : t.filter))
        return;
    int32_t *method = trial_method(&t);
    for (sfu_method m = SFU_METHOD_AUTO; m <= (method ? SFU_METHOD_RESAMPLE : SFU_METHOD_AUTO);
         m++) {
        if (method)
            *method = m;
        if (!method_applies(&t, m, rank_one))
            continue;
        check_context("%s: %s", kind, trial_describe(&t));
        ref_picture got = trial_run(&t, context);
        for (size_t i = 0; got.samples && i < ref_sample_count(&got); i++) {
            double value = got.samples[i], right = wanted->samples[i];
            if (!CHECK_THAT(!(value < 0) && (right == ANY || is_near(value, right, bound)),
                            "sample %zu is %.9g, not %.9g", i, value, right))
                break;
        }
        ref_picture_free(&got);
    }
}

static void run_row_case(const row_case *c) {
    int channels = c->channels ? c->channels : 1;
    for (int as_column = 0; as_column < 2; as_column++) {
        trial t = {c->filter, c->params, .source = line_of(c->input, c->type, channels, as_column)};
        if (c->kernel.count)
            t.weights = line_of(c->kernel, SFU_F64, 1, as_column);
        if (as_column && strcmp(c->filter, "box") == 0)
            t.params.box.size = (sfu_pair)SFU_SET_XY(1, c->params.box.size.x);
        if (!t.params.common.border && strcmp(c->filter, "kuwahara") != 0)
            t.params.common.border = SFU_BORDER_NEAREST;
        ref_picture wanted =
            line_of(c->result.count ? c->result : c->input, c->type, channels, as_column);
        expect(c->kind, t, &wanted, c->bound, true);
        ref_picture_free(&wanted);
        trial_free(&t);
    }
}

static void test_rows_with_a_range(void) {
    for (int width = 3; width <= 9; width++) {
        double wanted[27];
        for (int x = 0; x < 27; x++)
            wanted[x] = x - width / 2 >= 9 && x - width / 2 + width <= 18;
        run_row_case(&(row_case){"reciprocal, then truncation",
                                 BOX(width, .rounding = SFU_ROUNDING_DOWN),
                                 SFU_U8,
                                 .input = LIST(X9(0), X9(1), X9(0)),
                                 {wanted, 27}});
    }
    for (int radius = 1; radius <= 7; radius++) {
        run_row_case(&(row_case){"kuwahara moves an edge", KUWAHARA(radius), SFU_U8,
                                 .input = LIST(X8(0), X8(200))});
        run_row_case(&(row_case){"kuwahara moves an edge", KUWAHARA(radius), SFU_U8,
                                 .input = LIST(X8(200), X8(0))});
    }
    run_row_case(&(row_case){"running sum drifts", BOX(7, ), SFU_F32,
                             .input = LIST(1, 1e-20, X9(0), 0),
                             LIST(X4(ANY), ANY, X4(0), THRICE(0))});
    run_row_case(&(row_case){"a huge value wipes the row", BOX(7, ), SFU_F32,
                             .input = LIST(1, 1e20, X12(1), 1, 1), LIST(X4(ANY), ANY, X9(1), 1, 1),
                             .bound = 1e-5});
}

static void test_coarse_fast_path(void) {
    double step = given.scale == SCALE_FULL ? 0.25 : given.scale == SCALE_SMALL ? 1.5 : 5;
    for (int i = 0; i * step < 15; i++)
        for (int as_column = 0; as_column < 2; as_column++) {
            double sigma = 15 - i * step;
            int width = as_column ? 1 : 256, height = as_column ? 256 : 1;
            trial t = {
                "gaussian",
                {.gaussian = {.border = SFU_BORDER_NEAREST, .sigma = SFU_SET_XY(sigma, sigma)}},
                .source = filled(SFU_U8, width, height, 0)};
            ref_picture wanted = filled(SFU_F64, width, height, ANY);
            for (int x = 0; x < 256; x++) {
                t.source.samples[x] = x;
                wanted.samples[x] = x >= 64 && x < 192 ? x : ANY;
            }
            expect("a coarse fast path", t, &wanted, 1, true);
            ref_picture_free(&wanted);
            trial_free(&t);
        }
}

static void expect_unchanged(const char *kind, trial t, ref_picture source) {
    t.source = source;
    expect(kind, t, &source, 0, true);
    ref_picture_free(&source);
}

static void test_flat_images(void) {
    ref_picture mean = filled(SFU_F64, 5, 3, 1);
    const trial averages[] = {
        {"box", .params.box.radius = SFU_SET(2)},
        {"gaussian", .params.gaussian.sigma = SFU_SET_XY(1.5, 1.5)},
        {"sharpen", .params.sharpen.amount = SFU_SET(2)},
        {"convolve", .params.convolve.normalize = 1, .weights = mean},
        {"bokeh", .params.bokeh.radius = SFU_SET(2.5)},
        {"bokeh", .params.bokeh = {.radius = SFU_SET(3), .aperture.name = "heart"}},
        {"kuwahara", .params.kuwahara.style = SFU_STYLE_CLASSIC},
        {"kuwahara", .params.kuwahara.style = SFU_STYLE_DISJOINT},
        {"kuwahara", .params.kuwahara.style = SFU_STYLE_GENERALIZED},
        {"kuwahara", .params.kuwahara.style = SFU_STYLE_ANISOTROPIC},
    };
    static const sfu_size thin[] = {{1, 1}, {1, 5}, {5, 1}};
    for (size_t i = 0; i < COUNT_OF(averages); i++) {
        trial t = averages[i];
        expect_unchanged("dark frame", t, filled(SFU_U8, 4, 4, 200));
        for (int border = SFU_BORDER_RENORMALIZE; border < SFU_BORDER_ZERO; border++)
            for (size_t s = 0; s < COUNT_OF(thin); s++) {
                t.params.common.border = border;
                if (given.scale > SCALE_TINY || (size_t)border % COUNT_OF(thin) == s)
                    expect_unchanged("axis of length one", t,
                                     filled(SFU_U8, thin[s].width, thin[s].height, 7));
            }
    }
    ref_picture_free(&mean);
    expect_unchanged("signed 16-bit step",
                     (trial){"gaussian", .params.gaussian.border = SFU_BORDER_NEAREST},
                     filled(SFU_U16, 16, 16, 65535));
}

static void test_sum_overflows(void) {
    static const struct {
        sfu_type type;
        int side;
    } boxes[] = {{SFU_U8, 17}, {SFU_U16, 183}, {SFU_U16, 257}, {SFU_U8, 2903}, {SFU_U8, 4105}};
    for (size_t i = 0; i < (given.scale == SCALE_TINY ? 3 : COUNT_OF(boxes)); i++) {
        trial t = {"box", .params.box = {.border = SFU_BORDER_NEAREST,
                                         .size = SFU_SET_XY(boxes[i].side, boxes[i].side)}};
        expect_unchanged("sum overflows", t,
                         filled(boxes[i].type, 4, 4, ref_full_scale(boxes[i].type)));
    }
}

static void test_kernel_flipped_on_one_axis(void) {
    for (int flips = 0; flips < 2; flips++) {
        trial t = {flips ? "convolve" : "correlate", .params.common.border = SFU_BORDER_NEAREST,
                   .source = filled(SFU_U8, 5, 5, 0), .weights = filled(SFU_U8, 3, 3, 0)};
        ref_picture wanted = filled(SFU_U8, 5, 5, 0);
        *ref_pixel(&t.source, 2, 2) = 1;
        for (int i = 0; i < 9; i++) {
            t.weights.samples[i] = i + 1;
            *ref_pixel(&wanted, 1 + i % 3, 1 + i / 3) = flips ? i + 1 : 9 - i;
        }
        expect("kernel flipped on one axis", t, &wanted, 0, false);
        ref_picture_free(&wanted);
        trial_free(&t);
    }
}

/* Red looks left and blue looks right, and only the first pixel is visible. */
static void test_channel_that_sees_nothing(sfu_nan nan) {
    double none = nan == SFU_NAN_SKIP ? NAN : 0;
    trial t = {"bokeh", .params.bokeh = {.border = SFU_BORDER_NEAREST, .nan = nan, .correlate = 1},
               .source = line_of((list)LIST(X4(1), TWICE(1, 1, 1, 0)), SFU_F32, 4, false),
               .weights = line_of((list)LIST(1, 0, 0, 0, 1, 0, 0, 0, 1), SFU_F32, 3, false)};
    ref_picture wanted =
        line_of((list)LIST(1, 1, none, 2.0 / 3, 1, none, none, 1.0 / 3, X4(0)), SFU_F32, 4, false);
    expect("a channel sees nothing visible", t, &wanted, 1e-5, false);
    ref_picture_free(&wanted);
    trial_free(&t);
}

static void test_fft_stays_local(void) {
    trial t = {"correlate", .params.common.border = SFU_BORDER_NEAREST,
               .source = filled(SFU_F32, 32, 32, 1), .weights = filled(SFU_F32, 15, 15, 1)};
    ref_picture wanted = filled(SFU_F64, 32, 32, 225);
    *ref_pixel(&t.source, 16, 16) = NAN;
    for (int i = 0; i < 225; i++)
        *ref_pixel(&wanted, 9 + i % 15, 9 + i / 15) = NAN;
    expect("FFT spreads NaN", t, &wanted, 225e-5, true);

    t.params.convolve = (sfu_convolve_params){.border = SFU_BORDER_ZERO, .normalize = 1};
    picture_fill(&t.source, 0);
    picture_fill(&wanted, ANY);
    *ref_pixel(&t.source, 0, 0) = 1e8;
    *ref_pixel(&t.source, 24, 24) = 1;
    *ref_pixel(&wanted, 24, 24) = 1.0 / 225;
    expect("FFT noise around a highlight", t, &wanted, 1e-5, true);
    ref_picture_free(&wanted);
    trial_free(&t);
}

/* A view of `count` pixels in a row or a column. */
static sfu_image line_view(void *data, sfu_type type, int count, int channels, bool as_column) {
    return sfu_image_packed(data, type, as_column ? 1 : count, as_column ? count : 1, channels);
}

static sfu_box_params three_wide(sfu_border border, bool as_column) {
    return (sfu_box_params){sizeof(sfu_box_params), border,
                            .size = SFU_SET_XY(as_column ? 1 : 3, as_column ? 3 : 1)};
}

static void test_wrap_in_tiles(bool as_column) {
    check_context("border applied per tile, as a %s", as_column ? "column" : "row");
    uint8_t pixels[8] = {[7] = 60}, result[8];
    sfu_image source = line_view(pixels, SFU_U8, 8, 1, as_column);
    sfu_box_params box = three_wide(SFU_BORDER_WRAP, as_column);
    sfu_plan *plan;
    if (!CHECK_OK(sfu_plan_create(context, "box", &box, &source, 0, &plan, &check_error)))
        return;
    for (int start = 0; start < 8; start += 4) {
        sfu_image tile = line_view(result + start, SFU_U8, 4, 1, as_column);
        sfu_run_params run = {sizeof run, .source = &source, .destination = &tile,
                              .destination_origin = {as_column ? 0 : start, as_column ? start : 0}};
        CHECK_OK(sfu_plan_run(plan, &run, &check_error));
    }
    CHECK(memcmp(result, (uint8_t[]){20, 0, 0, 0, 0, 0, 20, 20}, 8) == 0);
    sfu_plan_destroy(plan);
}

static void test_in_place(bool as_column) {
    for (int shift = -2; shift <= 2; shift++) {
        check_context("in place, shifted by %d, as a %s", shift, as_column ? "column" : "row");
        uint8_t pixels[9] = {[4] = 9};
        sfu_image source = line_view(pixels + 2, SFU_U8, 5, 1, as_column);
        sfu_image destination = line_view(pixels + 2 + shift, SFU_U8, 5, 1, as_column);
        sfu_box_params box = three_wide(SFU_BORDER_NEAREST, as_column);
        CHECK_OK(sfu_box(context, &box, &source, &destination, &check_error));
        CHECK(memcmp(destination.data, (uint8_t[]){0, 3, 3, 3, 0}, 5) == 0);
    }
}

static void test_negative_strides(bool as_column) {
    for (sfu_method method = SFU_METHOD_AUTO; method <= SFU_METHOD_FFT; method++) {
        check_context("negative strides, method %d, as a %s", method, as_column ? "column" : "row");
        uint8_t pixels[] = {1, 2, 6, 4, 5}, ones[] = {1, 1, 1}, result[5];
        sfu_image reversed = line_view(pixels + 4, SFU_U8, 5, 1, as_column);
        *(as_column ? &reversed.row_stride : &reversed.pixel_stride) = -1;
        sfu_image destination = line_view(result, SFU_U8, 5, 1, as_column);
        sfu_image kernel = line_view(ones, SFU_U8, 3, 1, as_column);
        sfu_convolve_params params = {sizeof params, SFU_BORDER_NEAREST, .kernel.image = &kernel,
                                      .method = method};
        CHECK_OK(sfu_correlate(context, &params, &reversed, &destination, &check_error));
        CHECK(memcmp(result, (uint8_t[]){14, 15, 12, 9, 4}, 5) == 0);
    }
}

static void test_subject_glows(bool as_column) {
    check_context("subject glows, as a %s", as_column ? "column" : "row");
    uint8_t pixels[] = {X4(RED), X4(BLUE)}, nearness[] = {X4(255), X4(0)}, result[sizeof pixels];
    sfu_image source = line_view(pixels, SFU_U8, 8, 3, as_column);
    sfu_image depth = line_view(nearness, SFU_U8, 8, 1, as_column);
    sfu_image destination = line_view(result, SFU_U8, 8, 3, as_column);
    sfu_defocus_params params = {sizeof params, SFU_BORDER_NEAREST, .radius = SFU_SET(2),
                                 .focus = SFU_SET(1)};
    if (CHECK_OK(sfu_defocus(context, &params, &source, &depth, &destination, &check_error)))
        CHECK(memcmp(result, pixels, sizeof pixels) == 0);
}

static void test_scratch_case(void) {
    trial t = {"correlate", .params.convolve = {.border = SFU_BORDER_NEAREST, .normalize = 1},
               .source = filled(SFU_F32, 200, 200, 1), .weights = filled(SFU_F32, 125, 125, 1)};
    expect("a kernel of many taps", t, &t.source, 1e-5, true);
    trial_free(&t);
}

int main(int count, char **arguments) {
    given = options_parse(count, arguments);
    context = context_open(given.context);
    for (size_t i = 0; i < COUNT_OF(row_cases); i++)
        run_row_case(&row_cases[i]);
    test_rows_with_a_range();
    test_coarse_fast_path();
    test_flat_images();
    test_sum_overflows();
    test_kernel_flipped_on_one_axis();
    test_channel_that_sees_nothing(SFU_NAN_PROPAGATE);
    test_channel_that_sees_nothing(SFU_NAN_SKIP);
    test_fft_stays_local();
    if (given.scale == SCALE_FULL)
        test_scratch_case();
    for (int as_column = 0; as_column < 2; as_column++) {
        if (options_select(&given, "box")) {
            test_wrap_in_tiles(as_column);
            test_in_place(as_column);
        }
        if (options_select(&given, "correlate"))
            test_negative_strides(as_column);
        if (options_select(&given, "defocus"))
            test_subject_glows(as_column);
    }
    sfu_context_destroy(context);
    return check_summary();
}
