#include "cpu/convolve/program.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

enum { ROWS = SFU_TAP_ROWS };

/* Overheads, in multiply-adds. A run of taps down a column costs extra because its end rows serve
 * fewer sums. */
#define RUN_COST 0.7
#define STEP_COST 2.5

/* Mirroring keeps four rows for each column, and beyond this the FFT is far cheaper anyway. */
#define MAX_MIRRORED_WIDTH 129

/* Writes a program, or only counts its parts while it has no arrays. */
typedef struct writer {
    sfu_program *program;
    bool is_double;
    sfu_tap_block *blocks;
    char *weights;
    size_t block_count, tap_count;
    sfu_tap_block run, block; /* the step's last taps: down one column, and before those */
    double cost;
} writer;

static size_t tap_bytes(bool is_double) {
    return is_double ? sizeof(double) : sizeof(float);
}

/* Makes the open run a block, or one more column of the block before it. */
static void end_run(writer *out) {
    sfu_tap_block run = out->run, *block = &out->block;
    if (run.height == 0)
        return;
    bool widens = run.row == block->row && run.height == block->height &&
                  run.column == block->column + block->width;
    if (widens)
        block->width++;
    else
        *block = run;
    out->block_count += !widens;
    out->cost += RUN_COST + run.height;
    out->run.height = 0;
    if (out->blocks) {
        out->program->steps[out->program->step_count - 1].block_count += !widens;
        out->blocks[out->block_count - 1] = *block;
    }
}

static void begin_step(writer *out, sfu_tap_step step) {
    sfu_program *program = out->program;
    end_run(out);
    if (out->blocks) {
        step.blocks = out->blocks + out->block_count;
        step.weights = out->weights + out->tap_count * tap_bytes(out->is_double);
        program->steps[program->step_count] = step;
    }
    program->step_count++;
    program->row_count = SFU_MAX(program->row_count, step.target + ROWS);
    out->block = (sfu_tap_block){0};
    out->cost += STEP_COST;
}

static void add_tap(writer *out, int32_t row, int32_t column, double weight) {
    if (out->is_double ? weight == 0 : (float)weight == 0)
        return;
    sfu_tap_block *run = &out->run;
    if (column != run->column || row != run->row + run->height ||
        run->height == SFU_MAX_BLOCK_HEIGHT)
        end_run(out);
    if (run->height == 0)
        *run = (sfu_tap_block){row, column, 0, 1};
    run->height++;
    if (out->blocks) {
        size_t bytes = tap_bytes(out->is_double);
        float single = (float)weight;
        memcpy(out->weights + out->tap_count * bytes, out->is_double ? (void *)&weight : &single,
               bytes);
    }
    out->tap_count++;
}

/* The weight in column j and row i, or 0 to the left of the kernel. */
static double weight_at(const sfu_kernel *kernel, int32_t j, int32_t i) {
    return j >= 0 ? sfu_kernel_weight(kernel, j, i) : 0;
}

static void write_plain(writer *out, const sfu_kernel *kernel) {
    begin_step(out, (sfu_tap_step){.target = out->program->ring_rows});
    for (int32_t j = 0; j < kernel->width; j++)
        for (int32_t i = 0; i < kernel->height; i++)
            add_tap(out, i, j, weight_at(kernel, j, i));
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
    int32_t columns = out->program->ring_rows + ROWS;
    for (int32_t j = 0; j < (kernel->width + 1) / 2; j++) {
        begin_step(out, (sfu_tap_step){.target = columns + ROWS * j, .with_halo = true});
        int32_t base = extends_neighbour(kernel, j) ? j - 1 : -1;
        if (base >= 0)
            add_tap(out, columns + ROWS * base, 0, 1);
        for (int32_t i = 0; i < kernel->height; i++)
            add_tap(out, i, 0, weight_at(kernel, j, i) - weight_at(kernel, base, i));
    }
    begin_step(out, (sfu_tap_step){.target = out->program->ring_rows});
    for (int32_t j = 0; j < kernel->width; j++)
        add_tap(out, columns + ROWS * SFU_MIN(j, kernel->width - 1 - j), j, 1);
}

static void write_factored(writer *out, const sfu_kernel *kernel) {
    /* The column is scaled to a sum of about 1, by a power of two, so that it cannot overflow. */
    double column_sum = 0;
    for (int32_t i = 0; i < kernel->height; i++)
        column_sum += fabs(kernel->column[i]);
    double scale = column_sum > 0 ? ldexp(1, ilogb(column_sum)) : 1;

    int32_t columns = out->program->ring_rows + ROWS;
    begin_step(out, (sfu_tap_step){.target = columns, .with_halo = true});
    for (int32_t i = 0; i < kernel->height; i++)
        add_tap(out, i, 0, kernel->column[i] / scale);
    begin_step(out, (sfu_tap_step){.target = out->program->ring_rows});
    for (int32_t j = 0; j < kernel->width; j++)
        add_tap(out, columns, j, kernel->row[j] * scale);
}

static void write_program(writer *out, const sfu_kernel *kernel, sfu_scheme scheme) {
    out->program->ring_rows = kernel->height + ROWS - 1;
    out->program->step_count = 0;
    if (scheme == SFU_SCHEME_PLAIN)
        write_plain(out, kernel);
    else if (scheme == SFU_SCHEME_MIRRORED)
        write_mirrored(out, kernel);
    else
        write_factored(out, kernel);
    end_run(out);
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
        return (double)kernel->taps *
                   (1 + RUN_COST / SFU_MIN(kernel->height, SFU_MAX_BLOCK_HEIGHT)) +
               STEP_COST;
    if (scheme == SFU_SCHEME_FACTORED ? !kernel->row
                                      : kernel->width > MAX_MIRRORED_WIDTH || !is_mirrored(kernel))
        return INFINITY;
    writer counter = {.program = &(sfu_program){0}, .is_double = true};
    write_program(&counter, kernel, scheme);
    return counter.cost;
}

sfu_status sfu_program_compile(const sfu_kernel *kernel, sfu_scheme scheme, bool is_double,
                               sfu_program *program, sfu_error *error) {
    *program = (sfu_program){0};
    writer counter = {.program = program, .is_double = is_double};
    write_program(&counter, kernel, scheme);
    program->steps = calloc(1, (size_t)program->step_count * sizeof(sfu_tap_step) +
                                   counter.tap_count * tap_bytes(is_double) +
                                   counter.block_count * sizeof(sfu_tap_block));
    if (!program->steps)
        return SFU_NO_MEMORY(error);
    writer out = {.program = program, .is_double = is_double};
    out.weights = (char *)(program->steps + program->step_count);
    out.blocks = (sfu_tap_block *)(out.weights + counter.tap_count * tap_bytes(is_double));
    write_program(&out, kernel, scheme);
    return SFU_OK;
}
