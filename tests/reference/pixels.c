/* Rounding, alpha, light and error bounds: the rules that every filter shares. */
#include <float.h>
#include <stdio.h>

#include "reference/definitions.h"

void *ref_allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) {
        fputs("the test ran out of memory\n", stderr);
        abort();
    }
    return memory;
}

ref_picture ref_picture_create(sfu_type type, int width, int height, int channels,
                               sfu_alpha alpha) {
    ref_picture picture = {type, alpha, width, height, channels, NULL};
    picture.samples = ref_allocate(ref_sample_count(&picture), sizeof(double));
    return picture;
}

void ref_picture_free(ref_picture *picture) {
    free(picture->samples);
    picture->samples = NULL;
}

double ref_half_step(double value) {
    return ldexp(1, ilogb(fmax(fabs(value), 0x1p-14)) - 10);
}

double ref_round(sfu_type type, double value) {
    if (type == SFU_F16 && isfinite(value)) {
        double rounded = rint((float)value / ref_half_step(value)) * ref_half_step(value);
        return fabs(rounded) > 65504 ? copysign(INFINITY, value) : rounded;
    }
    if (ref_is_float(type))
        return type == SFU_F32 ? (float)value : value;
    double below = floor(value);
    return isnan(value)
               ? 0
               : ref_clamp(below + (value - below >= 0.5), ref_lowest(type), ref_full_scale(type));
}

double ref_next_value(sfu_type type, double nodata) {
    if (type == SFU_F16)
        return nodata + ref_half_step(nextafter(nodata, INFINITY));
    if (ref_is_float(type))
        return type == SFU_F32 ? nextafterf(nodata, INFINITY) : nextafter(nodata, INFINITY);
    return nodata + (nodata < ref_full_scale(type) ? 1 : -1);
}

ref_picture ref_with_nan(const ref_picture *picture, sfu_number nodata) {
    ref_picture result = *picture;
    result.samples = ref_allocate(ref_sample_count(picture), sizeof(double));
    for (size_t i = 0; i < ref_sample_count(picture); i++) {
        bool is_colour = (int)(i % picture->channels) < ref_colours(picture);
        bool is_marked =
            nodata.is_set && picture->samples[i] == ref_round(picture->type, nodata.value);
        result.samples[i] = is_colour && is_marked ? NAN : picture->samples[i];
    }
    return result;
}

static double decode(double value) {
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

static double encode(double value) {
    return value <= 0.04045 / 12.92 ? value * 12.92 : 1.055 * pow(value, 1 / 2.4) - 0.055;
}

double ref_opacity(const ref_picture *picture, const double *pixel) {
    if (picture->alpha == SFU_ALPHA_NONE)
        return 1;
    return pixel[picture->channels - 1] / ref_full_scale(picture->type);
}

ref_picture ref_straighten(const ref_picture *source, bool linear) {
    ref_picture result = ref_picture_create(source->type, source->width, source->height,
                                            source->channels, source->alpha);
    double full = ref_full_scale(source->type);
    for (size_t i = 0; i < ref_sample_count(source); i += source->channels) {
        double opacity = ref_opacity(source, source->samples + i);
        for (int c = 0; c < source->channels; c++) {
            double value = source->samples[i + c];
            bool is_colour = c < ref_colours(source);
            if (is_colour && source->alpha == SFU_ALPHA_PREMULTIPLIED)
                value = opacity == 0 ? 0 : value / opacity;
            result.samples[i + c] = is_colour && linear ? full * decode(value / full) : value;
        }
    }
    return result;
}

ref_picture ref_linear_input(const ref_picture *source, bool linear) {
    ref_picture result = ref_straighten(source, linear);
    for (size_t i = 0; ref_stays_premultiplied(source) && i < ref_sample_count(source); i++) {
        bool is_hidden = ref_opacity(source, source->samples + i - i % source->channels) == 0;
        result.samples[i] = is_hidden && !isfinite(source->samples[i]) ? 0 : source->samples[i];
    }
    return result;
}

void ref_premultiply(ref_picture *picture) {
    for (size_t i = 0; i < ref_sample_count(picture); i += picture->channels) {
        double *pixel = picture->samples + i, opacity = ref_opacity(picture, pixel);
        for (int c = 0; c < ref_colours(picture); c++)
            pixel[c] = opacity == 0 ? 0 : pixel[c] * opacity;
    }
}

double ref_largest(const double *values, size_t count, double limit) {
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        if (fabs(values[i]) < limit && fabs(values[i]) > largest)
            largest = fabs(values[i]);
    return largest;
}

ref_expectation ref_expect(const ref_picture *source, sfu_type out_type, bool linear, int width,
                           int height) {
    ref_expectation expected = {
        .shape = {out_type, source->alpha, width, height, source->channels, NULL},
        .linear = linear};
    expected.answers = ref_allocate(ref_sample_count(&expected.shape), sizeof(ref_answer));
    return expected;
}

void ref_expectation_free(ref_expectation *expected) {
    free(expected->answers);
    expected->answers = NULL;
}

double ref_bound(const ref_expectation *expected, double gain, double largest) {
    sfu_type type = expected->shape.type;
    if (ref_is_float(type))
        return (type == SFU_F64 ? 1e-12 : 1e-5) * gain * largest;
    double levels = type == SFU_U8 ? 1 : expected->linear ? 8 : 2;
    return levels * fmax(1, gain / 10);
}

void ref_accept(const ref_expectation *expected, ref_answer *answer, double value, double bound) {
    answer->values[answer->count++] = isnan(value) ? NAN : ref_round(expected->shape.type, value);
    /* An f16 is the rounding of an f32 that is within the bound. */
    if (expected->shape.type == SFU_F16 && bound > 0 && isfinite(value)) {
        double rounded = ref_round(SFU_F16, value);
        bound = fmax(ref_round(SFU_F16, value + bound) - rounded,
                     rounded - ref_round(SFU_F16, value - bound));
    }
    answer->bound = fmax(answer->bound, bound);
}

void ref_accept_colour(const ref_expectation *expected, sfu_type source_type, ref_answer *answer,
                       ref_colour colour) {
    double full = ref_full_scale(source_type), bound = colour.bound;
    double value = expected->linear ? full * encode(colour.value / full) : colour.value;
    value += colour.offset;
    /* No method can add an offset more finely than the output's type holds it. */
    if (ref_is_float(expected->shape.type))
        bound +=
            2 * fabs(colour.offset) * (expected->shape.type == SFU_F64 ? DBL_EPSILON : FLT_EPSILON);
    if (expected->shape.alpha == SFU_ALPHA_PREMULTIPLIED) {
        /* The same picture as the straight one, which an integer type would have clamped. */
        if (!ref_is_float(expected->shape.type))
            value = ref_clamp(value, ref_lowest(source_type), full);
        value = colour.opacity == 0 ? 0 : value * colour.opacity;
    } else if (bound > 0) {
        /* An opaque mean can come out an ulp above 1, and a whole level must still pass. */
        bound /= ref_is_float(source_type) ? colour.opacity : fmin(colour.opacity, 1);
    }
    ref_accept(expected, answer, value, bound);
}

void ref_accept_pixel(ref_expectation *expected, const ref_picture *source, int x, int y,
                      const double *pixel, double bound) {
    ref_answer *answers = ref_answers(expected, x, y);
    int colours = ref_colours(source);
    for (int c = 0; c < colours; c++) {
        ref_colour colour = {pixel[c], ref_opacity(source, pixel), .bound = bound};
        ref_accept_colour(expected, source->type, &answers[c], colour);
        answers[c].zero_if_hidden = colours < source->channels;
    }
    if (colours < source->channels)
        ref_accept(expected, &answers[colours], pixel[colours], bound);
}

void ref_accept_linear_pixel(ref_expectation *expected, const ref_picture *source, int x, int y,
                             const double *pixel, double bound) {
    if (!ref_stays_premultiplied(source)) {
        ref_accept_pixel(expected, source, x, y, pixel, bound);
        return;
    }
    for (int c = 0; c < source->channels; c++)
        ref_accept(expected, ref_answers(expected, x, y) + c, pixel[c], bound);
}

void ref_keep_input(ref_expectation *expected, const ref_picture *source, int x, int y) {
    const double *pixel = ref_pixel(source, x + expected->origin.x, y + expected->origin.y);
    ref_answer *answers = ref_answers(expected, x, y);
    for (int c = 0; c < source->channels; c++) {
        answers[c] = (ref_answer){0};
        ref_accept(expected, &answers[c], pixel[c], 0);
    }
}

ref_expectation ref_copy(const ref_picture *source, sfu_type out_type) {
    ref_expectation expected = ref_expect(source, out_type, false, source->width, source->height);
    for (int y = 0; y < source->height; y++)
        for (int x = 0; x < source->width; x++)
            ref_keep_input(&expected, source, x, y);
    return expected;
}
