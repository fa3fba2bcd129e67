/* The weights of a batch of offsets. For sectors_simd.c only.
 *
 * An offset has weight in only a few sectors, and in much the same ones for neighbouring pixels, so
 * a sector gets a list of the offsets that any lane gives weight to. The opposite sector has the
 * opposite offsets with the same weights, and needs no list. */
#ifndef SFU_CPU_KUWAHARA_SECTORS_WEIGHTS_H
#define SFU_CPU_KUWAHARA_SECTORS_WEIGHTS_H

#include "cpu/kuwahara/sectors_ellipses.h"

/* The coefficients of a polynomial for (exp(pi r) - 1) / (pi r) on 0..1, within 2e-4 or 4e-11. */
#if REAL_BITS == 32
static const real radial_terms[] = {0.99986962f, 1.5825651f,   1.4841008f,
                                    2.0466295f,  -0.67604331f, 1.6093625f};
#else
static const real radial_terms[] = {0.999999999971693,  1.57079633602653,     1.64493357623885,
                                    1.29193824289149,   0.811637674793197,    0.425662697077672,
                                    0.188342810605959,  0.08082983817592,     0.0166166385925791,
                                    0.0180801769485008, -0.00383142810569604, 0.00259478853280752};
#endif

/* A reciprocal that is about as precise as the polynomial. */
INLINE vreal inverse_of(vreal value) {
#if REAL_BITS == 32
    return rough_inverse_f32(value);
#else
    return 1 / value;
#endif
}

/* Sector i + AXES lies opposite sector i. */
enum { AXES = SFU_SECTORS / 2 };

/* Factors are finished this many at a time, which may overshoot. */
enum { AT_ONCE = 4 };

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

/* A tap's weight in a sector is its share k_i there, times the factor of its pair of offsets,
 * which is the radial weight over the sum of all eight shares. */
typedef struct tap_batch {
    vreal factors[SFU_TAP_BATCH]; /* at first the sums of the shares */
    vreal heights[SFU_TAP_BATCH]; /* 2 eta zeta - (eta rho)^2 */
    tap_list lists[AXES];
    size_t lengths[AXES];
    int32_t pairs;
} tap_batch;

_Static_assert(sizeof(tap_batch) <= SFU_TAP_BYTES, "a batch must fit its scratch");
_Static_assert(SFU_TAP_BATCH *SFU_MAX_VECTOR_BYTES <= 65536, "a factor's place must fit 16 bits");
_Static_assert(SFU_TAP_BATCH % AT_ONCE == 0, "overshooting must stay within the batch");

/* An offset (dx, dy) lies at dx * per_x[i] + dy * per_y[i] along the middle of sector i. The disc
 * has a radius of eta here, so that a share is the square of peak + along - aside^2. */
typedef struct sector_axes {
    vreal per_x[AXES], per_y[AXES];
    real peak;
    real rim_slope, rim_offset; /* take a height to 1 - rho^2 */
} sector_axes;

INLINE void spread_axes(vreal u, vreal v, vreal axes[AXES]) {
    axes[0] = u, axes[1] = (v + u) * (real)M_SQRT1_2;
    axes[2] = v, axes[3] = (v - u) * (real)M_SQRT1_2;
}

/* The rim is moved in a little, so that rounding gives no weight to an offset right on it. */
INLINE void set_axes(sector_axes *sectors, const ellipse *window, sfu_sector_shape shape) {
    real eta = (real)shape.eta;
    disc_map map = onto_disc(window);
    spread_axes(map.u_per_x * eta, map.v_per_x * eta, sectors->per_x);
    spread_axes(map.u_per_y * eta, map.v_per_y * eta, sectors->per_y);
    sectors->peak = (real)(shape.eta * shape.zeta);
    sectors->rim_slope = (real)(1 / (shape.eta * shape.eta));
    sectors->rim_offset = (real)(1 - 0x1p-40 - 2 * shape.zeta / shape.eta);
}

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
    const ptrdiff_t across = tap_stride(taps);
    ptrdiff_t offset = dy * taps->row_stride + dx * across;
    size_t pair = batch->pairs;
    batch->pairs += count;
    for (size_t end = pair + count; pair < end; pair++, offset += across) {
        const tap forth = tap_of(offset, pair), back = tap_of(-offset, pair);
        vreal height[AXES], total[2];
        UNROLLED(i, AXES) {
            vreal aside = along[(i + 2) % AXES];
            height[i] = fnma_real(aside, aside, peak);
            KEEP_IN_REGISTER(height[i]);
        }
        batch->heights[pair] = height[0] + height[2];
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

/* Makes the last `count` pairs count for this many of the finest blocks. */
INLINE void set_area(tap_batch *batch, int32_t count, real area) {
    for (int32_t pair = batch->pairs - count; pair < batch->pairs; pair++)
        batch->factors[pair] *= 1 / area;
}

/* Multiplies in the radial weight, exp(-pi rho^2) - exp(-pi), up to a constant factor. Its long
 * chain of operations would stall the loop above. Each list gets one more tap, which may be read.
 */
static void finish_batch(tap_batch *batch, const sector_axes *sectors) {
    enum { LAST = SFU_COUNT(radial_terms) - 1 };
    const vreal slope = splat_real(sectors->rim_slope), rim = splat_real(sectors->rim_offset);
    for (ptrdiff_t pair = 0, end = batch->pairs; pair < end; pair += AT_ONCE) {
        vreal inside[AT_ONCE], sums[AT_ONCE], ratios[AT_ONCE];
        UNROLLED(k, AT_ONCE) {
            inside[k] = max_real(fma_real(batch->heights[pair + k], slope, rim), splat_real(0));
            /* Only far outside the disc does no sector have a share. */
            ratios[k] = inside[k] * inverse_of(batch->factors[pair + k] + (real)1e-30);
            KEEP_IN_REGISTER(ratios[k]);
            sums[k] = splat_real(radial_terms[LAST]);
        }
        UNROLLED(i, LAST) {
            UNROLLED(k, AT_ONCE) {
                sums[k] = fma_real(sums[k], inside[k], splat_real(radial_terms[LAST - 1 - i]));
                KEEP_IN_REGISTER(sums[k]);
            }
        }
        UNROLLED(k, AT_ONCE) {
            batch->factors[pair + k] = sums[k] * ratios[k];
        }
    }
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
