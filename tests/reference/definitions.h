/* What the reference's own files share. */
#ifndef TESTS_REFERENCE_DEFINITIONS_H
#define TESTS_REFERENCE_DEFINITIONS_H

#include <math.h>
#include <stdlib.h>

#include "reference/reference.h"

/* ---- Pixels and answers -------------------------------------------------------------------- */

/* The picture that filters work on: straight colours, decoded if `linear`, on the source's scale.
 */
ref_picture ref_straighten(const ref_picture *source, bool linear);

/* Linear filters take the colours of premultiplied floats as they are. */
static inline bool ref_stays_premultiplied(const ref_picture *picture) {
    return picture->alpha == SFU_ALPHA_PREMULTIPLIED && ref_is_float(picture->type);
}

/* The picture that a linear filter works on: as above, or with such colours as they are, except
 * that those under alpha 0 must be finite to count. */
ref_picture ref_linear_input(const ref_picture *source, bool linear);

/* Multiplies the colours of a straight picture by their opacity. */
void ref_premultiply(ref_picture *picture);

/* From 0 to 1; 1 without alpha. */
double ref_opacity(const ref_picture *picture, const double *pixel);

/* The largest finite magnitude below `limit`. */
double ref_largest(const double *values, size_t count, double limit);

/* An expectation with no answers yet. */
ref_expectation ref_expect(const ref_picture *source, sfu_type out_type, bool linear, int width,
                           int height);

/* The error allowed in a sum of samples up to `largest`, whose |weights| add up to `gain`. */
double ref_bound(const ref_expectation *expected, double gain, double largest);

/* A straight, decoded colour on its way to the output. */
typedef struct ref_colour {
    double value, opacity;
    double offset; /* added once it is encoded */
    double bound;  /* on colour times opacity */
} ref_colour;

/* Each adds a right value to an answer. */
void ref_accept(const ref_expectation *expected, ref_answer *answer, double value, double bound);
void ref_accept_colour(const ref_expectation *expected, sfu_type source_type, ref_answer *answer,
                       ref_colour colour);

/* Adds a whole pixel, given straight and decoded. Hidden colours must then be 0. */
void ref_accept_pixel(ref_expectation *expected, const ref_picture *source, int x, int y,
                      const double *pixel, double bound);

/* The same for a linear filter, whose pixel is in the form of ref_linear_input. */
void ref_accept_linear_pixel(ref_expectation *expected, const ref_picture *source, int x, int y,
                             const double *pixel, double bound);

/* Makes the source's pixel the only answer for the output (x, y). */
void ref_keep_input(ref_expectation *expected, const ref_picture *source, int x, int y);

/* ---- Kernels ------------------------------------------------------------------------------- */

/* A correlation. The true weights are these over `divisor`, which keeps integer means exact. */
typedef struct ref_kernel {
    int width, height;
    sfu_point anchor;
    double divisor;
    double *weights;      /* row by row, or NULL if it is given as factors */
    double *row, *column; /* weight(x, y) = row[x] * column[y] */
} ref_kernel;

ref_kernel ref_kernel_create(int width, int height);
ref_kernel ref_box_kernel(int width, int height);
ref_kernel ref_gaussian_kernel(double sigma_x, double sigma_y);
ref_kernel ref_derivative_kernel(sfu_pair sigma, sfu_pair order, sfu_pair truncate);
void ref_kernel_flip(ref_kernel *kernel);
void ref_kernel_free(ref_kernel *kernel);

/* Of the weights before the divisor, or of their magnitudes. */
double ref_kernel_sum(const ref_kernel *kernel, bool magnitudes);
bool ref_kernel_has_negative(const ref_kernel *kernel);

/* Folds an index until it is inside, or gives -1. */
int ref_fold(sfu_border border, int index, int length);

/* The border of each axis. `value` is the stored colour of a constant one, or NaN if it is missing.
 */
typedef struct ref_borders {
    sfu_border x, y;
    double value;
} ref_borders;

static inline bool ref_has_border(ref_borders borders, sfu_border border) {
    return borders.x == border || borders.y == border;
}

/* The border that decides what lies at a place whose folded column or row is -1. In a corner,
 * renormalize comes before zero, and zero before constant. */
sfu_border ref_border_at(ref_borders borders, int column, int row);

/* A picture of the constant border's one pixel, which is opaque. */
ref_picture ref_constant_pixel(ref_borders borders, const ref_picture *like);

/* What a plane holds on the zero border and on the constant one. Under renormalize it holds 0. */
typedef struct ref_outside {
    double zero, constant;
} ref_outside;

/* Replaces a plane with its weighted sums, before the divisor. A weight of 0 takes no notice of its
 * sample. */
void ref_correlate_within(double *plane, int width, int height, const ref_kernel *kernel,
                          ref_borders borders, ref_outside outside);

/* The same with one border. */
void ref_correlate(double *plane, int width, int height, const ref_kernel *kernel,
                   sfu_border border, double outside);

/* The aperture for one channel of a colour image, or for REF_GREY, as a convolution. Pictures turn
 * by quarters only, since other angles have no one right resampling. */
#define REF_GREY (-1)
ref_kernel ref_aperture(const sfu_bokeh_params *params, const ref_picture *picture, int channel);

/* The footprint of the median or of morphology, whose parameters start alike, as weights of 1 and
 * 0. `picture` is NULL unless the footprint was given as one. */
ref_kernel ref_footprint(const ref_params *params, const ref_picture *picture);

/* ---- Filters ------------------------------------------------------------------------------- */

typedef struct ref_sum {
    const ref_kernel *kernels; /* one for each channel, all of one size */
    const ref_picture *shares; /* each pixel's weight by a mask, or NULL */
    ref_borders borders;
    bool linear, skip_nan, has_nodata, valid;
    bool is_box, round_down;
    bool soft_support; /* rounding decides whether the outermost weights are 0 */
    double offset;
    double highlight_gain, highlight_threshold, lens_radius;
    bool unsharp;
    double amount, threshold;
} ref_sum;

/* Multiplies the colours that `sum` is to filter by the gains of the source's highlights. */
void ref_boost_highlights(const ref_sum *sum, const ref_picture *source, ref_picture *decoded);

ref_expectation ref_weighted_sum(const ref_sum *sum, const ref_picture *source, sfu_type out_type);
ref_expectation ref_blocks(sfu_size block, bool linear, bool skip_nan, const ref_picture *source,
                           sfu_type out_type);
ref_expectation ref_quadrants(const sfu_kuwahara_params *params, bool linear,
                              const ref_picture *source, sfu_type out_type);
ref_expectation ref_sectors(const sfu_kuwahara_params *params, bool linear,
                            const ref_picture *source, sfu_type out_type);

ref_expectation ref_median(const ref_params *params, ref_borders borders, sfu_nan nan, bool linear,
                           const ref_picture *picture, const ref_picture *source,
                           sfu_type out_type);

bool ref_is_morphology(const char *filter);
ref_expectation ref_morphology(const char *filter, const ref_params *params, ref_borders borders,
                               sfu_nan nan, bool linear, const ref_picture *picture,
                               const ref_picture *source, sfu_type out_type);

static inline double ref_number(sfu_number number, double otherwise) {
    return number.is_set ? number.value : otherwise;
}

/* What guided and bilateral take from the common parameters. */
typedef struct ref_edges {
    ref_borders borders;
    bool linear, skip_nan;
    sfu_type out_type;
} ref_edges;

/* `guide` may be NULL. */
ref_expectation ref_guided(const sfu_guided_params *params, const ref_edges *edges,
                           const ref_picture *guide, const ref_picture *source);
ref_expectation ref_bilateral(const sfu_bilateral_params *params, const ref_edges *edges,
                              const ref_picture *source);

static inline int ref_bilateral_radius(const sfu_bilateral_params *params) {
    double sigma = ref_number(params->sigma, 3);
    return sigma == 0 ? 0 : (int)ref_number(params->radius, fmin(ceil(2 * sigma), 64));
}

static inline double ref_clamp(double value, double low, double high) {
    return value < low ? low : value > high ? high : value;
}

#endif
