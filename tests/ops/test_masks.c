/* Masks and regions in images large enough to be cut into patches, and runs over a part. */
#include <math.h>

#include "support/check.h"
#include "support/compare.h"
#include "support/pictures.h"
#include "support/trial.h"

enum { WIDTH = 900, HEIGHT = 520 };

/* A disc with a soft edge, a speck and a line, far apart. */
static ref_picture subject_mask(sfu_type type) {
    ref_picture mask = ref_picture_create(type, WIDTH, HEIGHT, 1, SFU_ALPHA_NONE);
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            double share = fmin(fmax((330 - hypot(x - 200, y - 300)) / 6, 0), 1);
            share = (x == 860 && y == 20) || (x > 700 && y == 500) ? 1 : share;
            *ref_pixel(&mask, x, y) = ref_round(type, share * ref_full_scale(type));
        }
    return mask;
}

static void test_patches(context_pair contexts, const options *given) {
    static const struct {
        const char *filter;
        sfu_type type;
        ref_params params;
    } cases[] = {
        {"box", SFU_U8, {.box = {.radius = SFU_SET(4), .border = SFU_BORDER_WRAP}}},
        {"box", SFU_U16, {.box = {.passes = SFU_SET(2), .invert_mask = 1}}},
        {"gaussian", SFU_U8, {.gaussian = {.sigma = SFU_SET_XY(5, 5), .invert_mask = 1}}},
        {"gaussian", SFU_U8, {.gaussian = {.sigma = SFU_SET_XY(12, 12)}}},
        {"gaussian", SFU_F32, {.gaussian = {.border = SFU_BORDER_ZERO, .method = SFU_METHOD_FFT}}},
        {"bokeh", SFU_U8, {.bokeh = {.radius = SFU_SET(3), .method = SFU_METHOD_FFT}}},
        {"sharpen", SFU_U8, {.sharpen = {.invert_mask = 1}}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (!options_select(given, cases[i].filter) || (given->scale != SCALE_FULL && i > 0))
            continue;
        trial t = {cases[i].filter, cases[i].params,
                   picture_painted(cases[i].type, WIDTH, HEIGHT, 1, PATTERN_PHOTO, i),
                   .mask = subject_mask(cases[i].type)};
        check_context("%s", trial_describe(&t));
        trial_verify(&t, contexts, &(rng){.state = given->seed + i});
        trial_free(&t);
    }
}

/* A lone selected pixel has so little weight that the Gaussian's tails decide its result. */
static void test_lone_pixel_near_a_selection(context_pair contexts) {
    trial t = {"gaussian",
               {.gaussian = {.sigma = SFU_SET_XY(20, 20)}},
               ref_picture_create(SFU_U8, 260, 170, 1, SFU_ALPHA_NONE),
               .mask = ref_picture_create(SFU_U8, 260, 170, 1, SFU_ALPHA_NONE)};
    for (int y = 0; y < t.source.height; y++)
        for (int x = 0; x < 80; x++)
            *ref_pixel(&t.source, x, y) = *ref_pixel(&t.mask, x, y) = 255;
    *ref_pixel(&t.mask, 150, 85) = 255;
    check_context("%s", trial_describe(&t));
    trial_verify(&t, contexts, &(rng){.state = 1});
    trial_free(&t);
}

/* Each pass may be off by a level, so those that are rounded down must not all lean one way. That
 * takes doubles, and asking for them first skips a device that has none. */
static void test_passes_rounded_down(context_pair contexts) {
    sfu_plan *plan = NULL;
    sfu_image doubles = sfu_image_packed(NULL, SFU_F64, 8, 8, 1);
    bool has_doubles =
        CHECK_OK(sfu_plan_create(contexts.first, "box", NULL, &doubles, 0, &plan, &check_error));
    sfu_plan_destroy(plan);
    for (int is_signed = 0; has_doubles && is_signed < 2; is_signed++) {
        trial t = {
            "box",
            {.box = {.radius = SFU_SET(2), .passes = SFU_SET(16), .rounding = SFU_ROUNDING_DOWN}},
            picture_painted(is_signed ? SFU_I16 : SFU_U16, 24, 12, 1, PATTERN_NOISE, 1),
            .mask = picture_painted(SFU_U8, 24, 12, 1, PATTERN_NOISE, 2)};
        check_context("%s", trial_describe(&t));
        trial_verify(&t, contexts, &(rng){.state = 1});
        trial_free(&t);
    }
}

/* Each region is filtered from the input, also where its window reaches into another. */
static void test_regions_in_place(sfu_context *context) {
    uint8_t row[] = {0, 90, 0, 30, 0, 0, 60, 9};
    const uint8_t expected[] = {0, 30, 40, 10, 0, 0, 23, 9};
    sfu_image image = sfu_image_packed(row, SFU_U8, COUNT_OF(row), 1, 1);
    const sfu_rect more[] = {{2, 0, 2, 1}, {6, 0, 1, 1}};
    sfu_box_params box = {sizeof box, .region = {1, 0, 1, 1}, .regions = {more, COUNT_OF(more)}};
    check_context("regions in place");
    CHECK_OK(sfu_box(context, &box, &image, &image, &check_error));
    for (size_t i = 0; i < COUNT_OF(row); i++)
        CHECK_THAT(row[i] == expected[i], "pixel %zu is %d", i, row[i]);
}

/* A mask that is a weight must cover the input; one that only mixes need not. */
static void test_mask_of_a_part(sfu_context *context) {
    uint8_t pixels[16 * 16] = {0}, part[16 * 4], shares[16 * 4] = {255};
    sfu_image source = sfu_image_packed(pixels, SFU_U8, 16, 16, 1);
    sfu_image destination = sfu_image_packed(part, SFU_U8, 16, 4, 1);
    sfu_image mask = sfu_image_packed(shares, SFU_U8, 16, 4, 1);
    sfu_run_params run = {sizeof run,        .destination_origin = {0, 6}, .mask_origin = {0, 6},
                          .source = &source, .destination = &destination,  .mask = &mask};
    static const char *const filters[] = {"box", "gaussian", "bokeh", "sharpen", "pixelate"};
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        sfu_plan *plan = NULL;
        check_context("%s, with a mask that covers the destination", filters[i]);
        CHECK_OK(sfu_plan_create(context, filters[i], NULL, &source, 0, &plan, &check_error));
        if (ref_mask_separates(filters[i]))
            CHECK_REFUSED(sfu_plan_run(plan, &run, &check_error),
                          "the mask is 16x4 at 0,6, but must cover");
        else
            CHECK_OK(sfu_plan_run(plan, &run, &check_error));
        sfu_plan_destroy(plan);
    }
}

/* A ring covers nothing else that is selected, so the one selected pixel stays. */
static void test_lone_pixel_under_a_ring(sfu_context *context) {
    ref_picture ring = picture_painted(SFU_F32, 3, 3, 1, PATTERN_FLAT, 0);
    picture_fill(&ring, 1);
    *ref_pixel(&ring, 1, 1) = 0;
    for (int method = SFU_METHOD_DIRECT; method <= SFU_METHOD_FFT; method += 2) {
        trial t = {"bokeh",
                   {.bokeh.method = method},
                   picture_painted(SFU_U8, 20, 20, 3, PATTERN_NOISE, 1),
                   ring,
                   .mask = ref_picture_create(SFU_U8, 20, 20, 1, SFU_ALPHA_NONE)};
        *ref_pixel(&t.mask, 9, 9) = 255;
        check_context("%s", trial_describe(&t));
        ref_picture got = trial_run(&t, context);
        if (got.samples)
            check_identical(&got, &t.source, "under a ring");
        ref_picture_free(&got);
        t.weights.samples = NULL;
        trial_free(&t);
    }
    ref_picture_free(&ring);
}

int main(int count, char **arguments) {
    options given = options_parse(count, arguments);
    context_pair contexts = context_pair_open(given.context);
    test_patches(contexts, &given);
    if (given.scale == SCALE_FULL)
        test_lone_pixel_near_a_selection(contexts);
    test_passes_rounded_down(contexts);
    test_regions_in_place(contexts.first);
    test_mask_of_a_part(contexts.first);
    test_lone_pixel_under_a_ring(contexts.first);
    context_pair_close(&contexts);
    return check_summary();
}
