/* The generalized and anisotropic styles where they are most likely to go wrong. */
#include "ops/kuwahara/cases.h"

static const sfu_style styles[] = {SFU_STYLE_GENERALIZED, SFU_STYLE_ANISOTROPIC};

/* On these the tensor's F, or its E - G, is exactly 0, and beside them all of it is. */
static void test_straight_edges(sfu_style style, context_pair contexts, rng *r) {
    static const sfu_point normals[] = {{1, 0}, {0, 1}, {1, 1}, {1, -1}};
    for (size_t i = 0; i < COUNT_OF(normals); i++)
        for (int is_float = 0; is_float < 2; is_float++) {
            sfu_type type = is_float ? SFU_F32 : SFU_U8;
            ref_picture source = ref_picture_create(type, 37, 30, 3, 0);
            for (int y = 0; y < source.height; y++)
                for (int x = 0; x < source.width; x++) {
                    bool beyond = (x - 20) * normals[i].x + (y - 13) * normals[i].y > 0;
                    for (int c = 0; c < 3; c++)
                        ref_pixel(&source, x, y)[c] =
                            ref_round(type, ref_full_scale(type) * (beyond ? 0.2 * c : 0.8));
                }
            verify(kuwahara_of(style, 5, source), contexts, r);
        }
}

/* Inside a checkerboard, E - G and F are 0 but for rounding, which must not turn the sectors. */
static void test_checkerboards(sfu_style style, context_pair contexts, rng *r) {
    for (size_t k = 0; k < COUNT_OF(all_types); k++) {
        ref_picture source = ref_picture_create(all_types[k], 48, 40, 1, 0);
        for (int y = 0; y < source.height; y++)
            for (int x = 0; x < source.width; x++)
                *ref_pixel(&source, x, y) = (x / 3 + y / 3) % 2 * ref_full_scale(source.type);
        verify(kuwahara_of(style, 4, source), contexts, r);
    }
}

static void test_constant_pictures(sfu_style style, int radius, sfu_context *context, rng *r) {
    for (size_t k = 0; k < COUNT_OF(all_types); k++) {
        trial t = kuwahara_of(style, radius,
                              painted(all_types[k], (sfu_size){30, 20}, 3, 0, PATTERN_FLAT, r));
        ref_picture got = trial_run(&t, context);
        check_identical(&got, &t.source, "a constant picture");
        ref_picture_free(&got);
        trial_free(&t);
    }
}

static void test_shapes_and_channels(sfu_style style, context_pair contexts, rng *r) {
    static const struct {
        sfu_size size;
        int radius, channels;
        sfu_alpha alpha;
    } cases[] = {{{140, 70}, 2, 3, 0}, /* four tiles */
                 {{30, 30}, 8, 1, 0},  /* one batch of offsets, and two */
                 {{30, 30}, 10, 1, 0},
                 {{17, 15}, 64, 1, 0},
                 {{1, 40}, 3, 3, 0},
                 {{40, 1}, 3, 3, 0},
                 {{35, 20}, 4, 2, SFU_ALPHA_STRAIGHT},
                 {{35, 20}, 4, 4, SFU_ALPHA_PREMULTIPLIED},
                 {{35, 20}, 1, 5, SFU_ALPHA_STRAIGHT}, /* two groups of channels */
                 {{25, 12}, 3, 11, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (size_t k = 0; k < COUNT_OF(all_types); k++) {
            ref_picture source = painted(all_types[k], cases[i].size, cases[i].channels,
                                         cases[i].alpha, PATTERN_PHOTO, r);
            verify(kuwahara_of(style, cases[i].radius, source), contexts, r);
        }
}

/* Both sides of each change of method or of the largest block, and tiles whose windows are whole.
 */
static void test_wide_windows(sfu_style style, context_pair contexts, rng *r) {
    static const int radii[] = {12, 13, 16, 17, 23, 24, 47, 48, 64};
    for (size_t i = 0; i < COUNT_OF(radii); i++) {
        sfu_type type = all_types[(i + style) % COUNT_OF(all_types)];
        int channels = 1 + (int)i % 5;
        sfu_alpha alpha = channels % 2 ? 0 : SFU_ALPHA_STRAIGHT;
        verify(kuwahara_of(style, radii[i],
                           painted(type, (sfu_size){37, 26}, channels, alpha, PATTERN_PHOTO, r)),
               contexts, r);
    }
    verify(kuwahara_of(style, 17, painted(SFU_U8, (sfu_size){140, 70}, 3, 0, PATTERN_PHOTO, r)),
           contexts, r);

    /* Noise splits every block that can be split, and the longest windows meet the most blocks. */
    trial busy =
        kuwahara_of(style, 17, painted(SFU_U8, (sfu_size){72, 72}, 1, 0, PATTERN_NOISE, r));
    if (style == SFU_STYLE_ANISOTROPIC) {
        busy.params.kuwahara.eccentricity = (sfu_number)SFU_SET(2);
        busy.params.kuwahara.uniformity = (sfu_number)SFU_SET(0.3);
    }
    verify(busy, contexts, r);

    trial direct =
        kuwahara_of(style, 21, painted(SFU_U8, (sfu_size){24, 20}, 3, 0, PATTERN_PATCHES, r));
    direct.params.kuwahara.method = SFU_METHOD_DIRECT;
    verify(direct, contexts, r);
}

/* A flat block that is its own cell lies at a distance of 0, and the rounding of its variance must
 * not decide whether it is split. That would show at the image's edge, where it may be all that a
 * sector has. */
static void test_flat_cells(sfu_style style, context_pair contexts, rng *r) {
    ref_picture source = ref_picture_create(SFU_F64, 64, 16, 1, 0);
    for (int y = 0; y < source.height; y++)
        for (int x = 0; x < source.width; x += 8) {
            double level = random_real(r, 0, 1), *row = ref_pixel(&source, x, y);
            for (int i = 0; i < 8; i++)
                row[i] = y % 8 ? row[i - source.width] : level;
        }
    verify(kuwahara_of(style, 40, source), contexts, r);
}

/* A sample that is not finite reaches as far as its block does, which is 2 x 2 at the rim. */
static void test_wide_reach_of(double outlier, sfu_style style, sfu_context *context) {
    enum { RADIUS = 18, MIDDLE = 20 };
    trial t = kuwahara_of(style, RADIUS, ref_picture_create(SFU_F32, 45, 41, 2, 0));
    picture_fill(&t.source, 0.25);
    ref_pixel(&t.source, MIDDLE, MIDDLE)[1] = outlier;
    check_context("%s with %g", trial_describe(&t), outlier);
    ref_picture got = trial_run(&t, context);
    for (int y = 0; y < got.height; y++)
        for (int x = 0; x < got.width; x++) {
            double distance = hypot(x - MIDDLE, y - MIDDLE), value = ref_pixel(&got, x, y)[1];
            CHECK_THAT(isnan(value) ? distance < RADIUS + M_SQRT1_2
                                    : distance > RADIUS - M_SQRT1_2 && value == 0.25,
                       "%g at %d,%d", value, x, y);
        }
    ref_picture_free(&got);
    trial_free(&t);
}

static void test_settings(context_pair contexts, rng *r) {
    static const double settings[][3] = {{0, 0, 0}, {0.5, 2, 0.3}, {7.25, 1.5, 20}, {64, 2, 1}};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        trial t = kuwahara_of(SFU_STYLE_ANISOTROPIC, 3,
                              painted(SFU_U8, (sfu_size){33, 21}, 3, 0, PATTERN_NOISE, r));
        t.params.kuwahara.sharpness = (sfu_number)SFU_SET(settings[i][0]);
        t.params.kuwahara.eccentricity = (sfu_number)SFU_SET(settings[i][1]);
        t.params.kuwahara.uniformity = (sfu_number)SFU_SET(settings[i][2]);
        verify(t, contexts, r);
    }
}

/* 8-bit results take shortcuts, which err most where contrast is near the deviation's floor, and
 * where a channel is flat and far from mid-grey. Float results take none. */
static void test_faint_pictures(sfu_style style, int channels, int radius, sfu_context *context,
                                rng *r) {
    enum { PATCH = 25, STEPS = 6 };
    trial t = kuwahara_of(style, radius,
                          ref_picture_create(SFU_U8, STEPS * PATCH, 3 * PATCH, channels, 0));
    for (int y = 0; y < t.source.height; y++)
        for (int x = 0; x < t.source.width; x++) {
            int step = 2 + 2 * (x / PATCH), kind = y / PATCH, dx = x % PATCH - 12,
                dy = y % PATCH - 12;
            int change = kind == 0   ? step * (2 * dx + dy > 0)
                         : kind == 1 ? step * (dx > 0 && dy > 0)
                                     : random_int(r, 0, step / 2);
            for (int c = 0; c < channels; c++)
                ref_pixel(&t.source, x, y)[c] = 255 - (c == 0 || dy > -6 ? change : 0);
        }
    check_context("%s", trial_describe(&t));
    ref_picture got = trial_run(&t, context);
    t.out_type = SFU_F32;
    ref_picture wanted = trial_run(&t, context);
    double worst = 0, bias = 0;
    for (size_t i = 0; i < ref_sample_count(&got); i++) {
        worst = fmax(worst, fabs(got.samples[i] - wanted.samples[i]));
        bias += (got.samples[i] - floor(wanted.samples[i] + 0.5)) / (double)ref_sample_count(&got);
    }
    CHECK_THAT(worst < 1 && fabs(bias) < 0.02, "off by up to %g, and by %g on average", worst,
               bias);
    ref_picture_free(&wanted);
    ref_picture_free(&got);
    trial_free(&t);
}

/* Tiles brighter than 8, or than 2 for wide windows, are worked in double precision. */
static void test_bright_pictures(sfu_style style, context_pair contexts, rng *r) {
    static const double gains[] = {1.9, 2.1, 7.9, 8.5, 255, 1e4};
    for (size_t i = 0; i < COUNT_OF(gains); i++) {
        ref_picture source = painted(SFU_F32, (sfu_size){30, 24}, 3, 0, PATTERN_NOISE, r);
        for (size_t s = 0; s < ref_sample_count(&source); s++)
            source.samples[s] = (float)(source.samples[s] * gains[i]);
        verify(kuwahara_of(style, 17, picture_cut(&source, (sfu_rect){0, 0, 20, 17})), contexts, r);
        verify(kuwahara_of(style, 4, source), contexts, r);
    }
}

/* A flat picture has round windows, whatever a sample that is not finite does to the gradients.
 * Offsets such as (3, 4) lie right on the rim, and have no weight. */
static void test_reach_of(double outlier, sfu_style style, sfu_context *context) {
    trial t = kuwahara_of(style, 5, ref_picture_create(SFU_F32, 45, 41, 2, 0));
    picture_fill(&t.source, 0.25);
    ref_pixel(&t.source, 22, 20)[1] = outlier;
    check_context("%s with %g", trial_describe(&t), outlier);
    ref_picture got = trial_run(&t, context);
    for (int y = 0; y < got.height; y++)
        for (int x = 0; x < got.width; x++) {
            double distance = hypot(x - 22, y - 20), value = ref_pixel(&got, x, y)[1];
            CHECK_THAT(isfinite(outlier) ? isfinite(value) && (distance < 10 || value == 0.25)
                       : distance < 5    ? isnan(value)
                                         : value == 0.25,
                       "%g at %d,%d", value, x, y);
        }
    ref_picture_free(&got);
    trial_free(&t);
}

int main(int count, char **arguments) {
    rng r = {.state = 2};
    context_pair contexts = context_pair_open(options_parse(count, arguments).context);
    for (size_t s = 0; s < COUNT_OF(styles); s++) {
        test_constant_pictures(styles[s], 6, contexts.first, &r);
        test_constant_pictures(styles[s], 24, contexts.first, &r);
        test_straight_edges(styles[s], contexts, &r);
        test_checkerboards(styles[s], contexts, &r);
        test_shapes_and_channels(styles[s], contexts, &r);
        test_wide_windows(styles[s], contexts, &r);
        test_flat_cells(styles[s], contexts, &r);
        test_wide_reach_of(NAN, styles[s], contexts.first);
        test_wide_reach_of(INFINITY, styles[s], contexts.first);
        test_bright_pictures(styles[s], contexts, &r);
        for (int channels = 1; channels <= 5; channels++)
            test_faint_pictures(styles[s], channels, 2 + channels * 2 % 9, contexts.first, &r);
        test_reach_of(NAN, styles[s], contexts.first);
        test_reach_of(-INFINITY, styles[s], contexts.first);
        test_reach_of(1e30f, styles[s], contexts.first);
    }
    test_settings(contexts, &r);
    check_nan_frame(SFU_STYLE_GENERALIZED, 3, contexts.first, &r);
    /* The frame is made of whole blocks. */
    check_nan_frame(SFU_STYLE_GENERALIZED, 22, contexts.first, &r);
    context_pair_close(&contexts);
    return check_summary();
}
