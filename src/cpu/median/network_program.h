/* A selection network held as data, which works on a chunk of a row at a time.
 *
 * Stores limit such a network, so its wires are sorted blocks of keys, and each comparator merges
 * two blocks in registers and splits the result (Knuth, The Art of Computer Programming, exercise
 * 5.3.4-38). Its memory holds a chunk of the largest key, then the input rows, then blocks. */
#ifndef SFU_CPU_MEDIAN_NETWORK_PROGRAM_H
#define SFU_CPU_MEDIAN_NETWORK_PROGRAM_H

#include "ops/footprint.h"

/* The bytes of each row that one pass over the comparators computes. */
#define SFU_NETWORK_CHUNK 128

/* The chunks in a block. */
#define SFU_NETWORK_BLOCK 8

/* The most samples in a window. */
#define SFU_NETWORK_MOST_AREA 1024

typedef enum sfu_step_kind {
    SFU_STEP_SORT,  /* makes a block of the operands from number `first` on */
    SFU_STEP_MERGE, /* merges the blocks `first` and `second` into two */
    SFU_STEP_SELECT /* takes `second` pairs of operands, and finds the least of their maxima */
} sfu_step_kind;

/* Blocks and operands are offsets in bytes. A result that nothing needs has offset 0. */
typedef struct sfu_network_step {
    sfu_step_kind kind;
    uint32_t first, second, lesser, greater;
} sfu_network_step;

/* What to compute: ranks `lowest` to `highest` of the windows of `rows` outputs in a column. */
typedef struct sfu_selection {
    const sfu_footprint *footprint;
    int32_t rows; /* a power of two, up to 64 */
    int32_t lowest, highest;
    size_t key_size;
} sfu_selection;

/* The rows that it reads, in the order of sfu_chord_row. */
static inline int32_t sfu_selection_input_rows(const sfu_selection *selection) {
    const sfu_footprint *footprint = selection->footprint;
    return (footprint->bounds.height + selection->rows - 1) * footprint->depth;
}

typedef struct sfu_network {
    sfu_selection selection;
    size_t input_pitch, bytes;
    size_t count;
    sfu_network_step *steps;
    uint32_t *operands;
    uint32_t *results; /* the offset of each rank, for one output row after another */
} sfu_network;

static inline size_t sfu_network_input_offset(const sfu_network *network, int32_t row) {
    return SFU_NETWORK_CHUNK + (size_t)row * network->input_pitch;
}

/* False if memory ran out. Either way, it must be freed. */
bool sfu_network_create(sfu_network *network, sfu_selection selection);
void sfu_network_free(sfu_network *network);

#endif
