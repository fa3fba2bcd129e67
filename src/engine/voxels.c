#include "engine/voxels.h"

#include <math.h>

/* A smaller share of a window's weight outside the volume is only a rounding error. */
#define LEAST_OUTSIDE 1e-12

sfu_voxels sfu_voxels_of(const sfu_operation *operation, double sum, bool has_negative,
                         bool is_separable) {
    sfu_plane_layout layout = sfu_lay_out_planes(operation, operation->format.colours);
    bool has_inside = sfu_zero_border_counts(operation) ||
                      (operation->format.border == SFU_BORDER_RENORMALIZE && !is_separable);
    return (sfu_voxels){*operation,
                        sum,
                        has_negative,
                        layout,
                        has_inside ? layout.count : -1,
                        layout.count + has_inside};
}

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

/* One voxel's filtered planes, and what the border adds to them. */
typedef struct window_sums {
    const double *planes;
    double scale;   /* renormalizes the sums that are not divided by a weight */
    double outside; /* the weight of the zero border, whose samples are valid */
} window_sums;

static window_sums sums_of(const sfu_voxels *voxels, const double *planes) {
    window_sums sums = {planes, 1, 0};
    if (voxels->inside < 0)
        return sums;
    double inside = planes[voxels->inside];
    if (voxels->operation.format.border == SFU_BORDER_RENORMALIZE)
        sums.scale = voxels->sum / inside;
    else if (fabs(voxels->sum - inside) > LEAST_OUTSIDE * voxels->sum)
        sums.outside = voxels->sum - inside;
    return sums;
}

static double divide(double sum, double weight) {
    return weight > 0 ? sum / weight : NAN;
}

static double filtered_alpha(const sfu_voxels *voxels, window_sums sums) {
    sfu_plane_layout layout = voxels->layout;
    if (layout.alpha_divisor >= 0)
        return divide(sums.planes[layout.alpha], sums.planes[layout.alpha_divisor] + sums.outside);
    return voxels->sum == 0 ? 0 : sums.planes[layout.alpha] * sums.scale / voxels->sum;
}

/* The formulas are those of sfu_divides_by_alpha. `own` and `alpha` are the source voxel's. */
static double filtered_colour(const sfu_voxels *voxels, window_sums sums, int c, double own,
                              double alpha) {
    sfu_plane_layout layout = voxels->layout;
    const double *planes = sums.planes;
    bool keeps = sfu_keeps_premultiplied(&voxels->operation);
    if (layout.alpha >= 0 && voxels->has_negative) {
        double hidden = isfinite(own) ? own * (voxels->sum - planes[layout.alpha]) : 0;
        if (keeps && alpha == 0)
            return own == 0 ? 0 : planes[c];
        return planes[c] * (keeps ? alpha : 1) + hidden;
    }
    bool is_by_alpha = layout.alpha >= 0 && !keeps;
    if (is_by_alpha && planes[layout.alpha] == 0)
        return 0;
    if (layout.divisors >= 0) {
        double outside = is_by_alpha ? 0 : sums.outside; /* with alpha it is transparent */
        return voxels->sum * divide(planes[c], planes[layout.divisors + c] + outside);
    }
    return planes[c] * (is_by_alpha ? voxels->sum / planes[layout.alpha] : sums.scale);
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
    bool filters_alpha = voxels->layout.alpha >= 0 && !pointwise->unsharp && !voxels->has_negative;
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

void sfu_voxels_store(const sfu_voxels *voxels, const double *planes, size_t count,
                      double *samples) {
    const sfu_format *format = &voxels->operation.format;
    sfu_stored_nodata nodata = sfu_stored_nodata_of(format);
    for (; count > 0; count--, samples += format->channels, planes += voxels->planes) {
        window_sums sums = sums_of(voxels, planes);
        if (isfinite(sums.scale))
            store_voxel(voxels, &nodata, sums, samples);
        else
            keep_voxel(&voxels->operation, &nodata, samples);
    }
}
