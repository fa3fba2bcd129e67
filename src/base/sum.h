/* Compensated summation (Neumaier 1974). It keeps the sum of millions of weights to a double's
 * precision, which a long double would not do on Arm macOS, where that is a double. */
#ifndef SFU_BASE_SUM_H
#define SFU_BASE_SUM_H

#include <math.h>

typedef struct sfu_compensated_sum {
    double rounded, error;
} sfu_compensated_sum;

static inline void sfu_sum_add(sfu_compensated_sum *sum, double term) {
    double next = sum->rounded + term;
    sum->error += fabs(sum->rounded) >= fabs(term) ? (sum->rounded - next) + term
                                                   : (term - next) + sum->rounded;
    sum->rounded = next;
}

static inline double sfu_sum_total(sfu_compensated_sum sum) {
    return isfinite(sum.rounded) ? sum.rounded + sum.error : sum.rounded;
}

#endif
