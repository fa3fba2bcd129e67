/* A tile's input and output. */
#include <string.h>

#include "cpu/defocus/worker.h"

/* A tile's rows are too short, and too far apart, for the processor to foresee them. */
static void prefetch_below(const sfu_view *view, sfu_span span) {
    enum { ROWS_AHEAD = 2 };
    sfu_prefetch prefetch = {0};
    sfu_prefetch_add(&prefetch, view, span.x, span.y + ROWS_AHEAD, (sfu_channels){.count = 1}, 0);
    sfu_prefetch_samples(&prefetch, 0, (size_t)span.width);
}

/* Repeats the first and the last of the reals from `first` to `end` over the rest of a row. */
static void extend_row(const sfu_layers_worker *worker, char *row, int32_t first, int32_t end,
                       int32_t width) {
    ptrdiff_t size = worker->real_size;
    for (int32_t x = 0; x < first; x++)
        memcpy(row + x * size, row + first * size, size);
    for (int32_t x = end; x < width; x++)
        memcpy(row + x * size, row + (end - 1) * size, size);
}

/* Reads a prepared input, with `absent` where there is no pixel. It follows the border as the
 * samples do, except that `zero` repeats the nearest value. */
static void read_map(const sfu_layers_worker *worker, const sfu_view *map, double absent,
                     bool is_depth, void *plane) {
    const sfu_format *format = &worker->job->operation->format;
    sfu_rect area = grow(worker->tile, worker->margin), occupied = worker->occupied;
    if (!sfu_rect_contains(occupied, area))
        worker->kernels->fill(patch_of(worker, area), absent, corner(worker, plane, area));
    bool repeats = format->border == SFU_BORDER_ZERO;
    int32_t first = SFU_MAX(-worker->origin.x - area.x, 0);
    int32_t end = SFU_MIN(format->size.width - worker->origin.x - area.x, area.width);
    for (sfu_rect row = occupied; row.y < occupied.y + occupied.height; row.y++) {
        sfu_span span = {worker->origin.x + row.x, worker->origin.y + row.y, row.width};
        /* A row is overrun, which must not reach what was filled in above. */
        void *place = corner(worker, plane, row);
        void *values = row.width == area.width ? place : worker->spare;
        if (repeats)
            span.y = SFU_CLAMP(span.y, 0, format->size.height - 1);
        prefetch_below(map, span);
        sfu_read_reals(&worker->planes.pixels, map, span, (sfu_channels){.count = 1}, &values);
        if (is_depth)
            worker->kernels->clamp_depths(values, row.width);
        if (repeats)
            extend_row(worker, values, first, end, row.width);
        if (values != place)
            memcpy(place, values, row.width * worker->real_size);
    }
}

static void read_depths(sfu_layers_worker *worker) {
    const sfu_format *format = &worker->job->operation->format;
    sfu_rect image = {-worker->origin.x, -worker->origin.y, format->size.width,
                      format->size.height};
    sfu_rect area = grow(worker->tile, worker->margin);
    worker->occupied =
        format->border == SFU_BORDER_RENORMALIZE ? sfu_rect_intersect(area, image) : area;
    read_map(worker, &worker->job->job->inputs[0], SFU_NO_PIXEL, true, worker->depth);
    worker->binned =
        grow(worker->tile, sfu_layers_folded(worker->layers, sfu_blurs_reach(worker->blurs)));
    memset(worker->bins, 0, sizeof worker->bins);
    worker->kernels->bin_depths(worker->layers, patch_of(worker, worker->binned),
                                corner(worker, worker->depth, worker->binned), worker->bins);
}

static void read_matte(sfu_layers_worker *worker) {
    const sfu_view *map = &worker->job->job->inputs[1];
    sfu_rect area = grow(worker->tile, worker->margin);
    sfu_patch patch = patch_of(worker, area);
    void *matte = corner(worker, worker->matte, area);
    worker->outline = (sfu_rect){0};
    if (!map->image.data)
        return;
    read_map(worker, map, 0, false, worker->matte);
    worker->outline = rect_of(worker->kernels->clamp_matte(patch, matte), area);
    if (!sfu_rect_is_empty(worker->outline))
        worker->kernels->purity(patch, matte, corner(worker, worker->purity, area));
}

/* Runs sfu_planes_read or sfu_planes_apply_gains on each row of values. */
static void visit_values(const sfu_layers_worker *worker,
                         void (*visit)(const sfu_planes *, sfu_span, void *const[])) {
    sfu_rect area = worker->occupied;
    for (sfu_rect row = {area.x, area.y, area.width, 1}; row.y < area.y + area.height; row.y++) {
        void *rows[SFU_MAX_PLANES];
        for (int i = 0; i < worker->planes.count; i++)
            rows[i] = corner(worker, worker->values[i], row);
        sfu_span span = {worker->origin.x + row.x, worker->origin.y + row.y, row.width};
        if (visit == sfu_planes_read)
            prefetch_below(&worker->job->job->source, span);
        visit(&worker->planes, span, rows);
    }
}

/* Where there is no pixel, the values are 0. */
static void read_values(const sfu_layers_worker *worker) {
    sfu_rect all = grow(worker->tile, worker->margin);
    for (int i = 0; !sfu_rect_contains(worker->occupied, all) && i < worker->planes.count; i++)
        worker->kernels->fill(patch_of(worker, all), 0, corner(worker, worker->values[i], all));
    visit_values(worker, sfu_planes_read);
}

void sfu_read_layers_tile(sfu_layers_worker *worker) {
    read_depths(worker);
    read_matte(worker);
    read_values(worker);
    if (!sfu_rect_is_empty(worker->outline))
        worker->kernels->separate_subject(worker->layers, patch_of(worker, worker->tile),
                                          worker->depth, worker->matte, worker->planes.count,
                                          worker->values, worker->subject);
    if (worker->job->operation->pointwise.highlight_gain != 0)
        visit_values(worker, sfu_planes_apply_gains);
}

void sfu_write_layers_tile(const sfu_layers_worker *worker) {
    /* The planes after the colours are alpha and divisors. */
    for (int i = worker->planes.colours.count; i < worker->planes.count; i++)
        worker->kernels->zero_noise(patch_of(worker, worker->tile), worker->results[i]);
    for (sfu_rect row = worker->tile; row.y < worker->tile.height; row.y++) {
        void *rows[SFU_MAX_PLANES];
        for (int i = 0; i < worker->planes.count; i++)
            rows[i] = corner(worker, worker->results[i], row);
        sfu_span span = {worker->origin.x, worker->origin.y + row.y, row.width};
        prefetch_below(&worker->job->job->destination, span);
        sfu_planes_write(&worker->planes, span, rows);
    }
}
