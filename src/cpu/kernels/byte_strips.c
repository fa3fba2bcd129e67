#include "cpu/kernels/byte_strips.h"

#include "cpu/kernels/pairs.h"
#include "cpu/simd/real.h"

_Static_assert(sizeof(real) == sizeof(uint32_t), "words are transposed as reals");

#define EACH(i, count) UNROLL for (int i = 0; i < (count); i++)

/* Sums of the two pairs, and of the guides' squares. */
typedef struct sums {
    vu16 pairs[2];
    vi32 energy;
} sums;

typedef struct square {
    vi32 score; /* n^2 times the variance */
    vu32 mean;
} square;

INLINE square better(square earlier, square later) {
    vi32 stays = earlier.score < later.score;
    return (square){select_i32(stays, earlier.score, later.score),
                    select_u32(stays, earlier.mean, later.mean)};
}

/* The sum of the products of the guides among `a` and `b`. */
INLINE vi32 guide_products(int pairs, bool guide_on_top, const vu16 a[2], const vu16 b[2]) {
    if (guide_on_top)
        return dot_i16((vi16)((vu32)a[1] & 0xFFFF0000), (vi16)b[1]);
    vi32 sum = {0};
    EACH(p, pairs) {
        sum += dot_i16((vi16)a[p], (vi16)b[p]);
    }
    return sum;
}

/* Moves a column down a row, and the square right by that column. */
INLINE void advance(int pairs, bool guide_on_top, vu32 in, vu32 out, sums *column,
                    const sums *passed, sums *total) {
    vu16 changes[2] = {0}, both[2] = {0};
    EACH(p, pairs) {
        vu16 a = pairs == 1 ? (vu16)in : pair_of(in, p),
             b = pairs == 1 ? (vu16)out : pair_of(out, p);
        changes[p] = a - b;
        both[p] = a + b;
        total->pairs[p] += column->pairs[p] += changes[p];
        total->pairs[p] -= passed->pairs[p];
    }
    total->energy += column->energy += guide_products(pairs, guide_on_top, changes, both);
    total->energy -= passed->energy;
}

INLINE void step_with(int pairs, bool guide_on_top, sfu_byte_strips strips,
                      const uint32_t *entering, uint32_t *chosen, int32_t count) {
    /* Pixels go in and out in fours, so a strip may start up to three pixels before its halo. */
    ptrdiff_t length = (count + 4 * LANES32 - 1) / (4 * LANES32) * 4;
    ptrdiff_t halo = strips.side - 1 + strips.gap, lead = (halo + 3) / 4 * 4;
    ptrdiff_t block_stride = 4 * length * (ptrdiff_t)sizeof *entering;
    entering -= lead - halo;
    chosen -= lead;

    int32_t area = strips.side * strips.side;
    pair_divider divider = pair_divider_for(area);
    sums total = {0}, *passed = strips.columns, *column = passed + strips.side;
    vu32 *leaving = strips.leaving;
    square *upper = strips.upper, *recent = strips.recent;
    for (ptrdiff_t x = 0; x < lead + length; x += 4) {
        vf32 four[4];
        EACH(i, 4) {
            four[i] = (vf32)load_blocks(entering + i * length + x, block_stride);
        }
        EACH(i, 4) {
            __builtin_prefetch(strips.ahead[i / 2] + i % 2 * 64, 0, 2);
        }
        EACH(i, 2) {
            strips.ahead[i] += strips.ahead_step[i] * 4 * LANES32;
        }
        transpose_blocks_real(four);
        EACH(i, 4) {
            advance(pairs, guide_on_top, (vu32)four[i], leaving[i], column + i, passed + i, &total);
            leaving[i] = (vu32)four[i];
            square right = {total.energy * area -
                                guide_products(pairs, guide_on_top, total.pairs, total.pairs),
                            {0}};
            EACH(p, pairs) {
                right.mean |= pair_mean(divider, total.pairs[p], p);
            }
            square lower = better(recent[(size_t)(x + i - strips.gap) % SFU_RECENT_SQUARES], right);
            recent[(size_t)x % SFU_RECENT_SQUARES + i] = right;
            four[i] = (vf32)better(upper[i], lower).mean;
            upper[i] = lower;
        }
        column += 4, passed += 4, leaving += 4, upper += 4;
        if (x < lead)
            continue;
        transpose_blocks_real(four);
        EACH(i, 4) {
            store_blocks(chosen + i * length + x, block_stride, (vu8)four[i]);
        }
    }
}

static void step(const sfu_byte_strips *strips, const uint32_t *entering, uint32_t *chosen,
                 int32_t count) {
    if (strips->guide_on_top)
        step_with(2, true, *strips, entering, chosen, count);
    else if (strips->one_channel)
        step_with(1, false, *strips, entering, chosen, count);
    else
        step_with(2, false, *strips, entering, chosen, count);
}

const sfu_byte_strips_kernels KERNEL_TABLE(byte_strips) = {step};
