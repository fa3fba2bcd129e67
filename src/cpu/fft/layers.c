/* Samples are sorted by their exponents into layers, which are filtered one by one. Each layer's
 * result is added only to the outputs that weigh one of its samples, so its noise stays there. */
#include <math.h>
#include <string.h>

#include "cpu/fft/plane.h"

enum { EXPONENTS = 2047, EXPONENT_BIAS = 1023, FIRST_SPAN = 24 };

/* The samples whose magnitudes lie from `low` to under `high`. */
typedef struct layer {
    double low, high;
    double unit;     /* a power of two near the top, by which they are divided */
    bool everywhere; /* every window holds a sample of this layer, or a larger one */
} layer;

static int exponent_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (int)(bits >> 52 & 0x7FF);
}

/* The least magnitude, but for zero, that has a given exponent. */
static double start_of(int exponent) {
    return ldexp(1, exponent > 0 ? exponent - EXPONENT_BIAS : -1074);
}

static void select_layer(const double *samples, size_t count, layer range, double *selected) {
    double scale = 1 / range.unit;
    for (size_t i = 0; i < count; i++) {
        double magnitude = fabs(samples[i]);
        selected[i] =
            ((magnitude >= range.low) & (magnitude < range.high) ? samples[i] : 0) * scale;
    }
}

static void add_layer(sfu_fft_worker *worker, int plane, layer range, bool is_signed,
                      double least) {
    const sfu_kernel *kernel = sfu_fft_kernel_of(worker, plane);
    size_t count = sfu_fft_sample_count(worker);
    double *values = worker->layer, *reach = values, threshold = -INFINITY;
    select_layer(worker->samples[plane], count, range, values);

    if (!range.everywhere) {
        /* Where nothing cancels and the least product clears the noise, the result itself shows
         * which outputs are reached. Otherwise the samples in each window are counted. */
        threshold = range.low / range.unit * kernel->smallest / 2;
        double noise = sfu_fft_noise(true) * kernel->absolute_sum * (range.high / range.unit);
        if (is_signed || threshold <= noise) {
            reach = worker->reach;
            threshold = 0.5;
            for (size_t i = 0; i < count; i++)
                reach[i] = values[i] != 0;
            sfu_fft_correlate(worker, plane, SFU_TAP_SUPPORT, reach);
        }
    }
    sfu_fft_correlate(worker, plane, SFU_TAP_WEIGHT, values);

    double *stack = worker->stack, lowest = is_signed ? -INFINITY : least;
    count = sfu_fft_result_count(worker);
    for (size_t i = 0; i < count; i++) {
        double value = SFU_MAX(values[i] * range.unit, lowest);
        stack[i] += reach[i] > threshold ? value : 0;
    }
}

void sfu_fft_filter_in_layers(sfu_fft_worker *worker, int plane, sfu_survey survey, double least) {
    double *samples = worker->samples[plane];
    bool is_signed = survey.has_negative || sfu_fft_kernel_of(worker, plane)->has_negative;
    bool present[EXPONENTS + 1] = {false};
    for (size_t i = 0, count = sfu_fft_sample_count(worker); i < count; i++)
        present[samples[i] == 0 ? EXPONENTS : exponent_of(samples[i])] = true;

    size_t result_bytes = sfu_fft_result_count(worker) * sizeof(double);
    memset(worker->stack, 0, result_bytes);
    int gap = sfu_fft_range_bits(worker), span = FIRST_SPAN;
    for (int top = exponent_of(survey.peak); top >= 0; top--) {
        if (!present[top])
            continue;
        /* A layer ends at a gap, or when it is full. Then the next is made deeper, so that a smooth
         * fall through hundreds of powers of ten takes only a few. */
        int bottom = top, next = top - 1;
        for (; next >= SFU_MAX(bottom - gap, 0) && next >= top - span; next--)
            if (present[next])
                bottom = next;
        if (next >= 0 && next >= bottom - gap && present[next])
            span *= 2;

        layer range = {start_of(bottom), start_of(top + 1), start_of(SFU_CLAMP(top, 2, 2044)),
                       survey.floor >= start_of(bottom)};
        if (range.everywhere) {
            range.low = 0;
            bottom = 0;
        }
        add_layer(worker, plane, range, is_signed, least);
        top = bottom;
    }
    memcpy(samples, worker->stack, result_bytes);
}
