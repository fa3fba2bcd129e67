/* Weighted sums: box, convolve, correlate, gaussian, sharpen and bokeh. */
#include <string.h>

#include "reference/definitions.h"

/* The sums of one channel. Missing samples count in none of them. */
typedef struct planes {
    double *values;   /* of the samples, times their opacity if they are weighed */
    double *coverage; /* of the opacities, if they are weighed */
    double *present;  /* of the weights, if some can be missing or masked */
    double *inside;   /* of the weights inside the image, if the border renormalizes */
    double *selected; /* of the mask's shares, if there is one */
    double *outlier;  /* of the outlier's weight, if there is one */
} planes;

typedef struct task {
    const ref_sum *sum;
    const ref_picture *source;
    ref_picture straight; /* unless it stays premultiplied */
    ref_picture constant; /* the same of the constant border's pixel */
    bool renormalizes, has_alpha, has_negative, stays_premultiplied;
    bool weighs; /* colours count by their opacity, and are divided by its sum */
    double largest, largest_ordinary;
    ref_expectation expected;
} task;

/* Bounds follow the largest sample, but an outlier only counts for the windows that hold it. */
static void measure(task *t) {
    size_t count = ref_sample_count(t->source), outliers = 0;
    t->largest = fmax(ref_largest(t->source->samples, count, INFINITY),
                      ref_largest(t->straight.samples, count, INFINITY));
    double second = ref_largest(t->straight.samples, count, t->largest);
    for (size_t i = 0; i < count; i++)
        outliers += fabs(t->straight.samples[i]) == t->largest;
    bool has_outlier = ref_is_float(t->source->type) && outliers == 1 && t->largest >= 1e4 * second;
    t->largest_ordinary = has_outlier && !t->sum->soft_support ? second : t->largest;
    if (ref_has_border(t->sum->borders, SFU_BORDER_CONSTANT)) {
        double constant = fmax(ref_largest(&t->sum->borders.value, 1, INFINITY), t->has_alpha);
        t->largest = fmax(t->largest, constant);
        t->largest_ordinary = fmax(t->largest_ordinary, constant);
    }
}

/* The plane's entry after the last pixel is that of the constant border. */
static void correlate(const task *t, double *plane, const ref_kernel *kernel,
                      double on_zero_border) {
    const ref_picture *in = t->source;
    ref_correlate_within(plane, in->width, in->height, kernel, t->sum->borders,
                         (ref_outside){on_zero_border, plane[ref_pixel_count(in)]});
}

static planes sum_channel(const task *t, int channel) {
    const ref_picture *in = &t->straight;
    size_t pixels = ref_pixel_count(in), count = pixels + 1;
    double *memory = ref_allocate(6 * count, sizeof(double));
    planes p = {memory,
                memory + count,
                memory + 2 * count,
                memory + 3 * count,
                memory + 4 * count,
                memory + 5 * count};
    bool weighs = t->weighs && channel < ref_colours(in);
    bool premultiplies = !t->stays_premultiplied && channel < ref_colours(in);
    for (size_t i = 0; i < count; i++) {
        const double *pixel = i < pixels ? in->samples + i * in->channels : t->constant.samples;
        double opacity = premultiplies ? ref_opacity(in, pixel) : 1;
        bool missing = t->sum->skip_nan && opacity != 0 && isnan(pixel[channel] * opacity);
        double share = p.selected[i] =
            t->sum->shares && i < pixels ? t->sum->shares->samples[i] : 1;
        missing = missing || share == 0;
        p.values[i] = missing || opacity == 0 ? 0 : pixel[channel] * opacity * share;
        p.coverage[i] = missing ? 0 : opacity * share;
        p.present[i] = missing ? 0 : share;
        p.inside[i] = 1;
        p.outlier[i] = fabs(pixel[channel]) == t->largest ? NAN : 0;
    }
    const ref_kernel *kernel = &t->sum->kernels[channel];
    correlate(t, p.values, kernel, 0);
    if (weighs)
        correlate(t, p.coverage, kernel, 0);
    /* Whether any channel has something selected is up to alpha's kernel, if there is alpha. */
    if (t->sum->shares)
        correlate(t, p.selected, t->has_alpha ? &t->sum->kernels[in->channels - 1] : kernel, 1);
    if (t->sum->skip_nan || t->sum->shares)
        correlate(t, p.present, kernel, 1);
    if (t->renormalizes)
        correlate(t, p.inside, kernel, 1);
    if (t->largest_ordinary < t->largest)
        correlate(t, p.outlier, kernel, 0);
    return p;
}

/* What the sum at pixel `i` is to be divided by, for weights that add up to 1. */
static double weight_in_use(const task *t, const planes *p, size_t i, double whole) {
    if (t->sum->skip_nan || t->sum->shares)
        return p->present[i];
    return t->renormalizes ? p->inside[i] : whole;
}

static void accept_sharpened(task *t, ref_answer *answer, double in, ref_colour blurred) {
    double difference = in - blurred.value, threshold = t->sum->threshold;
    ref_colour colour = blurred;
    colour.bound *= fmax(1, t->sum->amount);
    double doubt = colour.bound / colour.opacity;
    sfu_type type = t->source->type;
    if (!(fabs(difference) < threshold - doubt)) {
        colour.value = in + t->sum->amount * difference;
        ref_accept_colour(&t->expected, type, answer, colour);
    }
    /* An infinite sample less its own blur has no value. */
    if (isinf(in) || (threshold > 0 && fabs(difference) < threshold + doubt)) {
        colour.value = in;
        ref_accept_colour(&t->expected, type, answer, colour);
    }
}

/* An output's unrounded opacity, and the filtered one. They differ where alpha is copied. */
typedef struct opacity {
    double stored, filtered;
} opacity;

/* Under negative weights, invisible neighbours count as the pixel's own colour. The blur of an
 * unsharp mask on premultiplied colours is taken at the pixel's own opacity. Light under alpha 0
 * has no such form, and is filtered as it is. */
static double at_own_opacity(const task *t, double value, double own, opacity alpha, double sum) {
    if (t->stays_premultiplied && alpha.stored == 0)
        return own == 0 ? 0 : value;
    if (!t->has_negative)
        return t->stays_premultiplied ? value * (alpha.stored / alpha.filtered) : value;
    return value * (t->stays_premultiplied ? alpha.stored : 1) +
           (isfinite(own) ? own * (sum - alpha.filtered) : 0);
}

/* Alpha is done first, and fills `opacities`. */
static void answer_channel(task *t, int channel, opacity *opacities) {
    const ref_sum *sum = t->sum;
    const ref_kernel *kernel = &sum->kernels[channel];
    ref_expectation *expected = &t->expected;
    planes p = sum_channel(t, channel);
    double whole = ref_kernel_sum(kernel, false), scale = whole / kernel->divisor;
    double gain = ref_kernel_sum(kernel, true) / kernel->divisor;
    double full = ref_full_scale(t->source->type);
    bool is_alpha = channel == ref_colours(t->source),
         copies_alpha = t->has_negative || sum->unsharp;
    bool rescales = sum->skip_nan || sum->shares || t->renormalizes;
    bool is_exact = sum->is_box && !sum->shares && !sum->has_nodata &&
                    !ref_is_float(expected->shape.type) && !sum->linear &&
                    t->source->alpha == SFU_ALPHA_NONE;
    for (int y = 0; y < expected->shape.height; y++)
        for (int x = 0; x < expected->shape.width; x++) {
            size_t i = (size_t)(y + expected->origin.y) * t->source->width + x + expected->origin.x;
            double in = t->straight.samples[i * t->source->channels + channel];
            bool uses_outlier = isnan(p.outlier[i]) || (t->has_alpha && fabs(in) == t->largest);
            double largest = uses_outlier ? t->largest : t->largest_ordinary;
            double bound = is_exact ? 0 : ref_bound(expected, is_alpha ? 1 : gain, largest);
            double weight = weight_in_use(t, &p, i, whole);
            bool is_kept =
                (t->renormalizes && p.inside[i] == 0) || (!sum->skip_nan && p.selected[i] == 0);
            ref_answer *answer = ref_answers(expected, x, y) + channel;
            double plain = !rescales       ? p.values[i] / kernel->divisor
                           : weight > 0    ? scale * p.values[i] / weight
                           : sum->skip_nan ? NAN
                                           : 0;
            if (is_alpha) {
                double alpha = copies_alpha || is_kept ? in : p.values[i] / weight;
                bool is_certain = copies_alpha ? expected->shape.type == t->source->type
                                               : alpha == 0 && !sum->soft_support;
                ref_accept(expected, answer, alpha, is_certain ? 0 : bound);
                opacities[i] = (opacity){alpha / full,
                                         (t->has_negative ? plain : p.values[i] / weight) / full};
                continue;
            }
            ref_colour colour = {
                .opacity = opacities[i].stored, .offset = sum->offset, .bound = bound};
            if (t->stays_premultiplied)
                colour = (ref_colour){
                    0, 1, isfinite(colour.opacity) ? colour.opacity * sum->offset : 0, bound};
            if (is_kept)
                colour.value = in;
            else if (t->weighs && p.coverage[i] == 0)
                colour.value = sum->skip_nan ? NAN : 0;
            else if (t->weighs)
                colour.value = scale * p.values[i] / p.coverage[i];
            else if (t->has_alpha && copies_alpha)
                colour.value = at_own_opacity(t, plain, in, opacities[i], scale);
            else
                colour.value = plain;
            if (sum->round_down && !ref_is_float(expected->shape.type))
                colour.value = floor(colour.value + (sum->shares ? 1e-9 : 0));
            answer->zero_if_hidden = t->has_alpha && !t->stays_premultiplied;
            if (sum->unsharp)
                accept_sharpened(t, answer, in, colour);
            else
                ref_accept_colour(expected, t->source->type, answer, colour);
        }
    free(p.values);
}

static bool stays_constant(const task *t) {
    const ref_sum *sum = t->sum;
    const ref_picture *source = t->source;
    size_t after_first = (ref_sample_count(source) - source->channels) * sizeof(double);
    return !ref_is_float(t->expected.shape.type) && !sum->has_nodata &&
           !ref_has_border(sum->borders, SFU_BORDER_ZERO) &&
           !ref_has_border(sum->borders, SFU_BORDER_CONSTANT) && sum->offset == 0 &&
           sum->highlight_gain == 0 && !ref_kernel_has_negative(sum->kernels) &&
           fabs(ref_kernel_sum(sum->kernels, false) / sum->kernels->divisor - 1) < 1e-12 &&
           ref_opacity(source, source->samples) > 0 &&
           memcmp(source->samples, source->samples + source->channels, after_first) == 0;
}

ref_expectation ref_weighted_sum(const ref_sum *sum, const ref_picture *source, sfu_type out_type) {
    const ref_kernel *kernel = sum->kernels;
    bool has_negative = ref_kernel_has_negative(kernel);
    ref_picture constant = ref_constant_pixel(sum->borders, source);
    task t = {sum,
              source,
              ref_linear_input(source, sum->linear),
              ref_linear_input(&constant, sum->linear),
              .renormalizes = ref_has_border(sum->borders, SFU_BORDER_RENORMALIZE),
              .has_alpha = source->alpha != SFU_ALPHA_NONE,
              .has_negative = has_negative,
              .stays_premultiplied = ref_stays_premultiplied(source)};
    t.weighs = t.has_alpha && !has_negative && !t.stays_premultiplied;
    int width = source->width - (sum->valid ? kernel->width - 1 : 0);
    int height = source->height - (sum->valid ? kernel->height - 1 : 0);
    t.expected = ref_expect(source, out_type, sum->linear, width, height);
    if (sum->valid)
        t.expected.origin = kernel->anchor;
    if (sum->highlight_gain > 0)
        ref_boost_highlights(sum, source, &t.straight);
    measure(&t);

    opacity *opacities = ref_allocate(ref_pixel_count(source), sizeof *opacities);
    for (size_t i = 0; i < ref_pixel_count(source); i++)
        opacities[i] = (opacity){1, 1};
    for (int c = source->channels - 1; c >= 0; c--)
        answer_channel(&t, c, opacities);
    free(opacities);

    t.expected.non_negative =
        !has_negative && !sum->unsharp && sum->offset >= 0 && !(sum->borders.value < 0);
    for (size_t i = 0; i < ref_sample_count(source); i++)
        t.expected.non_negative &= !(source->samples[i] < 0);
    if (stays_constant(&t))
        for (int i = 0; i < width * height; i++)
            ref_keep_input(&t.expected, source, i % width, i / width);
    ref_picture_free(&t.straight);
    ref_picture_free(&t.constant);
    ref_picture_free(&constant);
    return t.expected;
}
