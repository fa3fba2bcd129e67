/* The gain that bokeh gives to lamps. */
#include "reference/definitions.h"

static double smoothstep(double low, double high, double x) {
    double t = x >= high ? 1 : ref_clamp((x - low) / (high - low), 0, 1);
    return t * t * (3 - 2 * t);
}

/* The mean of a plane over a square, of the image's own pixels unless the image wraps. */
static void average(double *plane, int width, int height, int reach, ref_borders borders) {
    borders.x = borders.x == SFU_BORDER_WRAP ? borders.x : SFU_BORDER_RENORMALIZE;
    borders.y = borders.y == SFU_BORDER_WRAP ? borders.y : SFU_BORDER_RENORMALIZE;
    size_t count = (size_t)width * height;
    double *area = ref_allocate(count, sizeof *area);
    for (size_t i = 0; i < count; i++)
        area[i] = 1;
    ref_kernel square = ref_box_kernel(2 * reach + 1, 2 * reach + 1);
    ref_correlate_within(plane, width, height, &square, borders, (ref_outside){0});
    ref_correlate_within(area, width, height, &square, borders, (ref_outside){0});
    for (size_t i = 0; i < count; i++)
        plane[i] /= area[i];
    ref_kernel_free(&square);
    free(area);
}

void ref_boost_highlights(const ref_sum *sum, const ref_picture *source, ref_picture *decoded) {
    ref_picture stored = ref_straighten(source, false);
    size_t count = ref_pixel_count(source);
    double *largest = ref_allocate(2 * count, sizeof *largest), *density = largest + count;
    double threshold = sum->highlight_threshold;
    for (size_t i = 0; i < count; i++) {
        const double *pixel = stored.samples + i * stored.channels;
        for (int c = 0; c < ref_colours(source); c++)
            largest[i] = fmax(largest[i], pixel[c] / ref_full_scale(source->type));
        density[i] = fmin(fmax(ref_opacity(source, pixel), 0), 1) *
                     smoothstep(0.8 * threshold, 0.8 * threshold + 0.2, largest[i]);
    }
    average(density, source->width, source->height, (int)ceil(1.5 * sum->lens_radius),
            sum->borders);
    for (size_t i = 0; i < count; i++)
        for (int c = 0; c < ref_colours(source); c++)
            decoded->samples[i * source->channels + c] *=
                1 + sum->highlight_gain * smoothstep(threshold, 1, largest[i]) *
                        (1 - smoothstep(0.08, 0.2, density[i]));
    free(largest);
    ref_picture_free(&stored);
}
