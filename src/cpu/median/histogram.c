/* Ranks of bytes in a rectangle, in constant time (Perreault and Hébert 2007, "Median filtering in
 * constant time"). Each column has a histogram of the window's rows, and a window's histogram gains
 * one column and loses one as it moves along a row. The result is exact. */
#include <stdlib.h>
#include <string.h>

#include "cpu/median/histogram_simd.h"
#include "cpu/median/keys.h"
#include "cpu/method.h"
#include "cpu/tile/ring.h"
#include "cpu/tile/sweep.h"

typedef struct worker {
    const sfu_cpu_job *job;
    const uint16_t *rank_among; /* by the number of present samples */
    const sfu_histogram_kernels *kernels;
    sfu_keys keys;
    sfu_ring inputs, states; /* the window's rows, and the one that has just left */
    sfu_columns columns[SFU_GROUP];
    void *results[SFU_GROUP], *missing[SFU_GROUP];
    uint16_t *usual_ranks, *ranks; /* for each output */
} worker;

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    worker *w = memory;
    const sfu_footprint *footprint = &job->operation->window.rank.footprint;
    size_t columns = (size_t)largest.width + (size_t)footprint->bounds.width;
    int planes = SFU_MIN(job->operation->format.channels, SFU_GROUP);
    w->job = job;
    w->rank_among = job->state;
    w->kernels = sfu_histogram_kernels_for(job->cpu->isa);
    sfu_keys_set_up(&w->keys, job, columns, arena);
    int32_t rows = footprint->bounds.height * footprint->depth + 1;
    sfu_ring_set_up(&w->inputs, planes, rows, columns, arena);
    sfu_ring_set_up(&w->states, planes, rows, columns, arena);
    for (sfu_columns *each = w->columns; each < w->columns + planes; each++) {
        each->pitch = sfu_row_pitch(columns * SFU_BINS_BYTES);
        each->coarse = sfu_arena_take(arena, each->pitch);
        each->fine = sfu_arena_take(arena, SFU_BINS * each->pitch);
        each->present = sfu_arena_take(arena, columns * sizeof *each->present);
    }
    sfu_arena_take_rows(arena, w->results, planes, columns);
    sfu_arena_take_rows(arena, w->missing, planes, columns);
    w->ranks = sfu_arena_take(arena, columns * sizeof *w->ranks);
    w->usual_ranks = sfu_arena_take(arena, columns * sizeof *w->usual_ranks);
    for (size_t x = 0; w->usual_ranks && x < columns; x++)
        w->usual_ranks[x] = w->rank_among[footprint->area];
}

/* Moves the columns' histograms down to the sweep's new row of one slice. True if that has a gap.
 */
static bool move_columns(const worker *w, const sfu_sweep *sweep, int32_t slice,
                         sfu_channels channels, bool has_leaving) {
    void *keys[SFU_GROUP], *states[SFU_GROUP];
    sfu_key_row rows[SFU_GROUP];
    int32_t y = sweep->input.y * w->job->operation->window.rank.footprint.depth + slice;
    size_t count = (size_t)sweep->input.width;
    sfu_ring_rows(&w->inputs, y, keys);
    sfu_ring_rows(&w->states, y, states);
    sfu_keys_read(&w->keys, sweep->input, slice, channels, keys, states, rows);
    bool has_gap = false;
    for (int i = 0; i < channels.count; i++) {
        sfu_ring_list(&w->inputs, i, y, rows[i].keys);
        sfu_ring_list(&w->states, i, y, rows[i].states);
        has_gap |= rows[i].states != NULL;

        /* The oldest row of a ring follows the newest. */
        sfu_key_row leaving = {*sfu_ring_window(&w->inputs, i, y + 1),
                               *sfu_ring_window(&w->states, i, y + 1)};
        if (has_leaving && !rows[i].states && !leaving.states) {
            w->kernels->replace(w->columns[i], rows[i].keys, leaving.keys, count);
            continue;
        }
        w->kernels->update(w->columns[i], rows[i].keys, rows[i].states, false, count);
        if (has_leaving)
            w->kernels->update(w->columns[i], leaving.keys, leaving.states, true, count);
    }
    return has_gap;
}

static const uint16_t *ranks_with_gaps(const worker *w, int plane, size_t width, size_t count) {
    const uint16_t *present = w->columns[plane].present, *rank_among = w->rank_among;
    uint8_t *missing = w->missing[plane];
    uint16_t *ranks = w->ranks;
    size_t samples = 0;
    for (size_t x = 0; x + 1 < width; x++)
        samples += present[x];
    for (size_t x = 0; x < count; x++) {
        samples += present[x + width - 1];
        ranks[x] = rank_among[samples];
        missing[x] = samples == 0;
        samples -= present[x];
    }
    return ranks;
}

static void run_channels(const worker *w, const sfu_tile *tile, sfu_channels channels) {
    const sfu_rank *rank = &w->job->operation->window.rank;
    sfu_rect bounds = rank->footprint.bounds;
    size_t count = (size_t)tile->rect.width, width = (size_t)bounds.width;
    for (const sfu_columns *each = w->columns; each < w->columns + channels.count; each++) {
        memset(each->coarse, 0, each->pitch);
        memset(each->fine, 0, SFU_BINS * each->pitch);
        memset(each->present, 0, (count + width) * sizeof *each->present);
    }

    int32_t last_gap_row = INT32_MIN;
    sfu_sweep sweep = sfu_sweep_start(w->job, tile, sfu_rank_reach(rank), 1, 50 * channels.count);
    while (sfu_sweep_next(&sweep)) {
        for (int32_t slice = 0; slice < rank->footprint.depth; slice++)
            if (move_columns(w, &sweep, slice, channels, sweep.output.y > tile->rect.y))
                last_gap_row = sweep.input.y;
        if (!sweep.is_primed)
            continue;
        bool has_gaps = last_gap_row >= sweep.output.y + bounds.y;
        void *targets[SFU_GROUP];
        sfu_keys_targets(&w->keys, sweep.output, channels, w->results, targets);
        for (int i = 0; i < channels.count; i++)
            w->kernels->select(targets[i], w->columns[i], width,
                               has_gaps ? ranks_with_gaps(w, i, width, count) : w->usual_ranks,
                               count);
        sfu_keys_write(&w->keys, sweep.output, channels, targets, has_gaps ? w->missing : NULL);
    }
}

static void run_tile(void *memory, const sfu_tile *tile) {
    const worker *w = memory;
    int channels = w->job->operation->format.channels;
    for (int group = 0; group < sfu_channel_groups(channels); group++)
        run_channels(w, tile, sfu_channel_group(channels, group, false));
    sfu_keys_finish_tile(&w->keys, tile->rect);
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    sfu_rect bounds = job->operation->window.rank.footprint.bounds;
    sfu_size wanted = {SFU_MAX(512, 4 * bounds.width), SFU_MAX(256, 8 * bounds.height)};
    sfu_tiling tiling = {.tile = sfu_even_tile(job, wanted, bounds.height),
                         .exact = true,
                         .worker_size = sizeof(worker),
                         .set_up = set_up,
                         .run = run_tile};
    return sfu_run_tiles(job, &tiling, error);
}

static const char *why_unsupported(const sfu_operation *operation) {
    const sfu_footprint *footprint = &operation->window.rank.footprint;
    if (!sfu_footprint_is_rectangle(footprint))
        return "the window is no rectangle";
    if (operation->format.has_nodata && !operation->format.skip_nan)
        return "it cannot propagate missing samples";
    return footprint->area > UINT16_MAX ? "the window is too large" : NULL;
}

/* Fitted to the radius at which it overtakes a sorting network, for each width of vector. */
static double cost(const sfu_operation *operation, sfu_isa isa) {
    int bytes = sfu_isa_vector_bytes(isa);
    double flat = bytes < SFU_BINS_BYTES ? 36 : bytes == SFU_BINS_BYTES ? 25 : 17;
    return flat * (1 + 0.3 * (operation->window.rank.footprint.depth - 1));
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    const sfu_rank *rank = &operation->window.rank;
    uint16_t *ranks = calloc((size_t)rank->footprint.area + 1, sizeof *ranks);
    if (!ranks)
        return SFU_NO_MEMORY(error);
    for (int32_t count = 1; count <= rank->footprint.area; count++)
        ranks[count] = (uint16_t)sfu_rank_among(rank, count);
    *prepared = (sfu_prepared){.state = ranks, .grain = {1, 1}, .method = "histograms"};
    return SFU_OK;
}

const sfu_cpu_method sfu_method_histogram = {
    .name = "histogram",
    .kind = SFU_WINDOW_RANK,
    .types = SFU_TYPE_BIT(SFU_U8),
    .features = SFU_KEY_FEATURES,
    .why_unsupported = why_unsupported,
    .cost = cost,
    .prepare = prepare,
    .run = run,
};
