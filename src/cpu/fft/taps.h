/* A kernel as the transform sees it: folded to the size of the image, and cut into pieces. */
#ifndef SFU_CPU_FFT_TAPS_H
#define SFU_CPU_FFT_TAPS_H

#include "ops/operation.h"

/* Along one axis, weights that meet the same sample for every output become one tap, and those that
 * never meet a sample are dropped. */
typedef struct sfu_fold {
    sfu_border border;
    int32_t first, count; /* the taps lie at these offsets from the output */
} sfu_fold;

typedef struct sfu_folds {
    sfu_fold x, y;
} sfu_folds;

sfu_folds sfu_fold_kernel(const sfu_operation *operation);

/* What a weight adds to its tap. */
typedef enum sfu_tap_role {
    SFU_TAP_WEIGHT,
    SFU_TAP_SUPPORT, /* 1 unless it is 0 */
    SFU_TAP_SIGN,
    SFU_TAP_ROLES
} sfu_tap_role;

/* The taps in `piece`, row by row. `factors` has room for its width plus its height. */
void sfu_fold_taps(const sfu_kernel *kernel, const sfu_folds *folds, sfu_rect piece,
                   sfu_tap_role role, double *factors, double *taps);

/* For a kernel that has factors: the row of `piece`, then its column. */
void sfu_fold_factors(const sfu_kernel *kernel, const sfu_folds *folds, sfu_rect piece,
                      sfu_tap_role role, double *factors);

#endif
