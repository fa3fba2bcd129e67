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
#define MOST_HALVINGS 2

#define ROW_SAMPLES 4096

/* The two phases of the binomial filter of order 8: for an even output row, and for an odd one. */
enum { BINOMIAL_RADIUS = 4, BINOMIAL_VARIANCE = 2, EVEN_ROWS = BINOMIAL_RADIUS + 1 };
static const sfu_fixed_weights binomial[2] = {{5, 0, {1 << 9, 28 << 9, 35 << 9}},
                                              {4, 0, {8 << 9, 56 << 9}}};

/* One row that is blurred down; then every second row, and every fourth, blurred both ways. */
enum { COLUMNS_RING = SFU_SOURCE_RING + 1, COARSE_RINGS };

typedef struct gaussian {
    sfu_fixed_method method;
    sfu_fixed_weights across, down;
    int halvings;
} gaussian;

/* How far so many binomial filters reach, each on a grid twice as coarse. */
static int32_t binomial_reach(int halvings) {
    return BINOMIAL_RADIUS * ((1 << halvings) - 1);
}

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

/* Makes part of a row of the grid after so many halvings. The coarsest grid is blurred across from
 * the columns' sums, and each other is interpolated from the next coarser. */
static void make_row(const sfu_fixed_worker *worker, int halvings, int plane, sfu_span part,
                     int output, void *to) {
    const gaussian *state = worker->job->state;
    size_t step = (size_t)worker->planes.step,
           at = (size_t)(part.x - worker->sweep.output.x) * step;
    size_t count = sfu_row_samples(part, worker->planes.colours);
    if (halvings == state->halvings) {
        const uint16_t *columns = sfu_ring_row(&worker->rings[COLUMNS_RING], plane, 0);
        sfu_prefetch prefetch =
            sfu_sweep_prefetch(&worker->sweep, worker->planes.colours, plane, 0, 1 << halvings);
        worker->kernels->sum_across[output](to, columns + at, step, &state->across, count,
                                            &prefetch);
        return;
    }
    int is_odd = part.y >> halvings & 1;
    void *const *coarse = sfu_ring_window(&worker->rings[COARSE_RINGS + halvings], plane,
                                          (part.y >> (halvings + 1)) - (EVEN_ROWS - 1));
    void *rows[EVEN_ROWS];
    for (int32_t i = 0; i < binomial[is_odd].taps; i++)
        rows[i] = (uint16_t *)coarse[i + is_odd] + at;
    worker->kernels->sum_symmetric[output](to, rows, &binomial[is_odd], count, NULL);
}

static void make_output(const void *worker, int plane, sfu_span part, bool bytes, void *to) {
    make_row(worker, 0, plane, part, bytes ? SFU_AS_BYTES : SFU_AS_FLOATS, to);
}

static void blur_down(const sfu_fixed_worker *worker, int plane) {
    const gaussian *state = worker->job->state;
    sfu_channels colours = worker->planes.colours;
    sfu_span input = worker->sweep.input;
    sfu_prefetch prefetch =
        sfu_sweep_prefetch(&worker->sweep, colours, plane, 1 << state->halvings, 0);
    worker->kernels->sum_symmetric[SFU_AS_FIXED](
        sfu_ring_row(&worker->rings[COLUMNS_RING], plane, 0),
        sfu_ring_window(&worker->rings[SFU_SOURCE_RING], plane, input.y + 1 - state->down.taps),
        &state->down, sfu_row_samples(input, colours), &prefetch);
}

/* Adds a row to each grid that is due one. A coarse row is numbered by the output row at which it
 * is made, though it lies a binomial reach further down. */
static void step(const sfu_fixed_worker *worker) {
    const gaussian *state = worker->job->state;
    sfu_span output = worker->sweep.output;
    for (int halvings = state->halvings; halvings >= 0; halvings--) {
        int32_t first_needed = worker->sweep.tile->rect.y - 2 * binomial_reach(halvings);
        if (output.y & ((1 << halvings) - 1) || output.y < first_needed)
            continue;
        for (int p = 0; p < worker->planes.count; p++) {
            if (halvings == state->halvings)
                blur_down(worker, p);
            if (halvings > 0)
                make_row(worker, halvings, p, output, SFU_AS_FIXED,
                         sfu_ring_row(&worker->rings[COARSE_RINGS + halvings - 1], p,
                                      output.y >> halvings));
        }
    }
    if (worker->sweep.is_primed)
        sfu_write_bytes(&worker->planes, output, worker->results, make_output, worker);
}

static int halvings_of(const sfu_operation *operation) {
    double least = operation->pointwise.unsharp ? LEAST_SHARPEN_VARIANCE : LEAST_VARIANCE;
    int halvings = 0;
    while (halvings < MOST_HALVINGS && variance_left(operation->window.sum.sigma_y, halvings + 1) >=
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
    double blurring = 2.5 * (operation->window.halo.left + operation->window.halo.top);
    double interpolating = 20;

    /* It waits for the L2 cache, and so gains nothing from vectors of more than 32 bytes. */
    return (share * blurring + (1 - share) * interpolating) * 2 /
           SFU_MIN(sfu_isa_vector_bytes(isa), 32);
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    int halvings = halvings_of(operation);
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    gaussian *state = malloc(sizeof *state);
    if (!state)
        return SFU_NO_MEMORY(error);
    state->halvings = halvings;
    state->across = sfu_quantize_symmetric(kernel->row, kernel->anchor.x);
    state->down = before_binomials(operation->window.sum.sigma_y, halvings);
    int32_t across = state->across.taps / 2, down = state->down.taps / 2 + binomial_reach(halvings);
    state->method = (sfu_fixed_method){
        .halo = {across, down, across, down},
        .ring_rows = {state->down.taps, 1, EVEN_ROWS, halvings > 1 ? EVEN_ROWS : 0},
        .row_samples = ROW_SAMPLES,
        .step = step};
    *prepared =
        (sfu_prepared){.state = state, .halo = state->method.halo, .grain = {1, 1 << halvings}};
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
