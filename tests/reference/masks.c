/* Masks and regions. */
#include <string.h>

#include "reference/definitions.h"

ref_picture ref_mask_shares(const ref_picture *mask, bool inverts) {
    ref_picture shares = ref_picture_create(SFU_F64, mask->width, mask->height, 1, SFU_ALPHA_NONE);
    for (size_t i = 0; i < ref_pixel_count(mask); i++) {
        double share = fmin(fmax(mask->samples[i] / ref_full_scale(mask->type), 0), 1);
        shares.samples[i] = inverts ? 1 - share : share;
    }
    return shares;
}

/* Bisects for the angle at which the line to (x, y) is normal to the ellipse. */
static double distance_to_ellipse(double a, double b, double x, double y) {
    if (pow(x * b, 2) + pow(y * a, 2) <= pow(a * b, 2))
        return 0;
    double low = 0, high = acos(0);
    for (int step = 0; step < 60; step++) {
        double angle = (low + high) / 2, c = cos(angle), s = sin(angle);
        *((x - a * c) * a * s < (y - b * s) * b * c ? &low : &high) = angle;
    }
    return hypot(x - a * cos(low), y - b * sin(low));
}

static void add_shapes(ref_picture *shares, sfu_rects rects, bool are_ellipses, double feather) {
    for (const sfu_rect *rect = rects.items; rects.count > 0; rect++, rects.count--)
        for (int y = 0; y < shares->height; y++)
            for (int x = 0; x < shares->width; x++) {
                double a = rect->width / 2.0, b = rect->height / 2.0;
                double u = fabs(x + 0.5 - rect->x - a), v = fabs(y + 0.5 - rect->y - b);
                double distance = hypot(fmax(u - a, 0), fmax(v - b, 0));
                if (are_ellipses && distance <= feather)
                    distance = distance_to_ellipse(a, b, u, v);
                double t = distance == 0               ? 1
                           : distance < feather - 1e-6 ? 1 - distance / feather
                                                       : 0;
                double *share = ref_pixel(shares, x, y);
                *share = fmax(*share, ref_round(SFU_F32, t * t * (3 - 2 * t)));
            }
}

ref_picture ref_region_shares(const char *filter, const ref_params *params, int width, int height) {
    const ref_more_params *more = ref_more(filter, params);
    ref_picture shares = ref_picture_create(SFU_F64, width, height, 1, SFU_ALPHA_NONE);
    double feather = ref_number(more->feather, 0);
    sfu_rects first = {&params->common.region, params->common.region.width > 0};
    add_shapes(&shares, first, false, feather);
    add_shapes(&shares, more->regions, false, feather);
    add_shapes(&shares, more->ellipses, true, feather);
    return shares;
}

ref_picture ref_first_answers(const ref_expectation *expected) {
    ref_picture first = expected->shape;
    first.samples = ref_allocate(ref_sample_count(&first), sizeof(double));
    for (size_t i = 0; i < ref_sample_count(&first); i++) {
        const ref_answer *answer = &expected->answers[i];
        size_t channel = i % first.channels;
        double value = answer->values[0], alpha = answer[first.channels - 1 - channel].values[0];
        if (expected->nodata.is_set && (int)channel < ref_colours(&first)) {
            double mark = ref_round(first.type, expected->nodata.value);
            double next = ref_next_value(first.type, mark);
            value = isnan(value) ? mark : value == mark ? next : value;
        }
        bool clears = answer->zero_if_hidden ||
                      (first.alpha == SFU_ALPHA_STRAIGHT && !isnan(answer->values[0]));
        first.samples[i] = clears && alpha == 0 ? 0 : value;
    }
    return first;
}

static ref_picture mixable(const ref_picture *picture, sfu_type scale, bool linear) {
    ref_picture on_scale = *picture;
    on_scale.type = scale;
    ref_picture result = ref_linear_input(&on_scale, linear);
    if (!ref_stays_premultiplied(&on_scale))
        ref_premultiply(&result);
    return result;
}

static void limit(ref_expectation *expected, const ref_picture *source, const ref_picture *filtered,
                  const ref_picture *shares) {
    ref_picture before = mixable(source, source->type, expected->linear);
    ref_picture after = mixable(filtered, source->type, expected->linear);
    double largest = fmax(ref_largest(source->samples, ref_sample_count(source), INFINITY),
                          ref_largest(filtered->samples, ref_sample_count(filtered), INFINITY));
    double bound = ref_bound(expected, 1, largest);
    /* Earlier passes may have averaged away negative samples that the mix brings back. */
    for (size_t i = 0; i < ref_sample_count(source); i++)
        expected->non_negative &= !(source->samples[i] < 0);
    double *mixed = ref_allocate(source->channels, sizeof *mixed);
    for (int y = 0; y < filtered->height; y++)
        for (int x = 0; x < filtered->width; x++) {
            int source_x = x + expected->origin.x, source_y = y + expected->origin.y;
            double share = *ref_pixel(shares, source_x, source_y);
            if (!(share > 0))
                ref_keep_input(expected, source, x, y);
            if (!(share > 0 && share < 1))
                continue;
            /* The mix has a bound of its own, and `filtered` has been held to the filter's. */
            expected->mostly_tight = false;
            ref_answer *answers = ref_answers(expected, x, y);
            bool clears_hidden = answers->zero_if_hidden;
            /* A run over less of the image may differ from `filtered` by the filter's own bound. */
            double own_bound = fmax(bound, share * answers[source->channels - 1].bound);
            memset(answers, 0, sizeof *answers * source->channels);
            const double *from = ref_pixel(&before, source_x, source_y);
            const double *to = ref_pixel(&after, x, y);
            /* A blur may mix before it rounds, which `filtered` has done. */
            if (expected->shape.type == SFU_F16)
                own_bound += share *
                             ref_half_step(ref_largest(ref_pixel(filtered, x, y), source->channels,
                                                       INFINITY)) /
                             2;
            /* The two ways to write the mix differ only on infinities, and both are right. */
            for (int way = 0; way < 2; way++) {
                for (int c = 0; c < source->channels; c++)
                    mixed[c] = way ? from[c] + share * (to[c] - from[c])
                                   : (1 - share) * from[c] + share * to[c];
                double opacity = ref_stays_premultiplied(source) ? 1 : ref_opacity(source, mixed);
                for (int c = 0; c < ref_colours(source); c++)
                    mixed[c] = opacity == 0 ? 0 : mixed[c] / opacity;
                ref_accept_linear_pixel(expected, source, x, y, mixed, own_bound);
            }
            /* A filter that leaves hidden colours alone may do so under a mask too. */
            for (int c = 0;
                 !clears_hidden && ref_opacity(source, from) == 0 && c < source->channels; c++) {
                answers[c].zero_if_hidden = false;
                ref_accept(expected, &answers[c], ref_pixel(source, source_x, source_y)[c], 0);
                /* A missing colour is cleared too if the mixed alpha, within its bound, is 0. */
                if (isnan(ref_pixel(source, source_x, source_y)[c]) &&
                    share * to[source->channels - 1] <= own_bound)
                    ref_accept(expected, &answers[c], 0, 0);
                else if (expected->nodata.is_set && expected->nodata.value == 0 &&
                         c < ref_colours(source) && to[source->channels - 1] == 0)
                    ref_accept(expected, &answers[c], NAN, 0); /* a cleared colour reads as that */
            }
        }
    free(mixed);
    ref_picture_free(&after);
    ref_picture_free(&before);
}

void ref_limit(ref_expectation *expected, const ref_picture *source, const ref_picture *filtered,
               const ref_picture *shares) {
    ref_picture before = ref_with_nan(source, expected->nodata);
    ref_picture after = ref_with_nan(filtered, expected->nodata);
    limit(expected, &before, &after, shares);
    ref_picture_free(&after);
    ref_picture_free(&before);
}
