/* The inputs on which a plain FFT convolution gives a wrong answer, against the reference. */
#include <string.h>

#include "support/check.h"
#include "support/compare.h"
#include "support/pictures.h"
#include "support/trial.h"

static context_pair contexts;
static rng r = {.state = 1};

static const sfu_type types[] = {SFU_U8, SFU_U16, SFU_F32, SFU_F64};
static const sfu_type floats[] = {SFU_F32, SFU_F64};
static const sfu_border borders[] = {SFU_BORDER_RENORMALIZE, SFU_BORDER_REFLECT, SFU_BORDER_MIRROR,
                                     SFU_BORDER_NEAREST,     SFU_BORDER_WRAP,    SFU_BORDER_ZERO};

typedef enum weights_kind {
    DENSE,
    SPARSE,
    STEEP, /* over thirty powers of ten */
    SIGNED,
    WEIGHTS_KINDS
} weights_kind;

static trial fft_trial(const char *filter, ref_picture source, sfu_border border) {
    trial t = {.filter = filter, .source = source};
    t.params.common.border = border;
    *trial_method(&t) = SFU_METHOD_FFT;
    return t;
}

static trial correlation(ref_picture source, sfu_border border, weights_kind kind, sfu_size size) {
    if (kind == SIGNED && border == SFU_BORDER_RENORMALIZE)
        border = SFU_BORDER_ZERO;
    trial t = fft_trial("correlate", source, border);
    t.weights = ref_picture_create(SFU_F64, size.width, size.height, 1, SFU_ALPHA_NONE);
    for (int i = 0; i < size.width * size.height; i++) {
        double weight = random_real(&r, kind == SIGNED ? -1 : 0, 1);
        if (kind == STEEP)
            weight = pow(10, -30.0 * i / (size.width * size.height));
        t.weights.samples[i] = kind != DENSE && i > 0 && !random_one_in(&r, 8) ? 0 : weight;
    }
    return t;
}

static trial gaussian(ref_picture source, sfu_border border, double sigma_x, double sigma_y) {
    trial t = fft_trial("gaussian", source, border);
    t.params.gaussian.sigma = (sfu_pair)SFU_SET_XY(sigma_x, sigma_y);
    return t;
}

static trial bokeh(ref_picture source, double radius) {
    trial t = fft_trial("bokeh", source, SFU_BORDER_RENORMALIZE);
    t.params.bokeh.radius = (sfu_number)SFU_SET(radius);
    return t;
}

static ref_picture noise(sfu_type type, int width, int height, int channels) {
    return picture_painted(type, width, height, channels, PATTERN_NOISE, random_bits(&r));
}

static void fill_rect(ref_picture *picture, sfu_rect rect, int channel, double value) {
    for (int y = rect.y; y < rect.y + rect.height; y++)
        for (int x = rect.x; x < rect.x + rect.width; x++)
            ref_pixel(picture, x, y)[channel] = ref_round(picture->type, value);
}

/* The plan's description must hold `words`. Frees the trial. */
static void verify(trial t, const char *words) {
    check_context("%s", trial_describe(&t));
    const char *description = trial_verify(&t, contexts, &r);
    CHECK_THAT(description && strstr(description, words), "%s", description ? description : "");
    trial_free(&t);
}

static ref_expectation expectation(const trial *t) {
    const ref_picture *weights = t->weights.samples ? &t->weights : NULL;
    return ref_filter(t->filter, &t->params, weights, &t->source, t->source.type);
}

static void test_non_finite_samples(sfu_type type, weights_kind kind) {
    static const int counts[] = {1, 12, 1500};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        ref_picture source = noise(type, 150, 100, 1);
        picture_sprinkle(&source, NAN, counts[i], &r);
        picture_sprinkle(&source, INFINITY, i * 30, &r);
        picture_sprinkle(&source, -INFINITY, i * 10, &r);
        picture_sprinkle(&source, 1e20, 1, &r);
        verify(correlation(source, RANDOM_PICK(&r, borders), kind, (sfu_size){13, 10}), "fft");
    }
}

/* For each level, outputs that weigh no larger sample must meet the error bound for that level. */
static void check_outliers(trial t, const double *levels, size_t count) {
    check_context("%s", trial_describe(&t));
    ref_picture got = trial_run(&t, contexts.second);
    for (size_t level = count; got.samples && level-- > 0;) {
        for (size_t i = 0; i < ref_sample_count(&t.source); i++)
            if (fabs(t.source.samples[i]) > 1.5 * fabs(levels[level]))
                t.source.samples[i] = NAN;
        ref_expectation expected = expectation(&t);
        size_t wrong = 0, checked = 0;
        for (size_t i = 0; i < ref_sample_count(&got); i++) {
            const ref_answer *answer = &expected.answers[i];
            if (!isnan(answer->values[0])) {
                checked++;
                wrong += !is_near(got.samples[i], answer->values[0], answer->bound);
            }
        }
        CHECK_THAT(checked && !wrong, "%zu of %zu wrong up to %g", wrong, checked, levels[level]);
        ref_expectation_free(&expected);
    }
    ref_picture_free(&got);
    trial_free(&t);
}

static void test_outliers(sfu_type type, weights_kind kind) {
    static const double levels[] = {1, 1e4, 1e8, -1e13, 1e21, 1e30};
    ref_picture source = noise(type, 120, 90, 1);
    fill_rect(&source, (sfu_rect){10, 10, 30, 30}, 0, 0);
    fill_rect(&source, (sfu_rect){80, 50, 30, 30}, 0, levels[4]);
    for (size_t i = 1; i < COUNT_OF(levels); i++)
        picture_sprinkle(&source, levels[i], 3, &r);
    check_outliers(correlation(source, RANDOM_PICK(&r, borders), kind, (sfu_size){11, 11}), levels,
                   COUNT_OF(levels));

    static const double lone[] = {0, 1e8};
    source = ref_picture_create(type, 70, 50, 1, SFU_ALPHA_NONE);
    picture_sprinkle(&source, lone[1], 1, &r);
    check_outliers(correlation(source, SFU_BORDER_ZERO, kind, (sfu_size){15, 15}), lone, 2);
}

/* One output weighs no NaN, although every small block of the image holds one. */
static void test_outlier_among_nans(sfu_type type) {
    trial t = bokeh(noise(type, 40, 40, 1), 3);
    fill_rect(&t.source, (sfu_rect){0, 0, 40, 40}, 0, NAN);
    fill_rect(&t.source, (sfu_rect){17, 18, 7, 5}, 0, 0.5);
    fill_rect(&t.source, (sfu_rect){18, 17, 5, 7}, 0, 0.5);
    for (int corner = 0; corner < 4; corner++)
        ref_pixel(&t.source, 17 + corner % 2 * 6, 18 + corner / 2 * 4)[0] = NAN;
    ref_pixel(&t.source, 5, 5)[0] = 0x1p70;
    verify(t, "fft");
}

static void test_extreme_magnitudes(void) {
    static const double scales[] = {1e30, 1e-35, 1e305, 1e-305};
    for (size_t i = 0; i < COUNT_OF(scales); i++) {
        ref_picture source = picture_painted(floats[i / 2], 200, 150, 1, PATTERN_BRIGHT, i);
        for (size_t s = 0; s < ref_sample_count(&source); s++)
            source.samples[s] = ref_round(source.type, source.samples[s] * scales[i]);
        verify(gaussian(source, SFU_BORDER_RENORMALIZE, 4, 4), "fft");
    }
    /* A smooth fall to nothing. */
    ref_picture source = noise(SFU_F64, 110, 40, 1);
    for (size_t s = 0; s < ref_sample_count(&source); s++)
        source.samples[s] *= pow(1e-3, (double)(s % 110));
    verify(gaussian(source, SFU_BORDER_REFLECT, 3, 3), "fft");
}

/* Near a wide hole, only the faintest weights meet a sample. */
static void test_small_divisors(sfu_type type, weights_kind kind) {
    for (int variant = 0; variant < 3; variant++) {
        bool has_alpha = variant > 0, skips = variant < 2 && ref_is_float(type);
        ref_picture source = noise(type, 130, 80, 1 + has_alpha);
        source.alpha = has_alpha ? SFU_ALPHA_STRAIGHT : SFU_ALPHA_NONE;
        if (has_alpha)
            fill_rect(&source, (sfu_rect){70, 20, 40, 60}, 1, 0);
        if (skips)
            fill_rect(&source, (sfu_rect){0, 0, 45, 60}, 0, NAN);
        sfu_border border = RANDOM_PICK(&r, borders);
        trial t = kind == SIGNED ? gaussian(source, border, 4, 5)
                                 : correlation(source, border, kind, (sfu_size){17, 14});
        t.params.common.nan = skips ? SFU_NAN_SKIP : 0;
        verify(t, "fft");
    }
    if (kind != SIGNED) {
        trial t =
            correlation(noise(type, 60, 50, 1), SFU_BORDER_RENORMALIZE, kind, (sfu_size){21, 25});
        t.params.convolve.anchor = (sfu_pair)SFU_SET_XY(20, 24);
        verify(t, "fft");
    }
}

/* Holes just wider than the window leave so few small divisors that they are recomputed. */
static void test_few_small_divisors(void) {
    for (int side = 4; side <= 9; side++) {
        ref_picture source = noise(SFU_F32, 150, 90, 1 + side % 2);
        source.alpha = side % 2 ? SFU_ALPHA_STRAIGHT : SFU_ALPHA_NONE;
        fill_rect(&source, (sfu_rect){20 + side, 50, side, side}, side % 2, side % 2 ? 0 : NAN);
        picture_sprinkle(&source, NAN, 40, &r);
        trial t = side % 3 ? bokeh(source, 3) : gaussian(source, SFU_BORDER_RENORMALIZE, 1, 1);
        t.params.common.nan = SFU_NAN_SKIP;
        verify(t, "f32");
    }
}

/* A kernel with gaps may weigh only pixels of alpha 0, although its window holds others. A NaN
 * elsewhere makes the colour's divisor exact, so that no output is ill-conditioned. */
static void test_alpha_seen_through_gaps(sfu_type type) {
    ref_picture source = noise(type, 70, 9, 2);
    source.alpha = SFU_ALPHA_STRAIGHT;
    for (int x = 20; x < 24; x++)
        fill_rect(&source, (sfu_rect){x + x % 2 * 4, 0, 1, 9}, 1, 0);
    fill_rect(&source, (sfu_rect){4, 0, 12, 9}, 0, NAN);
    trial t = correlation(source, SFU_BORDER_REFLECT, DENSE, (sfu_size){6, 1});
    memset(t.weights.samples + 1, 0, 4 * sizeof(double));
    t.params.common.nan = SFU_NAN_SKIP;
    verify(t, "fft");
}

/* One colour's aperture can see no alpha where the others see plenty. */
static void test_colour_aperture(sfu_type type) {
    ref_picture source = noise(type, 80, 60, 4);
    source.alpha = SFU_ALPHA_STRAIGHT;
    fill_rect(&source, (sfu_rect){20, 10, 40, 40}, 3, 0);
    trial t = fft_trial("bokeh", source, SFU_BORDER_RENORMALIZE);
    t.weights = noise(SFU_F32, 15, 15, 3);
    fill_rect(&t.weights, (sfu_rect){0, 0, 10, 15}, 0, 0);
    fill_rect(&t.weights, (sfu_rect){0, 0, 15, 10}, 2, 1e-7);
    verify(t, "fft");
}

static void test_integers(void) {
    for (int light = SFU_LIGHT_STORED; light <= SFU_LIGHT_LINEAR; light++)
        for (int value = 65535; value > 0; value /= 40) {
            ref_picture source = ref_picture_create(SFU_U16, 150, 120, 1, SFU_ALPHA_NONE);
            picture_fill(&source, value);
            trial t = gaussian(source, light == SFU_LIGHT_STORED ? 0 : SFU_BORDER_MIRROR, 9, 9);
            t.params.common.light = light;
            verify(t, "f32");
        }
    for (int is_deep = 0; is_deep < 2; is_deep++)
        for (int gain = 1; gain <= 100; gain *= 10) {
            sfu_type type = is_deep ? SFU_U16 : SFU_U8;
            ref_picture source = picture_painted(type, 100, 80, 1, PATTERN_SPARKS, gain);
            fill_rect(&source, (sfu_rect){0, 0, 50, 80}, 0, ref_full_scale(type));
            trial t = bokeh(source, 7);
            t.params.bokeh.highlights = (sfu_number)SFU_SET(gain);
            verify(t, "fft");
        }
}

/* A night scene: every sample is right to a thousandth of itself, however bright the lamps. */
static void test_high_dynamic_range(double lamp) {
    trial t = bokeh(noise(SFU_F32, 160, 100, 1), 9);
    fill_rect(&t.source, (sfu_rect){40, 30, 25, 25}, 0, lamp);
    picture_sprinkle(&t.source, lamp, 20, &r);
    check_context("lamps of %g", lamp);
    ref_picture got = trial_run(&t, contexts.first);
    ref_expectation expected = expectation(&t);
    for (size_t i = 0; i < ref_sample_count(&t.source); i++)
        expected.answers[i].bound = 1e-3 * expected.answers[i].values[0];
    check_expected(&got, (sfu_point){0, 0}, &expected, "relative error");
    ref_expectation_free(&expected);
    ref_picture_free(&got);
    trial_free(&t);
}

static void test_kernel_larger_than_image(sfu_type type, sfu_border border) {
    static const sfu_size sizes[] = {{1, 1}, {9, 1}, {2, 7}, {12, 10}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        ref_picture source = noise(type, sizes[i].width, sizes[i].height, 2);
        picture_sprinkle(&source, INFINITY, i % 2, &r);
        verify(correlation(source, border, random_int(&r, 0, SIGNED), (sfu_size){53, 44}), "fft");
    }
    verify(gaussian(noise(type, 20, 12, 1), border, 2500, 700), "fft");
    trial t = gaussian(noise(type, 3, 40, 1), border, 2, 30);
    picture_sprinkle(&t.source, NAN, 9, &r);
    t.params.common.nan = SFU_NAN_SKIP;
    verify(t, "fft");
}

static void test_kernel_in_pieces(sfu_type type, bool upright) {
    enum { LENGTH = 8300 };
    ref_picture source = noise(type, upright ? 1 : LENGTH, upright ? LENGTH : 1, 1);
    for (int i = 0; i < LENGTH - 20 && ref_is_float(type); i++)
        source.samples[i] = NAN;
    trial t = gaussian(source, SFU_BORDER_RENORMALIZE, upright ? 0 : 2080, upright ? 2080 : 0);
    t.params.common.nan = ref_is_float(type) ? SFU_NAN_SKIP : 0;
    verify(t, "pieces");
}

/* A wide Gaussian goes across and then down, and the first correlation blurs an outlier. */
static void test_factored(sfu_type type, sfu_border border) {
    bool is_float = ref_is_float(type);
    ref_picture source = noise(type, 270, 270, 1 + !is_float);
    source.alpha = is_float ? SFU_ALPHA_NONE : SFU_ALPHA_STRAIGHT;
    fill_rect(&source, (sfu_rect){0, 0, 200, 150}, !is_float, is_float ? NAN : 0);
    fill_rect(&source, (sfu_rect){269, 269, 1, 1}, 0, 1e7);
    trial t = gaussian(source, border, 35, 33);
    t.params.common.nan = is_float ? SFU_NAN_SKIP : 0;
    verify(t, "separable");
}

static int cancel(void *calls, double fraction) {
    ++*(int *)calls;
    return fraction < 1;
}

static void test_cancelling(double sigma) {
    trial t = gaussian(noise(SFU_F64, 1200, 900, 1), SFU_BORDER_REFLECT, sigma, sigma);
    check_context("%s", trial_describe(&t));
    buffer in = buffer_create(&t.source, (layout){0}), out = buffer_create(&t.source, (layout){0});
    int calls = 0;
    sfu_run_params run = {sizeof run, .source = &in.image, .destination = &out.image,
                          .progress = cancel, .user = &calls};
    sfu_plan *plan = NULL;
    /* On one thread, since others could finish the whole job before the caller first polls. */
    if (CHECK_OK(trial_plan(&t, contexts.first, &plan)))
        CHECK(sfu_plan_run(plan, &run, &check_error) == SFU_ERROR_CANCELLED && calls == 1);
    sfu_plan_destroy(plan);
    buffer_free(&in);
    buffer_free(&out);
    trial_free(&t);
}

int main(void) {
    contexts = context_pair_open((sfu_context_params){.struct_size = sizeof(sfu_context_params)});
    for (int kind = 0; kind < WEIGHTS_KINDS; kind++) {
        for (size_t i = 0; i < COUNT_OF(floats); i++) {
            test_non_finite_samples(floats[i], kind);
            test_outliers(floats[i], kind);
            test_alpha_seen_through_gaps(floats[i]);
        }
        for (size_t i = 0; i < COUNT_OF(types); i++)
            test_small_divisors(types[i], kind);
    }
    for (size_t i = 0; i < COUNT_OF(types); i++)
        test_colour_aperture(types[i]);
    for (size_t i = 0; i < COUNT_OF(borders); i++)
        test_kernel_larger_than_image(floats[i % 2], borders[i]);
    test_kernel_in_pieces(SFU_U16, false);
    test_kernel_in_pieces(SFU_F64, true);
    for (size_t i = 0; i < COUNT_OF(borders); i++)
        test_factored(types[3 - i % 3], borders[i]);
    test_outlier_among_nans(SFU_F32);
    test_few_small_divisors();
    test_extreme_magnitudes();
    test_integers();
    for (int power = 2; power <= 8; power += 2)
        test_high_dynamic_range(pow(10, power));
    test_cancelling(5);
    test_cancelling(100);
    context_pair_close(&contexts);
    return check_summary();
}
