/* Ranks of small windows by separable sorting networks (Adams 2021, "Fast median filters using
 * separable sorting networks"). Each lane of a vector has a window of its own, and no step depends
 * on the data. The result is exact.
 *
 * A window with gaps has fewer samples, and so wants a lower rank. Gaps hold the largest key, so a
 * second network, which sorts up to the usual rank, recomputes the chunks that have any. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/median/keys.h"
#include "cpu/median/network_simd.h"
#include "cpu/method.h"
#include "cpu/tile/ring.h"
#include "cpu/tile/stencil.h"

/* The most output rows that one network computes. The one for gaps keeps many ranks of each. */
#define MOST_ROWS 64
#define MOST_ROWS_WITH_GAPS 4

#define LONGEST_SIDE (SFU_NETWORK_COLUMNS - 1)

/* The most rows of all slices together that a window has, and that a step should add. */
#define MOST_WINDOW_ROWS 512
#define ROWS_ADDED_PER_STEP 128

typedef struct plan {
    int compiled_radius; /* 0 if `whole` serves instead */
    int32_t rows;        /* of output in each step */
    int32_t depth;       /* the rings hold row y of slice k as row y * depth + k */
    bool may_have_gaps;
    sfu_network whole, with_gaps;
    uint16_t ranks[SFU_NETWORK_MOST_AREA + 1]; /* by the number of present samples */
} plan;

typedef struct worker {
    const sfu_cpu_job *job;
    const plan *plan;
    const sfu_network_kernels *kernels;
    sfu_keys keys;
    bool interleaved;
    sfu_ring inputs, states;
    uint8_t *all_present; /* the states of any row without gaps */
    int32_t last_gap_row;
    void *results[MOST_ROWS][SFU_GROUP], *missing[MOST_ROWS][SFU_GROUP], *kept[SFU_GROUP];
    char *memory;
    uint16_t *counts;
} worker;

static int compiled_radius(const sfu_rank *rank) {
    const sfu_footprint *footprint = &rank->footprint;
    int radius = footprint->bounds.width / 2, side = 2 * radius + 1;
    bool is_square = footprint->bounds.width == side && footprint->bounds.height == side &&
                     sfu_footprint_is_rectangle(footprint);
    bool is_median = sfu_rank_among(rank, footprint->area) == footprint->area / 2;
    bool is_compiled = footprint->depth == 1 ? radius <= SFU_COMPILED_RADIUS
                                             : radius == 1 && footprint->depth == side;
    return is_square && is_median && is_compiled ? radius : 0;
}

/* The vectors that a compiled network keeps between steps, for each vector of a row. */
static size_t kept_vectors(const plan *p) {
    return p->compiled_radius > 1               ? (size_t)SFU_KEPT_VECTORS(p->compiled_radius)
           : p->compiled_radius && p->depth > 1 ? SFU_STENCIL_KEPT_VECTORS
                                                : 0;
}

/* The rows of a ring from the image's row `top` on. */
static void *const *rows_from(const worker *w, const sfu_ring *ring, int plane, int32_t top) {
    return sfu_ring_window(ring, plane, top * w->plan->depth);
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    worker *w = memory;
    const sfu_format *format = &job->operation->format;
    sfu_rect bounds = job->operation->window.rank.footprint.bounds;
    w->job = job;
    w->plan = job->state;
    w->kernels = sfu_network_kernels_for(job->cpu->isa);
    w->interleaved = !w->plan->may_have_gaps && sfu_job_is_packed(job->job);

    int planes = w->interleaved ? 1 : SFU_MIN(format->channels, SFU_GROUP);
    size_t samples =
        (size_t)(largest.width + bounds.width) * (w->interleaved ? format->channels : 1);
    sfu_keys_set_up(&w->keys, job, samples, arena);
    size_t bytes = samples * w->keys.size;
    sfu_ring_set_up(&w->inputs, planes, (bounds.height + w->plan->rows - 1) * w->plan->depth, bytes,
                    arena);
    sfu_ring_set_up(&w->states, planes, w->inputs.count, samples, arena);
    w->all_present = sfu_arena_take(arena, samples);
    if (w->all_present)
        memset(w->all_present, SFU_PRESENT, samples);
    for (int32_t y = 0; y < w->plan->rows; y++) {
        sfu_arena_take_rows(arena, w->results[y], planes, bytes);
        sfu_arena_take_rows(arena, w->missing[y], planes, samples);
    }
    if (kept_vectors(w->plan))
        sfu_arena_take_rows(arena, w->kept, planes,
                            (bytes + SFU_MAX_VECTOR_BYTES) * kept_vectors(w->plan));
    w->memory = sfu_arena_take(arena, SFU_MAX(w->plan->whole.bytes, w->plan->with_gaps.bytes));
    w->counts = sfu_arena_take(arena, SFU_NETWORK_CHUNK * sizeof *w->counts);
}

/* With `needs_slack`, the ring gets a copy even of a row that could stay in the source. */
static void read_row(worker *w, sfu_span span, int32_t slice, sfu_channels channels,
                     bool needs_slack) {
    void *keys[SFU_GROUP], *states[SFU_GROUP] = {0};
    sfu_key_row rows[SFU_GROUP];
    int32_t row = span.y * w->plan->depth + slice;
    sfu_ring_rows(&w->inputs, row, keys);
    if (w->plan->may_have_gaps)
        sfu_ring_rows(&w->states, row, states);
    sfu_keys_read(&w->keys, span, slice, channels, keys, states, rows);
    for (int i = 0; i < sfu_row_count(channels); i++) {
        if (needs_slack)
            rows[i].keys =
                memmove(keys[i], rows[i].keys, sfu_row_samples(span, channels) * w->keys.size);
        sfu_ring_list(&w->inputs, i, row, rows[i].keys);
        if (w->plan->may_have_gaps)
            sfu_ring_list(&w->states, i, row, rows[i].states ? rows[i].states : w->all_present);
        if (rows[i].states)
            w->last_gap_row = span.y;
    }
}

/* Up to one chunk of the outputs of one channel, in as many rows as a network computes. */
typedef struct chunk {
    int plane;
    int32_t top; /* the first input row */
    size_t at, count;
} chunk;

/* `outputs` is NULL for the network that keeps its ranks. */
static void run_network(const worker *w, const sfu_network *network, chunk part,
                        void *const outputs[]) {
    size_t size = w->keys.size;
    int channels = w->interleaved ? w->job->operation->format.channels : 1;
    sfu_network_rows rows = {rows_from(w, &w->inputs, part.plane, part.top), outputs,
                             part.at * size, (size_t)channels * size};
    w->kernels->run[network->block][size](network, w->memory, &rows);
}

static bool has_gap(const worker *w, chunk part) {
    const sfu_selection *selection = &w->plan->with_gaps.selection;
    sfu_rect bounds = selection->footprint->bounds;
    void *const *rows = rows_from(w, &w->states, part.plane, part.top);
    for (int32_t y = 0; y < sfu_selection_input_rows(selection); y++)
        if (rows[y] != w->all_present && memcmp((uint8_t *)rows[y] + part.at, w->all_present,
                                                part.count + (size_t)bounds.width - 1) != 0)
            return true;
    return false;
}

/* Gives each output the rank that suits its number of samples. */
static inline void pick_ranks(const worker *w, char *to, const uint32_t *results, size_t count,
                              size_t size) {
    const char *memory = w->memory;
    const uint16_t *ranks = w->plan->ranks, *counts = w->counts;
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * size, memory + results[ranks[counts[i]]] + i * size, size);
}

static void recompute(const worker *w, chunk part, void *targets[][SFU_GROUP],
                      void *const missing[][SFU_GROUP]) {
    const sfu_network *network = &w->plan->with_gaps;
    const sfu_selection *selection = &network->selection;
    size_t size = w->keys.size;
    bool is_sorted = false;
    for (int32_t y = 0; y < selection->rows; y++) {
        uint16_t *counts = w->counts;
        w->kernels->count_present(counts, selection->footprint,
                                  rows_from(w, &w->states, part.plane, part.top + y), part.at,
                                  part.count);
        uint8_t *is_missing = (uint8_t *)missing[y][part.plane] + part.at, has_fewer = false;
        uint16_t area = (uint16_t)selection->footprint->area;
        for (size_t i = 0; i < part.count; i++) {
            has_fewer |= (counts[i] != 0) & (counts[i] != area);
            is_missing[i] = counts[i] == 0;
        }
        if (!has_fewer)
            continue;
        if (!is_sorted)
            run_network(w, network, part, NULL);
        is_sorted = true;

        char *to = (char *)targets[y][part.plane] + part.at * size;
        const uint32_t *results = network->ranks + y * (selection->rank + 1);
        SFU_WITH_CONSTANT_SIZE(size, pick_ranks, w, to, results, part.count);
    }
}

/* For one step of one channel: runs the network unless it is compiled, and deals with gaps. */
static void run_chunks(const worker *w, chunk step, bool has_gaps, void *targets[][SFU_GROUP]) {
    const plan *p = w->plan;
    size_t lanes = SFU_MIN(SFU_NETWORK_CHUNK / w->keys.size, step.count);
    void *outputs[MOST_ROWS];
    for (int32_t y = 0; y < p->rows; y++) {
        outputs[y] = targets[y][step.plane];
        if (has_gaps)
            memset(w->missing[y][step.plane], false, step.count);
    }
    for (size_t at = 0; at < step.count; at += lanes) {
        /* The last chunk overlaps the one before. */
        chunk part = {step.plane, step.top, SFU_MIN(at, step.count - lanes), lanes};
        if (!p->compiled_radius)
            run_network(w, &p->whole, part, outputs);
        for (int32_t y = 0; has_gaps && y < p->rows; y += p->with_gaps.selection.rows) {
            part.top = step.top + y;
            if (has_gap(w, part))
                recompute(w, part, targets + y, w->missing + y);
        }
    }
}

static sfu_stencil_loop *compiled_loop(const worker *w) {
    return w->plan->depth > 1 ? w->kernels->cube[w->keys.size]
                              : w->kernels->square[w->plan->compiled_radius - 1][w->keys.size];
}

static void run_compiled(const worker *w, const sfu_sweep *sweep, sfu_channels channels, chunk step,
                         void *targets[][SFU_GROUP]) {
    const plan *p = w->plan;
    sfu_stencil_step rows = {
        rows_from(w, &w->inputs, step.plane, step.top),
        .bytes = SFU_MAX(step.count * w->keys.size, SFU_MAX_VECTOR_BYTES),
        .pixel_bytes = (size_t)sfu_row_step(channels) * w->keys.size, .kept = w->kept[step.plane],
        .number = (sweep->output.y - sweep->tile->rect.y) / 2 + p->compiled_radius};
    for (int32_t y = 0; y < p->rows; y++)
        rows.outputs[y] = targets[y][step.plane];
    sfu_stencil_find_upcoming(sweep, p->depth, channels, step.plane, &rows);
    compiled_loop(w)(&rows);
}

static void run_channels(worker *w, const sfu_tile *tile, sfu_channels channels) {
    const plan *p = w->plan;
    const sfu_rank *rank = &w->job->operation->window.rank;
    sfu_sweep sweep =
        sfu_sweep_start(w->job, tile, sfu_rank_reach(rank), p->rows, rank->footprint.area);
    size_t count = sfu_row_samples(sweep.output, channels);
    bool needs_slack = count * w->keys.size < SFU_NETWORK_CHUNK;
    w->last_gap_row = INT32_MIN;
    while (sfu_sweep_next(&sweep)) {
        for (int32_t y = 0; y < p->rows; y++)
            for (int32_t slice = 0; slice < p->depth; slice++)
                read_row(w, sfu_span_below(sweep.input, y), slice, channels, needs_slack);

        void *targets[MOST_ROWS][SFU_GROUP];
        int32_t rows = sweep.is_primed ? sfu_sweep_output_rows(&sweep) : 0;
        memcpy(targets, w->results, (size_t)p->rows * sizeof *targets);
        for (int32_t y = 0; y < rows && !needs_slack; y++)
            sfu_keys_targets(&w->keys, sfu_span_below(sweep.output, y), channels, w->results[y],
                             targets[y]);

        chunk step = {0, sweep.output.y + rank->footprint.bounds.y, 0, count};
        bool has_gaps = w->last_gap_row >= step.top;
        for (; step.plane < sfu_row_count(channels); step.plane++) {
            if (p->compiled_radius && (sweep.is_primed || kept_vectors(p)))
                run_compiled(w, &sweep, channels, step, targets);
            if (sweep.is_primed && (has_gaps || !p->compiled_radius))
                run_chunks(w, step, has_gaps, targets);
        }
        for (int32_t y = 0; y < rows; y++)
            sfu_keys_write(&w->keys, sfu_span_below(sweep.output, y), channels, targets[y],
                           has_gaps ? w->missing[y] : NULL);
    }
}

/* Whether the stored samples can serve as keys, and one row of the buffers holds all channels. */
static bool may_read_source(const worker *w) {
    const sfu_operation *operation = w->job->operation;
    return w->plan->compiled_radius == 1 && operation->format.type != SFU_I16 &&
           !operation->window.rank.footprint.may_lack_slices &&
           (w->interleaved || operation->format.channels == 1);
}

static void run_tile(void *memory, const sfu_tile *tile) {
    worker *w = memory;
    sfu_tile rest = *tile;
    if (may_read_source(w)) {
        sfu_stencil stencil = {compiled_loop(w), w->plan->rows, w->plan->depth, w->kept[0]};
        rest = sfu_stencil_run(w->job, tile, stencil, w->results[0][0]);
    }
    int channels = w->job->operation->format.channels;
    for (int group = 0; rest.rect.height > 0 && group < sfu_channel_groups(channels); group++)
        run_channels(w, &rest, sfu_channel_group(channels, group, w->interleaved));
    sfu_keys_finish_tile(&w->keys, rest.rect);
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    const sfu_format *format = &job->operation->format;
    const plan *p = job->state;
    sfu_size wanted = {2048 / (int32_t)sfu_types[format->type].size, 256};
    /* Long rows stream best, as far as what a compiled network keeps of them stays in the cache. */
    static const int32_t longer[SFU_COMPILED_RADIUS] = {8, 4, 4, 2};
    if (p->compiled_radius && p->depth == 1)
        wanted.width =
            wanted.width * longer[p->compiled_radius - 1] / SFU_MIN(format->channels, SFU_GROUP);
    sfu_tiling tiling = {.tile = sfu_even_tile(job, wanted, MOST_ROWS),
                         .exact = true,
                         .worker_size = sizeof(worker),
                         .set_up = set_up,
                         .run = run_tile};
    tiling.tile.height = (int32_t)sfu_round_up(tiling.tile.height, p->rows);
    return sfu_run_tiles(job, &tiling, error);
}

static const char *why_unsupported(const sfu_operation *operation) {
    const sfu_footprint *footprint = &operation->window.rank.footprint;
    bool fits = footprint->area <= SFU_NETWORK_MOST_AREA &&
                SFU_MAX(footprint->bounds.width, footprint->bounds.height) <= LONGEST_SIDE &&
                footprint->bounds.height * footprint->depth <= MOST_WINDOW_ROWS;
    return fits ? NULL : "the window is too large";
}

/* The cycles for each vector are fitted to measurements. A rectangle sorts each row only once. */
static double cost(const sfu_operation *operation, sfu_isa isa) {
    const sfu_rank *rank = &operation->window.rank;
    double area = rank->footprint.area,
           width = rank->footprint.bounds.width * rank->footprint.depth;
    double cycles = compiled_radius(rank) ? 1.5 * area
                    : sfu_footprint_is_rectangle(&rank->footprint)
                        ? 80 + 2.2 * area + width * pow(log2(width), 2) / 3
                        : 30 + 0.6 * area * log2(area);
    double size = (double)sfu_types[operation->format.type].size;
    return cycles * (size == sizeof(int64_t) ? 1.5 : 1) * size / sfu_isa_vector_bytes(isa);
}

static void release(void *state) {
    plan *p = state;
    sfu_network_free(&p->whole);
    sfu_network_free(&p->with_gaps);
    free(p);
}

/* Taller steps share more work, until they are about four times as tall as the window. */
static int32_t rows_per_step(const sfu_operation *operation) {
    const sfu_footprint *footprint = &operation->window.rank.footprint;
    int32_t wanted = SFU_MIN(4 * footprint->bounds.height, operation->format.size.height);
    wanted = SFU_MIN(wanted, ROWS_ADDED_PER_STEP / footprint->depth);
    int32_t rows = 1;
    while (rows < SFU_MIN(wanted, MOST_ROWS))
        rows *= 2;
    return rows;
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    const sfu_rank *rank = &operation->window.rank;
    plan *p = calloc(1, sizeof *p);
    if (!p)
        return SFU_NO_MEMORY(error);
    p->compiled_radius = compiled_radius(rank);
    p->depth = rank->footprint.depth;
    p->may_have_gaps = sfu_rank_may_have_gaps(operation);
    p->rows = !p->compiled_radius ? rows_per_step(operation)
              : kept_vectors(p)   ? 2
                                  : SFU_STENCIL_ROWS;
    for (int32_t count = 1; count <= rank->footprint.area; count++)
        p->ranks[count] = (uint16_t)sfu_rank_among(rank, count);

    int32_t wanted = p->ranks[rank->footprint.area];
    sfu_selection whole = {&rank->footprint, p->rows, wanted, .keeps_lower_ranks = false};
    sfu_selection with_gaps = {&rank->footprint, SFU_MIN(p->rows, MOST_ROWS_WITH_GAPS), wanted,
                               .keeps_lower_ranks = true};
    if ((!p->compiled_radius && !sfu_network_create(&p->whole, whole)) ||
        (p->may_have_gaps && !sfu_network_create(&p->with_gaps, with_gaps))) {
        release(p);
        return SFU_NO_MEMORY(error);
    }
    *prepared = (sfu_prepared){.state = p, .grain = {1, 1}};
    if (p->compiled_radius)
        snprintf(prepared->method, sizeof prepared->method, "sorting network, compiled");
    else
        snprintf(prepared->method, sizeof prepared->method,
                 "sorting network, %zu steps for %d rows", p->whole.count, p->rows);
    return SFU_OK;
}

const sfu_cpu_method sfu_method_network = {
    .name = "network",
    .kind = SFU_WINDOW_RANK,
    .types = SFU_KEY_TYPES,
    .features = SFU_KEY_FEATURES,
    .why_unsupported = why_unsupported,
    .cost = cost,
    .prepare = prepare,
    .release = release,
    .run = run,
};
