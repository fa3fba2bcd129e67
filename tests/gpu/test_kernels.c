/* Cases that run every GPU kernel at every precision, on pictures small enough for a simulator and
 * large enough for more than one block. Each says which method it must get, so both sides of each
 * change of method stay covered. Defocus has its own tests. */
#include <stdio.h>
#include <string.h>

#include "gpu/runtime/device.h"
#include "support/check.h"
#include "support/compare.h"
#include "support/pictures.h"
#include "support/trial.h"

typedef struct kernel_case {
    const char *filter, *method;
    ref_params params;
    sfu_type type;
    sfu_size size;
    int channels;
    sfu_alpha alpha;
    sfu_size kernel; /* random weights */
    double outlier;  /* sprinkled over the picture, if it is not 0 */
    bool masked;
    test_scale scale; /* the least that includes it */
} kernel_case;

#define BOX(width, height, ...) .box = {.size = SFU_SET_XY(width, height), __VA_ARGS__}
#define GAUSSIAN(x, y, ...) .gaussian = {.sigma = SFU_SET_XY(x, y), __VA_ARGS__}
#define BY(method_, ...) .convolve = {.method = SFU_METHOD_##method_, __VA_ARGS__}
#define KUWAHARA(style_, radius_, ...)                                                             \
    .kuwahara = {.style = SFU_STYLE_##style_, .radius = SFU_SET(radius_), __VA_ARGS__}
#define FOOTPRINT(shape, width, height, ...)                                                       \
    .morphology = {.footprint.name = #shape, .size = SFU_SET_XY(width, height), __VA_ARGS__}
#define MEDIAN(width, height, ...) .median = {.size = SFU_SET_XY(width, height), __VA_ARGS__}
#define BORDER(name) .border = SFU_BORDER_##name
#define SKIP .nan = SFU_NAN_SKIP
#define NODATA(value) .nodata = SFU_SET(value)
#define STRAIGHT .alpha = SFU_ALPHA_STRAIGHT
#define SMALL .scale = SCALE_SMALL
#define FULL .scale = SCALE_FULL

/* clang-format off */
static const kernel_case cases[] = {
    {"box", "sliding_window", {BOX(5, 3, BORDER(RENORMALIZE))}, SFU_U8, {24, 18}, 3, .masked = true},
    {"box", "sliding_window", {BOX(4, 2, BORDER(WRAP))}, SFU_U8, {9, 3}, .channels = 4},
    {"box", "sliding_window", {BOX(51, 51)}, SFU_U8, {1100, 40}, 3, FULL},
    {"box", "sliding_window", {BOX(7, 9, BORDER(MIRROR))}, SFU_U8, {1032, 20}, 1, SMALL},
    {"box", "sliding_window", {BOX(3, 3, BORDER(ZERO))}, SFU_U8, {36, 5}, 2, SMALL},
    {"box", "sliding_window", {BOX(192, 2, BORDER(REFLECT))}, SFU_U8, {300, 3}, 3, SMALL},
    {"box", "", {BOX(768, 1)}, SFU_U8, {900, 2}, 1, SMALL},
    {"box", "van_herk, integers", {BOX(769, 1)}, SFU_U8, {900, 2}, 1, SMALL},
    {"box", "van_herk, integers", {BOX(3, 4, BORDER(MIRROR))}, SFU_U16, {34, 5}, .channels = 1},
    {"box", "box_floats", {BOX(4, 3, BORDER(RENORMALIZE))}, SFU_F32, {9, 18}, 2, .outlier = NAN},
    {"box", "box_floats", {BOX(128, 128, BORDER(MIRROR))}, SFU_F32, {260, 9}, 1, .outlier = 1e30, SMALL},
    {"box", "van_herk, f32", {BOX(3, 129)}, SFU_F32, {5, 140}, 1, SMALL},
    {"box", "van_herk, f32", {BOX(3, 5, SKIP)}, SFU_F32, {7, 6}, 2, STRAIGHT, .outlier = NAN},
    {"box", "van_herk, f32", {BOX(3, 3, NODATA(0), BORDER(ZERO))}, SFU_U8, {7, 6}, 2, .outlier = 0.1,
     .masked = true},
    {"box", "van_herk, f64", {BOX(70, 2, BORDER(ZERO))}, SFU_F64, {6, 5}, 1, .masked = true},

    {"pixelate", "blocks", {.pixelate = {.size = SFU_SET_XY(4, 3)}}, SFU_U8, {10, 7}, 4, STRAIGHT},
    {"pixelate", "blocks", {.pixelate = {.size = SFU_SET_XY(3, 9), SKIP}}, SFU_F64, {7, 5}, 1, .outlier = NAN},

    {"guided", "guided, f32", {.guided = {.radius = SFU_SET(2)}}, SFU_U8, {10, 7}, 4, STRAIGHT},
    {"guided", "guided, f64", {.guided = {.radius = SFU_SET(1), SKIP, BORDER(ZERO)}}, SFU_F32, {7, 5}, 2,
     .outlier = NAN},
    {"bilateral", "bilateral, f32", {.bilateral = {.sigma = SFU_SET(1)}}, SFU_U8, {10, 7}, 4, STRAIGHT},
    {"bilateral", "bilateral, f64", {.bilateral = {.sigma = SFU_SET(1), SKIP, BORDER(WRAP)}}, SFU_F64, {7, 5}, 5,
     .outlier = NAN},

    {"correlate", "direct_bytes", {BY(AUTO)}, SFU_U8, {68, 6}, 3, .kernel = {3, 2}},
    {"correlate", "direct_bytes", {BY(AUTO, .normalize = 1)}, SFU_U8, {132, 70}, 3, .kernel = {7, 7}, SMALL},
    {"correlate", "direct_bytes", {BY(DIRECT, BORDER(RENORMALIZE), .normalize = 1)}, SFU_U8, {70, 20}, 4,
     .kernel = {16, 16}, SMALL},
    {"correlate", "direct_bytes", {BY(DIRECT, BORDER(WRAP), .normalize = 1)}, SFU_U8, {250, 40}, 1,
     .kernel = {5, 9}, SMALL},
    {"correlate", "direct_floats", {BY(DIRECT)}, SFU_F32, {9, 5}, 2, .kernel = {3, 2}, .outlier = NAN},
    {"correlate", "direct_floats", {BY(DIRECT, BORDER(RENORMALIZE), .normalize = 1)}, SFU_F32, {470, 70}, 5,
     .kernel = {16, 16}, .outlier = INFINITY, SMALL},
    {"correlate", "direct, f32", {BY(DIRECT, .normalize = 1)}, SFU_U8, {70, 20}, 1,
     .kernel = {17, 17}, SMALL},
    {"correlate", "direct, f32", {BY(DIRECT)}, SFU_F32, {9, 5}, 1, .kernel = {17, 2}, .outlier = NAN},
    {"correlate", "direct, f64", {BY(DIRECT, BORDER(WRAP))}, SFU_F64, {5, 4}, 1, .kernel = {2, 9}},
    {"correlate", "fft", {BY(FFT, SKIP)}, SFU_F32, {12, 7}, 1, .kernel = {3, 4}, .outlier = NAN},
    {"correlate", "fft", {BY(FFT, NODATA(9), .normalize = 1)}, SFU_U16, {12, 7}, 1, .kernel = {3, 4},
     .outlier = 9},
    {"correlate", "fft", {BY(FFT)}, SFU_F64, {9, 6}, 1, .kernel = {4, 3}, .outlier = 1e20},
    {"correlate", "fft", {BY(FFT, BORDER(RENORMALIZE))}, SFU_F32, {12, 3}, 2, STRAIGHT,
     .kernel = {1500, 3}, .outlier = 1e20, SMALL},
    {"correlate", "fft", {BY(FFT)}, SFU_F64, {700, 300}, 1, .kernel = {9, 11}, .outlier = 1e9, FULL},
    {"bokeh", "fft", {.bokeh = {.radius = SFU_SET(2), .method = SFU_METHOD_FFT}}, SFU_U8, {9, 10}, .channels = 3},
    {"bokeh", "fft", {.bokeh = {.radius = SFU_SET(25)}}, SFU_U8, {250, 130}, 3, FULL},

    {"gaussian", "separable_bytes", {GAUSSIAN(2, 1)}, SFU_U8, {7, 5}, .channels = 2},
    {"gaussian", "separable_floats", {GAUSSIAN(3, 3)}, SFU_F32, {460, 90}, 3, .outlier = NAN, SMALL},
    {"gaussian", "separable_floats", {GAUSSIAN(15.7, 15.7, BORDER(WRAP))}, SFU_F32, {270, 180}, 1, SMALL},
    {"gaussian", "separable, f32", {GAUSSIAN(16, 1, .method = SFU_METHOD_DIRECT)}, SFU_F32, {140, 9}, 1, SMALL},
    {"gaussian", "separable, f32", {GAUSSIAN(1, 2)}, SFU_U16, {18, 9}, .channels = 1},
    {"gaussian", "separable, f64", {GAUSSIAN(2, 1, BORDER(WRAP))}, SFU_F64, {5, 17}, .channels = 1},
    {"gaussian", "separable_bytes", {GAUSSIAN(2.85, 2.85)}, SFU_U8, {40, 30}, 3, SMALL},
    {"gaussian", "fft", {GAUSSIAN(512, 0, .method = SFU_METHOD_FFT)}, SFU_F32, {2100, 1}, 1, SMALL},
    {"gaussian", "separable", {GAUSSIAN(513, 0, .method = SFU_METHOD_FFT)}, SFU_F32, {2100, 1}, 1, SMALL},
    {"gaussian", "resample", {GAUSSIAN(1, 2.86)}, SFU_U8, {12, 9}, .channels = 3},
    {"gaussian", "resample", {GAUSSIAN(10, 10)}, SFU_U8, {90, 120}, 3, SMALL},
    {"gaussian", "resample", {GAUSSIAN(0, 14, BORDER(WRAP))}, SFU_U8, {13, 70}, 4, SMALL},
    {"gaussian", "resample", {GAUSSIAN(60, 60)}, SFU_U8, {33, 1}, 1, SMALL},

    {"erode", "extreme_rectangle", {FOOTPRINT(square, 3, 4)}, SFU_U8, {11, 9}, 4, STRAIGHT},
    {"dilate", "extreme_rectangle", {FOOTPRINT(square, 9, 9)}, SFU_F64, {9, 8}, 1, .outlier = NAN},
    {"dilate", "extreme_rectangle", {FOOTPRINT(square, 65, 66)}, SFU_U16, {90, 80}, 1, SMALL},
    {"erode", "extreme_chords", {FOOTPRINT(disc, 5, 5, SKIP)}, SFU_F32, {9, 8}, 2, .outlier = NAN},
    {"dilate", "extreme_chords", {FOOTPRINT(disc, 3, 3)}, SFU_F64, {5, 4}, .channels = 1},

    {"median", "rank_network", {MEDIAN(3, 3)}, SFU_U8, {9, 5}, 2, STRAIGHT},
    {"median", "rank_network", {MEDIAN(5, 2, SKIP)}, SFU_F32, {7, 5}, 1, .outlier = NAN},
    {"median", "rank_network", {MEDIAN(13, 2)}, SFU_U16, {7, 3}, .channels = 1},
    {"median", "rank_network", {MEDIAN(3, 3)}, SFU_F64, {5, 4}, 1, .outlier = NAN},
    {"median", "rank_network", {MEDIAN(5, 5)}, SFU_F64, {5, 3}, .channels = 1},
    {"median", "rank_network", {MEDIAN(7, 7, BORDER(RENORMALIZE))}, SFU_F64, {5, 3}, .channels = 1},
    {"median", "rank_histogram", {MEDIAN(5, 10, NODATA(9))}, SFU_U8, {4, 35}, 1, .outlier = 9},
    {"median", "rank_histogram", {MEDIAN(255, 257)}, SFU_U8, {5, 3}, 1, FULL},
    {"median", "rank_bisection", {MEDIAN(256, 256)}, SFU_U8, {5, 3}, 1, FULL},
    {"median", "rank_bisection", {MEDIAN(10, 5, SKIP)}, SFU_F32, {7, 5}, 1, .outlier = NAN},
    {"median", "rank_bisection", {MEDIAN(5, 10)}, SFU_F64, {5, 4}, .channels = 1},

    {"kuwahara", "sliding_squares", {KUWAHARA(CLASSIC, 2)}, SFU_U8, {16, 17}, .channels = 3},
    {"kuwahara", "sliding_squares", {KUWAHARA(DISJOINT, 6)}, SFU_U8, {1030, 20}, 3, SMALL},
    {"kuwahara", "sliding_squares", {KUWAHARA(CLASSIC, 16)}, SFU_U8, {40, 40}, 3, SMALL},
    {"kuwahara", "sliding_squares", {KUWAHARA(CLASSIC, 17)}, SFU_U8, {40, 40}, 3, SMALL},
    {"kuwahara", "sliding_squares", {KUWAHARA(CLASSIC, 147)}, SFU_U8, {300, 3}, 3, SMALL},
    {"kuwahara", "squares, integers", {KUWAHARA(CLASSIC, 148)}, SFU_U8, {300, 3}, 3, SMALL},
    {"kuwahara", "squares, f32", {KUWAHARA(DISJOINT, 2)}, SFU_U16, {7, 5}, 2, STRAIGHT},
    {"kuwahara", "squares, f32", {KUWAHARA(CLASSIC, 1)}, SFU_F32, {7, 5}, 1, .outlier = INFINITY},
    {"kuwahara", "sectors, f32", {KUWAHARA(GENERALIZED, 2)}, SFU_U8, {7, 6}, .channels = 3},
    {"kuwahara", "sectors, f32", {KUWAHARA(ANISOTROPIC, 6)}, SFU_U16, {40, 36}, 3, SMALL},
    {"kuwahara", "sectors, f32", {KUWAHARA(ANISOTROPIC, 2)}, SFU_U8, {6, 5}, 5, STRAIGHT},
    {"kuwahara", "sectors, f32", {KUWAHARA(ANISOTROPIC, 13)}, SFU_U8, {6, 5}, 5, STRAIGHT},
    {"kuwahara", "sectors, f64", {KUWAHARA(GENERALIZED, 21)}, SFU_F64, {4, 4}, .channels = 1},
    {"kuwahara", "sectors, f64", {KUWAHARA(ANISOTROPIC, 1)}, SFU_F64, {4, 4}, .channels = 1},
    {"kuwahara", "sectors, f64", {KUWAHARA(GENERALIZED, 24)}, SFU_F64, {9, 8}, 4, STRAIGHT, SMALL},
};
/* clang-format on */

static ref_picture painted(sfu_type type, sfu_size size, int channels, sfu_alpha alpha, rng *r) {
    ref_picture picture = ref_picture_create(type, size.width, size.height, channels, alpha);
    picture_paint(&picture, PATTERN_NOISE, r);
    return picture;
}

/* The method's name starts a word of the description. */
static bool has_method(const char *plan, const char *method) {
    const char *found = strstr(plan, method);
    return found && (found == plan || found[-1] != '_');
}

static void check_case(const kernel_case *at, context_pair contexts, rng *r) {
    trial t = {at->filter, at->params,
               .source = painted(at->type, at->size, at->channels, at->alpha, r)};
    if (at->kernel.width)
        t.weights = painted(SFU_F64, at->kernel, 1, SFU_ALPHA_NONE, r);
    if (at->masked)
        t.mask = painted(SFU_U8, at->size, 1, SFU_ALPHA_NONE, r);
    if (at->outlier != 0)
        picture_sprinkle(&t.source, ref_round(at->type, at->outlier), 1, r);
    check_context("%s", trial_describe(&t));
    const char *plan = trial_verify(&t, contexts, r);
    /* A context is its device. One without doubles may make do with singles. */
    if (!((sfu_gpu *)contexts.first)->properties.has_double && strstr(at->method, "f64"))
        CHECK(plan);
    else
        CHECK_THAT(plan && has_method(plan, at->method), "it ran as '%s', not '%s'", plan,
                   at->method);
    trial_free(&t);
}

int main(int count, char **arguments) {
    options given = options_parse(count, arguments);
    context_pair contexts = context_pair_open(given.context);
    for (long i = 0; i < (long)COUNT_OF(cases); i++) {
        if (cases[i].scale > given.scale || !options_select(&given, cases[i].filter) ||
            (given.only_case >= 0 && given.only_case != i))
            continue;
        if (given.verbose)
            fprintf(stderr, "%ld: %s\n", i, cases[i].filter);
        check_case(&cases[i], contexts, &(rng){.state = (uint64_t)(given.seed << 16 | i)});
    }
    context_pair_close(&contexts);
    return check_summary();
}
