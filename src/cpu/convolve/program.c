#include "cpu/convolve/program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

/* Overheads, in multiply-adds. A run costs extra because its end rows serve only one sum each. */
#define RUN_COST 1.2
#define STEP_COST 5.0

/* Along a row, this many taps share no loads, and cost as much extra as a run. */
#define UNSHARED_TAPS 8

/* Mirroring keeps two rows for each column, and beyond this the FFT is far cheaper anyway. */
#define MAX_MIRRORED_WIDTH 129

/* Writes a program, or only counts its parts while it has no arrays. */
typedef struct writer {
    sfu_program *program;
    bool is_double;
    sfu_tap_run *runs;
    char *weights;
    size_t run_count, tap_count;
    sfu_tap_run open; /* the last run, which has no taps at the start of a step */
    bool is_across;
    double cost;
} writer;

static size_t tap_bytes(bool is_double) {
    return is_double ? sizeof(double) : sizeof(float);
}

static void begin_step(writer *out, sfu_tap_step step) {
    sfu_program *program = out->program;
    if (out->runs) {
        step.runs = out->runs + out->run_count;
        step.weights = out->weights + out->tap_count * tap_bytes(out->is_double);
        program->steps[program->step_count] = step;
    }
    program->step_count++;
    program->row_count = SFU_MAX(program->row_count, step.target + 2);
    out->open = (sfu_tap_run){0};
    out->is_across = step.is_across;
    out->cost += STEP_COST;
}

static bool is_zero(const writer *out, double weight) {
    return out->is_double ? weight == 0 : (float)weight == 0;
}

static void add_tap(writer *out, int32_t row, int32_t column, double weight) {
    if (is_zero(out, weight))
        return;
    sfu_tap_run *run = &out->open;
    bool opens_run = run->count == 0 ||
                     (!out->is_across && (column != run->column || row != run->row + run->count));
    if (opens_run)
        *run = (sfu_tap_run){row, column, 0};
    run->count++;
    out->run_count += opens_run;
    out->cost += 2 + (opens_run || (out->is_across && column < UNSHARED_TAPS)) * RUN_COST;
    if (out->runs) {
        size_t bytes = tap_bytes(out->is_double);
        float single = (float)weight;
        out->program->steps[out->program->step_count - 1].run_count += opens_run;
        out->runs[out->run_count - 1] = *run;
        memcpy(out->weights + out->tap_count * bytes, out->is_double ? (void *)&weight : &single,
               bytes);
    }
    out->tap_count++;
}

/* The row of the ring that the kernel's top row lies on for the first output. */
static int32_t top_row(const writer *out, const sfu_kernel *kernel) {
    return out->program->ring_rows - 1 - kernel->height;
}

/* The weight in column j and row i, or 0 to the left of the kernel. */
static double weight_at(const sfu_kernel *kernel, int32_t j, int32_t i) {
    return j >= 0 ? sfu_kernel_weight(kernel, j, i) : 0;
}

static void write_plain(writer *out, const sfu_kernel *kernel) {
    begin_step(out, (sfu_tap_step){.target = out->program->outputs});
    for (int32_t j = 0; j < kernel->width; j++)
        for (int32_t i = 0; i < kernel->height; i++)
            add_tap(out, top_row(out, kernel) + i, j, weight_at(kernel, j, i));
}

/* Whether column j is best made from the one to its left. In a disc they differ only at the rim.
 * Weights may only grow, so that nothing is ever subtracted. */
static bool extends_neighbour(const sfu_kernel *kernel, int32_t j) {
    int32_t shared = 0;
    for (int32_t i = 0; i < kernel->height; i++) {
        double weight = weight_at(kernel, j, i), neighbour = weight_at(kernel, j - 1, i);
        if (fabs(weight) < fabs(neighbour) || weight * neighbour < 0)
            return false;
        shared += weight != 0 && weight == neighbour;
    }
    return shared > 1;
}

static void write_mirrored(writer *out, const sfu_kernel *kernel) {
    int32_t columns = out->program->outputs + 2;
    for (int32_t j = 0; j < (kernel->width + 1) / 2; j++) {
        begin_step(out, (sfu_tap_step){.target = columns + 2 * j, .with_halo = true});
        int32_t base = extends_neighbour(kernel, j) ? j - 1 : -1;
        if (base >= 0)
            add_tap(out, columns + 2 * base, 0, 1);
        for (int32_t i = 0; i < kernel->height; i++)
            add_tap(out, top_row(out, kernel) + i, 0,
                    weight_at(kernel, j, i) - weight_at(kernel, base, i));
    }
    begin_step(out, (sfu_tap_step){.target = out->program->outputs});
    for (int32_t j = 0; j < kernel->width; j++)
        add_tap(out, columns + 2 * SFU_MIN(j, kernel->width - 1 - j), j, 1);
}

static void write_factored(writer *out, const sfu_kernel *kernel) {
    /* The row is scaled to a sum of about 1, by a power of two, so that it cannot overflow. */
    double row_sum = 0;
    for (int32_t j = 0; j < kernel->width; j++)
        row_sum += fabs(kernel->row[j]);
    double scale = row_sum > 0 ? ldexp(1, ilogb(row_sum)) : 1;

    bool is_dense = true;
    for (int32_t j = 0; j < kernel->width; j++)
        is_dense &= !is_zero(out, kernel->row[j] / scale);
    begin_step(out, (sfu_tap_step){.target = out->program->ring_rows - 2, .is_across = is_dense});
    for (int32_t j = 0; j < kernel->width; j++)
        add_tap(out, out->program->ring_rows, j, kernel->row[j] / scale);
    begin_step(out, (sfu_tap_step){.target = out->program->outputs});
    for (int32_t i = 0; i < kernel->height; i++)
        add_tap(out, top_row(out, kernel) + i, 0, kernel->column[i] * scale);
}

static void write_program(writer *out, const sfu_kernel *kernel, sfu_scheme scheme) {
    sfu_program *program = out->program;
    program->scheme = scheme;
    program->ring_rows = (int32_t)sfu_round_up(kernel->height + 1, 2);
    program->outputs = program->ring_rows + (scheme == SFU_SCHEME_FACTORED ? 2 : 0);
    program->step_count = 0;
    if (scheme == SFU_SCHEME_PLAIN)
        write_plain(out, kernel);
    else if (scheme == SFU_SCHEME_MIRRORED)
        write_mirrored(out, kernel);
    else
        write_factored(out, kernel);
}

static bool is_mirrored(const sfu_kernel *kernel) {
    for (int32_t i = 0; i < kernel->height; i++)
        for (int32_t j = 0; j < kernel->width / 2; j++)
            if (weight_at(kernel, j, i) != weight_at(kernel, kernel->width - 1 - j, i))
                return false;
    return true;
}

double sfu_program_cost(const sfu_kernel *kernel, sfu_scheme scheme) {
    if (scheme == SFU_SCHEME_PLAIN)
        return (double)kernel->taps * (1 + RUN_COST / 2 / kernel->height) + STEP_COST / 2;
    if (scheme == SFU_SCHEME_FACTORED ? !kernel->row
                                      : kernel->width > MAX_MIRRORED_WIDTH || !is_mirrored(kernel))
        return INFINITY;
    writer counter = {.program = &(sfu_program){0}, .is_double = true};
    write_program(&counter, kernel, scheme);
    return counter.cost / 2;
}

sfu_status sfu_program_compile(const sfu_kernel *kernel, sfu_scheme scheme, bool is_double,
                               sfu_program *program, sfu_error *error) {
    *program = (sfu_program){0};
    writer counter = {.program = program, .is_double = is_double};
    write_program(&counter, kernel, scheme);
    program->steps = calloc(1, (size_t)program->step_count * sizeof(sfu_tap_step) +
                                   counter.tap_count * tap_bytes(is_double) +
                                   counter.run_count * sizeof(sfu_tap_run));
    if (!program->steps)
        return SFU_NO_MEMORY(error);
    writer out = {.program = program, .is_double = is_double};
    out.weights = (char *)(program->steps + program->step_count);
    out.runs = (sfu_tap_run *)(out.weights + counter.tap_count * tap_bytes(is_double));
    write_program(&out, kernel, scheme);
    return SFU_OK;
}
