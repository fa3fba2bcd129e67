/* The box filter of any type, by van Herk's blocks (van Herk 1992; Gil and Werman 1993). The rows
 * are cut into blocks as high as the window, which is then the end of one and the start of the
 * next:
 *
 *     mean(y) = (suffix sum at y - top + prefix sum at y + bottom) / area
 *
 * Along a row, the sums of 4, 16, 64... neighbours are each made from the one before, and a window
 * is put together from them by the digits of its width in base 4.
 *
 * Nothing is ever subtracted, so a huge sample or a NaN affects only the windows that hold it. The
 * error is that of adding a column's terms in turn: see sfu_longest_single_sum. */
#include <stdio.h>
#include <string.h>

#include "cpu/box/reach.h"
#include "cpu/box/van_herk_simd.h"
#include "cpu/method.h"
#include "cpu/tile/planes.h"
#include "cpu/tile/ring.h"
#include "cpu/tile/streaming.h"
#include "cpu/tile/sweep.h"

#define RADIX SFU_LEVEL_RADIX
#define MAX_LEVELS 7 /* the widest window is less than 2 * RADIX^MAX_LEVELS */
#define MAX_TERMS (RADIX * (MAX_LEVELS + 1))

/* A level that is made along with the sums leads them by this many samples more than they read, so
 * that no load waits for a recent store. */
#define LEVEL_LEAD 256

#define ROW_BYTES 16384
#define MOST_RING_BYTES (256 << 20)

struct worker {
    const sfu_cpu_job *job;
    const sfu_row_sums_kernels *kernels;
    sfu_planes planes;
    sfu_size window;
    size_t pixel_bytes;
    bool may_stream;
    void *levels[MAX_LEVELS];
    void *input[SFU_MAX_PLANES], *prefix[SFU_MAX_PLANES], *result[SFU_MAX_PLANES];

    /* The sums along the block's rows, which turn into its suffix sums when it is complete. */
    sfu_ring block;

    /* Only if rows repeat: the sums along each row of the image, and along a row outside it. */
    sfu_ring cache;
    bool *is_cached;
};

static sfu_size window_of(const sfu_operation *operation) {
    sfu_halo reach = sfu_mean_reach(operation);
    return (sfu_size){reach.left + 1 + reach.right, reach.top + 1 + reach.bottom};
}

static bool needs_double(const sfu_operation *operation) {
    return sfu_planes_need_double(operation) || sfu_floors_doubles(operation) ||
           window_of(operation).height > sfu_longest_single_sum(operation);
}

/* A window much taller than the image holds each row many times. */
static bool rows_repeat(const sfu_operation *operation) {
    return window_of(operation).height > 2 * operation->format.size.height;
}

/* Blocks start at the top of a whole tile, even if only part of it is wanted, so that any rectangle
 * gets the same bytes as the whole image. So the height must depend on the operation alone. */
static sfu_size tile_size(const sfu_operation *operation) {
    sfu_size window = window_of(operation), image = operation->format.size;
    int32_t pixel_bytes = sfu_planes_count(operation) * (needs_double(operation) ? 8 : 4);
    int32_t kept_rows = SFU_MIN(window.height, image.height) * (rows_repeat(operation) ? 2 : 1);
    int32_t widest = MOST_RING_BYTES / kept_rows / pixel_bytes;
    int32_t width = SFU_MAX(ROW_BYTES / pixel_bytes, SFU_MIN(5 * (window.width - 1), widest));
    return (sfu_size){sfu_even_side(image.width, width),
                      sfu_even_side(image.height, SFU_MAX(8 * window.height, 512))};
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    struct worker *worker = memory;
    const sfu_operation *operation = job->operation;
    worker->job = job;
    worker->kernels = sfu_row_sums_kernels_for(job->cpu->isa, needs_double(operation));
    worker->window = window_of(operation);
    worker->may_stream =
        sfu_isa_vector_bytes(job->cpu->isa) >= SFU_LEAST_STREAMING_VECTOR && sfu_should_stream(job);
    int32_t padded = largest.width + worker->window.width - 1 + SFU_ADD_CHUNK;
    sfu_planes_set_up(&worker->planes, job, needs_double(operation), true, padded, arena);
    worker->planes.may_borrow = true;
    worker->pixel_bytes = (size_t)worker->planes.step * worker->planes.pixels.real_size;

    int planes = worker->planes.count;
    size_t bytes = (size_t)largest.width * worker->pixel_bytes;
    sfu_arena_take_rows(arena, worker->levels, MAX_LEVELS, (size_t)padded * worker->pixel_bytes);
    sfu_arena_take_rows(arena, worker->input, planes, (size_t)padded * worker->pixel_bytes);
    sfu_arena_take_rows(arena, worker->prefix, planes, bytes);
    sfu_arena_take_rows(arena, worker->result, planes, bytes);

    /* A tile lower than the window needs only the suffix sums that start inside it. */
    int32_t block_rows = SFU_MIN(worker->window.height, tile_size(operation).height);
    sfu_ring_set_up(&worker->block, planes, block_rows, bytes, arena);
    if (rows_repeat(operation)) {
        sfu_ring_set_up(&worker->cache, planes, operation->format.size.height + 1, bytes, arena);
        worker->is_cached = sfu_arena_take(arena, (size_t)worker->cache.count * sizeof(bool));
    }
}

/* A row whose sums of `window` neighbours are wanted, for `width` pixels. */
typedef struct row_input {
    const void *samples;
    int32_t window, width;
} row_input;

/* Sets `to` to those sums, plus `addend` unless that is NULL. */
static void sum_along(const struct worker *worker, void *to, const void *addend, row_input input,
                      sfu_window_rows *also, const sfu_prefetch *prefetch) {
    size_t step = (size_t)worker->planes.step, samples = (size_t)input.width * step;
    const void *terms[MAX_TERMS] = {addend};
    int count = addend != NULL;
    const char *level = input.samples; /* the sums of `length` neighbours */
    for (int32_t length = 1, covered = 0, i = 0;; length *= RADIX, i++) {
        int32_t left = (input.window - covered) / length;
        bool is_last = left < 2 * RADIX;
        for (int32_t k = is_last ? left : left % RADIX; k > 0; k--, covered += length)
            terms[count++] = level + (size_t)covered * worker->pixel_bytes;
        if (is_last)
            break;
        const void *parts[RADIX];
        for (int k = 0; k < RADIX; k++)
            parts[k] = level + (size_t)(k * length) * worker->pixel_bytes;
        size_t beyond = (size_t)(input.window - RADIX * length) * step, made = samples + beyond;

        /* The last pass makes most of the last level, so that memory is busy all the while. */
        int32_t last_terms = left / RADIX;
        size_t lead = (size_t)sfu_round_up((int64_t)beyond + LEVEL_LEAD, SFU_ADD_CHUNK);
        if (also && last_terms < 2 * RADIX && count + last_terms <= SFU_MOST_TERMS && lead < made) {
            size_t at = lead * worker->planes.pixels.real_size;
            also->level = (sfu_level_sums){(char *)worker->levels[i] + at, level + at,
                                           (size_t)length * step, made - lead};
            made = lead;
        }
        worker->kernels->add(worker->levels[i], parts, RADIX, made, NULL, NULL);
        level = worker->levels[i];
    }
    const void **rest = terms;
    for (; count > SFU_MOST_TERMS; count -= SFU_MOST_TERMS - 1) {
        worker->kernels->add(to, rest, SFU_MOST_TERMS, samples, NULL, NULL);
        rest += SFU_MOST_TERMS - 1;
        rest[0] = to;
    }
    worker->kernels->add(to, rest, count, samples, also, prefetch);
}

/* Takes in the row that lies `depth` rows below the top of the first block, from pixel `first` on.
 * Sets `result` to the means of the windows that end with it, if those are complete. */
static void sum_down(const struct worker *worker, int plane, void *result, int32_t first,
                     row_input input, int32_t depth, bool streams, const sfu_prefetch *prefetch) {
    const sfu_mean *mean = &worker->job->operation->window.mean;
    void *const *block = sfu_ring_window(&worker->block, plane, 0);
    int32_t height = worker->window.height, index = depth % height;
    int32_t slot = SFU_MIN(index, worker->block.count - 1);
    bool ends_block = index == height - 1;
    size_t at = (size_t)first * worker->pixel_bytes;
    char *sums = (char *)block[slot] + at;
    sfu_window_rows window = {.prefix = (char *)worker->prefix[plane] + at,
                              .result = (char *)result + at,
                              .suffix = (char *)block[slot + 1] + at,
                              .factor = 1 / ((double)mean->width * mean->height),
                              .streams = streams};
    sum_along(worker, sums, index > slot ? sums : NULL, input,
              depth < height || ends_block ? NULL : &window, prefetch);
    if (ends_block)
        worker->kernels->end_block(block, slot + 1, at,
                                   (size_t)input.width * (size_t)worker->planes.step, &window);
}

/* The sums read up to a chunk past the span, so only a source row that goes on can be borrowed. */
static void read_row(const struct worker *worker, sfu_span span, row_input inputs[]) {
    const sfu_view *source = &worker->job->job->source;
    sfu_span longer = {span.x, span.y, span.width + SFU_ADD_CHUNK};
    bool borrows = longer.x + longer.width <= source->origin.x + source->image.width;
    void *rows[SFU_MAX_PLANES];
    if (borrows)
        sfu_planes_borrow(&worker->planes, longer, worker->input, rows);
    else
        sfu_planes_read(&worker->planes, span, worker->input);
    for (int p = 0; p < worker->planes.count; p++)
        inputs[p] = (row_input){borrows ? rows[p] : worker->input[p], worker->window.width,
                                span.width - worker->window.width + 1};
}

/* The same where rows repeat: each is read and summed only once. */
static void read_cached_row(const struct worker *worker, sfu_span span, row_input inputs[]) {
    const sfu_format *format = &worker->job->operation->format;
    int32_t y = sfu_border_index(format->border, span.y, format->size.height);
    int32_t slot = y == SFU_OUTSIDE ? format->size.height : y;
    bool is_new = !worker->is_cached[slot];
    if (is_new)
        read_row(worker, span, inputs);
    for (int p = 0; p < worker->planes.count; p++) {
        void *sums = sfu_ring_row(&worker->cache, p, slot);
        if (is_new)
            sum_along(worker, sums, NULL, inputs[p], NULL, NULL);
        inputs[p] = (row_input){sums, 1, span.width - worker->window.width + 1};
    }
    worker->is_cached[slot] = true;
}

static void run_tile(void *memory, const sfu_tile *tile) {
    struct worker *worker = memory;
    const sfu_operation *operation = worker->job->operation;
    const sfu_job *job = worker->job->job;
    sfu_planes *planes = &worker->planes;
    sfu_planes_select(planes, tile->part);
    if (worker->is_cached)
        memset(worker->is_cached, 0, (size_t)worker->cache.count * sizeof(bool));
    void *results[SFU_MAX_PLANES];
    memcpy(results, worker->result, sizeof results);
    int32_t clipped = sfu_border_index(SFU_BORDER_WRAP, tile->rect.y, tile_size(operation).height);
    sfu_sweep sweep = sfu_sweep_start(worker->job, tile, sfu_mean_reach(operation), 1, 8);
    sfu_halo read = sfu_mean_reach(operation);
    read.right += SFU_ADD_CHUNK;
    sfu_strips strips = worker->is_cached ? sfu_one_strip(sweep.output)
                                          : sfu_planes_strips(planes, sweep.output, read);
    for (int32_t depth = clipped % worker->window.height; sfu_sweep_next(&sweep); depth++) {
        if (sweep.is_primed && sweep.output.width % SFU_ADD_CHUNK == 0)
            sfu_planes_targets(planes, sweep.output, worker->result, results);
        for (int strip = 0; strip < strips.count; strip++) {
            row_input inputs[SFU_MAX_PLANES];
            sfu_span input = sfu_strip_of(&strips, strip, sweep.input);
            sfu_span output = sfu_strip_of(&strips, strip, sweep.output);
            bool streams = worker->may_stream && results[0] != worker->result[0] &&
                           sfu_planes_finished(operation, output).width == output.width;
            (worker->is_cached ? read_cached_row : read_row)(worker, input, inputs);
            for (int p = 0; p < planes->count; p++) {
                sfu_prefetch prefetch = {0};
                sfu_prefetch_add(&prefetch, &job->source, input.x, input.y + 1, planes->colours, p);
                if (!streams)
                    sfu_prefetch_add(&prefetch, &job->destination, output.x, output.y + 1,
                                     planes->colours, p);
                sum_down(worker, p, results[p], strips.cuts[strip], inputs[p], depth, streams,
                         &prefetch);
            }
        }
        if (sweep.is_primed)
            sfu_planes_write(planes, sweep.output, results);
    }
    if (worker->may_stream)
        worker->kernels->fence_streams();
}

static const char *why_unsupported(const sfu_operation *operation) {
    bool floors =
        operation->window.mean.round_down && !sfu_types[operation->format.out_type].is_float;
    return floors ? "only exact sums can be rounded down" : NULL;
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu, (void)error;
    *prepared = (sfu_prepared){.grain = {1, 1}};
    snprintf(prepared->method, sizeof prepared->method, "block sums, %s",
             needs_double(operation) ? "f64" : "f32");
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    sfu_tiling tiling = {.tile = tile_size(job->operation),
                         .parts = sfu_planes_parts(job->operation),
                         .worker_size = sizeof(struct worker),
                         .set_up = set_up,
                         .run = run_tile};
    return sfu_run_tiles(job, &tiling, error);
}

const sfu_cpu_method sfu_method_van_herk = {
    .name = "van_herk",
    .kind = SFU_WINDOW_MEAN,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES,
    .why_unsupported = why_unsupported,
    .prepare = prepare,
    .run = run,
};
