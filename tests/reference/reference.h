/* Slow, plain definitions of the filters in double precision, with the error that each result may
 * have. They take the public parameter structs, and share no code with the library. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include <stdbool.h>

#include "sfumato.h"

/* Samples as they are stored, in the order red, green, blue, alpha. */
typedef struct ref_picture {
    sfu_type type;
    sfu_alpha alpha;
    int width, height, channels;
    double *samples;
} ref_picture;

#define REF_MAX_VALUES 4

/* What one output sample may be: within `bound` of one of the values. */
typedef struct ref_answer {
    double values[REF_MAX_VALUES];
    double bound;
    int count;
    bool zero_if_hidden; /* where the stored output alpha is 0, it must be 0 instead */
} ref_answer;

typedef struct ref_expectation {
    ref_picture shape; /* of the output; it has no samples */
    sfu_point origin;  /* the source pixel under the first output */
    ref_answer *answers;
    sfu_number nodata; /* a colour with this value stands for NaN, as the answers have it */
    bool linear;       /* the filter worked on decoded colours */
    bool non_negative; /* no result may be below 0, whatever its bound */
    bool mostly_tight; /* 99.9% of the samples must be within a quarter of their bound */
} ref_expectation;

typedef struct ref_common_params {
    SFU_COMMON_PARAMS;
} ref_common_params;

typedef struct ref_more_params {
    SFU_MORE_COMMON_PARAMS;
} ref_more_params;

typedef union ref_params {
    ref_common_params common;
    sfu_box_params box;
    sfu_gaussian_params gaussian;
    sfu_sharpen_params sharpen;
    sfu_convolve_params convolve;
    sfu_bokeh_params bokeh;
    sfu_kuwahara_params kuwahara;
    sfu_median_params median;
    sfu_morphology_params morphology;
    sfu_tophat_params tophat;
    sfu_pixelate_params pixelate;
    sfu_guided_params guided;
    sfu_bilateral_params bilateral;
    sfu_defocus_params defocus;
} ref_params;

/* One pass of a filter over the whole image, whatever the region. The parameters are valid, and
 * `weights` holds the samples of their kernel, aperture picture or guide, if they have one. */
ref_expectation ref_filter(const char *filter, const ref_params *params, const ref_picture *weights,
                           const ref_picture *source, sfu_type out_type);

/* Where the filter's parameters hold SFU_MORE_COMMON_PARAMS. */
const ref_more_params *ref_more(const char *filter, const ref_params *params);

sfu_size ref_block_size(const sfu_pixelate_params *params, const ref_picture *source);

/* Whether a mask is a weight in this filter, unless it takes a derivative. */
bool ref_mask_separates(const char *filter);
bool ref_is_derivative(const char *filter, const ref_params *params);

/* For such a filter, ref_filter with each pixel weighed by its share, before any mixing. */
ref_expectation ref_filter_weighted(const char *filter, const ref_params *params,
                                    const ref_picture *weights, const ref_picture *source,
                                    const ref_picture *shares, sfu_type out_type);

/* Each pixel's share from 0 to 1: by a mask, and by the regions of the parameters. */
ref_picture ref_mask_shares(const ref_picture *mask, bool inverts);
ref_picture ref_region_shares(const char *filter, const ref_params *params, int width, int height);

/* The first right value of each sample, as it would be stored. */
ref_picture ref_first_answers(const ref_expectation *expected);

/* Mixes an expectation with the source, by those shares. `filtered` is the finished output that it
 * stands for so far. */
void ref_limit(ref_expectation *expected, const ref_picture *source, const ref_picture *filtered,
               const ref_picture *shares);

/* A copy with NaN for each colour that equals `nodata`. */
ref_picture ref_with_nan(const ref_picture *picture, sfu_number nodata);

/* The input itself, bit for bit. */
ref_expectation ref_copy(const ref_picture *source, sfu_type out_type);

void ref_expectation_free(ref_expectation *expected);

/* Zeroed memory. Running out of it ends the test. */
void *ref_allocate(size_t count, size_t size);

ref_picture ref_picture_create(sfu_type type, int width, int height, int channels, sfu_alpha alpha);
void ref_picture_free(ref_picture *picture);

/* The value that a sample of this type would hold. */
double ref_round(sfu_type type, double value);

/* The value that a valid result gets if it would be stored as `nodata`. */
double ref_next_value(sfu_type type, double nodata);

/* The distance from a finite f16 to the next one that is further from 0. */
double ref_half_step(double value);

static inline bool ref_is_float(sfu_type type) {
    return type == SFU_F16 || type == SFU_F32 || type == SFU_F64;
}

static inline double ref_full_scale(sfu_type type) {
    return type == SFU_U8 ? 255 : type == SFU_U16 ? 65535 : type == SFU_I16 ? 32767 : 1;
}

/* Of an integer type. */
static inline double ref_lowest(sfu_type type) {
    return type == SFU_I16 ? -32768 : 0;
}

static inline int ref_colours(const ref_picture *picture) {
    return picture->channels - (picture->alpha != SFU_ALPHA_NONE);
}

static inline size_t ref_pixel_count(const ref_picture *picture) {
    return (size_t)picture->width * picture->height;
}

static inline size_t ref_sample_count(const ref_picture *picture) {
    return ref_pixel_count(picture) * picture->channels;
}

static inline size_t ref_index(const ref_picture *picture, int x, int y) {
    return ((size_t)y * picture->width + x) * picture->channels;
}

static inline double *ref_pixel(const ref_picture *picture, int x, int y) {
    return picture->samples + ref_index(picture, x, y);
}

static inline ref_answer *ref_answers(const ref_expectation *expected, int x, int y) {
    return expected->answers + ref_index(&expected->shape, x, y);
}

#endif
