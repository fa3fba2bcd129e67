/* A Gaussian of bytes in 16-bit fixed point, which decimates the rows by 2, once or twice, as a
 * Gaussian pyramid does (Burt and Adelson 1983). It makes only the even rows, with less blur down
 * the columns. A binomial filter then interpolates the others, and supplies the rest of the
 * variance:
 *
 *     out = binomial * up(across * down(narrower Gaussian * in))
 *
 * To the error of fixed_separable.c it adds aliasing, of less than a fifth of a level. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cpu/convolve/fixed.h"
#include "cpu/convolve/fixed_separable.h"
#include "cpu/method.h"

/* The least variance that the blur before a halving must keep, in its own rows. Aliasing then moves
 * no result by a fifth of a level; or by a tenth with the limit for sharpening. */
#define LEAST_VARIANCE 3.75
#define LEAST_SHARPEN_VARIANCE 7.0

#define BINOMIAL_VARIANCE 2

static double variance_left(double sigma, int halvings) {
    return sigma * sigma - BINOMIAL_VARIANCE * ((1 << 2 * halvings) - 1) / 3.0;
}

/* The kernel that makes a Gaussian when the binomial filters follow it. Each of those has a fourth
 * cumulant of -1 on its own grid, which a term of the Edgeworth series cancels here. */
static sfu_fixed_weights before_binomials(double sigma, int halvings) {
    double variance = variance_left(sigma, halvings), cumulant = ((1 << 4 * halvings) - 1) / 15.0;
    double weights[SFU_MAX_FIXED_TAPS];
    int32_t radius = sfu_gaussian_radius(sqrt(variance));
    sfu_gaussian_weights(sqrt(variance), weights);
    for (int32_t k = 0; k <= radius; k++) {
        double square = (radius - k) * (radius - k) / variance;
        weights[k] *=
            1 + cumulant * (square * square - 6 * square + 3) / (24 * variance * variance);
    }
    return sfu_quantize_symmetric(weights, radius);
}

static int halvings_of(const sfu_operation *operation) {
    double least = operation->pointwise.unsharp ? LEAST_SHARPEN_VARIANCE : LEAST_VARIANCE;
    int halvings = 0;
    while (halvings < SFU_MOST_HALVINGS &&
           variance_left(operation->window.sum.sigma_y, halvings + 1) >=
               least * (1 << 2 * halvings))
        halvings++;
    return halvings;
}

static const char *why_unsupported(const sfu_operation *operation) {
    return halvings_of(operation) ? sfu_why_not_fixed_gaussian(operation)
                                  : "the blur is too narrow to leave out rows";
}

static double cost(const sfu_operation *operation, sfu_isa isa) {
    int halvings = halvings_of(operation);
    double share = 1.0 / (1 << halvings);
    double blurring = 2.0 * (operation->window.halo.left + operation->window.halo.top);
    double interpolating = 14;
    return (share * blurring + (1 - share) * interpolating) * 2 / sfu_unaligned_bytes(isa);
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    int halvings = halvings_of(operation);
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    sfu_fixed_plan *state = malloc(sizeof *state);
    if (!state)
        return SFU_NO_MEMORY(error);
    state->halvings = halvings;
    state->across = sfu_quantize_symmetric(kernel->row, kernel->anchor.x);
    state->down = before_binomials(operation->window.sum.sigma_y, halvings);
    *prepared =
        (sfu_prepared){.state = state, .halo = sfu_fixed_halo(state), .grain = {1, 1 << halvings}};
    snprintf(prepared->method, sizeof prepared->method, "resample, by 1x%d, %dx%d weights, 16 bits",
             1 << halvings, state->across.taps, state->down.taps);
    return SFU_OK;
}

const sfu_cpu_method sfu_method_halved = {
    .name = "halved",
    .kind = SFU_WINDOW_SUM,
    .forced_by = SFU_METHOD_RESAMPLE,
    .types = SFU_TYPE_BIT(SFU_U8),
    .features = SFU_FEATURE_UNSHARP,
    .why_unsupported = why_unsupported,
    .cost = cost,
    .prepare = prepare,
    .run = sfu_fixed_run,
};
