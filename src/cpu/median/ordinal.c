/* Ranks of large windows of any shape, by an ordinal transform (Weiss 2025, "Fast isotropic median
 * filtering"). A tile's samples are sorted once. Each column of outputs has a pivot in that order,
 * near its last result, and counts the samples of its window that lie below the pivot. As the
 * window moves down, only its upper and lower edges change that count. The result is then found by
 * walking along the order from the pivot, past the samples that lie outside the window. The cost
 * grows with the window's width, and not its area. The result is exact.
 *
 * The tile and the window of a volume have the rows of all slices, as sfu_chord_row orders them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/median/keys.h"
#include "cpu/median/radix_sort.h"
#include "cpu/method.h"

/* What stands for a segment where a sample has none. Both lie above every pivot. */
enum { PROPAGATES = INT16_MAX - 1, LEFT_OUT = INT16_MAX };

/* With the widest halo, this keeps a tile's segments within 15 bits, and its scratch in 64 MB. */
#define LONGEST_TILE_SIDE 512
#define MOST_TILE_SAMPLES (SFU_RANK_MOST_PIXELS + SFU_COLUMN_GROUP * SFU_RANK_MOST_ROWS)

typedef struct plan {
    sfu_ordinal_window window;
    int32_t depth;          /* the rows by which the window moves down */
    int32_t entering_count; /* the pixels that enter a window as it moves down; as many leave */
    uint8_t mask[];
} plan;

typedef struct worker {
    const sfu_cpu_job *job;
    const plan *plan;
    const sfu_ordinal_kernels *kernels;
    sfu_keys keys;

    /* The tile with its halo. Offsets and the pitch count samples. */
    size_t pitch;
    char *tile_keys;
    int16_t *segments;
    int32_t *whole_window, *entering, *leaving;
    sfu_sort_item *items, *spare;
    sfu_position *positions;

    /* For each column. Where the tile has gaps, `present` counts the samples below PROPAGATES, and
     * `not_left_out` those below LEFT_OUT. */
    sfu_ordinal_row row;
    int32_t *ranks, *present, *not_left_out;
    int16_t *limits[2];
    void *results, *missing, *states;
} worker;

static bool has_pixel(const sfu_ordinal_window *window, int32_t x, int32_t y) {
    return y >= 0 && y < window->height && window->mask[y * window->width + x];
}

static void list_offsets(const worker *w) {
    const sfu_ordinal_window *window = &w->plan->window;
    int32_t depth = w->plan->depth;
    int32_t *whole = w->whole_window, *entering = w->entering, *leaving = w->leaving;
    for (int32_t y = 0; y < window->height; y++)
        for (int32_t x = 0; x < window->width; x++) {
            if (!has_pixel(window, x, y))
                continue;
            int32_t offset = *whole++ = y * (int32_t)w->pitch + x;
            if (!has_pixel(window, x, y + depth))
                *entering++ = offset;
            if (!has_pixel(window, x, y - depth))
                *leaving++ = offset - depth * (int32_t)w->pitch;
        }
}

/* The size of a tile's input. */
static sfu_size with_halo(const sfu_footprint *footprint, sfu_size tile) {
    return (sfu_size){(int32_t)sfu_round_up(tile.width, SFU_COLUMN_GROUP) +
                          footprint->bounds.width - 1,
                      (tile.height + footprint->bounds.height - 1) * footprint->depth};
}

#define TAKE(pointer, count)                                                                       \
    ((pointer) = sfu_arena_take(arena, (size_t)(count) * sizeof *(pointer)))

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    worker *w = memory;
    const sfu_footprint *footprint = &job->operation->window.rank.footprint;
    w->job = job;
    w->plan = job->state;
    w->kernels = sfu_ordinal_kernels_for(job->cpu->isa);
    size_t columns = (size_t)sfu_round_up(largest.width, SFU_COLUMN_GROUP);
    sfu_size input = with_halo(footprint, largest);
    w->pitch = (size_t)input.width;
    size_t samples = w->pitch * (size_t)input.height;
    sfu_keys_set_up(&w->keys, job, w->pitch, arena);

    TAKE(w->tile_keys, samples * w->keys.size);
    TAKE(w->segments, samples);
    TAKE(w->items, samples);
    TAKE(w->spare, samples);
    TAKE(w->positions, samples + SFU_SEGMENT);
    TAKE(w->whole_window, footprint->area);
    TAKE(w->entering, w->plan->entering_count);
    TAKE(w->leaving, w->plan->entering_count);
    w->row = (sfu_ordinal_row){w->plan->window, w->positions, .ranks = TAKE(w->ranks, columns)};
    TAKE(w->row.pivots, columns);
    TAKE(w->row.below, columns);
    TAKE(w->row.results, columns);
    TAKE(w->present, columns);
    TAKE(w->not_left_out, columns);
    TAKE(w->limits[0], columns);
    TAKE(w->limits[1], columns);
    w->results = sfu_arena_take(arena, columns * w->keys.size);
    w->missing = sfu_arena_take(arena, columns);
    w->states = sfu_arena_take(arena, w->pitch);
    if (!arena->base)
        return;
    list_offsets(w);
    for (size_t x = 0; x < columns; x++) {
        w->limits[0][x] = PROPAGATES;
        w->limits[1][x] = LEFT_OUT;
    }
}

/* ---- The ordinal transform ---- */

static size_t offset_of(const worker *w, sfu_position position) {
    return (size_t)position.y * w->pitch + (size_t)position.x;
}

/* Each is the lower 32 bits of a key, in an unsigned order. */
static inline void list_items(sfu_sort_item *restrict items, const void *keys, int32_t y,
                              int32_t count, size_t size) {
    for (int32_t x = 0; x < count; x++) {
        items[x].key = size == 1   ? ((const uint8_t *)keys)[x]
                       : size == 2 ? ((const uint16_t *)keys)[x]
                       : size == 4 ? ((const uint32_t *)keys)[x] ^ 0x80000000u
                                   : (uint32_t)((const uint64_t *)keys)[x];
        items[x].position = (sfu_position){(int16_t)x, (int16_t)y};
    }
}

/* Reads row y of the tile, lists its present samples, and returns their number. */
static size_t read_row(const worker *w, sfu_span span, int32_t y, sfu_channels channel,
                       sfu_sort_item *items) {
    size_t size = w->keys.size, count = 0;
    void *keys = w->tile_keys + (size_t)y * w->pitch * size;
    sfu_key_row row;
    sfu_keys_read(&w->keys, span, y % w->plan->depth, channel, &keys, &w->states, &row);
    if (row.keys != keys)
        memcpy(keys, row.keys, (size_t)span.width * size);
    list_items(items, keys, y, span.width, size);
    if (!row.states)
        return (size_t)span.width;
    int16_t *segments = w->segments + (size_t)y * w->pitch;
    for (int32_t x = 0; x < span.width; x++) {
        segments[x] = row.states[x] == SFU_PROPAGATES ? PROPAGATES : LEFT_OUT;
        items[count] = items[x];
        count += row.states[x] == SFU_PRESENT;
    }
    return count;
}

/* Sorts the samples of `rect`, which includes the halo. Returns how many are present. */
static size_t transform(worker *w, sfu_rect rect, sfu_channels channel) {
    size_t count = 0;
    for (int32_t y = 0; y < rect.height * w->plan->depth; y++) {
        sfu_span span = {rect.x, rect.y + y / w->plan->depth, rect.width};
        count += read_row(w, span, y, channel, w->items + count);
    }
    sfu_radix_sort(&w->items, &w->spare, count);
    if (w->keys.size == sizeof(uint64_t)) {
        const uint64_t *keys = (const uint64_t *)w->tile_keys;
        for (size_t i = 0; i < count; i++)
            w->items[i].key =
                (uint32_t)(keys[offset_of(w, w->items[i].position)] >> 32) ^ 0x80000000u;
        sfu_radix_sort(&w->items, &w->spare, count);
    }

    const sfu_sort_item *items = w->items;
    sfu_position *positions = w->positions;
    int16_t *segments = w->segments;
    for (size_t i = 0; i < count; i++) {
        sfu_position position = positions[i] = items[i].position;
        segments[offset_of(w, position)] = (int16_t)(i / SFU_SEGMENT);
    }
    for (size_t i = 0; i < SFU_SEGMENT; i++)
        positions[count + i] = SFU_NOWHERE;
    return count;
}

/* ---- The windows ---- */

/* Brings the counts of some columns to row y: from nothing in row 0, and else from the row above.
 */
static void count_below(const worker *w, int32_t *counts, const int16_t *pivots, sfu_span span) {
    const int16_t *segments = w->segments + (size_t)span.y * w->pitch + span.x;
    size_t columns = (size_t)span.width, edge = (size_t)w->plan->entering_count;
    counts += span.x;
    pivots += span.x;
    if (span.y == 0) {
        memset(counts, 0, (size_t)sfu_round_up(span.width, SFU_COLUMN_GROUP) * sizeof *counts);
        w->kernels->count_below(counts, pivots, segments, w->whole_window,
                                (size_t)w->job->operation->window.rank.footprint.area, 1, columns);
        return;
    }
    w->kernels->count_below(counts, pivots, segments, w->entering, edge, 1, columns);
    w->kernels->count_below(counts, pivots, segments, w->leaving, edge, -1, columns);
}

static void find_ranks_with_gaps(const worker *w, sfu_span span) {
    const sfu_operation *operation = w->job->operation;
    bool may_propagate = sfu_may_be_non_finite(&operation->format) && !operation->format.skip_nan;
    count_below(w, w->present, w->limits[0], span);
    if (may_propagate)
        count_below(w, w->not_left_out, w->limits[1], span);
    for (int32_t x = 0; x < span.width; x++) {
        int32_t count = may_propagate && w->not_left_out[x] > w->present[x] ? 0 : w->present[x];
        w->ranks[x] = count ? sfu_rank_among(&operation->window.rank, count) : -1;
        ((uint8_t *)w->missing)[x] = count == 0;
    }
}

/* The first row has no pivots yet, so each group of columns starts from the group before. */
static void search_first_row(const worker *w, int32_t width, int16_t pivot) {
    for (int32_t x = 0; x < width; x += SFU_COLUMN_GROUP) {
        int32_t end = SFU_MIN(x + SFU_COLUMN_GROUP, width);
        for (int32_t i = x; i < end; i++)
            w->row.pivots[i] = pivot;
        count_below(w, w->row.below, w->row.pivots, (sfu_span){x, 0, end - x});
        w->kernels->search(&w->row, x, end);
        pivot = w->row.pivots[end - 1];
    }
}

static inline void look_up(const worker *w, char *restrict to, int32_t count, size_t size) {
    for (int32_t x = 0; x < count; x++)
        memcpy(to + (size_t)x * size, w->tile_keys + offset_of(w, w->row.results[x]) * size, size);
}

static void write_row(const worker *w, sfu_span span, sfu_channels channel, bool has_gaps) {
    void *target;
    sfu_keys_targets(&w->keys, span, channel, &w->results, &target);
    SFU_WITH_CONSTANT_SIZE(w->keys.size, look_up, w, target, span.width);
    sfu_keys_write(&w->keys, span, channel, &target, has_gaps ? &w->missing : NULL);
}

static void run_channel(worker *w, const sfu_tile *tile, sfu_channels channel) {
    const sfu_rank *rank = &w->job->operation->window.rank;
    sfu_rect rect = tile->rect, bounds = rank->footprint.bounds;
    sfu_rect input = {rect.x + bounds.x, rect.y + bounds.y, rect.width + bounds.width - 1,
                      rect.height + bounds.height - 1};
    size_t count = transform(w, input, channel);
    bool has_gaps = count < (size_t)(sfu_rect_area(input) * w->plan->depth);
    int32_t usual_rank = sfu_rank_among(rank, rank->footprint.area);
    for (int32_t x = 0; x < rect.width; x++)
        w->ranks[x] = usual_rank;

    for (int32_t y = 0; y < rect.height; y++) {
        if (y % SFU_TILE_GRAIN == 0 && sfu_worker_is_cancelled(tile->thread))
            return;
        sfu_span span = {0, w->row.y = y * w->plan->depth, rect.width};
        if (has_gaps)
            find_ranks_with_gaps(w, span);
        if (y == 0) {
            search_first_row(w, rect.width,
                             (int16_t)((double)count * rank->percentile / 100 / SFU_SEGMENT));
        } else {
            count_below(w, w->row.below, w->row.pivots, span);
            w->kernels->search(&w->row, 0, rect.width);
        }
        write_row(w, (sfu_span){rect.x, rect.y + y, rect.width}, channel, has_gaps);
    }
}

static void run_tile(void *memory, const sfu_tile *tile) {
    worker *w = memory;
    int channels = w->job->operation->format.channels;
    for (int channel = 0; channel < channels && !sfu_worker_is_cancelled(tile->thread); channel++)
        run_channel(w, tile, (sfu_channels){channel, 1, false});
    sfu_keys_finish_tile(&w->keys, tile->rect);
}

/* A larger tile sorts its halo for more outputs, but has more samples to walk past. */
static int32_t tile_side(int32_t length, int32_t window) {
    int32_t wanted = (int32_t)sfu_round_up(window + 32, SFU_TILE_GRAIN);
    return SFU_MIN(sfu_even_side(length, wanted), LONGEST_TILE_SIDE);
}

/* Only a deep footprint needs smaller tiles. One row of SFU_COLUMN_GROUP outputs always fits. */
static sfu_size choose_tile(const sfu_footprint *footprint, const sfu_image *destination) {
    sfu_size tile = {tile_side(destination->width, footprint->bounds.width),
                     tile_side(destination->height, footprint->bounds.height)};
    for (;;) {
        sfu_size input = with_halo(footprint, tile);
        if (input.height <= SFU_RANK_MOST_ROWS &&
            (int64_t)input.width * input.height <= MOST_TILE_SAMPLES)
            return tile;
        if (tile.width > SFU_MAX(tile.height, SFU_COLUMN_GROUP))
            tile.width = (int32_t)sfu_round_up(tile.width / 2, SFU_COLUMN_GROUP);
        else
            tile.height /= 2;
    }
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    sfu_tiling tiling = {
        .tile = choose_tile(&job->operation->window.rank.footprint, &job->job->destination.image),
        .exact = true,
        .worker_size = sizeof(worker),
        .set_up = set_up,
        .run = run_tile};
    return sfu_run_tiles(job, &tiling, error);
}

static double cost(const sfu_operation *operation, sfu_isa isa) {
    const sfu_format *format = &operation->format;
    double flat =
        65 + 6 * (double)sfu_types[format->type].size + 1600.0 / sfu_isa_vector_bytes(isa);
    return flat * (1 + 0.5 * (operation->window.rank.footprint.depth - 1));
}

static bool is_disc(const sfu_ordinal_window *window) {
    int32_t radius = window->width / 2;
    bool matches = window->width == 2 * radius + 1 && window->height == window->width;
    for (int32_t y = -radius; matches && y <= radius; y++)
        for (int32_t x = -radius; x <= radius; x++)
            matches &=
                has_pixel(window, x + radius, y + radius) == (x * x + y * y <= radius * radius);
    return matches;
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    const sfu_footprint *footprint = &operation->window.rank.footprint;
    sfu_rect bounds = footprint->bounds;
    int32_t rows = bounds.height * footprint->depth;
    plan *p = calloc(1, sizeof *p + (size_t)bounds.width * (size_t)rows);
    if (!p)
        return SFU_NO_MEMORY(error);
    p->window = (sfu_ordinal_window){SFU_SHAPE_RECTANGLE, bounds.width, rows, p->mask};
    p->depth = footprint->depth;
    for (int32_t i = 0; i < footprint->chord_count; i++) {
        sfu_chord chord = footprint->chords[i];
        int32_t y = sfu_chord_row(footprint, chord);
        for (int32_t x = chord.x - bounds.x; x < chord.x - bounds.x + chord.length; x++) {
            p->mask[y * bounds.width + x] = 1;
            p->entering_count += !has_pixel(&p->window, x, y - p->depth);
        }
    }
    if (!sfu_footprint_is_rectangle(footprint))
        p->window.shape = is_disc(&p->window) ? SFU_SHAPE_DISC : SFU_SHAPE_OTHER;
    *prepared = (sfu_prepared){.state = p, .grain = {1, 1}, .method = "ordinal transform"};
    return SFU_OK;
}

const sfu_cpu_method sfu_method_ordinal = {
    .name = "ordinal",
    .kind = SFU_WINDOW_RANK,
    .types = SFU_KEY_TYPES,
    .features = SFU_KEY_FEATURES,
    .cost = cost,
    .prepare = prepare,
    .run = run,
};
