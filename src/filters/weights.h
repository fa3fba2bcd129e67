/* The rules for the weights of a caller's kernel, in two dimensions or three. */
#ifndef SFU_FILTERS_WEIGHTS_H
#define SFU_FILTERS_WEIGHTS_H

#include "base/view.h"

typedef struct sfu_weight_facts {
    double scale, divisor;    /* of every weight. The scale keeps their sum from overflowing */
    double sum, absolute_sum; /* of the weights as they are applied */
    bool has_negative;
    bool can_skip; /* the positive weights outweigh the negative ones at least three times */
} sfu_weight_facts;

/* Checks each weight, and the options that depend on them. A flat kernel is one slice.
 * `renormalizes` says whether any axis has the renormalize border. */
sfu_status sfu_measure_weights(const sfu_convolve_params *params, const sfu_volume *kernel,
                               bool renormalizes, sfu_weight_facts *facts, sfu_error *error);

/* A weight of one slice of the kernel, as it is applied. */
static inline double sfu_applied_weight(const sfu_weight_facts *facts, const sfu_view *slice,
                                        int32_t x, int32_t y) {
    return sfu_view_get(slice, x, y, 0) * facts->scale / facts->divisor;
}

#endif
