/* Erosion and dilation by a rectangle: runs along each row, and then van Herk's blocks (Pattern
 * Recognition Letters 13, 1992) down the columns.
 *
 * Rows are cut into blocks as high as the window, so that each window is a suffix of one block and
 * a prefix of the next. That takes three comparisons a sample at any height. It is exact. */
#include <stdio.h>

#include "cpu/method.h"
#include "cpu/morphology/runs.h"

/* A row of up to this many terms is cheaper than one more table. */
#define MOST_TERMS 7

/* One pass over more rows than this would defeat the hardware prefetcher. */
#define SUFFIX_ROWS 8

/* Turns the rows of a whole block into its suffixes. The first is never needed. */
static void find_suffixes(sfu_morphology_worker *worker, void *const block[], size_t bytes) {
    for (int32_t end = worker->ring.count; end > 2; end -= SUFFIX_ROWS - 1) {
        int32_t first = SFU_MAX(end - SUFFIX_ROWS, 1);
        worker->rows.loops->suffixes(block + first, end - first, bytes);
    }
}

/* The ring holds the first `index` rows of this block, and then suffixes of the one before. */
static void take_rows(sfu_morphology_worker *worker, const sfu_sweep *sweep, int plane,
                      const void *input, void *const results[]) {
    const sfu_ordered_rows *rows = &worker->rows;
    int32_t index = sfu_ring_slot(&worker->ring, sweep->output.y - sweep->tile->rect.y - 1);
    void *const *block = sfu_ring_window(&worker->ring, plane, 0);
    void *prefix = worker->carried[plane];
    size_t bytes = (size_t)sweep->output.width * rows->ordering.step;
    bool ends_block = index == worker->ring.count - 1;

    sfu_runs runs = sfu_runs_of(worker, 0, input, sweep->input.width);
    sfu_terms terms;
    sfu_runs_terms(worker, &runs, 0, sweep->input.width - sweep->output.width + 1, MOST_TERMS,
                   &terms);
    sfu_block_step step = {.entering = block[index],
                           .prefix_before = index > 0 ? prefix : block[0],
                           .prefix = prefix,
                           .suffix = sweep->is_primed && !ends_block ? block[index + 1] : prefix,
                           .result = results[0]};
    rows->loops->step(&step, &terms, bytes, &worker->prefetch);
    if (ends_block)
        find_suffixes(worker, block, bytes);
}

static const char *why_unsupported(const sfu_operation *operation) {
    return sfu_footprint_is_rectangle(&operation->window.extreme.footprint)
               ? NULL
               : "the footprint is no rectangle";
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu, (void)operation, (void)error;
    *prepared = (sfu_prepared){.grain = {1, 1}};
    snprintf(prepared->method, sizeof prepared->method, "van Herk's blocks");
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    static const sfu_morphology_method method = {take_rows, .rows_per_step = 1,
                                                 .ring_holds_inputs = false};
    return sfu_morphology_run(job, &method, error);
}

const sfu_cpu_method sfu_method_extreme_rectangle = {
    .name = "extreme_rectangle",
    .kind = SFU_WINDOW_EXTREME,
    .types = SFU_ANY_TYPE,
    .features = SFU_ORDERED_FEATURES,
    .why_unsupported = why_unsupported,
    .prepare = prepare,
    .run = run,
};
