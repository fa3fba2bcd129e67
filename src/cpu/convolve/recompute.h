/* Recomputing ill-conditioned outputs. Dividing by a small blurred weight magnifies the error of an
 * approximate method. It marks the cells of its destination where that happens, and another method
 * then overwrites them. The cells do not depend on the threads or the tiles, so neither does the
 * result. */
#ifndef SFU_CPU_CONVOLVE_RECOMPUTE_H
#define SFU_CPU_CONVOLVE_RECOMPUTE_H

#include "cpu/method.h"
#include "cpu/tile/rows.h"

typedef sfu_status sfu_first_pass(const sfu_cpu_job *job, sfu_error *error);

/* Runs the pass, and fills the cells that it marked by the cheapest method other than its own. */
sfu_status sfu_run_and_recompute(const sfu_cpu_job *job, sfu_first_pass *pass,
                                 const sfu_cpu_method *own, sfu_error *error);

/* Marks the cells along a span in which a share exceeds `most_ratio` times a divisor that is not 0.
 * Without `shares`, each is 1. `job` must be the one that the pass was given. Any thread may call
 * it. */
void sfu_mark_ill_conditioned(const sfu_cpu_job *job, sfu_span span, const float *shares,
                              const float *divisors, float most_ratio);

#endif
