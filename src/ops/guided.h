/* The guided filter (He, Sun and Tang, "Guided Image Filtering", IEEE TPAMI 35, 2013).
 *
 * In the square around each pixel, a colour p is fitted as a linear function of the guide I. Each
 * output then takes the mean of the fits that cover it:
 *
 *     a = (cov(I) + epsilon)^-1 cov(I, p)        b = mean(p) - a . mean(I)
 *     out = mean(a) . I + mean(b)
 *
 * Each of these means follows the border, and weighs a pixel by its alpha, clamped to [0, 1]. A
 * pixel has no weight if it is skipped for a missing sample, its own or its guide's. Where the
 * guide is missing there is no I: valid colours are kept, and missing ones get mean(mean(p)). Alpha
 * is copied.
 *
 * The guide is the job's first input, whose colours are taken as they are stored, or else the
 * source. Since that is known only when a job runs, so is the number of planes to sum. */
#ifndef SFU_OPS_GUIDED_H
#define SFU_OPS_GUIDED_H

#include "base/error.h"
#include "ops/backend.h"

#define SFU_MAX_FIT_CHANNELS 3

/* The colours are fitted in groups, each to some channels of the guide. */
typedef struct sfu_fit_shape {
    int guides, colours; /* in one group: 1 or 3 of each */
    bool is_self;        /* the colours are their own guide */
    bool is_paired;      /* group i has the guide's channel i; otherwise all share its channels */
} sfu_fit_shape;

static inline sfu_status sfu_find_fit_shape(const sfu_format *format, const sfu_view *guide,
                                            sfu_fit_shape *shape, sfu_error *error) {
    const sfu_image *image = &guide->image;
    bool is_self = image->channels == 0;
    int guides = is_self ? format->colours : image->channels - (image->alpha != SFU_ALPHA_NONE);
    *shape = (sfu_fit_shape){guides == 3 ? 3 : 1, format->colours == 3 ? 3 : 1, is_self,
                             guides != 1 && guides != 3};
    if (shape->is_paired && guides != format->colours)
        return SFU_INVALID(
            error, "the guide has %d colours; it must have 1, 3 or as many as the image, %d",
            guides, format->colours);
    return SFU_OK;
}

/* The planes to sum: first I, the lower triangle of I I, p and I p; then a and b. Self-guided, p is
 * I, and a is a symmetric matrix. */
static inline int sfu_moment_planes(sfu_fit_shape shape) {
    int own = shape.guides + shape.guides * (shape.guides + 1) / 2;
    return own + (shape.is_self ? 0 : (1 + shape.guides) * shape.colours);
}

static inline int sfu_slope_planes(sfu_fit_shape shape) {
    return shape.is_self ? shape.guides * (shape.guides + 1) / 2 : shape.guides * shape.colours;
}

static inline int sfu_fit_planes(sfu_fit_shape shape) {
    return sfu_slope_planes(shape) + shape.colours;
}

/* The value of white in the guide. */
static inline double sfu_guide_white(const sfu_format *format, const sfu_view *guide) {
    return guide->image.channels ? sfu_types[guide->image.type].white : format->white;
}

/* The radius along each axis. It is cut to the image's size where more would add nothing. */
static inline sfu_point sfu_fit_radius(const sfu_operation *operation) {
    return (sfu_point){operation->window.halo.left / 2, operation->window.halo.top / 2};
}

/* Whether single precision is enough for a guide that stays within `extent` of a known value, as a
 * share of white. The rounding of its variances is then below a hundredth of epsilon. */
static inline bool sfu_fit_suits_single(const sfu_operation *operation, double extent) {
    return extent * extent <= 2500 * operation->window.guided.epsilon;
}

#endif
