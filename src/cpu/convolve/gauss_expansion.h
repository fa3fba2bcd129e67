/* A truncated Gaussian along one axis, as the tables of the fast Gauss transform.
 *
 * The axis is cut into blocks. The windows of all outputs in one block hold the same whole blocks,
 * and differ only in how much they hold of a tail on either side:
 *
 *     | tail | block | ... | the outputs' block | ... | block | tail |
 *
 * Between two blocks the weights are a polynomial in the input's place times one in the output's,
 * fitted by least squares. In a tail they are a sum of two products of positive factors.
 *
 * The errors of an output's weights add up to at most 4e-6, and none is 1.5% of its own weight.
 * With coarse blocks, which are quicker, these figures are 1.5e-5 and 3%. With fine blocks, the
 * sum is under 5.7e-7. */
#ifndef SFU_CPU_CONVOLVE_GAUSS_EXPANSION_H
#define SFU_CPU_CONVOLVE_GAUSS_EXPANSION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SFU_GAUSS_ORDER 6
#define SFU_GAUSS_TAIL_RANK 2

/* The fewest blocks that fit in the radius. */
typedef enum sfu_gauss_blocks {
    SFU_COARSE_BLOCKS = 4,
    SFU_USUAL_BLOCKS = 5,
    SFU_FINE_BLOCKS = 7
} sfu_gauss_blocks;

/* Below these, a block would have fewer samples than there are polynomials. */
#define SFU_LEAST_GAUSS_SIGMA 8
#define SFU_LEAST_FINE_GAUSS_SIGMA 10.25

/* Row s of the tail before the blocks weighs the sum of input[k] of s times output[k] of t in each
 * output t <= s. The tail after them is its mirror image. */
typedef struct sfu_gauss_tail_weights {
    float input[SFU_GAUSS_TAIL_RANK], output[SFU_GAUSS_TAIL_RANK];
} sfu_gauss_tail_weights;

typedef struct sfu_gauss_expansion {
    int32_t block, tail; /* their lengths */
    int32_t reach;       /* whole blocks on each side, so the radius is reach * block + tail */

    /* The orthogonal polynomials at each place in a block. The first is 1. */
    float (*basis)[SFU_GAUSS_ORDER];

    /* [k][j][i] is the share of moment j, of the block k further on, in coefficient i. For k = 0
     * it is halved, since that block is added to itself. */
    float (*translations)[SFU_GAUSS_ORDER][SFU_GAUSS_ORDER];

    sfu_gauss_tail_weights *tail_weights;
} sfu_gauss_expansion;

/* Only the lengths and the reach. */
sfu_gauss_expansion sfu_gauss_expansion_shape(double sigma, sfu_gauss_blocks blocks);

/* False if memory ran out. Free it in either case. */
bool sfu_gauss_expansion_create(sfu_gauss_expansion *axis, double sigma, sfu_gauss_blocks blocks);
void sfu_gauss_expansion_free(sfu_gauss_expansion *axis);

#endif
