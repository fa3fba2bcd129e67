/* The weights of a batch of an exact window's offsets. For sectors_simd.c only.
 *
 * An offset has weight in only a few sectors, and in much the same ones for neighbouring pixels, so
 * a sector gets a list of the offsets that any lane gives weight to. The opposite sector has the
 * opposite offsets with the same weights, and needs no list. */
#ifndef SFU_CPU_KUWAHARA_SECTORS_PAIRS_H
#define SFU_CPU_KUWAHARA_SECTORS_PAIRS_H

#include "cpu/kuwahara/sectors_weights.h"

/* An offset in samples, above 16 bits that say where its pair's factor lies, in bytes. They share
 * an integer so that one store appends them. */
typedef int64_t tap;

INLINE tap tap_of(ptrdiff_t offset, size_t pair) {
    return (tap)offset * 65536 + (tap)(pair * sizeof(vreal));
}

/* Only near the middle can both offsets of a pair have a share in one sector. */
typedef struct tap_list {
    vreal shares[2 * SFU_TAP_BATCH + 1];
    tap taps[2 * SFU_TAP_BATCH + 1];
} tap_list;

/* The offsets of a pair have one factor. */
typedef struct tap_batch {
    vreal factors[SFU_TAP_BATCH], heights[SFU_TAP_BATCH];
    tap_list lists[AXES];
    size_t lengths[AXES];
    int32_t pairs;
} tap_batch;

_Static_assert(sizeof(tap_batch) <= SFU_TAP_BYTES, "a batch must fit its scratch");
_Static_assert(SFU_TAP_BATCH *SFU_MAX_VECTOR_BYTES <= 65536, "a factor's place must fit 16 bits");
_Static_assert(SFU_TAP_BATCH % AT_ONCE == 0, "overshooting must stay within the batch");

INLINE void clear_batch(tap_batch *batch) {
    batch->pairs = 0;
    memset(batch->lengths, 0, sizeof batch->lengths);
}

/* Starts with the pixel itself, which has the same share in every sector. */
INLINE void start_batch(tap_batch *batch, const sector_axes *sectors) {
    batch->pairs = 1;
    batch->heights[0] = splat_real(2 * sectors->peak);
    batch->factors[0] = splat_real(SFU_SECTORS);
    UNROLLED(i, AXES) {
        batch->lists[i].shares[0] = splat_real(1);
        batch->lists[i].taps[0] = tap_of(0, 0);
        batch->lengths[i] = 1;
    }
}

/* Returns the share. To avoid a branch, the entry is always written, but the list grows only if
 * some lane may have a share. */
INLINE vreal append(tap_list *list, size_t *length, vreal root, tap where) {
    vreal share = max_real(root, splat_real(0));
    share *= share;
    list->shares[*length] = share;
    list->taps[*length] = where;
    *length += !all_negative_real(root);
    return share;
}

/* Appends the offsets from (dx, dy) rightward, and their opposites. */
INLINE void weigh(tap_batch *batch, const sector_axes *sectors, const sfu_tap_strips *taps,
                  int32_t dx, int32_t dy, int32_t count) {
    vreal along[AXES];
    size_t lengths[AXES];
    UNROLLED(i, AXES) {
        along[i] = fma_real(sectors->per_x[i], splat_real((real)dx), sectors->per_y[i] * (real)dy);
        lengths[i] = batch->lengths[i];
    }
    const vreal peak = splat_real(sectors->peak);
    ptrdiff_t offset = dy * taps->row_stride + (ptrdiff_t)dx * BLOCK_LANES;
    size_t pair = batch->pairs;
    batch->pairs += count;
    for (size_t end = pair + count; pair < end; pair++, offset += BLOCK_LANES) {
        const tap forth = tap_of(offset, pair), back = tap_of(-offset, pair);
        vreal height[AXES], total[2];
        batch->heights[pair] = find_heights(along, peak, height);
        UNROLLED(i, AXES) {
            vreal forward = height[i] + along[i], backward = height[i] - along[i], share;
            along[i] += sectors->per_x[i];
            share = append(&batch->lists[i], &lengths[i], forward, forth);
            share += append(&batch->lists[i], &lengths[i], backward, back);
            total[i % 2] = i < 2 ? share : total[i % 2] + share;
        }
        batch->factors[pair] = total[0] + total[1];
    }
    UNROLLED(i, AXES) {
        batch->lengths[i] = lengths[i];
    }
}

/* Each list gets one more tap, which may be read. */
static void finish_batch(tap_batch *batch, const sector_axes *sectors) {
    finish_factors(batch->factors, batch->heights, batch->pairs, sectors);
    UNROLLED(i, AXES) {
        batch->lists[i].taps[batch->lengths[i]] = tap_of(0, 0);
    }
}

INLINE ptrdiff_t offset_of(const tap_list *list, size_t index) {
    return (ptrdiff_t)(list->taps[index] >> 16);
}

INLINE vreal weight_of(const tap_batch *batch, const tap_list *list, size_t index) {
    const char *factor = (const char *)batch->factors + (uint16_t)list->taps[index];
    return list->shares[index] * *(const vreal *)factor;
}

#endif
