/* What a back end is asked to do. Every filter is one or more operations; back ends know no filter.
 *
 * An operation loads each pixel as its format and pointwise steps say, combines the pixels in a
 * window, and stores the result. */
#ifndef SFU_OPS_OPERATION_H
#define SFU_OPS_OPERATION_H

#include "ops/format.h"
#include "ops/window.h"

/* What happens to each pixel on load and on store, in this order. */
typedef struct sfu_pointwise {
    /* Unless `highlight_gain` is 0, decoded colours are multiplied by the plane that is the job's
     * input number `gain_input`. Its values run from 1 to 1 + highlight_gain. */
    double highlight_gain;
    int gain_input;

    /* Colours count in proportion to alpha. Otherwise they are filtered straight, and alpha is
     * copied. See also sfu_divides_by_alpha. */
    bool weighs_by_alpha;

    /* Pixels also count in proportion to the job's mask, which is 1 on a zero border. Results need
     * only be accurate once they are multiplied by the mask, since a blend follows. Without
     * skipping, an output whose window holds no selected pixel keeps its input. */
    bool weighs_by_mask;

    /* The operation does that blend itself. Only where sfu_mixing_is_exact, and without an offset.
     */
    bool mixes_by_mask;

    /* The unsharp mask. With d = in - filtered, on straight, decoded colours, the result is
     * in + amount * d where |d| >= threshold, and else in. Alpha is copied. */
    bool unsharp;
    double amount, threshold;

    /* Added to the straight, encoded colours before rounding. */
    double offset;

    /* Added to colours and alpha before they are rounded, so that an exact half rounds up even if
     * its sum comes out slightly low. A method whose sums are exact can ignore it. */
    double rounding_bias;
} sfu_pointwise;

typedef struct sfu_operation {
    sfu_format format;
    sfu_pointwise pointwise;
    sfu_window window;
} sfu_operation;

/* The operation that changes nothing, from which all others start. */
static inline sfu_operation sfu_operation_on(const sfu_format *format) {
    return (sfu_operation){*format, {.weighs_by_alpha = format->alpha != SFU_ALPHA_NONE}, {0}};
}

/* Completes a weighted sum whose kernels have their weights: measures them, sets the halo, and
 * refuses a method that cannot apply. */
sfu_status sfu_operation_finish_sum(sfu_operation *operation, sfu_error *error);

/* Gives a rounding bias to an operation whose results on integers are multiples of
 * 1 / `denominator`, if exact halves are then frequent. A denominator of 0 stands for none. */
void sfu_operation_round_halves_up(sfu_operation *operation, int64_t denominator);

/* How far a weighted mean may fall below a whole level, as a share of white, in each precision. */
#define SFU_SINGLE_MEAN_ERROR 4e-6
#define SFU_DOUBLE_MEAN_ERROR 1e-11

/* Whether a mean is rounded down by an offset that allows only for the error of doubles. That of
 * floats is a quarter of a 16-bit level, so allowing for it would round a quarter of all means up.
 */
static inline bool sfu_floors_doubles(const sfu_operation *operation) {
    return operation->window.kind == SFU_WINDOW_MEAN && operation->pointwise.offset != 0 &&
           operation->format.out_type != SFU_U8;
}

void sfu_operation_free(sfu_operation *operation);

/* What an operation can ask for beyond filtering plain channels into their own type. Each method
 * lists the features that it supports, so a new feature reaches only the methods that name it. */
enum {
    SFU_FEATURE_STRAIGHT_ALPHA = 1 << 0,
    SFU_FEATURE_PREMULTIPLIED_ALPHA = 1 << 1,
    SFU_FEATURE_LINEAR_LIGHT = 1 << 2,
    SFU_FEATURE_SKIP_NAN = 1 << 3,
    SFU_FEATURE_OTHER_TYPE = 1 << 4,  /* the result's type is not the source's */
    SFU_FEATURE_OTHER_WHITE = 1 << 5, /* the source holds floats on an integer type's scale */
    SFU_FEATURE_HIGHLIGHTS = 1 << 6,
    SFU_FEATURE_UNSHARP = 1 << 7,
    SFU_FEATURE_OFFSET = 1 << 8,
    SFU_FEATURE_COLOUR_KERNELS = 1 << 9,
    SFU_FEATURE_NODATA = 1 << 10,
    SFU_FEATURE_PRESERVE_NAN = 1 << 11,
    SFU_FEATURE_MASK_WEIGHTS = 1 << 12, /* and mixing by the mask, if that is asked for */
    SFU_FEATURE_SLICES = 1 << 13        /* the footprint spans several slices of a volume */
};

unsigned sfu_operation_features(const sfu_operation *operation);

/* NULL if its window has none. */
const sfu_footprint *sfu_operation_footprint(const sfu_operation *operation);

/* 4 for a colour aperture, and otherwise 1. */
int sfu_operation_kernel_count(const sfu_operation *operation);

static inline bool sfu_has_negative_weights(const sfu_operation *operation) {
    return operation->window.kind == SFU_WINDOW_SUM &&
           operation->window.sum.kernels[0].has_negative;
}

/* Whether colours are loaded and stored premultiplied, and not straight. Linear operations do so
 * with floats, where light under alpha 0 has a meaning, and no straight form. */
bool sfu_keeps_premultiplied(const sfu_operation *operation);

/* Whether filtered colours are divided by filtered alpha. They are not if they stay premultiplied,
 * nor under negative weights, where F(a) can be 0 anywhere. There an invisible neighbour counts as
 * the output's own colour c0, and alpha is copied. For weights that sum to s:
 *
 *     colour = F(c a) + c0 (s - F(a))
 *
 * Colours that stay premultiplied are this times a0, or F(c a) where a0 is 0 and c0 a0 is not. A c0
 * that is not finite counts as 0. */
static inline bool sfu_divides_by_alpha(const sfu_operation *operation) {
    return operation->pointwise.weighs_by_alpha && !sfu_keeps_premultiplied(operation) &&
           !sfu_has_negative_weights(operation);
}

/* Whether the zero border adds to a plane of weights, and so cannot be left out of a sum. */
static inline bool sfu_zero_border_counts(const sfu_operation *operation) {
    return operation->format.border == SFU_BORDER_ZERO &&
           (operation->format.skip_nan || operation->pointwise.weighs_by_mask);
}

/* Alpha, missing data and masks are handled by normalized convolution (Knutsson and Westin 1993):
 * the weighted colours and the weights are filtered as separate planes, and then divided. The
 * colours are the first planes. These are the places of the others, each -1 if it is absent. */
typedef struct sfu_plane_layout {
    int divisors;      /* the first of one for each colour, where they cannot share one */
    int alpha;         /* if the operation weighs by it */
    int alpha_divisor; /* if alpha itself may be missing or masked */
    int mask;          /* the mask alone: alpha's divisor, or without alpha the colours' */
    int count;
} sfu_plane_layout;

/* For all of the operation's colours, or for a group of them that is filtered together. */
sfu_plane_layout sfu_lay_out_planes(const sfu_operation *operation, int colours);

#endif
