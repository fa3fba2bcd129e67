/* Erosion and dilation, the filters that are made of them, and the median, which follows the same
 * rules. Missing samples are NaN here. */
#include <stdlib.h>
#include <string.h>

#include "reference/definitions.h"

typedef struct rules {
    const ref_kernel *footprint;
    ref_borders borders;
    sfu_nan nan;
    sfu_number nodata;
    double percentile, *samples; /* for the median only: room for a window */
} rules;

static bool is_invisible(const ref_picture *picture, const double *pixel, int channel) {
    return channel < ref_colours(picture) &&
           (pixel ? ref_opacity(picture, pixel) == 0 : picture->alpha);
}

static int compare_samples(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static double percentile_of(double *samples, int count, double percentile) {
    qsort(samples, count, sizeof *samples, compare_samples);
    return samples[(int)fmin(count - 1, floor(count * percentile / 100))];
}

/* A dilation takes the greatest, and rotates the footprint 180°. */
static double pick(const rules *given, bool dilates, const ref_picture *source, int x, int y,
                   int channel) {
    const ref_kernel *footprint = given->footprint;
    int sign = dilates ? -1 : 1, count = 0;
    double found = NAN;
    bool has_pixel = false;
    for (int i = 0; i < footprint->height; i++)
        for (int j = 0; j < footprint->width; j++) {
            if (!footprint->weights[i * footprint->width + j])
                continue;
            int column =
                ref_fold(given->borders.x, x + sign * (j - footprint->anchor.x), source->width);
            int row =
                ref_fold(given->borders.y, y + sign * (i - footprint->anchor.y), source->height);
            const double *pixel = column < 0 || row < 0 ? NULL : ref_pixel(source, column, row);
            sfu_border outside = pixel ? 0 : ref_border_at(given->borders, column, row);
            if (outside == SFU_BORDER_RENORMALIZE)
                continue;
            has_pixel = true;
            if (outside != SFU_BORDER_CONSTANT && is_invisible(source, pixel, channel))
                continue;
            double sample = pixel ? pixel[channel] : 0;
            if (outside == SFU_BORDER_CONSTANT)
                sample = channel < ref_colours(source) ? given->borders.value
                                                       : ref_full_scale(source->type);
            if (isnan(sample) && given->nan == SFU_NAN_PROPAGATE)
                return NAN;
            found = dilates ? fmax(found, sample) : fmin(found, sample); /* these skip NaN */
            if (given->samples && !isnan(sample))
                given->samples[count++] = sample;
        }
    if (count)
        return percentile_of(given->samples, count, given->percentile);
    return has_pixel ? found : ref_pixel(source, x, y)[channel];
}

/* A valid colour that would be stored as nodata gets the next value. */
static double move_off_mark(double value, sfu_type type, sfu_number nodata) {
    if (!nodata.is_set || ref_round(type, value) != ref_round(type, nodata.value) || isnan(value))
        return value;
    return ref_next_value(type, value);
}

static ref_picture pick_each(const rules *given, bool dilates, const ref_picture *source,
                             sfu_type out_type) {
    ref_picture result = ref_picture_create(source->type, source->width, source->height,
                                            source->channels, source->alpha);
    for (int y = 0; y < source->height; y++)
        for (int x = 0; x < source->width; x++) {
            double *pixel = ref_pixel(&result, x, y);
            for (int c = 0; c < source->channels; c++)
                pixel[c] = pick(given, dilates, source, x, y, c);
            for (int c = 0; c < ref_colours(source); c++)
                pixel[c] = is_invisible(source, pixel, c)
                               ? 0
                               : move_off_mark(pixel[c], out_type, given->nodata);
            for (int c = 0; c < source->channels; c++)
                if (given->nan == SFU_NAN_PRESERVE && isnan(ref_pixel(source, x, y)[c]))
                    pixel[c] = NAN;
        }
    /* The 0 of an invisible colour is missing too, if that is the mark. */
    result.type = out_type;
    ref_picture marked = ref_with_nan(&result, given->nodata);
    marked.type = source->type;
    ref_picture_free(&result);
    return marked;
}

static ref_picture pair(const rules *given, bool closes, const ref_picture *source,
                        sfu_type out_type) {
    ref_picture first = pick_each(given, closes, source, source->type);
    ref_picture second = pick_each(given, !closes, &first, out_type);
    ref_picture_free(&first);
    return second;
}

/* Straight colours are subtracted in the given light, and alpha is the source's. */
static ref_expectation tophat(const rules *given, bool is_dark, bool linear,
                              const ref_picture *source, sfu_type out_type) {
    ref_expectation expected = ref_expect(source, out_type, linear, source->width, source->height);
    ref_picture stored = pair(given, is_dark, source, source->type);
    ref_picture image = ref_straighten(source, linear),
                background = ref_straighten(&stored, linear);
    bool is_exact = !linear && !source->alpha && !(given->nodata.is_set && ref_is_float(out_type));
    double largest = fmax(ref_largest(image.samples, ref_sample_count(source), INFINITY),
                          ref_largest(background.samples, ref_sample_count(source), INFINITY));
    double bound =
        is_exact ? 0 : ref_bound(&expected, 1, fmax(largest, ref_full_scale(source->type)));
    for (int y = 0; y < source->height; y++)
        for (int x = 0; x < source->width; x++) {
            double *pixel = ref_pixel(&image, x, y), *other = ref_pixel(&background, x, y);
            for (int c = 0; c < ref_colours(source); c++)
                pixel[c] = is_dark ? other[c] - pixel[c] : pixel[c] - other[c];
            ref_accept_pixel(&expected, source, x, y, pixel, bound);
        }
    ref_picture_free(&stored);
    ref_picture_free(&image);
    ref_picture_free(&background);
    return expected;
}

static bool is(const char *filter, const char *name) {
    return strcmp(filter, name) == 0;
}

bool ref_is_morphology(const char *filter) {
    return is(filter, "erode") || is(filter, "dilate") || is(filter, "opening") ||
           is(filter, "closing") || is(filter, "tophat");
}

ref_expectation ref_morphology(const char *filter, const ref_params *params, ref_borders borders,
                               sfu_nan nan, bool linear, const ref_picture *picture,
                               const ref_picture *source, sfu_type out_type) {
    ref_kernel footprint = ref_footprint(params, picture);
    rules given = {&footprint, borders, nan,
                   .nodata =
                       is(filter, "tophat") ? params->tophat.nodata : params->morphology.nodata};
    ref_expectation expected;
    if (is(filter, "tophat")) {
        expected = tophat(&given, params->tophat.dark, linear, source, out_type);
    } else {
        bool dilates = is(filter, "dilate") || is(filter, "closing");
        bool is_single = is(filter, "erode") || is(filter, "dilate");
        ref_picture result = (is_single ? pick_each : pair)(&given, dilates, source, out_type);
        expected = ref_copy(&result, out_type);
        expected.linear = linear; /* for mixing by a mask */
        ref_picture_free(&result);
    }
    ref_kernel_free(&footprint);
    return expected;
}

ref_expectation ref_median(const ref_params *params, ref_borders borders, sfu_nan nan, bool linear,
                           const ref_picture *picture, const ref_picture *source,
                           sfu_type out_type) {
    ref_kernel footprint = ref_footprint(params, picture);
    rules given = {&footprint,
                   borders,
                   nan,
                   params->median.nodata,
                   ref_number(params->median.percentile, 50),
                   ref_allocate((size_t)footprint.width * footprint.height, sizeof(double))};
    ref_picture result = pick_each(&given, false, source, out_type);
    ref_expectation expected = ref_copy(&result, out_type);
    expected.linear = linear; /* for mixing by a mask */
    ref_picture_free(&result);
    ref_kernel_free(&footprint);
    free(given.samples);
    return expected;
}
