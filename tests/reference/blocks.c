/* pixelate. */
#include "reference/definitions.h"

/* One channel's mean over `rect`. Colours count by their opacity. */
static double mean_of(const ref_picture *straight, sfu_rect rect, int channel, bool skip_nan) {
    long double sum = 0, weight = 0;
    for (int y = rect.y; y < rect.y + rect.height && y < straight->height; y++)
        for (int x = rect.x; x < rect.x + rect.width && x < straight->width; x++) {
            const double *pixel = ref_pixel(straight, x, y);
            bool weighs = channel < ref_colours(straight) && !ref_stays_premultiplied(straight);
            double opacity = weighs ? ref_opacity(straight, pixel) : 1;
            if (opacity == 0 || (skip_nan && isnan(pixel[channel] * opacity)))
                continue;
            sum += pixel[channel] * opacity;
            weight += opacity;
        }
    return weight != 0 ? (double)(sum / weight) : skip_nan ? NAN : 0;
}

ref_expectation ref_blocks(sfu_size block, bool linear, bool skip_nan, const ref_picture *source,
                           sfu_type out_type) {
    ref_picture straight = ref_linear_input(source, linear);
    ref_expectation expected = ref_expect(source, out_type, linear, source->width, source->height);
    size_t count = ref_sample_count(source);
    double bound = ref_bound(&expected, 1,
                             fmax(ref_largest(source->samples, count, INFINITY),
                                  ref_largest(straight.samples, count, INFINITY)));
    double *mean = ref_allocate(source->channels, sizeof *mean);
    for (int top = 0; top < source->height; top += block.height)
        for (int left = 0; left < source->width; left += block.width) {
            sfu_rect rect = {left, top, block.width, block.height};
            for (int c = 0; c < source->channels; c++)
                mean[c] = mean_of(&straight, rect, c, skip_nan);
            for (int y = top; y < top + block.height && y < source->height; y++)
                for (int x = left; x < left + block.width && x < source->width; x++)
                    ref_accept_linear_pixel(&expected, source, x, y, mean, bound);
        }
    free(mean);
    ref_picture_free(&straight);
    return expected;
}
