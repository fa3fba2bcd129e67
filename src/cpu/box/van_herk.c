/* Window means of real numbers. Nothing is ever subtracted, so a huge sample or a NaN cannot
 * outlast its window.
 *
 * Along a row, sums of 4, 16, 64... neighbours are each made from the one before, and the window is
 * put together from them as its width is from its digits. Down a column, rows are cut into blocks
 * as high as the window, which is then the end of one block plus the start of the next. */
#include <stdio.h>
#include <string.h>

#include "cpu/box/reach.h"
#include "cpu/box/van_herk_simd.h"
#include "cpu/method.h"
#include "cpu/tile/planes.h"

#define RADIX 4
#define MAX_LEVELS 7 /* the widest window is less than 2 * RADIX^MAX_LEVELS */
#define MAX_TERMS (RADIX * (MAX_LEVELS + 1))

#define ROW_BYTES 16384
#define MOST_RING_BYTES (256 << 20)

typedef struct plane_rows {
    void *input, *prefix, *result;
    char *ring;  /* the block's row sums, which turn into its suffix sums when it is complete */
    char *known; /* where rows repeat, the sums along each */
} plane_rows;

typedef struct averager {
    const sfu_row_sums_kernels *kernels;
    sfu_planes planes;
    sfu_halo reach;
    int32_t tile_height, ring_rows;
    size_t pitch, pixel_bytes;
    bool *is_known; /* NULL unless rows repeat */
    void *levels[MAX_LEVELS];
    plane_rows rows[SFU_MAX_PLANES];
} averager;

static bool needs_double(const sfu_operation *operation) {
    sfu_halo reach = sfu_mean_reach(operation);
    return sfu_planes_need_double(operation) ||
           reach.top + 1 + reach.bottom > sfu_longest_single_sum(operation);
}

/* A window far taller than the image meets each row many times, so their sums are worth keeping. */
static bool rows_repeat(const sfu_operation *operation) {
    sfu_halo reach = sfu_mean_reach(operation);
    return reach.top + 1 + reach.bottom > 2 * operation->format.size.height;
}

/* The image's rows, and then the one that a zero border is made of. */
static size_t distinct_rows(const sfu_operation *operation) {
    return (size_t)operation->format.size.height + 1;
}

/* Blocks start at the top of a whole tile, also where only part of it is wanted, so that a strip
 * gets the whole image's bytes. Its height must so depend on the operation alone. */
static sfu_size tile_size(const sfu_operation *operation) {
    sfu_halo reach = sfu_mean_reach(operation);
    int32_t window = reach.top + 1 + reach.bottom;
    int32_t pixel_bytes = sfu_planes_count(operation) * (needs_double(operation) ? 8 : 4);
    int32_t held =
        SFU_MIN(window, operation->format.size.height) * (rows_repeat(operation) ? 2 : 1);
    int32_t widest = MOST_RING_BYTES / held / pixel_bytes;
    int32_t width =
        SFU_MAX(ROW_BYTES / pixel_bytes, SFU_MIN(5 * (reach.left + reach.right), widest));
    return (sfu_size){sfu_even_side(operation->format.size.width, width),
                      sfu_even_side(operation->format.size.height, SFU_MAX(8 * window, 512))};
}

static void set_up(void *worker, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    averager *own = worker;
    bool is_double = needs_double(job->operation);
    own->kernels = sfu_row_sums_kernels_for(job->cpu->isa, is_double);
    own->reach = sfu_mean_reach(job->operation);
    int32_t padded = own->reach.left + largest.width + own->reach.right + SFU_ADD_CHUNK;
    sfu_planes_set_up(&own->planes, job, is_double, true, padded, arena);
    own->planes.may_borrow = true;
    own->pixel_bytes = (size_t)own->planes.step * own->planes.pixels.real_size;
    own->pitch = sfu_row_pitch((size_t)largest.width * own->pixel_bytes + SFU_SLACK);

    /* A tile lower than the window only needs the suffix sums that start inside it. */
    own->tile_height = tile_size(job->operation).height;
    own->ring_rows = SFU_MIN(own->reach.top + 1 + own->reach.bottom, own->tile_height);
    for (int i = 0; i < MAX_LEVELS; i++)
        own->levels[i] = sfu_arena_take(arena, (size_t)padded * own->pixel_bytes);
    size_t kept = rows_repeat(job->operation) ? distinct_rows(job->operation) : 0;
    own->is_known = kept ? sfu_arena_take(arena, kept * sizeof(bool)) : NULL;
    for (int p = 0; p < own->planes.count; p++)
        own->rows[p] =
            (plane_rows){sfu_arena_take(arena, (size_t)padded * own->pixel_bytes),
                         sfu_arena_take(arena, own->pitch), sfu_arena_take(arena, own->pitch),
                         sfu_arena_take(arena, own->pitch * (size_t)own->ring_rows),
                         sfu_arena_take(arena, own->pitch * kept)};
}

/* A row, and how many of its neighbouring pixels make one sum. */
typedef struct row_input {
    const void *samples;
    int32_t window;
} row_input;

/* Sets `to` to the window sums of `input`, plus `addend` unless that is NULL. */
static void sum_along(const averager *own, void *to, const void *addend, row_input input,
                      int32_t width, const sfu_window_rows *also, const sfu_prefetch *prefetch) {
    int32_t window = input.window, covered = 0;
    size_t step = (size_t)own->planes.step;
    const void *terms[MAX_TERMS] = {addend};
    int count = addend != NULL;
    const char *level = input.samples;
    for (int32_t span = 1, i = 0;; span *= RADIX, i++) {
        int32_t spans = (window - covered) / span;
        bool is_last = spans < 2 * RADIX;
        for (int32_t k = is_last ? spans : spans % RADIX; k > 0; k--, covered += span)
            terms[count++] = level + (size_t)covered * own->pixel_bytes;
        if (is_last)
            break;
        const void *parts[RADIX];
        for (int k = 0; k < RADIX; k++)
            parts[k] = level + (size_t)(k * span) * own->pixel_bytes;
        own->kernels->add(own->levels[i], parts, RADIX,
                          (size_t)(width + window - RADIX * span) * step, NULL, NULL);
        level = own->levels[i];
    }
    const void **rest = terms;
    for (; count > SFU_MOST_TERMS; count -= SFU_MOST_TERMS - 1) {
        own->kernels->add(to, rest, SFU_MOST_TERMS, (size_t)width * step, NULL, NULL);
        rest += SFU_MOST_TERMS - 1;
        rest[0] = to;
    }
    own->kernels->add(to, rest, count, (size_t)width * step, also, prefetch);
}

/* Takes in row `index` of a block of `height`, and gives the mean of the window that ends with it.
 */
static void sum_down(const averager *own, const plane_rows *rows, void *result, row_input input,
                     int32_t index, int32_t height, bool is_first_block, int32_t width,
                     const sfu_prefetch *prefetch) {
    const sfu_mean *mean = &own->planes.pixels.job->operation->window.mean;
    int32_t last = own->ring_rows - 1;
    char *slot = rows->ring + (size_t)SFU_MIN(index, last) * own->pitch;
    bool ends_block = index == height - 1;
    sfu_window_rows window = {rows->prefix, result, slot + own->pitch,
                              1 / ((double)mean->width * mean->height)};
    sum_along(own, slot, index > last ? slot : NULL, input, width,
              is_first_block || ends_block ? NULL : &window, prefetch);
    if (!ends_block)
        return;
    size_t count = (size_t)width * (size_t)own->planes.step;
    for (char *suffix = slot; suffix > rows->ring; suffix -= own->pitch)
        own->kernels->add(suffix - own->pitch, (const void *[]){suffix - own->pitch, suffix}, 2,
                          count, NULL, NULL);
    memset(rows->prefix, 0, own->pitch);
    own->planes.pixels.kernels->scale(result, rows->ring, window.factor, 0, count);
}

/* Sums run on past their end, so a row can only be borrowed if it does too. */
static void read_row(const averager *own, sfu_span span, void *rows[]) {
    const sfu_view *source = &own->planes.pixels.job->job->source;
    void *buffers[SFU_MAX_PLANES];
    for (int p = 0; p < own->planes.count; p++)
        rows[p] = buffers[p] = own->rows[p].input;
    sfu_span longer = {span.x, span.y, span.width + SFU_ADD_CHUNK};
    if (longer.x + longer.width <= source->origin.x + source->image.width)
        sfu_planes_borrow(&own->planes, longer, buffers, rows);
    else
        sfu_planes_read(&own->planes, span, buffers);
}

/* Takes a row of each plane. Where rows repeat, each is read and summed once only. */
static void take_row(const averager *own, sfu_span span, row_input inputs[]) {
    const sfu_operation *operation = own->planes.pixels.job->operation;
    int32_t window = own->reach.left + 1 + own->reach.right;
    void *rows[SFU_MAX_PLANES];
    if (!own->is_known) {
        read_row(own, span, rows);
        for (int p = 0; p < own->planes.count; p++)
            inputs[p] = (row_input){rows[p], window};
        return;
    }
    int32_t y = sfu_border_index(operation->format.border, span.y, operation->format.size.height);
    size_t slot = y == SFU_OUTSIDE ? distinct_rows(operation) - 1 : (size_t)y;
    if (!own->is_known[slot])
        read_row(own, span, rows);
    for (int p = 0; p < own->planes.count; p++) {
        char *sums = own->rows[p].known + slot * own->pitch;
        if (!own->is_known[slot])
            sum_along(own, sums, NULL, (row_input){rows[p], window}, span.width - window + 1, NULL,
                      NULL);
        inputs[p] = (row_input){sums, 1};
    }
    own->is_known[slot] = true;
}

static void average_tile(void *worker, const sfu_tile *tile) {
    averager *own = worker;
    const sfu_job *job = own->planes.pixels.job->job;
    sfu_rect rect = tile->rect;
    sfu_halo reach = own->reach;
    int32_t height = reach.top + 1 + reach.bottom, padded = reach.left + rect.width + reach.right;
    sfu_planes_select(&own->planes, tile->part);
    if (own->is_known)
        memset(own->is_known, 0, distinct_rows(own->planes.pixels.job->operation) * sizeof(bool));
    row_input inputs[SFU_MAX_PLANES];
    void *buffers[SFU_MAX_PLANES], *results[SFU_MAX_PLANES];
    for (int p = 0; p < own->planes.count; p++)
        results[p] = buffers[p] = own->rows[p].result;
    int32_t above = sfu_border_index(SFU_BORDER_WRAP, rect.y, own->tile_height) % height;
    for (int32_t i = 0; i < rect.height + height - 1; i++) {
        if (sfu_tile_is_cancelled(tile, i, padded))
            return;
        sfu_span input = {rect.x - reach.left, rect.y - reach.top + i, padded};
        sfu_span output = {rect.x, rect.y + i - height + 1, rect.width};
        take_row(own, input, inputs);
        if (output.y >= rect.y && rect.width % SFU_ADD_CHUNK == 0)
            sfu_planes_targets(&own->planes, output, buffers, results);
        for (int p = 0; p < own->planes.count; p++) {
            sfu_prefetch prefetch = {0};
            sfu_prefetch_add(&prefetch, &job->source, input.x, input.y + 1, own->planes.colours, p);
            sfu_prefetch_add(&prefetch, &job->destination, output.x, output.y + 1,
                             own->planes.colours, p);
            sum_down(own, &own->rows[p], results[p], inputs[p], (above + i) % height, height,
                     above + i < height, rect.width, &prefetch);
        }
        if (output.y >= rect.y)
            sfu_planes_write(&own->planes, output, results);
    }
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu, (void)error;
    prepared->state = NULL;
    prepared->grain = (sfu_size){1, 1};
    snprintf(prepared->method, sizeof prepared->method, "block sums, %s",
             needs_double(operation) ? "f64" : "f32");
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    sfu_tiling tiling = {.tile = tile_size(job->operation),
                         .parts = sfu_planes_parts(job->operation),
                         .worker_size = sizeof(averager),
                         .set_up = set_up,
                         .run = average_tile};
    return sfu_run_tiles(job, &tiling, error);
}

const sfu_cpu_method sfu_method_van_herk = {
    .name = "van_herk",
    .kind = SFU_WINDOW_MEAN,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES,
    .prepare = prepare,
    .run = run,
};
