/* Each limit, at its value and just past it, under a cap on memory. The test's own time limit caps
 * the rest. */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "api/allocator.h"
#include "support/check.h"
#include "support/compare.h"
#include "support/pictures.h"
#include "support/trial.h"

static options given;
static sfu_context *context;

/* Any number of samples with one value. */
static sfu_image endless(sfu_type type, void *value, int width, int height) {
    return (sfu_image){type, width, height, .channels = 1, .data = value};
}

/* Filters a flat image, which every filter here must leave as it is. Gives the peak memory. */
static size_t filter_flat(const char *filter, ref_params params, sfu_type type, sfu_size size,
                          size_t ceiling) {
    ref_picture flat = ref_picture_create(type, size.width, size.height, 1, SFU_ALPHA_NONE);
    picture_fill(&flat, 200);
    buffer source = buffer_create(&flat, (layout){0});
    buffer destination =
        buffer_create(&(ref_picture){type, 0, size.width, size.height, 1, NULL}, (layout){0});
    sfu_image depth = endless(SFU_F32, &(float){-1}, size.width, size.height);
    sfu_run_params run = {sizeof run, .source = &source.image, .destination = &destination.image,
                          .depth = sfu_filter_find(filter)->needs_depth ? &depth : NULL};
    params.common.struct_size = sfu_filter_find(filter)->params_size;
    sfu_plan *plan = NULL;
    clock_t start = clock();
    allocator_watch((faults){.ceiling = ceiling});
    bool done = CHECK_OK(sfu_plan_create(context, filter, &params, &source.image, 0, &plan,
                                         &check_error)) &&
                CHECK_OK(sfu_plan_run(plan, &run, &check_error));
    char description[160];
    snprintf(description, sizeof description, "%s", plan ? sfu_plan_describe(plan) : filter);
    sfu_plan_destroy(plan);
    usage used = allocator_stop();
    if (given.verbose)
        printf("%5.2f s %4zu MB  %dx%d  %s\n", (double)(clock() - start) / CLOCKS_PER_SEC,
               used.peak / MEGABYTE, size.width, size.height, description);
    ref_picture got = image_read(&destination.image);
    for (size_t i = 0; done && i < ref_sample_count(&got); i++)
        if (!is_near(got.samples[i], 200, 200e-5))
            done = CHECK_THAT(false, "sample %zu of a flat 200 became %.9g", i, got.samples[i]);
    ref_picture_free(&got);
    ref_picture_free(&flat);
    buffer_free(&destination);
    buffer_free(&source);
    return used.peak;
}

static void check_refused(const char *filter, ref_params params, sfu_image like, const char *value,
                          const char *limit) {
    params.common.struct_size = sfu_filter_find(filter)->params_size;
    sfu_plan *plan = NULL;
    allocator_watch((faults){.ceiling = MEGABYTE});
    CHECK_REFUSED(sfu_plan_create(context, filter, &params, &like, 0, &plan, &check_error), value);
    usage used = allocator_stop();
    CHECK_THAT(strstr(check_error.message, limit), "\"%s\" does not name the limit %s",
               check_error.message, limit);
    CHECK(used.failed == 0 && used.leaked == 0);
}

#define PAST(limit, above, filter, member, field, ...)                                             \
    {                                                                                              \
        filter, {.member = {.field = SFU_SET(limit), __VA_ARGS__}},                                \
            {.member = {.field = SFU_SET(above), __VA_ARGS__}}, #above, #limit                     \
    }
#define PAST_XY(limit, above, filter, member, field)                                               \
    {                                                                                              \
        filter, {.member = {.field = SFU_SET_XY(limit, limit)}},                                   \
            {.member = {.field = SFU_SET_XY(limit, above)}}, #above, #limit                        \
    }

static void test_parameter_limits(void) {
    static const struct {
        const char *filter;
        ref_params at, past;
        const char *value, *limit;
    } limits[] = {
        PAST(10000, 10001, "box", box, radius, ),
        PAST(10000, 10001, "box", box, radius, .border = SFU_BORDER_MIRROR),
        PAST_XY(20001, 20002, "box", box, size),
        PAST(100, 101, "box", box, passes, ),
        PAST(100, 101, "box", box, passes, .radius = SFU_SET(50), .border = SFU_BORDER_WRAP),
        PAST_XY(2500, 2500.5, "gaussian", gaussian, sigma),
        PAST_XY(2500, 2500.5, "sharpen", sharpen, sigma),
        PAST(255, 256, "kuwahara", kuwahara, radius, ),
        PAST(511, 512, "kuwahara", kuwahara, size, .style = SFU_STYLE_DISJOINT),
        PAST(64, 65, "kuwahara", kuwahara, radius, .style = SFU_STYLE_GENERALIZED),
        PAST(64, 65, "kuwahara", kuwahara, radius, .style = SFU_STYLE_ANISOTROPIC),
        PAST(255, 256, "median", median, radius, ),
        PAST_XY(511, 512, "median", median, size),
        PAST(2048, 2049, "erode", morphology, radius, ),
        PAST_XY(4097, 4098, "closing", morphology, size),
        PAST(512, 512.5, "defocus", defocus, radius, ),
        PAST(2048, 2048.5, "bokeh", bokeh, radius, ),
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        const char *filter = limits[i].filter;
        if (!options_select(&given, filter))
            continue;
        check_context("%s at its limit of %s", filter, limits[i].limit);
        check_refused(filter, limits[i].past, endless(SFU_U8, NULL, 9, 7), limits[i].value,
                      limits[i].limit);
        /* These two take a second or so, whatever the image. */
        bool is_slow = !strcmp(filter, "bokeh") || limits[i].at.common.border == SFU_BORDER_MIRROR;
        if (!is_slow || given.scale == SCALE_FULL)
            filter_flat(filter, limits[i].at, SFU_U8, (sfu_size){9, 7}, 1000 * MEGABYTE);
        if (!is_slow)
            filter_flat(filter, limits[i].at, SFU_F32, (sfu_size){9, 7}, 1000 * MEGABYTE);
    }
}

static void test_kernel_limits(void) {
    static const sfu_size sides[] = {{4097, 2}, {2, 4097}, {4097, 4097}};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        sfu_size side = sides[i];
        check_context("a kernel of %dx%d", side.width, side.height);
        sfu_image kernel = endless(SFU_U8, &(uint8_t){1}, side.width, side.height);
        ref_params convolve = {.convolve = {.kernel.image = &kernel, .normalize = 1}};
        ref_params bokeh = {.bokeh = {.aperture.image = &kernel}};
        if (side.width != side.height || given.scale == SCALE_FULL)
            filter_flat("convolve", convolve, SFU_F32, (sfu_size){9, 7}, 1000 * MEGABYTE);
        if (side.width != side.height)
            filter_flat("bokeh", bokeh, SFU_U8, (sfu_size){9, 7}, 1000 * MEGABYTE);
        kernel.width++;
        kernel.height++;
        check_refused("convolve", convolve, endless(SFU_U8, NULL, 9, 7), "4098", "4097");
        check_refused("bokeh", bokeh, endless(SFU_U8, NULL, 9, 7), "4098", "4097");
    }
}

static const struct {
    const char *filter;
    ref_params params;
} ordinary[] = {
    {"box", {.box = {.radius = SFU_SET(5)}}},
    {"gaussian", {.gaussian = {.sigma = SFU_SET_XY(1, 1)}}},
    {"gaussian", {.gaussian = {.sigma = SFU_SET_XY(20, 20)}}},
    {"bokeh", {.bokeh = {.radius = SFU_SET(1.5), .method = SFU_METHOD_DIRECT}}},
    {"bokeh", {.bokeh = {.radius = SFU_SET(4), .method = SFU_METHOD_FFT}}},
    {"kuwahara", {.kuwahara = {.radius = SFU_SET(3)}}},
    {"kuwahara", {.kuwahara = {.radius = SFU_SET(1), .style = SFU_STYLE_ANISOTROPIC}}},
    {"median", {.median = {.radius = SFU_SET(2)}}},
    {"median", {.median = {.radius = SFU_SET(3), .percentile = SFU_SET(20)}}},
    {"opening", {.morphology = {.radius = SFU_SET(3)}}},
    {"dilate", {.morphology = {.radius = SFU_SET(3), .footprint.name = "disc"}}},
    {"defocus", {.defocus = {.radius = SFU_SET(1)}}},
};

/* The longest row and column, in scratch that does not follow their length. */
static void test_image_limits(void) {
    for (size_t i = 0; i < COUNT_OF(ordinary); i++) {
        const char *filter = ordinary[i].filter;
        if (!options_select(&given, filter))
            continue;
        for (int tall = 0; tall < 2; tall++) {
            sfu_size size = {tall ? 1 : SFU_MAX_SIDE, tall ? SFU_MAX_SIDE : 1};
            check_context("%s (ordinary[%zu]) on %dx%d", filter, i, size.width, size.height);
            if (given.scale == SCALE_FULL || (given.scale == SCALE_SMALL && i == 0))
                filter_flat(filter, ordinary[i].params, SFU_U8, size, 64 * MEGABYTE);
            check_refused(filter, ordinary[i].params,
                          endless(SFU_U8, NULL, size.width + 1, size.height + 1), "1000001",
                          "1000000");
        }
    }
}

/* Ten times the height, or the width, of a picture that fills the tiles needs about the same
 * scratch. */
static void test_scratch_is_flat(void) {
    static const sfu_size sizes[] = {{4000, 40}, {40000, 40}, {40, 4000}, {40, 40000}};
    for (size_t i = 0; i < COUNT_OF(ordinary); i++) {
        const char *filter = ordinary[i].filter;
        for (size_t s = 0; options_select(&given, filter) && s < COUNT_OF(sizes); s += 2) {
            check_context("%s (ordinary[%zu]) from %dx%d", filter, i, sizes[s].width,
                          sizes[s].height);
            size_t peak = filter_flat(filter, ordinary[i].params, SFU_U8, sizes[s], 64 * MEGABYTE);
            filter_flat(filter, ordinary[i].params, SFU_U8, sizes[s + 1], 4 * peak + MEGABYTE);
        }
    }
}

static void test_scratch_for_many_taps(void) {
    for (sfu_method method = SFU_METHOD_AUTO; method <= SFU_METHOD_FFT; method++) {
        check_context("a mean of 125x125 by method %d", method);
        sfu_image kernel = endless(SFU_U8, &(uint8_t){1}, 125, 125);
        ref_params params = {
            .convolve = {.kernel.image = &kernel, .normalize = 1, .method = method}};
        filter_flat("correlate", params, SFU_F32, (sfu_size){200, 200}, 64 * MEGABYTE);
    }
}

int main(int count, char **arguments) {
    given = options_parse(count, arguments);
    given.context.threads = 2;
    context = context_open(given.context);
    test_parameter_limits();
    test_image_limits();
    if (given.scale == SCALE_FULL)
        test_scratch_is_flat();
    if (options_select(&given, "convolve"))
        test_kernel_limits();
    if (options_select(&given, "correlate"))
        test_scratch_for_many_taps();
    sfu_context_destroy(context);
    return check_summary();
}
