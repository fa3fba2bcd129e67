/* Making up trials. They keep to what the filters' definitions cover. */
#include <stdlib.h>
#include <string.h>

#include "support/pictures.h"
#include "support/trial.h"

const char *const trial_kinds[TRIAL_KINDS] = {
    "box",     "gaussian", "sharpen",    "convolve", "correlate", "bokeh", "kuwahara",
    "sectors", "pixelate", "morphology", "guided",   "bilateral", "median"};

typedef struct maker {
    trial t;
    rng *r;
    rng pixels; /* for bulk data, so that it takes few of a fuzzer's choices */
    trial_limits limits;
    bool finite_only, unit_range, has_negative_weights;
} maker;

static sfu_number set(double value) {
    return (sfu_number)SFU_SET(value);
}

static void choose_shape(maker *m, double least_cost) {
    static const sfu_type types[] = {SFU_U8,  SFU_U8,  SFU_U8,  SFU_U16, SFU_F32,
                                     SFU_F32, SFU_F64, SFU_I16, SFU_F16};
    static const int channel_counts[] = {1, 1, 1, 2, 3, 3, 3, 3, 4, 4, 4, 5, 7};
    rng *r = m->r;
    sfu_type type = RANDOM_PICK(r, types);
    int channels = RANDOM_PICK(r, channel_counts), side = m->limits.side;
    sfu_alpha alpha = SFU_ALPHA_NONE;
    if (channels > 1 && random_one_in(r, channels == 2 || channels == 4 ? 2 : 8))
        alpha = random_one_in(r, 3) ? SFU_ALPHA_PREMULTIPLIED : SFU_ALPHA_STRAIGHT;

    int pixels = fmin(m->limits.pixels, m->limits.work / (least_cost * channels));
    int first, second;
    if (m->limits.large) {
        first = random_size(r, fmin(sqrt(pixels), side), side);
        second = fmax(1, fmin(side, (double)pixels / first));
    } else {
        first = random_one_in(r, 2) ? random_size(r, 1, side) : random_int(r, 1, side);
        int most = fmax(1, fmin(side, (double)pixels / first));
        second = random_one_in(r, 3) ? random_size(r, 1, most) : random_int(r, 1, most);
    }
    bool wide = !random_one_in(r, 3);
    m->t.source =
        ref_picture_create(type, wide ? first : second, wide ? second : first, channels, alpha);
    if (random_one_in(r, 5))
        m->t.out_type = random_one_in(r, 3) ? SFU_F64 : SFU_F32;
}

/* The largest reach at which a window of (2 * reach + 1)^dimensions taps is affordable. */
static int most_reach(const maker *m, int dimensions, double cost_of_tap) {
    double taps = m->limits.work / (cost_of_tap * ref_sample_count(&m->t.source));
    return fmax(1, fmin(m->limits.reach, pow(taps, 1.0 / dimensions) / 2));
}

static void allow_negative_weights(maker *m) {
    ref_common_params *common = &m->t.params.common;
    m->has_negative_weights = true;
    common->nan = 0;
    common->border = common->border == SFU_BORDER_RENORMALIZE ? 0 : common->border;
}

static void choose_box(maker *m) {
    rng *r = m->r;
    sfu_box_params *box = &m->t.params.box;
    int reach = most_reach(m, 1, 4);
    if (random_one_in(r, 2)) {
        int width = random_size(r, 1, 2 * reach + 1), height = random_size(r, 1, 2 * reach + 1);
        box->size = (sfu_pair)SFU_SET_XY(width, height);
    } else if (!random_one_in(r, 20)) {
        box->radius = set(random_one_in(r, 20) ? 0 : random_size(r, 1, reach));
    }
    if (random_one_in(r, 5))
        box->passes = set(random_int(r, 1, 4));
    /* Between passes values have the source's type, so the last is no more exact than that. */
    if (box->passes.is_set && m->t.out_type == SFU_F64 && m->t.source.type != SFU_F64)
        m->t.out_type = SFU_F32;
    if (box->light != SFU_LIGHT_LINEAR && !m->t.source.alpha && random_one_in(r, 4))
        box->rounding = SFU_ROUNDING_DOWN;
}

static sfu_pair choose_sigma(maker *m) {
    rng *r = m->r;
    double most = most_reach(m, 1, 4) / 4.0, sigmas[2];
    for (int i = 0; i < 2; i++)
        sigmas[i] = random_one_in(r, 12) ? 0 : 0.2 * pow(most / 0.2, random_real(r, 0, 1));
    if (random_one_in(r, 20))
        return (sfu_pair){0};
    return (sfu_pair)SFU_SET_XY(sigmas[0], sigmas[random_one_in(r, 3)]);
}

/* Or only another length. No weight is so small that single precision would lose it. */
static void choose_derivative(maker *m) {
    static const int orders[] = {0, 0, 0, 1, 1, 2, 3, 4};
    rng *r = m->r;
    sfu_gaussian_params *gaussian = &m->t.params.gaussian;
    if (random_one_in(r, 2)) {
        double x = random_real(r, 0, 5), y = random_real(r, 0, 5);
        gaussian->truncate = (sfu_pair)SFU_SET_XY(x, y);
    }
    int x = RANDOM_PICK(r, orders), y = RANDOM_PICK(r, orders);
    gaussian->order = (sfu_pair)SFU_SET_XY(x, y);
    if (!ref_is_derivative("gaussian", &m->t.params))
        return;
    /* Fewer weights than these might all be positive, or 0. */
    sfu_pair sigma = gaussian->sigma, truncate = gaussian->truncate;
    gaussian->sigma =
        (sfu_pair)SFU_SET_XY(sigma.x ? sigma.x + 0.3 : 0, sigma.y ? sigma.y + 0.3 : 0);
    gaussian->truncate.x = fmax(truncate.x, 1.5);
    gaussian->truncate.y = fmax(truncate.y, 1.5);
    allow_negative_weights(m);
}

static void choose_gaussian(maker *m) {
    static const sfu_method methods[] = {0, 0, SFU_METHOD_AUTO, SFU_METHOD_DIRECT, SFU_METHOD_FFT};
    sfu_gaussian_params *gaussian = &m->t.params.gaussian;
    gaussian->sigma = choose_sigma(m);
    gaussian->method = RANDOM_PICK(m->r, methods);
    if (m->t.source.type == SFU_U8 && !m->t.out_type && random_one_in(m->r, 3))
        gaussian->method = SFU_METHOD_RESAMPLE;
    else if (gaussian->sigma.is_set && random_one_in(m->r, 2))
        choose_derivative(m);
}

static void choose_sharpen(maker *m) {
    rng *r = m->r;
    sfu_sharpen_params *sharpen = &m->t.params.sharpen;
    sharpen->sigma = choose_sigma(m);
    if (random_one_in(r, 2))
        sharpen->amount = set(random_real(r, 0.1, 5));
    if (random_one_in(r, 3))
        sharpen->threshold = set(random_real(r, 0, 0.2) * ref_full_scale(m->t.source.type));
}

/* Sixteenths, so that a product of two is exact in every float type. */
static double random_weight(rng *r, bool is_signed, int zeros_in_8) {
    if (random_int(r, 1, 8) <= zeros_in_8)
        return 0;
    return random_int(r, is_signed ? -16 : 1, 16) / 16.0;
}

/* Returns their sum. Some weight is always positive. */
static double fill_weights(ref_picture *k, bool is_signed, bool rank_one, rng *r) {
    static const int sparseness[] = {0, 0, 0, 2, 7};
    int zeros = RANDOM_PICK(r, sparseness), width = k->width, height = k->height;
    bool mirror_x = random_one_in(r, 3), mirror_y = random_one_in(r, 3);
    ref_picture drawn = ref_picture_create(SFU_F64, width, height + 1, 1, SFU_ALPHA_NONE);
    for (size_t i = 0; i < ref_sample_count(&drawn); i++)
        drawn.samples[i] = random_weight(r, is_signed, zeros);
    int x_set = random_int(r, 0, (width - 1) / 2), y_set = random_int(r, 0, (height - 1) / 2);
    *ref_pixel(&drawn, x_set, y_set) = *ref_pixel(&drawn, 0, y_set) = 0.5;
    *ref_pixel(&drawn, x_set, height) = 0.5;
    double sum = 0, scale = ref_is_float(k->type) ? 1 : 256;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            int j = mirror_x ? fmin(x, width - 1 - x) : x,
                i = mirror_y ? fmin(y, height - 1 - y) : y;
            double weight = rank_one ? *ref_pixel(&drawn, 0, i) * *ref_pixel(&drawn, j, height)
                                     : *ref_pixel(&drawn, j, i);
            sum += *ref_pixel(k, x, y) = weight * scale;
        }
    ref_picture_free(&drawn);
    return sum;
}

static void choose_kernel(maker *m) {
    static const sfu_method methods[] = {0, 0, SFU_METHOD_DIRECT, SFU_METHOD_FFT};
    rng *r = m->r;
    sfu_convolve_params *params = &m->t.params.convolve;
    int most = 2 * most_reach(m, 2, 2) + 1, width = random_size(r, 1, most);
    int height = random_one_in(r, 2) ? width : random_size(r, 1, most);
    bool is_signed = random_one_in(r, 3), rank_one = random_one_in(r, 3);
    sfu_type type = random_int(r, is_signed ? SFU_F32 : SFU_U16, SFU_F64);
    ref_picture *kernel = &m->t.weights;
    *kernel = ref_picture_create(type, width, height, 1, SFU_ALPHA_NONE);
    double sum = fill_weights(kernel, is_signed, rank_one, &m->pixels);
    params->normalize = sum != 0 && (type == SFU_U16 || random_one_in(r, 2));
    if (!params->normalize && !random_one_in(r, 4)) {
        double scale = exp2(-ceil(log2(fabs(sum) + 0.1)));
        for (size_t i = 0; i < ref_sample_count(kernel); i++)
            kernel->samples[i] *= scale;
    }
    if (is_signed)
        allow_negative_weights(m);
    if (random_one_in(r, 3)) {
        int x = random_int(r, 0, width - 1), y = random_int(r, 0, height - 1);
        params->anchor = (sfu_pair)SFU_SET_XY(x, y);
    }
    if (random_one_in(r, 5))
        params->offset = set(random_real(r, -0.2, 0.6) * ref_full_scale(m->t.source.type));
    params->valid =
        width <= m->t.source.width && height <= m->t.source.height && random_one_in(r, 4);
    params->method =
        rank_one && random_one_in(r, 2) ? SFU_METHOD_SEPARABLE : RANDOM_PICK(r, methods);
}

static void choose_aperture(maker *m, int reach) {
    rng *r = m->r;
    sfu_bokeh_params *bokeh = &m->t.params.bokeh;
    int width = random_size(r, 1, fmin(2 * reach + 1, 24));
    int height = random_size(r, 1, fmin(2 * reach + 1, 24)), channels = random_int(r, 1, 4);
    if (random_one_in(r, 2))
        bokeh->radius = (sfu_number){0};
    if (random_one_in(r, 4)) {
        bokeh->rotation = set(90 * random_int(r, -1, 3));
        width |= 1;
        height |= 1;
    }
    ref_picture *aperture = &m->t.weights;
    *aperture = ref_picture_create(random_int(r, SFU_U8, SFU_F16), width, height, channels,
                                   channels % 2 ? SFU_ALPHA_NONE : SFU_ALPHA_STRAIGHT);
    picture_paint(aperture, random_one_in(r, 2) ? PATTERN_NOISE : PATTERN_PATCHES, &m->pixels);
    for (int c = 0; c < channels; c++)
        ref_pixel(aperture, width / 2, height / 2)[c] = ref_full_scale(aperture->type);
    m->finite_only |= bokeh->radius.is_set;
}

static void choose_bokeh(maker *m) {
    static const sfu_method methods[] = {0, 0, SFU_METHOD_DIRECT, SFU_METHOD_FFT};
    rng *r = m->r;
    sfu_bokeh_params *bokeh = &m->t.params.bokeh;
    int reach = most_reach(m, 2, 2);
    double radius = random_size(r, 1, reach);
    if (random_one_in(r, 2))
        radius -= random_int(r, 1, 7) / 8.0;
    if (reach < 6 || !random_one_in(r, 20))
        bokeh->radius = set(random_one_in(r, 30) ? 0 : radius);
    if (random_one_in(r, 3)) {
        choose_aperture(m, reach);
    } else if (random_one_in(r, 2)) {
        bokeh->blades = set(random_int(r, 3, 9));
        if (random_one_in(r, 2))
            bokeh->rotation = set(random_real(r, -180, 360));
        m->finite_only = true;
    }
    if (random_one_in(r, 4)) {
        bokeh->highlights = set(random_real(r, 0, 12));
        if (random_one_in(r, 2))
            bokeh->highlight_threshold = set(random_real(r, 0.3, 0.95));
        m->finite_only = true;
    }
    bokeh->correlate = random_one_in(r, 4);
    bokeh->method = RANDOM_PICK(r, methods);
}

static void choose_quadrants(maker *m) {
    rng *r = m->r;
    sfu_kuwahara_params *kuwahara = &m->t.params.kuwahara;
    int reach = fmin(most_reach(m, 2, 8), 255), colours = ref_colours(&m->t.source);
    kuwahara->style = random_int(r, 0, SFU_STYLE_DISJOINT);
    if (kuwahara->style == SFU_STYLE_DISJOINT && random_one_in(r, 2))
        kuwahara->size = set(random_size(r, 1, 2 * reach + 1));
    else if (reach < 6 || !random_one_in(r, 20))
        kuwahara->radius = set(random_one_in(r, 30) ? 0 : random_size(r, 1, reach));
    kuwahara->guide =
        random_int(r, 0, colours == 1 || colours == 3 ? SFU_GUIDE_LUMA : SFU_GUIDE_VALUE);
    kuwahara->nan = 0;
}

static void choose_sectors(maker *m) {
    rng *r = m->r;
    sfu_kuwahara_params *kuwahara = &m->t.params.kuwahara;
    kuwahara->style = random_int(r, SFU_STYLE_GENERALIZED, SFU_STYLE_ANISOTROPIC);
    int reach = fmax(2, fmin(most_reach(m, 2, 60), 64));
    kuwahara->radius = set(random_one_in(r, 15) ? random_int(r, 0, 1) : random_size(r, 2, reach));
    if (random_one_in(r, 6)) /* blocks keep the reference quick at any radius */
        kuwahara->radius = set(random_int(r, 17, 64));
    if (random_one_in(r, 3))
        kuwahara->sharpness = set(random_real(r, 1, 16));
    if (kuwahara->style == SFU_STYLE_ANISOTROPIC && random_one_in(r, 2)) {
        kuwahara->eccentricity = set(random_real(r, 0, 2));
        kuwahara->uniformity = set(random_real(r, 0.5, 4));
    }
    kuwahara->nan = 0;
    m->finite_only = m->unit_range = true;
}

static void choose_pixelate(maker *m) {
    int width = random_size(m->r, 1, m->t.source.width + 2);
    int height = random_one_in(m->r, 2) ? width : random_size(m->r, 1, m->t.source.height + 2);
    if (!random_one_in(m->r, 4))
        m->t.params.pixelate.size = (sfu_pair)SFU_SET_XY(width, height);
}

static void choose_median(maker *m) {
    static const double percentiles[] = {0, 10, 25, 50, 90, 99.9, 100};
    trial_choose_footprint(&m->t, most_reach(m, 2, 10), m->r);
    if (random_one_in(m->r, 2))
        m->t.params.median.percentile = set(RANDOM_PICK(m->r, percentiles));
}

static void choose_morphology(maker *m) {
    static const char *const filters[] = {"erode",   "erode",   "dilate", "dilate",
                                          "opening", "closing", "tophat"};
    m->t.filter = RANDOM_PICK(m->r, filters);
    trial_choose_footprint(&m->t, most_reach(m, 2, 2), m->r);
    if (strcmp(m->t.filter, "tophat") == 0)
        m->t.params.tophat.dark = random_one_in(m->r, 2);
}

/* Spreads the colours of an i16 picture, which were painted from 0 up, over its whole range. */
static void use_negative_levels(ref_picture *picture) {
    for (size_t i = 0; picture->type == SFU_I16 && i < ref_sample_count(picture); i++) {
        const double *pixel = picture->samples + i - i % picture->channels;
        double white =
            picture->alpha == SFU_ALPHA_PREMULTIPLIED ? pixel[picture->channels - 1] : 32767;
        if ((int)(i % picture->channels) < ref_colours(picture))
            picture->samples[i] =
                2 * picture->samples[i] - white - (picture->samples[i] == 0 && white == 32767);
    }
}

static void choose_guide(maker *m) {
    static const pattern patterns[] = {PATTERN_NOISE, PATTERN_PHOTO, PATTERN_PATCHES};
    rng *r = m->r;
    const ref_picture *source = &m->t.source;
    const int colours[] = {1, 3, ref_colours(source)};
    int channels = RANDOM_PICK(r, colours);
    bool has_alpha = random_one_in(r, 6);
    ref_picture *guide = &m->t.guide;
    *guide = ref_picture_create(random_int(r, SFU_U8, SFU_F16), source->width, source->height,
                                channels + has_alpha, has_alpha ? SFU_ALPHA_STRAIGHT : 0);
    picture_paint(guide, RANDOM_PICK(r, patterns), &m->pixels);
    use_negative_levels(guide);
    if (ref_is_float(guide->type) && random_one_in(r, 3))
        picture_sprinkle(guide, NAN, random_size(r, 1, ref_pixel_count(guide)), &m->pixels);
}

static void choose_guided(maker *m) {
    rng *r = m->r;
    sfu_guided_params *guided = &m->t.params.guided;
    int reach = most_reach(m, 2, 12);
    if (reach < 8 || !random_one_in(r, 10))
        guided->radius = set(random_one_in(r, 30) ? 0 : random_size(r, 1, reach));
    if (!random_one_in(r, 3))
        guided->epsilon = set(pow(10, random_real(r, -7, 0)));
    if (random_one_in(r, 2))
        choose_guide(m);
}

static void choose_bilateral(maker *m) {
    rng *r = m->r;
    sfu_bilateral_params *bilateral = &m->t.params.bilateral;
    int reach = fmin(most_reach(m, 2, 12), 64), radius = random_size(r, 1, reach);
    if (reach < 6 || !random_one_in(r, 10))
        bilateral->sigma = set(random_one_in(r, 30) ? 0 : radius * random_real(r, 0.2, 0.5));
    if (random_one_in(r, 3))
        bilateral->radius = set(random_int(r, 0, radius));
    if (!random_one_in(r, 3))
        bilateral->sigma_range = set(pow(10, random_real(r, -2.5, 1)));
}

/* What only floats can hold: other scales, negative values, light under alpha 0, an outlier, NaN
 * and infinity. */
static void roughen(maker *m) {
    static const double scales[] = {1, 1, 1, 255, 1e-6, 1e12};
    static const double oddities[] = {NAN, NAN, INFINITY, -INFINITY};
    rng *r = m->r;
    ref_picture *source = &m->t.source;
    double scale = RANDOM_PICK(r, scales), shift = random_one_in(r, 4) ? -0.5 : 0;
    if (source->alpha == SFU_ALPHA_PREMULTIPLIED)
        shift = 0;
    bool is_half = source->type == SFU_F16;
    scale = is_half ? fmin(fmax(scale, 1e-4), 255) : scale;
    for (size_t i = 0; i < ref_sample_count(source); i++)
        if ((int)(i % source->channels) < ref_colours(source))
            source->samples[i] = ref_round(source->type, (source->samples[i] + shift) * scale);
    bool has_light = source->alpha == SFU_ALPHA_PREMULTIPLIED && random_one_in(&m->pixels, 2);
    for (size_t i = 0; has_light && i < ref_sample_count(source); i += source->channels)
        if (source->samples[i + source->channels - 1] == 0)
            source->samples[i] = ref_round(source->type, random_real(&m->pixels, 0, scale));
    if (random_one_in(r, 5) && !is_half)
        picture_sprinkle(source, fmax(scale, 1) * pow(10, random_real(r, 4, 15)), 1, &m->pixels);
    for (int i = 0; i < 3 && !m->finite_only && random_one_in(r, 3 - (i > 0)); i++) {
        int count = random_one_in(r, 2) ? 1 : random_size(r, 1, ref_sample_count(source));
        picture_sprinkle(source, RANDOM_PICK(r, oddities), count, &m->pixels);
    }
}

/* It meets the image, and may reach past any of its edges. */
static sfu_rect random_shape(rng *r, const ref_picture *source) {
    sfu_rect rect = {.width = random_size(r, 1, source->width + 4),
                     .height = random_size(r, 1, source->height + 4)};
    rect.x = random_int(r, 1 - rect.width, source->width - 1);
    rect.y = random_int(r, 1 - rect.height, source->height - 1);
    return rect;
}

static void choose_shapes(maker *m, rng *r) {
    for (int i = random_int(r, 0, TRIAL_SHAPES - 1); i >= 0; i--)
        m->t.ellipses[i] = random_shape(r, &m->t.source);
    for (int i = random_int(r, -1, TRIAL_SHAPES - 1); i >= 0; i--)
        m->t.regions[i] = random_shape(r, &m->t.source);
    if (m->t.regions[0].width && random_one_in(r, 3))
        m->t.ellipses[0].width = 0;
    if (random_one_in(r, 2))
        *(sfu_number *)trial_field(&m->t, "feather") = set(random_size(r, 1, 60) / 4.0);
}

/* Makes large parts of a mask black or white, as in the mask of a subject. */
static void flatten_mask(ref_picture *mask, rng *r) {
    int cut_x = random_int(r, 0, mask->width), cut_y = random_int(r, 0, mask->height);
    int kept = random_int(r, 0, 8);
    for (int y = 0; y < mask->height; y++)
        for (int x = 0; x < mask->width; x++)
            if (abs(x - cut_x) >= kept)
                *ref_pixel(mask, x, y) = x > cut_x || y > cut_y ? ref_full_scale(mask->type) : 0;
}

static void choose_limits(maker *m) {
    static const pattern patterns[] = {PATTERN_NOISE, PATTERN_PATCHES, PATTERN_SPARKS};
    rng *r = m->r;
    const ref_picture *source = &m->t.source;
    if (random_one_in(r, 7)) {
        sfu_rect *region = &m->t.params.common.region;
        region->x = random_int(r, 0, source->width - 1);
        region->y = random_int(r, 0, source->height - 1);
        region->width = random_int(r, 1, source->width - region->x);
        region->height = random_int(r, 1, source->height - region->y);
    }
    rng more = random_fork(&(rng){.state = m->pixels.state});
    if (random_one_in(&more, 8))
        choose_shapes(m, &more);
    if (random_one_in(r, 7) || (ref_mask_separates(m->t.filter) && random_one_in(&more, 6))) {
        sfu_type type = random_int(r, SFU_U8, SFU_F16);
        m->t.mask = picture_painted(type, source->width, source->height, 1,
                                    RANDOM_PICK(r, patterns), random_bits(&m->pixels));
        /* Weighted passes round to the source's type, so the last is no more exact than that. */
        if (strcmp(m->t.filter, "box") == 0 && m->t.params.box.passes.value > 1)
            m->t.out_type = 0;
        if (random_one_in(&more, 2))
            flatten_mask(&m->t.mask, &more);
        *(int32_t *)trial_field(&m->t, "invert-mask") = random_one_in(&more, 4);
    }
}

/* For the weighted sums: holes that are preserved, and holes that a value marks. */
static void choose_missing(maker *m) {
    rng *r = &m->pixels;
    ref_common_params *common = &m->t.params.common;
    if (common->nan == SFU_NAN_SKIP && random_one_in(r, 2))
        common->nan = SFU_NAN_PRESERVE;
    bool is_box = strcmp(m->t.filter, "box") == 0;
    bool resamples =
        strcmp(m->t.filter, "gaussian") == 0 && m->t.params.gaussian.method == SFU_METHOD_RESAMPLE;
    if (m->finite_only || strcmp(m->t.filter, "kuwahara") == 0 || resamples ||
        (is_box && m->t.params.box.rounding) || !random_one_in(r, 6))
        return;
    static const double levels[] = {0, 0, 1, 0.3};
    sfu_type type = m->t.source.type;
    double mark = ref_round(type, RANDOM_PICK(r, levels) * ref_full_scale(type));
    *(sfu_number *)trial_field(&m->t, "nodata") = set(mark);
    picture_sprinkle(&m->t.source, mark, random_size(r, 1, ref_sample_count(&m->t.source)), r);
    for (size_t i = 0; m->t.weights.samples && i < ref_sample_count(&m->t.weights); i++)
        if (m->t.weights.samples[i] < 0)
            common->nan = SFU_NAN_PROPAGATE;
}

/* A constant border, or one for each axis. Its value is about as large as the samples. */
static void choose_borders(maker *m) {
    rng *r = &m->pixels;
    const ref_picture *source = &m->t.source;
    int32_t *x = &m->t.params.common.border, *y = trial_field(&m->t, "border-y");
    sfu_number nodata = *(sfu_number *)trial_field(&m->t, "nodata");
    if (strcmp(m->t.filter, "guided") == 0 || !random_one_in(r, 3))
        return;
    if (random_one_in(r, 3))
        *x = SFU_BORDER_CONSTANT;
    if (*x != SFU_BORDER_CONSTANT || random_one_in(r, 2))
        *y = random_int(r, SFU_BORDER_RENORMALIZE + m->has_negative_weights, SFU_BORDER_CONSTANT);
    if (nodata.is_set && nodata.value == 0 && (*x == SFU_BORDER_ZERO || *y == SFU_BORDER_ZERO))
        *y = 0;
    double value = source->samples[ref_index(source, random_int(r, 0, source->width - 1), 0)];
    if (!random_one_in(r, 6))
        *(sfu_number *)trial_field(&m->t, "border-value") = set(value);
}

trial trial_random(const char *kind, trial_limits limits, rng *r) {
    static const struct {
        void (*choose)(maker *m);
        double least_cost;
    } kinds[TRIAL_KINDS] = {
        {choose_box, 20},        {choose_gaussian, 40},  {choose_sharpen, 40},
        {choose_kernel, 50},     {choose_kernel, 50},    {choose_bokeh, 50},
        {choose_quadrants, 200}, {choose_sectors, 1500}, {choose_pixelate, 20},
        {choose_morphology, 50}, {choose_guided, 200},   {choose_bilateral, 100},
        {choose_median, 100}};
    static const pattern patterns[] = {
        PATTERN_NOISE,   PATTERN_NOISE,    PATTERN_NOISE,  PATTERN_PHOTO,  PATTERN_PHOTO,
        PATTERN_PATCHES, PATTERN_EXTREMES, PATTERN_SPARKS, PATTERN_BRIGHT, PATTERN_FLAT};
    int index = 0;
    while (index < TRIAL_KINDS - 1 && strcmp(trial_kinds[index], kind) != 0)
        index++;
    maker m = {.r = r, .pixels = random_fork(r), .limits = limits};
    memset(&m.t.params, 0, sizeof m.t.params);
    m.t.filter = strcmp(kind, "sectors") == 0 ? "kuwahara" : kind;
    choose_shape(&m, kinds[index].least_cost);

    ref_common_params *common = &m.t.params.common;
    common->border = random_int(r, 0, SFU_BORDER_ZERO);
    common->light = random_one_in(r, 2) ? random_int(r, SFU_LIGHT_STORED, SFU_LIGHT_LINEAR) : 0;
    common->nan = random_one_in(r, 2) ? random_int(r, SFU_NAN_PROPAGATE, SFU_NAN_SKIP) : 0;
    kinds[index].choose(&m);

    picture_paint(&m.t.source, RANDOM_PICK(r, patterns), &m.pixels);
    if (!random_one_in(&m.pixels, 4))
        use_negative_levels(&m.t.source);
    if (ref_is_float(m.t.source.type) && !m.unit_range)
        roughen(&m);
    choose_limits(&m);
    choose_missing(&m);
    choose_borders(&m);
    return m.t;
}
