/* Exact window means of integers: running sums down the columns, then a prefix sum along the row,
 * in the narrowest lanes that cannot overflow. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cpu/kernels/alpha_mean.h"
#include "cpu/kernels/layout.h"
#include "cpu/kernels/real/sample.h"
#include "cpu/mean/reach.h"
#include "cpu/method.h"
#include "cpu/rows.h"

/* Sums start up to this many samples into their rows, so that those of the middle are aligned. */
#define MOST_LEAD 16

/* Beyond this, a row has left the cache by the time that it leaves the window. */
#define CACHED_REACH 12

#define ROW_SAMPLES 12288

/* False if no multiplier of that many bits gives every mean of `count` samples exactly. */
static bool find_divider(const sfu_operation *operation, uint64_t count, int bits,
                         sfu_divider *divider) {
    uint64_t bias = operation->mean.round_down ? 0 : count / 2;
    uint64_t largest = count * (uint64_t)sfu_full_scale(operation->type) + bias;
    if (count < 2 || largest >> bits)
        return false;
    int shift = 63 - __builtin_clzll(count - 1);
    uint64_t one = UINT64_C(1) << (bits + shift), multiplier = (one + count - 1) / count;
    *divider = (sfu_divider){(uint32_t)bias, (uint32_t)multiplier, (uint32_t)shift, 0};

    /* The mean of an odd count is at least 1 / (2 count) from a half. */
    float reciprocal = 1 / (float)count;
    if (bias && count % 2 && largest < 1 << 24 &&
        fabs(reciprocal * (double)count - 1) * 2 * (double)largest < 1)
        divider->reciprocal = reciprocal;
    return (multiplier * count - one) * largest < one;
}

static const sfu_mean_lanes *choose_lanes(const sfu_operation *operation, sfu_isa isa) {
    if (operation->alpha != SFU_ALPHA_NONE)
        return &sfu_alpha_mean_kernels_for(isa)->lanes[operation->alpha == SFU_ALPHA_PREMULTIPLIED];
    sfu_halo reach = sfu_mean_reach(operation);
    uint64_t area = (uint64_t)operation->mean.width * (uint64_t)operation->mean.height;
    uint64_t full = (uint64_t)sfu_full_scale(operation->type);
    uint64_t column = full * (uint64_t)(reach.top + 1 + reach.bottom);
    const sfu_mean_lanes *lanes = sfu_mean_kernels_for(isa)->lanes;
    for (;; lanes++) {
        sfu_divider unused;
        if ((size_t)lanes->sample_size != sfu_type_size(operation->type) ||
            column >> 8 * lanes->column_size)
            continue;
        if (lanes->sum_size == 8 || (lanes->sum_size == 4 && full * area <= UINT32_MAX) ||
            (lanes->sum_size == 2 && find_divider(operation, area, 16, &unused)))
            return lanes;
    }
}

/* The rows that enter and leave the window, over one stretch of columns.*/
typedef struct change {
    size_t at, count; /* in samples */
    const void *entering[SFU_GROUP], *leaving[SFU_GROUP];
} change;

/* The margins beside the image go on their own, so that the middle can be read where it lies. */
enum { STRETCHES = 3 };

typedef struct averager {
    const sfu_cpu_job *job;
    const sfu_mean_lanes *lanes;
    sfu_halo reach;
    sfu_channels channels;
    int step;
    int32_t cuts[4]; /* where the tile's input starts, enters and leaves the image, and ends */
    bool is_blank[STRETCHES]; /* all zeros, or empty */
    size_t lead;
    void *entering[SFU_GROUP], *leaving[SFU_GROUP], *results[SFU_GROUP];
    char *columns[SFU_GROUP];
    char *sums;        /* what lies before them is 0, and is where the first window starts */
    const char *zeros; /* as long as any row */
    double *widths;    /* of each sample's window */
    double *means;

    /* With alpha, rows always hold whole pixels with alpha last. Other layouts pass through planes.
     */
    bool has_alpha, repacks;
    void *planes[SFU_GROUP];
    float *single_widths; /* in the place of `means` */

    /* For whole windows of the height that the last row had. */
    int32_t height;
    bool multiplies;
    sfu_divider divider;
} averager;

static void set_up(void *worker, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    averager *own = worker;
    own->job = job;
    own->lanes = choose_lanes(job->operation, job->cpu->isa);
    own->reach = sfu_mean_reach(job->operation);
    bool is_packed = sfu_job_is_packed(job->job);
    own->has_alpha = job->operation->alpha != SFU_ALPHA_NONE;
    own->repacks =
        own->has_alpha && (!is_packed || sfu_channel_slot(&job->job->source.image, 3) != 3);
    own->channels = sfu_channel_group(job->operation->channels, 0, is_packed || own->has_alpha);
    own->step = own->channels.interleaved ? own->channels.count : 1;
    size_t samples = (size_t)largest.width * (size_t)own->step;
    size_t padded =
        samples + (size_t)(own->reach.left + own->reach.right) * (size_t)own->step + MOST_LEAD;
    for (int i = 0; i < sfu_row_count(own->channels); i++) {
        own->entering[i] = sfu_arena_take(arena, padded * (size_t)own->lanes->sample_size);
        own->leaving[i] = sfu_arena_take(arena, padded * (size_t)own->lanes->sample_size);
        own->columns[i] = sfu_arena_take(arena, padded * (size_t)own->lanes->column_size);
        own->results[i] =
            sfu_arena_take(arena, samples * sfu_type_size(job->job->destination.image.type));
    }
    own->sums = sfu_arena_take(arena, padded * (size_t)own->lanes->sum_size);
    own->zeros = sfu_arena_take(arena, padded * sizeof(uint16_t));
    own->widths = sfu_arena_take(arena, samples * sizeof(double));
    own->means = sfu_arena_take(arena, samples * sizeof(double));
    own->single_widths = (float *)own->means;
    for (int i = 0; own->repacks && i < SFU_GROUP; i++)
        own->planes[i] = sfu_arena_take(arena, padded / SFU_GROUP);
}

static const sfu_channels four_planes = {0, SFU_GROUP, false};

/* Zeros stand in for a row that is not to be read. */
static void read_or_zeros(const averager *own, sfu_span span, bool reads, void *const buffers[],
                          size_t at, const void *rows[]) {
    void *places[SFU_GROUP] = {0};
    for (int i = 0; i < sfu_row_count(own->channels); i++) {
        places[i] = (char *)buffers[i] + at * (size_t)own->lanes->sample_size;
        rows[i] = own->zeros;
    }
    const sfu_view *source = &own->job->job->source;
    if (reads && own->repacks) {
        const void *planes[SFU_GROUP];
        sfu_read_row(own->job, source, span, four_planes, own->planes, planes);
        sfu_layout_kernels_for(own->job->cpu->isa)
            ->merge[0](places[0], (void *const *)planes, SFU_GROUP, (size_t)span.width);
        rows[0] = places[0];
    } else if (reads) {
        sfu_read_row(own->job, source, span, own->channels, places, rows);
    }
}

/* Reads what moves the column sums down to the window of a row. False if that is all zeros. */
static bool read_changes(const averager *own, sfu_span span, bool one_leaves,
                         change changes[STRETCHES]) {
    const sfu_operation *operation = own->job->operation;
    const sfu_view *source = &own->job->job->source;
    int32_t entering_y = span.y + own->reach.bottom, leaving_y = span.y - own->reach.top - 1;
    bool enters = sfu_source_row(operation, source, entering_y) != SFU_OUTSIDE;
    bool leaves = one_leaves && sfu_source_row(operation, source, leaving_y) != SFU_OUTSIDE;
    for (int part = 0; part < STRETCHES; part++) {
        int32_t x = own->cuts[part], width = own->cuts[part + 1] - x;
        change *next = &changes[part];
        if (own->is_blank[part])
            continue;
        read_or_zeros(own, (sfu_span){x, entering_y, width}, enters, own->entering, next->at,
                      next->entering);
        read_or_zeros(own, (sfu_span){x, leaving_y, width}, leaves, own->leaving, next->at,
                      next->leaving);
    }
    return enters || leaves;
}

static char *columns_at(const averager *own, int row, size_t at) {
    return own->columns[row] + (own->lead + at) * (size_t)own->lanes->column_size;
}

static void slide(const averager *own, const change changes[STRETCHES], int row) {
    for (const change *part = changes; part < changes + STRETCHES; part++)
        if (part->entering[row] != own->zeros || part->leaving[row] != own->zeros)
            own->lanes->slide(columns_at(own, row, part->at), part->entering[row],
                              part->leaving[row], part->count);
}

/* The sum of each window is ends[i] - starts[i]. */
typedef struct windows {
    const char *ends, *starts;
} windows;

static windows slide_and_sum(const averager *own, const change changes[STRETCHES], int row,
                             sfu_span span) {
    const sfu_job *job = own->job->job;
    sfu_ahead ahead = {0};
    sfu_look_ahead(&ahead, &job->source, own->cuts[1], span.y + own->reach.bottom + 1,
                   own->channels, row);
    if (own->reach.top > CACHED_REACH)
        sfu_look_ahead(&ahead, &job->source, own->cuts[1], span.y - own->reach.top, own->channels,
                       row);
    sfu_look_ahead(&ahead, &job->destination, span.x, span.y, own->channels, row);

    int32_t window = own->reach.left + 1 + own->reach.right;
    size_t size = (size_t)own->lanes->sum_size, pixel_bytes = (size_t)own->step * size;
    char *sums = own->sums + own->lead * size;
    for (const change *part = changes + own->is_blank[0]; part < changes + STRETCHES; part++)
        if (part->count)
            own->lanes->accumulate(sums + part->at * size, columns_at(own, row, part->at),
                                   part->entering[row], part->leaving[row], own->step, part->count,
                                   part == changes + 1 ? &ahead : NULL);
    return (windows){sums + (size_t)(window - 1) * pixel_bytes, sums - pixel_bytes};
}

/* Writes the means of pixels [first, end): by multiplying if they share a divider, else in doubles,
 * where a quotient of such small whole numbers is a half only if it truly is. */
static void write_means(const averager *own, char *row, windows sums, int32_t first, int32_t end,
                        int32_t height, const sfu_divider *divider) {
    if (first == end)
        return;
    int32_t type = own->job->job->destination.image.type;
    size_t at = (size_t)first * (size_t)own->step, count = (size_t)(end - first) * own->step;
    size_t offset = at * (size_t)own->lanes->sum_size;
    row += at * sfu_type_size(type);
    if (divider) {
        own->lanes->divide(row, sums.ends + offset, sums.starts + offset, *divider, count);
        return;
    }
    bool floors = own->job->operation->mean.round_down && !sfu_type_is_float(type);
    own->lanes->divide_each(own->means, sums.ends + offset, sums.starts + offset, own->widths + at,
                            height, floors ? -0.5 : 0, count);
    sfu_sample_kernels_for(own->job->cpu->isa, true)->narrow[type - SFU_U8](row, own->means, count);
}

static void write_with_alpha(const averager *own, sfu_span span, windows sums, int32_t height) {
    const sfu_cpu_job *job = own->job;
    const sfu_mean *mean = &job->operation->mean;
    void *pixels = own->results[0];
    if (!own->repacks)
        sfu_row_targets(job, span, own->channels, own->results, &pixels);
    sfu_alpha_mean_kernels_for(job->cpu->isa)
        ->finish[job->operation->alpha == SFU_ALPHA_PREMULTIPLIED](
            pixels, (const uint32_t *)sums.ends, (const uint32_t *)sums.starts, own->single_widths,
            height, mean->width * mean->height, sfu_row_samples(span, own->channels));
    if (!own->repacks)
        return;
    sfu_layout_kernels_for(job->cpu->isa)
        ->split[0](own->planes, pixels, SFU_GROUP, (size_t)span.width);
    sfu_write_row(job, span, four_planes, own->planes);
}

static void write_row(averager *own, sfu_span span, const change changes[STRETCHES]) {
    const sfu_operation *operation = own->job->operation;
    sfu_halo halo = operation->halo;
    int32_t height = operation->mean.height, first = 0, end = span.width;
    if (operation->border == SFU_BORDER_RENORMALIZE) {
        height = sfu_window_inside(span.y, halo.top, halo.bottom, operation->size.height);
        first = SFU_CLAMP(halo.left - span.x, 0, span.width);
        end = SFU_CLAMP(operation->size.width - halo.right - span.x, first, span.width);
    }
    if (own->has_alpha) {
        write_with_alpha(own, span, slide_and_sum(own, changes, 0, span), height);
        return;
    }
    if (height != own->height)
        own->multiplies =
            own->lanes->divide && !sfu_type_is_float(own->job->job->destination.image.type) &&
            find_divider(operation, (uint64_t)operation->mean.width * (uint64_t)height,
                         8 * own->lanes->sum_size, &own->divider);
    own->height = height;
    void *rows[SFU_GROUP];
    sfu_row_targets(own->job, span, own->channels, own->results, rows);
    for (int i = 0; i < sfu_row_count(own->channels); i++) {
        windows sums = slide_and_sum(own, changes, i, span);
        write_means(own, rows[i], sums, 0, first, height, NULL);
        write_means(own, rows[i], sums, first, end, height, own->multiplies ? &own->divider : NULL);
        write_means(own, rows[i], sums, end, span.width, height, NULL);
    }
    sfu_write_row(own->job, span, own->channels, rows);
}

static void average_tile(void *worker, const sfu_tile *tile) {
    averager *own = worker;
    const sfu_operation *operation = own->job->operation;
    sfu_rect rect = tile->rect;
    sfu_halo reach = own->reach;
    own->channels = sfu_channel_group(operation->channels, tile->part, own->channels.interleaved);
    int32_t padded = reach.left + rect.width + reach.right;
    int32_t first = rect.x - reach.left, end = first + padded;
    memcpy(own->cuts,
           (int32_t[]){first, SFU_CLAMP(0, first, end),
                       SFU_CLAMP(operation->size.width, first, end), end},
           sizeof own->cuts);
    own->lead = (size_t)(first - own->cuts[1]) * (size_t)own->step % MOST_LEAD;
    for (int i = 0; i < sfu_row_count(own->channels); i++)
        memset(columns_at(own, i, 0), 0,
               (size_t)padded * (size_t)(own->step * own->lanes->column_size));
    for (int32_t x = 0; x < rect.width; x++)
        for (int c = 0; c < own->step; c++)
            own->widths[x * own->step + c] =
                operation->border == SFU_BORDER_RENORMALIZE
                    ? sfu_window_inside(rect.x + x, reach.left, reach.right, operation->size.width)
                    : operation->mean.width;
    for (int32_t i = 0; own->has_alpha && i < rect.width * own->step; i++)
        own->single_widths[i] = (float)own->widths[i];

    change changes[STRETCHES];
    for (int part = 0; part < STRETCHES; part++) {
        int32_t x = own->cuts[part], width = own->cuts[part + 1] - x;
        changes[part] = (change){.at = (size_t)(x - first) * (size_t)own->step,
                                 .count = (size_t)width * (size_t)own->step};
        for (int i = 0; i < SFU_GROUP; i++)
            changes[part].entering[i] = changes[part].leaving[i] = own->zeros;
        own->is_blank[part] =
            width == 0 || sfu_source_column(operation, &own->job->job->source, x) == SFU_OUTSIDE;
    }
    memset(own->sums, 0, (own->lead + changes[0].count) * (size_t)own->lanes->sum_size);

    for (int32_t y = rect.y - reach.top - reach.bottom; y < rect.y + rect.height; y++) {
        if (sfu_tile_is_cancelled(tile, y, padded))
            return;
        sfu_span span = {rect.x, y, rect.width};
        bool has_changes = read_changes(own, span, y > rect.y, changes);
        if (y >= rect.y)
            write_row(own, span, changes);
        for (int i = 0; y < rect.y && has_changes && i < sfu_row_count(own->channels); i++)
            slide(own, changes, i);
    }
}

static const char *objection(const sfu_operation *operation) {
    bool alpha_fits = operation->out_type == SFU_U8 && operation->channels == SFU_GROUP &&
                      (int64_t)operation->mean.width * operation->mean.height <= SFU_MAX_ALPHA_AREA;
    bool applies = !sfu_type_is_float(operation->type) && !operation->linear &&
                   (operation->alpha == SFU_ALPHA_NONE || alpha_fits);
    return applies ? NULL : "the sums are not small whole numbers";
}

static sfu_status prepare(const sfu_cpu *cpu, sfu_operation *operation, sfu_prepared *prepared,
                          sfu_error *error) {
    (void)error;
    prepared->state = NULL;
    prepared->grain = (sfu_size){1, 1};
    snprintf(prepared->method, sizeof prepared->method, "running sums, %d bits",
             8 * choose_lanes(operation, cpu->isa)->sum_size);
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    const sfu_mean *mean = &job->operation->mean;
    int32_t width = ROW_SAMPLES / SFU_MIN(job->operation->channels, SFU_GROUP);
    sfu_size wanted = {SFU_MAX(width, 8 * mean->width), SFU_MAX(8 * mean->height, 512)};
    sfu_tiling tiling = {.tile = sfu_even_tile(job, wanted, SFU_MAX(mean->height / 2, 32)),
                         .exact = true,
                         .parts = sfu_channel_groups(job->operation->channels),
                         .worker_size = sizeof(averager),
                         .set_up = set_up,
                         .run = average_tile};
    return sfu_run_tiles(job, &tiling, error);
}

const sfu_cpu_method sfu_method_integer_mean = {
    .kind = SFU_OP_MEAN, .objection = objection, .prepare = prepare, .run = run};
