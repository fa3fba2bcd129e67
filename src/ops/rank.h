/* What the back ends agree on about a rank (see sfu_rank in window.h). */
#ifndef SFU_OPS_RANK_H
#define SFU_OPS_RANK_H

#include "ops/operation.h"

/* The limits of a footprint's bounds: their pixels, and their rows in all slices together. */
#define SFU_RANK_MOST_PIXELS (1 << 20)
#define SFU_RANK_MOST_ROWS (1 << 14)

/* The number, from 0, of the result among `count` samples in order. */
static inline int32_t sfu_rank_among(const sfu_rank *rank, int32_t count) {
    return SFU_MIN(count - 1, (int32_t)(count * rank->percentile / 100));
}

/* Whether any sample of a window can be missing, invisible, or left out by the border. */
static inline bool sfu_rank_may_have_gaps(const sfu_operation *operation) {
    const sfu_format *format = &operation->format;
    return sfu_may_be_non_finite(format) || format->alpha != SFU_ALPHA_NONE ||
           format->border == SFU_BORDER_RENORMALIZE ||
           operation->window.rank.footprint.may_lack_slices;
}

#endif
