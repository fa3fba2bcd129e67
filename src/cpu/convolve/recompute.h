/* Recomputing ill-conditioned outputs. A fast method marks the cells of its destination in which it
 * may not be accurate, and another method then overwrites them. The cells do not depend on the
 * threads or the tiles, so neither does the result. */
#ifndef SFU_CPU_CONVOLVE_RECOMPUTE_H
#define SFU_CPU_CONVOLVE_RECOMPUTE_H

#include <stdatomic.h>

#include "cpu/method.h"
#include "cpu/tile/rows.h"

typedef struct sfu_cells {
    sfu_rect area;
    sfu_size cell;
    int32_t columns, rows;
    atomic_bool *marks;
} sfu_cells;

sfu_status sfu_cells_create(sfu_cells *cells, const sfu_cpu_job *job, sfu_error *error);
void sfu_cells_free(sfu_cells *cells);

/* Marks the cells along a span in which a share exceeds `most_ratio` times its divisor. Any thread
 * may call it. */
void sfu_cells_mark(const sfu_cells *cells, sfu_span span, const float *shares,
                    const float *divisors, float most_ratio);

/* Fills the marked cells by the cheapest method other than `excluded`. */
sfu_status sfu_cells_recompute(const sfu_cells *cells, const sfu_cpu_job *job,
                               const sfu_cpu_method *excluded, sfu_error *error);

#endif
