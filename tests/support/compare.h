/* Comparing results. Each function fails one check, which names the first wrong sample. */
#ifndef TESTS_SUPPORT_COMPARE_H
#define TESTS_SUPPORT_COMPARE_H

#include "reference/reference.h"

/* `got` is the part of the output that starts at `origin`. */
bool check_expected(const ref_picture *got, sfu_point origin, const ref_expectation *expected,
                    const char *what);

/* The same bits, but any NaN equals any other. */
bool check_identical(const ref_picture *got, const ref_picture *wanted, const char *what);

/* NaN and infinity are near only themselves. */
bool is_near(double got, double wanted, double bound);

#endif
