/* Rows entering and leaving a tile: through the planes, or through the store between two stages. */
#include <string.h>

#include "cpu/fft/worker.h"

enum { CACHE_LINE = 64, ROWS_AHEAD = 3 };

static void prefetch(const char *first, int64_t bytes) {
    for (int64_t at = 0; at < bytes; at += CACHE_LINE)
        __builtin_prefetch(first + at);
}

/* A tile's rows are too short for the processor to foresee, so this asks for one below `span`. */
static void prefetch_view(const sfu_view *view, sfu_span span) {
    sfu_rect row = sfu_rect_intersect((sfu_rect){span.x, span.y + ROWS_AHEAD, span.width, 1},
                                      sfu_view_rect(view));
    int64_t stride = view->image.pixel_stride;
    if (!sfu_rect_is_empty(row) && stride <= CACHE_LINE)
        prefetch(sfu_view_pixel(view, row.x, row.y), row.width * stride);
}

static char *stored_row(const sfu_fft_worker *worker, const sfu_fft_store *store, sfu_span span,
                        int plane) {
    size_t row = (size_t)(span.y - store->rect.y) * worker->planes->count + plane;
    return store->reals + (row * store->rect.width + (span.x - store->rect.x)) *
                              sfu_fft_real_size(worker->stage->precision.is_double);
}

static int stored_kind(const sfu_fft_worker *worker) {
    return (worker->stage->precision.is_double ? SFU_F64 : SFU_F32) - SFU_U8;
}

static void read_row(const sfu_fft_worker *worker, sfu_span span, void *const rows[]) {
    const sfu_cpu_job *job = worker->sweep->job;
    const sfu_fft_store *store = worker->sweep->from;
    if (!store) {
        prefetch_view(&job->job->source, span);
        sfu_planes_read(worker->planes, span, rows);
        return;
    }
    if (!store->is_bordered)
        span.y = sfu_source_row(&job->operation->format, &job->job->source, span.y);
    size_t bytes = span.width * sfu_fft_real_size(worker->is_double);
    sfu_span ahead = {span.x, span.y + ROWS_AHEAD, span.width};
    for (int plane = 0; plane < worker->planes->count; plane++) {
        if (span.y == SFU_OUTSIDE) {
            memset(rows[plane], 0, bytes);
            continue;
        }
        if (ahead.y < store->rect.y + store->rect.height)
            prefetch(stored_row(worker, store, ahead, plane), (int64_t)bytes);
        worker->planes->pixels.kernels->widen[stored_kind(worker)](
            rows[plane], stored_row(worker, store, span, plane), span.width);
    }
}

static void write_row(const sfu_fft_worker *worker, sfu_span span, void *const rows[]) {
    const sfu_fft_store *store = worker->sweep->to;
    if (!store) {
        prefetch_view(&worker->sweep->job->job->destination, span);
        sfu_planes_write(worker->planes, span, rows);
        return;
    }
    for (int plane = 0; plane < worker->planes->count; plane++)
        worker->planes->pixels.kernels->narrow[stored_kind(worker)](
            stored_row(worker, store, span, plane), rows[plane], span.width);
}

static void find_rows(const sfu_fft_worker *worker, int32_t y, void *rows[SFU_MAX_PLANES]) {
    for (int plane = 0; plane < worker->planes->count; plane++)
        rows[plane] = sfu_fft_at(worker, worker->samples[plane], 0, y);
}

sfu_rect sfu_fft_input(const sfu_fft_worker *worker) {
    const sfu_fft_layout *layout = &worker->stage->layout;
    sfu_rect out = worker->tile->rect, piece = sfu_fft_piece(layout, worker->piece);
    return (sfu_rect){out.x + layout->folds.x.first + piece.x,
                      out.y + layout->folds.y.first + piece.y, out.width + piece.width - 1,
                      out.height + piece.height - 1};
}

void sfu_fft_read(const sfu_fft_worker *worker, int32_t height) {
    sfu_rect input = sfu_fft_input(worker);
    ptrdiff_t pitch = worker->transform->pitch;
    size_t real_size = sfu_fft_real_size(worker->is_double);
    for (int32_t y = 0; y < height; y++) {
        int32_t width = y < input.height ? input.width : 0;
        void *rows[SFU_MAX_PLANES];
        find_rows(worker, y, rows);
        for (int plane = 0; plane < worker->planes->count; plane++)
            memset((char *)rows[plane] + width * real_size, 0, (pitch - width) * real_size);
        if (width)
            read_row(worker, (sfu_span){input.x, input.y + y, width}, rows);
    }
}

void sfu_fft_write(const sfu_fft_worker *worker) {
    sfu_rect rect = worker->tile->rect;
    for (int32_t y = 0; y < rect.height; y++) {
        void *rows[SFU_MAX_PLANES];
        find_rows(worker, y, rows);
        write_row(worker, (sfu_span){rect.x, rect.y + y, rect.width}, rows);
    }
}
