/* A thread keeps GPU_RUN outputs of one column in registers and slides the weights down it, so that
 * each value that it loads feeds up to GPU_TAPS multiplications. */

enum { SPAN = GPU_RUN + GPU_TAPS - 1 };

INLINE void apply_weight(real *sums, const real *values, real weight) {
    UNROLL
    for (i32 i = 0; i < GPU_RUN; i++)
        sums[i] = fma(weight, values[i], sums[i]);
}

/* Zero weights are skipped, since they must not pass on a NaN. All threads branch alike. */
INLINE void apply_taps(real *sums, const real *values, GLOBAL const real *weights) {
    real4 upper = ((GLOBAL const real4 *)weights)[0], lower = ((GLOBAL const real4 *)weights)[1];
    UNROLL
    for (i32 tap = 0; tap < GPU_TAPS; tap++) {
        real weight = tap < 4 ? upper.at[tap & 3] : lower.at[tap & 3];
        if (weight != 0)
            apply_weight(sums, values + tap, weight);
    }
}

/* Makes room at the end of `values` for the next GPU_TAPS rows. */
INLINE void advance_values(real *values) {
    UNROLL
    for (i32 i = 0; i < GPU_RUN - 1; i++)
        values[i] = values[i + GPU_TAPS];
}
