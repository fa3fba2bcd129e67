/* From each filter's parameters, with their defaults, to its definition. */
#include <string.h>

#include "reference/definitions.h"

static ref_kernel box(const sfu_box_params *params, ref_sum *sum) {
    sum->is_box = true;
    sum->round_down = params->rounding == SFU_ROUNDING_DOWN;
    int side = 2 * ref_number(params->radius, 1) + 1;
    return params->size.is_set ? ref_box_kernel(params->size.x, params->size.y)
                               : ref_box_kernel(side, side);
}

static sfu_pair pair_or(sfu_pair pair, double otherwise) {
    return pair.is_set ? pair : (sfu_pair)SFU_SET_XY(otherwise, otherwise);
}

static ref_kernel gaussian(const sfu_gaussian_params *params) {
    return ref_derivative_kernel(pair_or(params->sigma, 1), pair_or(params->order, 0),
                                 pair_or(params->truncate, 4));
}

static ref_kernel sharpen(const sfu_sharpen_params *params, ref_sum *sum) {
    sum->unsharp = true;
    sum->amount = ref_number(params->amount, 1);
    sum->threshold = ref_number(params->threshold, 0);
    return gaussian(&(sfu_gaussian_params){.sigma = params->sigma});
}

static ref_kernel given(const sfu_convolve_params *params, const ref_picture *weights, bool flip,
                        ref_sum *sum) {
    sum->valid = params->valid;
    sum->offset = ref_number(params->offset, 0);
    ref_kernel kernel = ref_kernel_create(weights->width, weights->height);
    memcpy(kernel.weights, weights->samples, sizeof(double) * ref_pixel_count(weights));
    double total = ref_kernel_sum(&kernel, false);
    for (size_t i = 0; params->normalize && i < ref_pixel_count(weights); i++)
        kernel.weights[i] /= total;
    if (params->anchor.is_set)
        kernel.anchor = (sfu_point){params->anchor.x, params->anchor.y};
    if (flip)
        ref_kernel_flip(&kernel);
    return kernel;
}

static ref_kernel lens(const sfu_bokeh_params *params, const ref_picture *picture, int channel,
                       ref_sum *sum) {
    double own_radius = picture ? (fmax(picture->width, picture->height) - 1) / 2 : 6;
    double radius = ref_number(params->radius, own_radius);
    sum->highlight_gain = ref_number(params->highlights, 0) * fmin(1, radius / 4);
    sum->lens_radius = radius;
    sum->highlight_threshold = ref_number(params->highlight_threshold, 0.95);
    sum->soft_support = picture ? params->radius.is_set : params->blades.is_set;
    ref_kernel kernel = ref_aperture(params, picture, channel);
    if (!params->correlate)
        ref_kernel_flip(&kernel);
    return kernel;
}

static bool is(const char *filter, const char *name) {
    return strcmp(filter, name) == 0;
}

const ref_more_params *ref_more(const char *filter, const ref_params *params) {
    const sfu_number *first = is(filter, "box")           ? &params->box.nodata
                              : is(filter, "gaussian")    ? &params->gaussian.nodata
                              : is(filter, "sharpen")     ? &params->sharpen.nodata
                              : is(filter, "bokeh")       ? &params->bokeh.nodata
                              : is(filter, "kuwahara")    ? &params->kuwahara.nodata
                              : is(filter, "pixelate")    ? &params->pixelate.nodata
                              : is(filter, "guided")      ? &params->guided.nodata
                              : is(filter, "bilateral")   ? &params->bilateral.nodata
                              : is(filter, "tophat")      ? &params->tophat.nodata
                              : is(filter, "median")      ? &params->median.nodata
                              : ref_is_morphology(filter) ? &params->morphology.nodata
                                                          : &params->convolve.nodata;
    return (const ref_more_params *)first;
}

static sfu_number nodata_of(const char *filter, const ref_params *params) {
    return ref_more(filter, params)->nodata;
}

bool ref_mask_separates(const char *filter) {
    return is(filter, "box") || is(filter, "gaussian") || is(filter, "bokeh");
}

bool ref_is_derivative(const char *filter, const ref_params *params) {
    sfu_pair sigma = pair_or(params->gaussian.sigma, 1), order = pair_or(params->gaussian.order, 0);
    return is(filter, "gaussian") && (sigma.x * order.x > 0 || sigma.y * order.y > 0);
}

static ref_borders borders_of(const char *filter, const ref_params *params, sfu_type type) {
    const ref_more_params *more = ref_more(filter, params);
    bool reflects = is(filter, "convolve") || is(filter, "correlate") || is(filter, "median") ||
                    ref_is_morphology(filter) || ref_is_derivative(filter, params);
    sfu_border usual = reflects ? SFU_BORDER_REFLECT : SFU_BORDER_RENORMALIZE;
    sfu_border x = params->common.border ? (sfu_border)params->common.border : usual;
    double value = ref_round(type, ref_number(more->border_value, 0));
    bool is_missing = more->nodata.is_set && value == ref_round(type, more->nodata.value);
    return (ref_borders){x, more->border_y ? (sfu_border)more->border_y : x,
                         is_missing ? NAN : value};
}

static int longer_side(sfu_rect rect) {
    return rect.width > rect.height ? rect.width : rect.height;
}

sfu_size ref_block_size(const sfu_pixelate_params *params, const ref_picture *source) {
    if (params->size.is_set)
        return (sfu_size){params->size.x, params->size.y};
    int side = longer_side(params->region);
    sfu_rects lists[] = {params->regions, params->ellipses};
    for (int list = 0; list < 2; list++)
        for (size_t i = 0; i < lists[list].count; i++)
            if (longer_side(lists[list].items[i]) > side)
                side = longer_side(lists[list].items[i]);
    int size = fmax(2, side > 0 ? side / 8.0 : fmax(source->width, source->height) / 64);
    return (sfu_size){size, size};
}

static sfu_nan nan_rule(const char *filter, const ref_params *params, const ref_picture *source) {
    bool has_nodata = nodata_of(filter, params).is_set;
    if ((!has_nodata && !ref_is_float(source->type)) || ref_is_derivative(filter, params))
        return SFU_NAN_PROPAGATE;
    return params->common.nan ? params->common.nan
           : has_nodata       ? SFU_NAN_PRESERVE
                              : SFU_NAN_PROPAGATE;
}

static ref_expectation sum_filter(const char *filter, const ref_params *params, bool linear,
                                  const ref_picture *weights, const ref_picture *source,
                                  const ref_picture *shares, sfu_type out_type) {
    ref_kernel *kernels = ref_allocate(source->channels, sizeof *kernels);
    ref_sum sum = {.kernels = kernels,
                   .shares = shares,
                   .borders = borders_of(filter, params, source->type),
                   .linear = linear,
                   .skip_nan = nan_rule(filter, params, source) != SFU_NAN_PROPAGATE,
                   .has_nodata = nodata_of(filter, params).is_set};
    for (int c = 0; c < source->channels; c++) {
        int own = c < 3 && ref_colours(source) >= 3 ? c : REF_GREY;
        kernels[c] = is(filter, "box")        ? box(&params->box, &sum)
                     : is(filter, "gaussian") ? gaussian(&params->gaussian)
                     : is(filter, "sharpen")  ? sharpen(&params->sharpen, &sum)
                     : is(filter, "bokeh")
                         ? lens(&params->bokeh, weights, own, &sum)
                         : given(&params->convolve, weights, is(filter, "convolve"), &sum);
    }
    ref_expectation expected = ref_weighted_sum(&sum, source, out_type);
    /* A blur of one pixel changes nothing, so it may as well be a copy, with its hidden colours. */
    bool may_copy =
        (!kernels->weights || is(filter, "bokeh")) && kernels->width * kernels->height == 1;
    for (size_t i = 0; may_copy && i < ref_sample_count(source); i++) {
        ref_answer *answer = &expected.answers[i];
        ref_accept(&expected, answer, source->samples[i], 0);
        if (answer->zero_if_hidden &&
            ref_opacity(source, source->samples + i - i % source->channels) == 0)
            ref_accept(&expected, answer, 0, 0);
        answer->zero_if_hidden = false;
    }
    for (int c = 0; c < source->channels; c++)
        ref_kernel_free(&kernels[c]);
    free(kernels);
    return expected;
}

static ref_expectation edge_filter(const char *filter, const ref_params *params, bool linear,
                                   const ref_picture *guide, const ref_picture *source,
                                   sfu_type out_type) {
    bool can_be_missing = ref_is_float(source->type) || nodata_of(filter, params).is_set;
    bool skips = !can_be_missing || nan_rule(filter, params, source) != SFU_NAN_PROPAGATE;
    ref_edges edges = {borders_of(filter, params, source->type), linear, skips, out_type};
    if (is(filter, "guided") && ref_number(params->guided.radius, 8) > 0)
        return ref_guided(&params->guided, &edges, guide, source);
    if (is(filter, "bilateral") && ref_bilateral_radius(&params->bilateral) > 0)
        return ref_bilateral(&params->bilateral, &edges, source);
    return ref_copy(source, out_type);
}

static ref_expectation filter_with_nan(const char *filter, const ref_params *params,
                                       const ref_picture *weights, const ref_picture *source,
                                       const ref_picture *shares, sfu_type out_type) {
    sfu_light usual = is(filter, "bokeh") ? SFU_LIGHT_LINEAR : SFU_LIGHT_STORED;
    sfu_light light = params->common.light ? (sfu_light)params->common.light : usual;
    bool linear = light == SFU_LIGHT_LINEAR && (source->type == SFU_U8 || source->type == SFU_U16);
    if (is(filter, "median"))
        return ref_median(params, borders_of(filter, params, source->type),
                          nan_rule(filter, params, source), linear, weights, source, out_type);
    if (ref_is_morphology(filter))
        return ref_morphology(filter, params, borders_of(filter, params, source->type),
                              nan_rule(filter, params, source), linear, weights, source, out_type);
    if (is(filter, "bokeh") && ref_number(params->bokeh.radius, 6) == 0)
        return ref_copy(source, out_type);
    if (is(filter, "pixelate"))
        return ref_blocks(ref_block_size(&params->pixelate, source), linear,
                          nan_rule(filter, params, source) != SFU_NAN_PROPAGATE, source, out_type);
    if (is(filter, "guided") || is(filter, "bilateral"))
        return edge_filter(filter, params, linear, weights, source, out_type);
    if (!is(filter, "kuwahara"))
        return sum_filter(filter, params, linear, weights, source, shares, out_type);

    const sfu_kuwahara_params *kuwahara = &params->kuwahara;
    if (ref_number(kuwahara->radius, 6) == 0 || ref_number(kuwahara->size, 13) == 1)
        return ref_copy(source, out_type);
    return kuwahara->style >= SFU_STYLE_GENERALIZED
               ? ref_sectors(kuwahara, linear, source, out_type)
               : ref_quadrants(kuwahara, linear, source, out_type);
}

static void preserve_missing(ref_expectation *expected, const ref_picture *source) {
    for (int y = 0; y < expected->shape.height; y++)
        for (int x = 0; x < expected->shape.width; x++)
            for (int c = 0; c < source->channels; c++)
                if (isnan(ref_pixel(source, x + expected->origin.x, y + expected->origin.y)[c]))
                    ref_answers(expected, x, y)[c] = (ref_answer){{NAN}, .count = 1};
}

ref_expectation ref_filter(const char *filter, const ref_params *params, const ref_picture *weights,
                           const ref_picture *source, sfu_type out_type) {
    return ref_filter_weighted(filter, params, weights, source, NULL, out_type);
}

ref_expectation ref_filter_weighted(const char *filter, const ref_params *params,
                                    const ref_picture *weights, const ref_picture *source,
                                    const ref_picture *shares, sfu_type out_type) {
    sfu_number nodata = nodata_of(filter, params);
    ref_picture marked = ref_with_nan(source, nodata);
    ref_expectation expected = filter_with_nan(filter, params, weights, &marked, shares, out_type);
    expected.nodata = nodata;
    if (nan_rule(filter, params, source) == SFU_NAN_PRESERVE)
        preserve_missing(&expected, &marked);
    ref_picture_free(&marked);
    return expected;
}
