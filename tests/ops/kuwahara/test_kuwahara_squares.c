/* The classic and disjoint styles on both sides of each change of path, and at the largest sums. */
#include <stdlib.h>
#include <string.h>

#include "ops/kuwahara/cases.h"

__extension__ typedef unsigned __int128 wide;

static const sfu_style styles[] = {SFU_STYLE_CLASSIC, SFU_STYLE_DISJOINT};

/* Sums share a lane up to radius 10, and a fifth channel leaves the path for bytes. */
static void test_every_kind_of_byte_pixel(context_pair contexts, rng *r) {
    for (int radius = 10; radius <= 11; radius++)
        for (int channels = 1; channels <= 5; channels++)
            for (int alpha = 0; alpha <= (channels > 1 ? SFU_ALPHA_PREMULTIPLIED : 0); alpha++)
                for (int guide = SFU_GUIDE_COLOR; guide <= SFU_GUIDE_LUMA; guide++) {
                    pattern colours = random_int(r, 0, PATTERN_EXTREMES);
                    ref_picture source =
                        painted(SFU_U8, (sfu_size){35, 26}, channels, alpha, colours, r);
                    trial t = kuwahara_of(RANDOM_PICK(r, styles), radius, source);
                    t.params.kuwahara.guide = guide;
                    verify(t, contexts, r);
                }
}

/* The inside of a picture takes the fused loop once it is 32 squares wide and 2 high. */
static void test_fused(sfu_type type, context_pair contexts, rng *r) {
    for (int round = 0; round < 48; round++) {
        int longest = type == SFU_U8 && round == 44 ? 15 : 10;
        int radius = round < 44 ? 1 + round % 3 : longest, channels = 1 + round / 2 % 4;
        channels += round % 7 == 3 ? 4 : 0;
        sfu_size size = {2 * radius + 32 * (radius + 1) + random_int(r, -1, 2),
                         2 * radius + 2 * (radius + 1) + random_int(r, -1, 4)};
        sfu_alpha alpha = channels > 1 && random_one_in(r, 3) ? SFU_ALPHA_PREMULTIPLIED : 0;
        pattern colours = random_int(r, 0, PATTERN_BRIGHT);
        trial t = kuwahara_of(styles[round % 2], radius,
                              painted(type, size, channels, alpha, colours, r));
        t.params.kuwahara.guide = SFU_GUIDE_COLOR + round / 8 % 3;
        if (round % 10 == 1) {
            t.params.kuwahara.radius.is_set = 0;
            t.params.kuwahara.size = (sfu_number)SFU_SET(2 * radius);
        }
        verify(t, contexts, r);
    }
}

/* An image too narrow for the fused loop must give the same bytes where its squares are the same.
 */
static void test_fused_with_straight_alpha(context_pair contexts, rng *r) {
    static const int radii[] = {1, 4, 10, 11, 15};
    for (size_t i = 0; i < COUNT_OF(radii); i++) {
        int radius = radii[i];
        sfu_size size = {34 * (radius + 1), 4 * radius + 3};
        trial whole = kuwahara_of(SFU_STYLE_CLASSIC, radius,
                                  painted(SFU_U8, size, 4, SFU_ALPHA_STRAIGHT, PATTERN_NOISE, r));
        sfu_rect shared = {0, 0, size.width / 2, size.height};
        trial narrow = kuwahara_of(SFU_STYLE_CLASSIC, radius, picture_cut(&whole.source, shared));
        check_context("%s", trial_describe(&whole));
        shared.width -= radius;
        ref_picture results[] = {trial_run(&whole, contexts.first),
                                 trial_run(&narrow, contexts.first)};
        ref_picture parts[] = {picture_cut(&results[0], shared), picture_cut(&results[1], shared)};
        check_identical(&parts[0], &parts[1], "fused and not");
        for (int k = 0; k < 2; k++) {
            ref_picture_free(&parts[k]);
            ref_picture_free(&results[k]);
        }
        trial_free(&narrow);
        if (radius < 10)
            verify(whole, contexts, r);
        else
            trial_free(&whole);
    }
}

/* Marked integers must give what NaN gives among floats, although they are compared exactly. */
static void test_nodata(sfu_context *context, rng *r) {
    static const sfu_nan modes[] = {SFU_NAN_PROPAGATE, SFU_NAN_SKIP, SFU_NAN_PRESERVE};
    enum { MARK = 7, WIDTH = 40 };
    for (int round = 0; round < 24; round++) {
        ref_picture source =
            painted(round % 2 ? SFU_U16 : SFU_U8, (sfu_size){WIDTH, 18}, 3, 0, PATTERN_NOISE, r);
        for (size_t i = 0; i < ref_sample_count(&source); i++)
            if (i / 3 % WIDTH > 30 || random_one_in(r, 40))
                source.samples[i] = MARK;
        trial marked = kuwahara_of(styles[round / 2 % 2], 2, source);
        marked.out_type = SFU_F32;
        marked.params.kuwahara.nan = modes[round / 4 % 3];
        marked.params.kuwahara.guide = round < 12 ? SFU_GUIDE_COLOR : SFU_GUIDE_VALUE;
        trial floats = marked;
        marked.params.kuwahara.nodata = (sfu_number)SFU_SET(MARK);
        floats.source = ref_with_nan(&source, marked.params.kuwahara.nodata);
        floats.source.type = SFU_F32;
        check_context("%s", trial_describe(&marked));
        ref_picture got = trial_run(&marked, context), wanted = trial_run(&floats, context);
        size_t wrong = 0;
        for (size_t i = 0; i < ref_sample_count(&got); i++)
            wrong += isnan(wanted.samples[i]) ? got.samples[i] != MARK
                                              : !is_near(got.samples[i], wanted.samples[i], 1e-5);
        CHECK_THAT(wrong == 0, "%zu samples differ", wrong);
        ref_picture_free(&wanted);
        ref_picture_free(&got);
        trial_free(&floats);
        trial_free(&marked);
    }
}

static void test_shapes(context_pair contexts, rng *r) {
    static const struct {
        sfu_size size;
        int radius;
    } shapes[] = {{{3100, 12}, 2},                 /* several tiles across */
                  {{33, 530}, 2},                  /* and down */
                  {{31, 70}, 3},   {{32, 70}, 3},  /* swept along columns, and along rows */
                  {{1, 90}, 4},    {{90, 1}, 4},   /* squares that are cut to a line */
                  {{40, 20}, 7},   {{40, 20}, 8},  /* sums across in one step, and in two */
                  {{80, 4}, 34},   {{80, 4}, 35},  /* in two steps, and in three */
                  {{70, 4}, 31},   {{70, 3}, 42}}; /* areas of 128 and 129 */
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        for (size_t k = 0; k < COUNT_OF(all_types); k++)
            for (size_t s = 0; s < COUNT_OF(styles); s++) {
                pattern colours = s ? PATTERN_PATCHES : PATTERN_PHOTO;
                ref_picture source = painted(all_types[k], shapes[i].size, 3, 0, colours, r);
                verify(kuwahara_of(styles[s], shapes[i].radius, source), contexts, r);
            }
}

/* ---- Squares too large for the plain reference: the same definition, from summed areas ---- */

/* For each corner of a pixel, the sum of each channel above and left of it, then of all squares. */
static uint64_t *summed_areas(const ref_picture *picture) {
    ptrdiff_t step = picture->channels + 1, row = (picture->width + 1) * step;
    uint64_t *table = ref_allocate((picture->height + 1) * row, sizeof *table);
    for (int y = 0; y < picture->height; y++)
        for (int x = 0; x < picture->width; x++) {
            uint64_t *at = table + (y + 1) * row + (x + 1) * step;
            for (int c = 0; c < picture->channels; c++) {
                at[c] = (uint64_t)ref_pixel(picture, x, y)[c];
                at[picture->channels] += at[c] * at[c];
            }
            for (int c = 0; c < step; c++)
                at[c] += at[c - step] + at[c - row] - at[c - row - step];
        }
    return table;
}

static int clip(int value, int limit) {
    return value < 0 ? 0 : value > limit ? limit : value;
}

static void expect_pixel(const uint64_t *table, int radius, int gap, int x, int y,
                         const ref_picture *wanted) {
    ptrdiff_t step = wanted->channels + 1, row = (wanted->width + 1) * step;
    wide least = 1, least_count = 0;
    for (int i = 0; i < 4; i++) {
        int left = x - radius + i % 2 * gap, top = y - radius + i / 2 * gap;
        int width = clip(left + radius + 1, wanted->width) - clip(left, wanted->width);
        int height = clip(top + radius + 1, wanted->height) - clip(top, wanted->height);
        const uint64_t *upper =
            table + clip(top, wanted->height) * row + clip(left, wanted->width) * step;
        const uint64_t *lower = upper + height * row;
        uint64_t count = (uint64_t)width * height, sums[64] = {0};
        wide spread = 0;
        for (int c = 0; c < step; c++) {
            sums[c] = lower[width * step + c] - lower[c] - upper[width * step + c] + upper[c];
            spread += c < wanted->channels ? -((wide)sums[c] * sums[c]) : (wide)sums[c] * count;
        }
        if (count == 0 || spread * least_count * least_count > least * count * count)
            continue;
        least = spread, least_count = count;
        for (int c = 0; c < wanted->channels; c++) {
            uint64_t mean = (2 * sums[c] + count) / (2 * count);
            ref_pixel(wanted, x, y)[c] = (double)mean;
        }
    }
}

static void check_large(trial t, sfu_context *context) {
    check_context("%s", trial_describe(&t));
    const ref_picture *in = &t.source;
    int radius = (int)t.params.kuwahara.radius.value;
    int gap = radius + (t.params.kuwahara.style == SFU_STYLE_DISJOINT);
    uint64_t *table = summed_areas(in);
    ref_picture wanted = ref_picture_create(in->type, in->width, in->height, in->channels, 0);
    for (int y = 0; y < in->height; y++)
        for (int x = 0; x < in->width; x++)
            expect_pixel(table, radius, gap, x, y, &wanted);
    t.params.kuwahara.guide = SFU_GUIDE_COLOR;
    ref_picture got = trial_run(&t, context);
    check_identical(&got, &wanted, "against summed areas");
    ref_picture_free(&got);
    ref_picture_free(&wanted);
    free(table);
    trial_free(&t);
}

static void test_large_squares(sfu_context *context, rng *r) {
    static const struct {
        sfu_type type;
        int radius, side, channels;
        pattern colours;
    } cases[] = {{SFU_U8, 255, 520, 4, PATTERN_EXTREMES},  {SFU_U8, 255, 270, 4, PATTERN_BRIGHT},
                 {SFU_U8, 255, 270, 4, PATTERN_PHOTO},     {SFU_U8, 100, 230, 1, PATTERN_PATCHES},
                 {SFU_U8, 103, 230, 3, PATTERN_PHOTO},     {SFU_U8, 104, 230, 3, PATTERN_PHOTO},
                 {SFU_U8, 6, 600, 3, PATTERN_PHOTO},       {SFU_U8, 6, 600, 3, PATTERN_PATCHES},
                 {SFU_U16, 27, 90, 3, PATTERN_EXTREMES},   {SFU_U16, 28, 90, 3, PATTERN_EXTREMES},
                 {SFU_U16, 27, 90, 3, PATTERN_BRIGHT},     {SFU_U16, 28, 90, 3, PATTERN_BRIGHT},
                 {SFU_U16, 255, 300, 4, PATTERN_EXTREMES}, {SFU_U16, 255, 300, 2, PATTERN_BRIGHT},
                 {SFU_U16, 10, 400, 4, PATTERN_EXTREMES},  {SFU_U16, 10, 400, 4, PATTERN_BRIGHT},
                 {SFU_U16, 10, 400, 4, PATTERN_SPARKS},    {SFU_U16, 9, 400, 3, PATTERN_NOISE},
                 {SFU_U16, 2, 40, 33, PATTERN_PATCHES},    {SFU_U16, 255, 256, 33, PATTERN_BRIGHT}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sfu_size size = {cases[i].side + 3, cases[i].side};
        ref_picture source =
            painted(cases[i].type, size, cases[i].channels, 0, cases[i].colours, r);
        check_large(kuwahara_of(styles[i % 2], cases[i].radius, source), context);
    }
}

/* The second channel is a checkerboard, and the first is flat in each quarter of the picture. So
 * squares of different sizes tie, at a variance that is not 0, and differ in their means. */
static void test_ties_between_sizes(sfu_type type, sfu_context *context) {
    for (int radius = 5; radius < 100; radius += 42) {
        int side = radius + 9;
        ref_picture source = ref_picture_create(type, side, side, 2, 0);
        for (int y = 0; y < side; y++)
            for (int x = 0; x < side; x++) {
                ref_pixel(&source, x, y)[0] = (x >= 6) + 2 * (y >= 4);
                ref_pixel(&source, x, y)[1] = (x + y) % 2 * (ref_full_scale(type) - 2);
            }
        check_large(kuwahara_of(SFU_STYLE_DISJOINT, radius, source), context);
    }
}

/* The sums of colour times alpha pass 2^31. */
static void test_large_squares_with_alpha(sfu_context *context) {
    trial t = kuwahara_of(SFU_STYLE_CLASSIC, 255,
                          ref_picture_create(SFU_U8, 260, 260, 4, SFU_ALPHA_STRAIGHT));
    picture_fill(&t.source, 254);
    ref_picture got = trial_run(&t, context);
    check_identical(&got, &t.source, "a constant picture with alpha");
    ref_picture_free(&got);
    trial_free(&t);
}

/* Each square of the middle pixel holds an infinity, so it stays, though its colour is hidden. */
static void test_a_pixel_without_a_square_is_kept(sfu_context *context) {
    trial t =
        kuwahara_of(SFU_STYLE_CLASSIC, 1, ref_picture_create(SFU_F32, 3, 1, 2, SFU_ALPHA_STRAIGHT));
    memcpy(t.source.samples, (double[]){INFINITY, 1, 0.25, 0, INFINITY, 1}, 6 * sizeof(double));
    check_context("%s", trial_describe(&t));
    ref_picture got = trial_run(&t, context);
    CHECK(got.samples && got.samples[2] == 0.25);
    ref_picture_free(&got);
    trial_free(&t);
}

/* Flat artwork is full of ties, which rounding must not break: floats and linear light choose as
 * integers do, or straight edges would fray. */
static void test_ties_without_whole_numbers(sfu_context *context) {
    trial whole = kuwahara_of(SFU_STYLE_DISJOINT, 3, ref_picture_create(SFU_U8, 40, 40, 1, 0));
    trial tenths = kuwahara_of(SFU_STYLE_DISJOINT, 3, ref_picture_create(SFU_F64, 40, 40, 1, 0));
    whole.out_type = SFU_F64;
    for (int i = 0; i < 40 * 40; i++) {
        whole.source.samples[i] = (i % 40 > 17 ? 7 : 1) + (i / 40 > 22 ? 100 : 0);
        tenths.source.samples[i] = whole.source.samples[i] * 0.1;
    }
    check_context("ties in tenths");
    ref_picture wanted = trial_run(&whole, context), got = trial_run(&tenths, context);
    for (int i = 0; got.samples && wanted.samples && i < 40 * 40; i++)
        CHECK_THAT(is_near(got.samples[i], wanted.samples[i] * 0.1, 1e-12), "pixel %d frays", i);
    ref_picture_free(&got);
    ref_picture_free(&wanted);
    trial_free(&tenths);
    trial_free(&whole);
}

static void test_options_of_other_styles(void) {
    static const struct {
        sfu_kuwahara_params params;
        const char *text;
    } refusals[] = {
        {{.size = SFU_SET(5)}, "size needs the style disjoint"},
        {{.sharpness = SFU_SET(8), .style = SFU_STYLE_DISJOINT}, "sharpness"},
        {{.guide = SFU_GUIDE_LUMA, .style = SFU_STYLE_ANISOTROPIC}, "guide"},
        {{.eccentricity = SFU_SET(1), .style = SFU_STYLE_GENERALIZED}, "eccentricity"},
        {{.uniformity = SFU_SET(1)}, "uniformity"},
        {{.radius = SFU_SET(2), .size = SFU_SET(5), .style = SFU_STYLE_DISJOINT}, "not both"},
        {{.radius = SFU_SET(65), .style = SFU_STYLE_GENERALIZED}, "65 is past the limit of 64"}};
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        sfu_kuwahara_params params = refusals[i].params;
        params.struct_size = sizeof params;
        CHECK_REFUSED(sfu_params_check("kuwahara", &params, &check_error), refusals[i].text);
    }
}

int main(int count, char **arguments) {
    rng r = {.state = 1};
    context_pair contexts = context_pair_open(options_parse(count, arguments).context);
    test_options_of_other_styles();
    test_large_squares_with_alpha(contexts.first);
    test_ties_without_whole_numbers(contexts.first);
    test_a_pixel_without_a_square_is_kept(contexts.first);
    test_ties_between_sizes(SFU_U8, contexts.first);
    test_ties_between_sizes(SFU_U16, contexts.first);
    test_every_kind_of_byte_pixel(contexts, &r);
    test_fused(SFU_U8, contexts, &r);
    test_fused(SFU_U16, contexts, &r);
    test_fused_with_straight_alpha(contexts, &r);
    test_nodata(contexts.first, &r);
    test_shapes(contexts, &r);
    test_large_squares(contexts.first, &r);
    for (size_t s = 0; s < COUNT_OF(styles); s++)
        check_nan_frame(styles[s], 3, contexts.first, &r);
    context_pair_close(&contexts);
    return check_summary();
}
