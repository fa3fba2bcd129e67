/* Ranks of any format, on the planes of keys that morphology loads and stores. All three methods
 * are exact.
 *
 * A thread sorts a small window in its registers. For bytes, it keeps a histogram in shared memory
 * as the window slides down a column (Huang, Yang and Tang 1979). Otherwise it bisects the range of
 * the window's keys, and reads the whole window in each step. */
#include <math.h>

#include "gpu/morphology/keys.h"
#include "ops/rank.h"

#include "gpu/median/arguments.h"

#define INSTRUCTIONS_PER_SAMPLE 250
#define INSTRUCTIONS_PER_KEY 16

/* Where things lie in the plan's table. */
typedef struct rank_state {
    size_t ranks, pixels;
    int32_t edge;
} rank_state;

static const sfu_footprint *footprint_of(const sfu_gpu_plan *plan) {
    return &plan->operation->window.rank.footprint;
}

/* Lists the footprint's pixels, moved down by `shift`. If `side` is not 0, it lists only those that
 * have no neighbour that many rows below. Returns the index after the list. */
static size_t list_pixels(sfu_gpu_plan *plan, size_t at, int32_t side, int32_t shift) {
    const sfu_footprint *footprint = footprint_of(plan);
    for (int32_t i = 0; i < footprint->chord_count; i++) {
        sfu_chord chord = footprint->chords[i];
        for (int32_t x = chord.x; x < chord.x + chord.length; x++) {
            if (side && sfu_footprint_contains(footprint, x, chord.y + side, chord.slice))
                continue;
            sfu_table_set(&plan->table, at++, x);
            sfu_table_set(&plan->table, at++,
                          sfu_gpu_chord_row(footprint, chord) + shift * footprint->depth);
        }
    }
    return at;
}

/* Leaves room for so many lists of pixels, and fills in the first. */
static size_t prepare_table(sfu_gpu_plan *plan, size_t lists) {
    rank_state *state = plan->state;
    int32_t area = footprint_of(plan)->area;
    state->ranks = sfu_table_append(&plan->table, (size_t)area + 1);
    for (int32_t count = 1; count <= area; count++)
        sfu_table_set(&plan->table, state->ranks + (size_t)count,
                      sfu_rank_among(&plan->operation->window.rank, count));
    state->pixels = sfu_table_append(&plan->table, lists * 2 * (size_t)area);
    plan->cost =
        (INSTRUCTIONS_PER_SAMPLE + plan->method->cost(plan)) * plan->operation->format.channels;
    return list_pixels(plan, state->pixels, 0, 0);
}

static void prepare(sfu_gpu_plan *plan) {
    prepare_table(plan, 1);
}

/* `call` names the kernel and its threads. */
static void enqueue(sfu_gpu_task *task, sfu_gpu_call call, int32_t rows) {
    const rank_state *state = task->plan->state;
    const sfu_footprint *footprint = footprint_of(task->plan);
    sfu_gpu_planes keys = sfu_gpu_load_keys(task, footprint);
    sfu_gpu_planes results =
        sfu_planes_take(task, keys.precision, sfu_planes_over(task->rect, keys.shape.count));
    gpu_rank_args args = {keys.shape,  results.shape, footprint->area,
                          state->edge, .rows = rows,  .depth = footprint->depth};
    for (int32_t i = 0, next = 0; footprint->area <= GPU_MOST_SORTED && i < footprint->chord_count;
         i++) {
        sfu_chord chord = footprint->chords[i];
        for (int32_t x = chord.x; x < chord.x + chord.length; x++)
            args.offsets[next++] = sfu_gpu_chord_row(footprint, chord) * keys.shape.pitch + x;
    }
    SFU_LAUNCH(task, call.kernel, keys.precision, args, .items = call.items,
               .threads = call.threads, .shared_bytes = call.shared_bytes,
               .buffers = {keys.memory.address, results.memory.address,
                           sfu_gpu_table_at(task->plan, state->ranks),
                           sfu_gpu_table_at(task->plan, state->pixels)});
    sfu_gpu_release(task, keys.memory);
    sfu_gpu_store_keys(task, results);
}

/* ---- Sorting networks ---------------------------------------------------------------------- */

static const char *why_no_network(const sfu_gpu_plan *plan) {
    return footprint_of(plan)->area > GPU_MOST_SORTED ? "the window is too large" : NULL;
}

static double network_cost(const sfu_gpu_plan *plan) {
    return footprint_of(plan)->area * INSTRUCTIONS_PER_KEY;
}

static void enqueue_network(sfu_gpu_task *task) {
    int32_t area = footprint_of(task->plan)->area;
    sfu_gpu_kernel kernel = area <= 9    ? sfu_kernel_sort_9_keys
                            : area <= 25 ? sfu_kernel_sort_25_keys
                                         : sfu_kernel_sort_49_keys;
    enqueue(task, (sfu_gpu_call){kernel, .items = sfu_rect_area(task->rect)}, 1);
}

const sfu_gpu_method sfu_gpu_method_rank_network = {
    .name = "rank_network",
    .kind = SFU_WINDOW_RANK,
    .types = SFU_GPU_TYPES,
    .features = SFU_GPU_PIXEL_FEATURES | SFU_FEATURE_SLICES,
    .why_unsupported = why_no_network,
    .cost = network_cost,
    .state_size = sizeof(rank_state),
    .prepare = prepare,
    .enqueue = enqueue_network,
};

/* ---- Sliding histograms -------------------------------------------------------------------- */

#define HISTOGRAM_BYTES (GPU_BYTE_LEVELS * sizeof(uint16_t))

/* Shared memory holds few histograms, so fewer threads hide the latency of each instruction. */
#define HISTOGRAM_SLOWDOWN 4

static const char *why_no_histogram(const sfu_gpu_plan *plan) {
    if (plan->operation->format.type != SFU_U8)
        return "it does not take this type of sample";
    return footprint_of(plan)->area > UINT16_MAX ? "the window is too large" : NULL;
}

static double histogram_cost(const sfu_gpu_plan *plan) {
    return HISTOGRAM_SLOWDOWN * INSTRUCTIONS_PER_KEY * 2.0 * footprint_of(plan)->bounds.width *
           footprint_of(plan)->depth;
}

static void prepare_histogram(sfu_gpu_plan *plan) {
    size_t entering = prepare_table(plan, 3), leaving = list_pixels(plan, entering, 1, 0);
    list_pixels(plan, leaving, -1, -1);
    ((rank_state *)plan->state)->edge = (int32_t)(leaving - entering) / 2;
}

static void enqueue_histogram(sfu_gpu_task *task) {
    int32_t rows = SFU_MAX(footprint_of(task->plan)->bounds.height, 32);
    int threads = sfu_gpu_threads(task, sfu_kernel_slide_histograms, task->plan->precision,
                                  GPU_SHARED_LIMIT / HISTOGRAM_BYTES);
    int64_t columns = (int64_t)task->rect.width * task->operation->format.channels;
    enqueue(task,
            (sfu_gpu_call){sfu_kernel_slide_histograms,
                           .items = columns * sfu_ceil_div(task->rect.height, rows),
                           .threads = threads, .shared_bytes = (size_t)threads * HISTOGRAM_BYTES},
            rows);
}

const sfu_gpu_method sfu_gpu_method_rank_histogram = {
    .name = "rank_histogram",
    .kind = SFU_WINDOW_RANK,
    .types = SFU_GPU_TYPES,
    .features = SFU_GPU_PIXEL_FEATURES | SFU_FEATURE_SLICES,
    .why_unsupported = why_no_histogram,
    .cost = histogram_cost,
    .state_size = sizeof(rank_state),
    .prepare = prepare_histogram,
    .enqueue = enqueue_histogram,
};

/* ---- Bisection ----------------------------------------------------------------------------- */

static double bisection_cost(const sfu_gpu_plan *plan) {
    double area = footprint_of(plan)->area;
    return area * INSTRUCTIONS_PER_KEY * (log2(area) + 2);
}

static void enqueue_bisection(sfu_gpu_task *task) {
    enqueue(task, (sfu_gpu_call){sfu_kernel_bisect_keys, .items = sfu_rect_area(task->rect)}, 1);
}

const sfu_gpu_method sfu_gpu_method_rank_bisection = {
    .name = "rank_bisection",
    .kind = SFU_WINDOW_RANK,
    .types = SFU_GPU_TYPES,
    .features = SFU_GPU_PIXEL_FEATURES | SFU_FEATURE_SLICES,
    .cost = bisection_cost,
    .state_size = sizeof(rank_state),
    .prepare = prepare,
    .enqueue = enqueue_bisection,
};
