#include "engine/voxels.h"

#include <math.h>

#include "base/error.h"

/* A smaller share of a window's weight outside the volume is only a rounding error. */
#define LEAST_OUTSIDE 1e-12

bool sfu_voxels_have_weights(const sfu_voxels *voxels) {
    return voxels->planes > voxels->operation.format.colours;
}

bool sfu_voxels_need_loading(const sfu_voxels *voxels) {
    const sfu_format *format = &voxels->operation.format;
    return sfu_voxels_have_weights(voxels) || format->alpha != SFU_ALPHA_NONE || format->linear ||
           format->has_nodata;
}

static double decode_srgb(double value) {
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

static double encode_srgb(double value) {
    return value <= 0.0031308 ? value * 12.92 : 1.055 * pow(value, 1 / 2.4) - 0.055;
}

static double alpha_of(const sfu_format *format, const double *samples) {
    return format->alpha == SFU_ALPHA_NONE ? 1 : samples[format->colours] / format->white;
}

static bool is_missing(const sfu_format *format, double sample) {
    return isnan(sample) || (format->has_nodata && sample == format->nodata);
}

/* A colour, decoded if the light is linear. It is straight, unless it `stays_premultiplied`. */
static inline double load_colour(const sfu_format *format, bool stays_premultiplied, double sample,
                                 double alpha) {
    if (alpha == 0 && !(stays_premultiplied && isfinite(sample)))
        return 0;
    if (is_missing(format, sample))
        return alpha == 0 ? 0 : NAN;
    if (format->alpha == SFU_ALPHA_PREMULTIPLIED && !stays_premultiplied)
        sample /= alpha;
    return format->linear ? format->white * decode_srgb(sample / format->white) : sample;
}

void sfu_voxels_load(const sfu_voxels *voxels, const double *samples, size_t count,
                     double *planes) {
    const sfu_format *format = &voxels->operation.format;
    sfu_plane_layout layout = voxels->layout;
    bool keeps = sfu_keeps_premultiplied(&voxels->operation);
    for (; count > 0; count--, samples += format->channels, planes += voxels->planes) {
        double alpha = alpha_of(format, samples);
        bool skips_alpha = format->skip_nan && isnan(alpha);
        double weight = skips_alpha ? 0 : keeps ? 1 : alpha;
        for (int c = 0; c < format->colours; c++) {
            double colour = load_colour(format, keeps, samples[c], alpha);
            bool is_left_out = weight == 0 || (format->skip_nan && isnan(colour));
            planes[c] = is_left_out ? 0 : colour * weight;
            if (layout.divisors >= 0)
                planes[layout.divisors + c] = is_left_out ? 0 : weight;
        }
        if (layout.alpha >= 0)
            planes[layout.alpha] = skips_alpha ? 0 : alpha;
        if (layout.alpha_divisor >= 0)
            planes[layout.alpha_divisor] = !skips_alpha;
        if (voxels->inside >= 0)
            planes[voxels->inside] = 1;
    }
}

/* The planes of a voxel of the constant border, or of the zero border, which is never missing. */
static sfu_voxel_planes load_border(const sfu_operation *operation, bool is_constant) {
    sfu_voxels grey = {.operation = *operation, .inside = -1};
    sfu_format *format = &grey.operation.format;
    format->channels -= format->colours - 1;
    format->colours = 1;
    format->has_nodata &= is_constant;
    sfu_plane_layout layout = grey.layout = sfu_lay_out_planes(&grey.operation, 1);
    grey.planes = layout.count;
    double value = sfu_round_to_precision(format->type, format->borders.value);
    double samples[] = {is_constant ? value : 0, is_constant ? format->white : 0}, planes[4];
    sfu_voxels_load(&grey, samples, 1, planes);
    return (sfu_voxel_planes){planes[0], layout.divisors < 0 ? 0 : planes[layout.divisors],
                              layout.alpha < 0 ? 0 : planes[layout.alpha],
                              layout.alpha_divisor < 0 ? 0 : planes[layout.alpha_divisor]};
}

sfu_status sfu_voxels_set_up(sfu_voxels *voxels, const sfu_operation *operation,
                             sfu_border z_border, sfu_volume_weights weights, sfu_error *error) {
    const sfu_format *format = &operation->format;
    sfu_plane_layout layout = sfu_lay_out_planes(operation, format->colours);
    *voxels = (sfu_voxels){*operation, weights, layout, layout.count, .inside = -1};
    bool has_zero = sfu_volume_has_border(format, z_border, SFU_BORDER_ZERO);
    bool has_constant = sfu_volume_has_border(format, z_border, SFU_BORDER_CONSTANT);
    voxels->renormalizes =
        !weights.is_separable && sfu_volume_has_border(format, z_border, SFU_BORDER_RENORMALIZE);
    if (!voxels->renormalizes && !(has_zero && format->skip_nan) &&
        !(has_constant && sfu_voxels_need_loading(voxels)))
        return SFU_OK;
    if (voxels->renormalizes + has_zero + has_constant > 1)
        return SFU_INVALID(
            error, "on this volume, only one of the borders %s can be used at a time",
            voxels->renormalizes ? "renormalize, zero and constant" : "zero and constant");
    voxels->inside = voxels->planes++;
    voxels->border = load_border(operation, has_constant);
    return SFU_OK;
}

/* One voxel's filtered planes. */
typedef struct window_sums {
    const double *planes;
    double scale; /* renormalizes the sums that are not divided by a weight */
} window_sums;

static void add_border(const sfu_voxels *voxels, double weight, double *planes) {
    sfu_plane_layout layout = voxels->layout;
    for (int c = 0; c < voxels->operation.format.colours; c++) {
        planes[c] += weight * voxels->border.colour;
        if (layout.divisors >= 0)
            planes[layout.divisors + c] += weight * voxels->border.divisor;
    }
    if (layout.alpha >= 0)
        planes[layout.alpha] += weight * voxels->border.alpha;
    if (layout.alpha_divisor >= 0)
        planes[layout.alpha_divisor] += weight * voxels->border.alpha_divisor;
}

/* Accounts for the part of the window that lies outside the volume. */
static window_sums complete_sums(const sfu_voxels *voxels, double *planes) {
    window_sums sums = {planes, 1};
    if (voxels->inside < 0)
        return sums;
    double inside = planes[voxels->inside], outside = voxels->weights.sum - inside;
    if (voxels->renormalizes)
        sums.scale = voxels->weights.sum / inside;
    else if (fabs(outside) > LEAST_OUTSIDE * voxels->weights.magnitude)
        add_border(voxels, outside, planes);
    return sums;
}

static double divide(double sum, double weight) {
    return weight > 0 ? sum / weight : NAN;
}

static double filtered_alpha(const sfu_voxels *voxels, window_sums sums) {
    sfu_plane_layout layout = voxels->layout;
    if (layout.alpha_divisor >= 0)
        return divide(sums.planes[layout.alpha], sums.planes[layout.alpha_divisor]);
    return voxels->weights.sum == 0 ? 0
                                    : sums.planes[layout.alpha] * sums.scale / voxels->weights.sum;
}

/* The formulas are those of sfu_divides_by_alpha. `own` and `alpha` are the source voxel's. */
static double filtered_colour(const sfu_voxels *voxels, window_sums sums, int c, double own,
                              double alpha) {
    sfu_plane_layout layout = voxels->layout;
    const double *planes = sums.planes;
    bool keeps = sfu_keeps_premultiplied(&voxels->operation);
    if (layout.alpha >= 0 && voxels->weights.has_negative) {
        double hidden = isfinite(own) ? own * (voxels->weights.sum - planes[layout.alpha]) : 0;
        if (keeps && alpha == 0)
            return own == 0 ? 0 : planes[c];
        return planes[c] * (keeps ? alpha : 1) + hidden;
    }
    bool is_by_alpha = layout.alpha >= 0 && !keeps;
    if (is_by_alpha && planes[layout.alpha] == 0)
        return 0;
    if (layout.divisors >= 0)
        return voxels->weights.sum * divide(planes[c], planes[layout.divisors + c]);
    return planes[c] * (is_by_alpha ? voxels->weights.sum / planes[layout.alpha] : sums.scale);
}

static double sharpen(const sfu_voxels *voxels, window_sums sums, double blurred, double own,
                      double alpha) {
    const sfu_pointwise *pointwise = &voxels->operation.pointwise;
    if (sfu_keeps_premultiplied(&voxels->operation) && (alpha != 0 || own == 0))
        blurred = alpha == 0 ? 0 : blurred * alpha / filtered_alpha(voxels, sums);
    double detail = own - blurred;
    return fabs(detail) < pointwise->threshold ? own : own + pointwise->amount * detail;
}

/* The reverse of load_colour. */
static double store_colour(const sfu_operation *operation, const sfu_stored_nodata *nodata,
                           double colour, double alpha) {
    const sfu_format *format = &operation->format;
    if (format->linear)
        colour = format->white * encode_srgb(colour / format->white);
    bool keeps = sfu_keeps_premultiplied(operation);
    colour += operation->pointwise.offset * (keeps && isfinite(alpha) ? alpha : !keeps);
    if (format->alpha == SFU_ALPHA_PREMULTIPLIED && !keeps) {
        bool clips = !sfu_types[format->out_type].is_float && colour > format->white;
        colour = alpha == 0 ? 0 : (clips ? format->white : colour) * alpha;
    }
    colour += operation->pointwise.rounding_bias;
    if (format->has_nodata && colour >= nodata->low && colour <= nodata->high)
        return nodata->next;
    return format->has_nodata && isnan(colour) ? nodata->mark : colour;
}

static void store_voxel(const sfu_voxels *voxels, const sfu_stored_nodata *nodata, window_sums sums,
                        double *samples) {
    const sfu_operation *operation = &voxels->operation;
    const sfu_format *format = &operation->format;
    const sfu_pointwise *pointwise = &operation->pointwise;
    double old_alpha = alpha_of(format, samples), alpha = old_alpha;
    bool keeps = sfu_keeps_premultiplied(operation);
    bool filters_alpha =
        voxels->layout.alpha >= 0 && !pointwise->unsharp && !voxels->weights.has_negative;
    if (filters_alpha && !(format->preserve_nan && isnan(old_alpha))) {
        alpha = filtered_alpha(voxels, sums);
        samples[format->colours] = alpha * format->white + pointwise->rounding_bias;
    }
    bool is_invisible =
        format->alpha != SFU_ALPHA_NONE && !keeps &&
        (sfu_types[format->out_type].is_float ? alpha == 0 : samples[format->colours] < 0.5);
    for (int c = 0; c < format->colours; c++) {
        double own = filters_alpha ? 0 : load_colour(format, keeps, samples[c], old_alpha);
        double colour = filtered_colour(voxels, sums, c, own, old_alpha);
        if (pointwise->unsharp)
            colour = sharpen(voxels, sums, colour, own, old_alpha);
        if (format->preserve_nan && is_missing(format, samples[c]))
            samples[c] = format->has_nodata ? nodata->mark : NAN;
        else
            samples[c] = is_invisible ? 0 : store_colour(operation, nodata, colour, alpha);
    }
}

/* What a voxel gets whose window has no weight inside the volume. */
static void keep_voxel(const sfu_operation *operation, const sfu_stored_nodata *nodata,
                       double *samples) {
    double alpha = alpha_of(&operation->format, samples);
    for (int c = 0; c < operation->format.colours; c++)
        samples[c] = store_colour(
            operation, nodata,
            load_colour(&operation->format, sfu_keeps_premultiplied(operation), samples[c], alpha),
            alpha);
}

void sfu_voxels_store(const sfu_voxels *voxels, double *planes, size_t count, double *samples) {
    const sfu_format *format = &voxels->operation.format;
    sfu_stored_nodata nodata = sfu_stored_nodata_of(format);
    for (; count > 0; count--, samples += format->channels, planes += voxels->planes) {
        window_sums sums = complete_sums(voxels, planes);
        if (isfinite(sums.scale))
            store_voxel(voxels, &nodata, sums, samples);
        else
            keep_voxel(&voxels->operation, &nodata, samples);
    }
}
