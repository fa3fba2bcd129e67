/* A selection network held as data, which works on a chunk of a row at a time.
 *
 * Stores limit such a network, so its wires are sorted blocks of keys, and each comparator merges
 * two blocks in registers and splits the result (Knuth, The Art of Computer Programming, exercise
 * 5.3.4-38). Its memory holds a chunk of the largest key, and then blocks. */
#ifndef SFU_CPU_MEDIAN_NETWORK_PROGRAM_H
#define SFU_CPU_MEDIAN_NETWORK_PROGRAM_H

#include "ops/footprint.h"

/* The bytes of each row that one pass over the comparators computes. */
#define SFU_NETWORK_CHUNK 128

/* A block has one of these numbers of keys. Keys that only fill up a block cost as much as any
 * others, so a network takes the size that best fits its rows. */
#define SFU_EACH_BLOCK_SIZE(X, ...)                                                                \
    X(8, __VA_ARGS__) X(9, __VA_ARGS__) X(11, __VA_ARGS__) X(13, __VA_ARGS__)
enum { SFU_SMALLEST_BLOCK = 8, SFU_LARGEST_BLOCK = 13 };

/* The most samples in a window. */
#define SFU_NETWORK_MOST_AREA 1024

typedef enum sfu_step_kind {
    SFU_STEP_SORT,  /* makes a block of `second` input samples, from operand number `first` on */
    SFU_STEP_MERGE, /* merges the blocks `first` and `second` into two */
    SFU_STEP_SELECT /* of `second` pairs of operands, gives output row `lesser` the least maximum */
} sfu_step_kind;

/* As an operand, an input sample is its row times this, plus its column. */
#define SFU_NETWORK_COLUMNS 128

/* Blocks and their keys are offsets in bytes. A result that nothing needs has offset 0. */
typedef struct sfu_network_step {
    sfu_step_kind kind;
    uint32_t first, second, lesser, greater;
} sfu_network_step;

/* What to compute: one rank of the windows of `rows` outputs in a column. */
typedef struct sfu_selection {
    const sfu_footprint *footprint;
    int32_t rows; /* a power of two, up to 64 */
    int32_t rank;
    bool keeps_lower_ranks; /* then all of them stay in memory, and no output row is written */
} sfu_selection;

/* The rows that it reads, in the order of sfu_chord_row. */
static inline int32_t sfu_selection_input_rows(const sfu_selection *selection) {
    const sfu_footprint *footprint = selection->footprint;
    return (footprint->bounds.height + selection->rows - 1) * footprint->depth;
}

typedef struct sfu_network {
    sfu_selection selection;
    int32_t block; /* its size */
    size_t bytes;  /* of memory */
    size_t count;
    sfu_network_step *steps;
    uint32_t *operands;
    uint32_t *ranks; /* the offsets of those that are kept, for one output row after another */
} sfu_network;

/* False if memory ran out. Either way, it must be freed. */
bool sfu_network_create(sfu_network *network, sfu_selection selection);
void sfu_network_free(sfu_network *network);

#endif
