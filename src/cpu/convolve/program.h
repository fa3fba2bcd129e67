/* A kernel compiled into steps that make four rows of output from a ring of input rows. */
#ifndef SFU_CPU_CONVOLVE_PROGRAM_H
#define SFU_CPU_CONVOLVE_PROGRAM_H

#include "cpu/convolve/direct_simd.h"
#include "ops/kernel.h"

typedef enum sfu_scheme {
    SFU_SCHEME_PLAIN,    /* every weight that is not zero */
    SFU_SCHEME_MIRRORED, /* sums down each column of the left half, used on both sides */
    SFU_SCHEME_FACTORED  /* down the columns, then along the row */
} sfu_scheme;

/* Taps refer to rows by their place in one list. It holds the ring's rows, from the oldest; the
 * output rows; and any intermediate sums. */
typedef struct sfu_program {
    int32_t ring_rows; /* and so the place of the first output row */
    int32_t row_count, step_count;
    sfu_tap_step *steps; /* one allocation, with the blocks and weights */
} sfu_program;

/* Vector operations for each vector of output. Infinite if the scheme does not apply. */
double sfu_program_cost(const sfu_kernel *kernel, sfu_scheme scheme);

/* The scheme must apply. Free `steps` afterwards. */
sfu_status sfu_program_compile(const sfu_kernel *kernel, sfu_scheme scheme, bool is_double,
                               sfu_program *program, sfu_error *error);

#endif
