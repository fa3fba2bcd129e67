#include "gpu/runtime/transfer.h"

#include <string.h>

/* A thread copies about this many bytes at a time. A few threads fill the memory bus. */
enum { TASK_BYTES = 256 << 10, MOST_WORKERS = 8 };

typedef struct range {
    int32_t first, count;
} range;

/* The part of one axis of a view that is needed to supply `wanted` under this border. */
static range held_range(sfu_border border, range wanted, int32_t length, range held) {
    int32_t end = wanted.first + wanted.count, held_end = held.first + held.count;
    if (wanted.first >= held.first && end <= held_end)
        return wanted;
    if (border == SFU_BORDER_WRAP)
        return wanted.count < length ? wanted : held;
    /* A reflection reads as far into the image as the window reaches out of it. */
    int32_t low = wanted.first, high = end;
    if (border == SFU_BORDER_REFLECT || border == SFU_BORDER_MIRROR) {
        low = SFU_MIN(low, 2 * length - end - 1);
        high = SFU_MAX(high, 1 - wanted.first);
    }
    low = SFU_MAX(low, held.first);
    return (range){low, SFU_MIN(high, held_end) - low};
}

sfu_rect sfu_transfer_rect(const sfu_format *format, sfu_halo halo, const sfu_view *view,
                           sfu_rect rect) {
    range x =
        held_range(format->border, (range){rect.x - halo.left, rect.width + halo.left + halo.right},
                   format->size.width, (range){view->origin.x, view->image.width});
    range y =
        held_range(format->border, (range){rect.y - halo.top, rect.height + halo.top + halo.bottom},
                   format->size.height, (range){view->origin.y, view->image.height});
    return (sfu_rect){x.first, y.first, x.count, y.count};
}

/* Rows start on a multiple of 4 bytes, so that the 8-bit kernels can move 32-bit words. */
sfu_view sfu_transfer_view(const sfu_view *view, sfu_rect rect) {
    sfu_view dense = {view->image, {rect.x, rect.y}};
    sfu_image *image = &dense.image;
    int64_t size = (int64_t)sfu_type_size(image->type);
    bool is_planar = image->pixel_stride == size;
    image->width = rect.width;
    image->height = rect.height;
    image->pixel_stride = is_planar ? size : size * image->channels;
    image->channel_stride = is_planar ? size * rect.width : size;
    image->row_stride = sfu_round_up(size * image->channels * rect.width, 4);
    image->data = NULL;
    return dense;
}

size_t sfu_transfer_bytes(const sfu_view *dense) {
    return (size_t)dense->image.row_stride * (size_t)dense->image.height;
}

/* Inlined for each constant size, so that its memcpy becomes one instruction. */
static inline void copy_spaced(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                               int32_t count, size_t size) {
    for (int32_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, size);
}

static void copy_pixels(char *to, const sfu_image *target, const char *from,
                        const sfu_image *source, int32_t count) {
    int64_t size = (int64_t)sfu_type_size(source->type), pixel = size * source->channels;
    int64_t to_stride = target->pixel_stride, from_stride = source->pixel_stride;
    if (to_stride == pixel && from_stride == pixel && target->channel_stride == size &&
        source->channel_stride == size) {
        memcpy(to, from, (size_t)(count * pixel));
        return;
    }
    for (int32_t c = 0; c < source->channels; c++) {
        char *out = to + c * target->channel_stride;
        const char *in = from + c * source->channel_stride;
        if (to_stride == size && from_stride == size)
            memcpy(out, in, (size_t)(count * size));
        else if (size == 1)
            copy_spaced(out, to_stride, in, from_stride, count, 1);
        else if (size == 2)
            copy_spaced(out, to_stride, in, from_stride, count, 2);
        else if (size == 4)
            copy_spaced(out, to_stride, in, from_stride, count, 4);
        else
            copy_spaced(out, to_stride, in, from_stride, count, 8);
    }
}

typedef struct row_copy {
    const sfu_view *view, *dense;
    sfu_size period;
    void (*copy_row)(const struct row_copy *copy, int32_t y);
    int64_t rows_per_task;
} row_copy;

static void pack_row(const row_copy *copy, int32_t y) {
    const sfu_view *view = copy->view, *dense = copy->dense;
    sfu_rect held = sfu_view_rect(view), rect = sfu_view_rect(dense);
    sfu_size period = copy->period;
    int32_t row = sfu_source_index(SFU_BORDER_WRAP, y, period.height, held.y, held.height);
    for (int32_t x = rect.x, count; x < rect.x + rect.width; x += count) {
        int32_t column = sfu_source_index(SFU_BORDER_WRAP, x, period.width, held.x, held.width);
        count = SFU_MIN(rect.x + rect.width - x, held.x + held.width - column);
        copy_pixels(sfu_view_pixel(dense, x, y), &dense->image, sfu_view_pixel(view, column, row),
                    &view->image, count);
    }
}

static void unpack_row(const row_copy *copy, int32_t y) {
    const sfu_view *view = copy->view, *dense = copy->dense;
    copy_pixels(sfu_view_pixel(view, dense->origin.x, y), &view->image,
                sfu_view_pixel(dense, dense->origin.x, y), &dense->image, dense->image.width);
}

static void copy_band(void *user, int64_t task, sfu_worker *worker) {
    (void)worker;
    const row_copy *copy = user;
    int64_t end = SFU_MIN((task + 1) * copy->rows_per_task, copy->dense->image.height);
    for (int64_t row = task * copy->rows_per_task; row < end; row++)
        copy->copy_row(copy, copy->dense->origin.y + (int32_t)row);
}

static void copy_rows(sfu_pool *pool, row_copy copy) {
    copy.rows_per_task = sfu_ceil_div(TASK_BYTES, copy.dense->image.row_stride);
    int64_t tasks = sfu_ceil_div(copy.dense->image.height, copy.rows_per_task);
    sfu_pool_run(pool,
                 &(sfu_batch){tasks, (int)SFU_MIN(tasks, MOST_WORKERS), copy_band, .user = &copy});
}

void sfu_transfer_pack(sfu_pool *pool, const sfu_view *view, sfu_size period,
                       const sfu_view *dense) {
    copy_rows(pool, (row_copy){view, dense, period, .copy_row = pack_row});
}

void sfu_transfer_unpack(sfu_pool *pool, const sfu_view *dense, const sfu_view *view) {
    copy_rows(pool, (row_copy){view, dense, .copy_row = unpack_row});
}
