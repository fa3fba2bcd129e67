/* Masks and regions. */
#include <string.h>

#include "reference/definitions.h"

static double share_at(const ref_picture *mask, sfu_rect region, int x, int y) {
    if (region.width > 0 && (x < region.x || x >= region.x + region.width || y < region.y ||
                             y >= region.y + region.height))
        return 0;
    return mask ? *ref_pixel(mask, x, y) / ref_full_scale(mask->type) : 1;
}

static ref_picture mixable(const ref_picture *picture, sfu_type scale, bool linear) {
    ref_picture on_scale = *picture;
    on_scale.type = scale;
    ref_picture result = ref_straighten(&on_scale, linear);
    ref_premultiply(&result);
    return result;
}

static void limit(ref_expectation *expected, const ref_picture *source, const ref_picture *filtered,
                  const ref_picture *mask, sfu_rect region) {
    ref_picture before = mixable(source, source->type, expected->linear);
    ref_picture after = mixable(filtered, source->type, expected->linear);
    double largest = fmax(ref_largest(source->samples, ref_sample_count(source), INFINITY),
                          ref_largest(filtered->samples, ref_sample_count(filtered), INFINITY));
    double bound = ref_bound(expected, 1, largest);
    /* The mix has a bound of its own, and `filtered` has been held to the filter's. */
    expected->mostly_tight &= !mask;
    /* Earlier passes may have averaged away negative samples that the mix brings back. */
    for (size_t i = 0; i < ref_sample_count(source); i++)
        expected->non_negative &= !(source->samples[i] < 0);
    double *mixed = ref_allocate(source->channels, sizeof *mixed);
    for (int y = 0; y < filtered->height; y++)
        for (int x = 0; x < filtered->width; x++) {
            int source_x = x + expected->origin.x, source_y = y + expected->origin.y;
            double share = share_at(mask, region, source_x, source_y);
            if (!(share > 0))
                ref_keep_input(expected, source, x, y);
            if (!(share > 0 && share < 1))
                continue;
            ref_answer *answers = ref_answers(expected, x, y);
            bool clears_hidden = answers->zero_if_hidden;
            /* A run over less of the image may differ from `filtered` by the filter's own bound. */
            double own_bound = fmax(bound, share * answers[source->channels - 1].bound);
            memset(answers, 0, sizeof *answers * source->channels);
            const double *from = ref_pixel(&before, source_x, source_y);
            const double *to = ref_pixel(&after, x, y);
            /* The two ways to write the mix differ only on infinities, and both are right. */
            for (int way = 0; way < 2; way++) {
                for (int c = 0; c < source->channels; c++)
                    mixed[c] = way ? from[c] + share * (to[c] - from[c])
                                   : (1 - share) * from[c] + share * to[c];
                double opacity = ref_opacity(source, mixed);
                for (int c = 0; c < ref_colours(source); c++)
                    mixed[c] = opacity == 0 ? 0 : mixed[c] / opacity;
                ref_accept_pixel(expected, source, x, y, mixed, own_bound);
            }
            /* A filter that leaves hidden colours alone may do so under a mask too. */
            for (int c = 0;
                 !clears_hidden && ref_opacity(source, from) == 0 && c < source->channels; c++) {
                answers[c].zero_if_hidden = false;
                ref_accept(expected, &answers[c], ref_pixel(source, source_x, source_y)[c], 0);
            }
        }
    free(mixed);
    ref_picture_free(&after);
    ref_picture_free(&before);
}

void ref_limit(ref_expectation *expected, const ref_picture *source, const ref_picture *filtered,
               const ref_picture *mask, sfu_rect region) {
    ref_picture before = ref_with_nan(source, expected->nodata);
    ref_picture after = ref_with_nan(filtered, expected->nodata);
    limit(expected, &before, &after, mask, region);
    ref_picture_free(&after);
    ref_picture_free(&before);
}
