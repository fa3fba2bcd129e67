#include "cpu/tile/rows.h"

#include <stdlib.h>
#include <string.h>

#include "cpu/tile/layout_simd.h"

/* Up to this many pixels of a border are quicker to copy one by one than in segments. */
#define FEW_BORDER_PIXELS 16

/* A shorter row is quicker to copy than to take in three parts. */
#define LEAST_UNCOPIED_BYTES 3072

static int64_t sample_size(const sfu_image *image) {
    return (int64_t)sfu_types[image->type].size;
}

sfu_status sfu_run_exact_tiles(const sfu_cpu_job *job, sfu_tiling tiling, sfu_size wanted,
                               int32_t least_height, sfu_error *error) {
    tiling.tile = sfu_even_tile(job, wanted, least_height);
    tiling.exact = true;
    tiling.parts = sfu_channel_groups(job->operation->format.colours);
    return sfu_run_tiles(job, &tiling, error);
}

static bool image_is_packed(const sfu_image *image) {
    int64_t size = sample_size(image);
    return image->pixel_stride == size * image->channels &&
           (image->channel_stride == size || image->channels == 1);
}

bool sfu_job_is_packed(const sfu_job *job) {
    const sfu_image *from = &job->source.image, *to = &job->destination.image;
    return from->channels <= SFU_GROUP && from->order == to->order && image_is_packed(from) &&
           image_is_packed(to);
}

/* The bytes that one pixel takes in each row. */
static int64_t pixel_bytes(const sfu_image *image, sfu_channels channels) {
    return sample_size(image) * (channels.interleaved ? image->channels : 1);
}

static char *row_start(const sfu_view *view, int32_t x, int32_t y, sfu_channels channels, int row) {
    return channels.interleaved ? sfu_view_pixel(view, x, y)
                                : sfu_view_sample(view, x, y, channels.first + row);
}

/* Pixels that the vector loops can deinterleave. Each has up to four slots, which hold its channels
 * side by side, in either order, and then perhaps padding. */
typedef struct interleaved {
    int slots; /* 0 for any other layout */
    char *first;
    void *planes[SFU_GROUP];
} interleaved;

static interleaved find_interleaved(const sfu_view *view, int32_t x, int32_t y,
                                    sfu_channels channels, void *const rows[]) {
    const sfu_image *image = &view->image;
    int shift = __builtin_ctzll((uint64_t)sample_size(image));
    int64_t slots = image->pixel_stride >> shift;
    interleaved found = {0};
    if (slots < SFU_MAX(image->channels, 2) || slots > SFU_GROUP ||
        (image->channels > 1 && llabs(image->channel_stride) != sample_size(image)))
        return found;
    found.slots = (int)slots;
    found.first =
        sfu_view_pixel(view, x, y) + SFU_MIN(image->channel_stride * (image->channels - 1), 0);
    for (int i = 0; i < channels.count; i++)
        found.planes[(sfu_view_sample(view, x, y, channels.first + i) - found.first) >> shift] =
            rows[i];
    return found;
}

/* Pixels of the bordered row whose columns in the view rise by 1, fall by 1, or stay the same. */
typedef struct segment {
    int32_t column; /* of the first; SFU_OUTSIDE for zeros */
    int32_t direction, length;
} segment;

static segment border_segment(const sfu_format *format, const sfu_view *view, int32_t x,
                              int32_t most) {
    int32_t width = format->size.width, column = sfu_source_column(format, view, x);
    if (format->border == SFU_BORDER_WRAP) {
        int32_t period_end = view->origin.x + SFU_MAX(width, view->image.width);
        return (segment){column, 1, SFU_MIN(most, period_end - column)};
    }
    if (x >= 0 && x < width)
        return (segment){x, 1, SFU_MIN(most, width - x)};
    int32_t to_image = x < 0 ? SFU_MIN(most, -x) : most;
    if (column == SFU_OUTSIDE || format->border == SFU_BORDER_NEAREST || width == 1)
        return (segment){column, 0, to_image};
    int32_t direction = sfu_source_column(format, view, x + 1) - column;
    int32_t to_edge = direction > 0 ? width - column : direction < 0 ? column + 1 : 1;
    return (segment){column, direction, SFU_MIN(to_image, to_edge)};
}

/* Ends the segment where it enters or leaves the columns that the view holds. */
static segment next_segment(const sfu_format *format, const sfu_view *view, int32_t x,
                            int32_t most) {
    segment found = border_segment(format, view, x, most);
    if (found.column == SFU_OUTSIDE)
        return found;
    int32_t before = view->origin.x - found.column;
    int32_t after = found.column - (view->origin.x + view->image.width - 1);
    int32_t to_entry = found.direction > 0 ? before : after;
    int32_t past_exit = found.direction > 0 ? after : before;
    if (found.direction != 0 && past_exit <= 0)
        found.length = SFU_MIN(found.length, to_entry > 0 ? to_entry : 1 - past_exit);
    if (before > 0 || after > 0)
        found.column = SFU_OUTSIDE;
    return found;
}

/* Fills a row with copies of its first `period` bytes. */
static void repeat_start(char *row, int64_t period, int64_t bytes) {
    for (int64_t done = period; done < bytes; done *= 2)
        memcpy(row + done, row, (size_t)SFU_MIN(done, bytes - done));
}

static void gather(const sfu_cpu_job *job, const sfu_view *view, segment from, int32_t y,
                   sfu_channels channels, void *const rows[]) {
    const sfu_image *image = &view->image;
    const sfu_layout_kernels *kernels = sfu_layout_kernels_for(job->cpu->isa);
    int64_t size = sample_size(image), step = pixel_bytes(image, channels);
    if (from.direction == 0 && from.length > 1) {
        gather(job, view, (segment){from.column, 0, 1}, y, channels, rows);
        for (int i = 0; i < sfu_row_count(channels); i++)
            repeat_start(rows[i], step, from.length * step);
        return;
    }
    if (from.direction == 1 && image->pixel_stride == step) {
        for (int i = 0; i < sfu_row_count(channels); i++)
            memcpy(rows[i], row_start(view, from.column, y, channels, i),
                   (size_t)(from.length * step));
        return;
    }

    int32_t done = 0;
    interleaved pixels = from.direction == 1
                             ? find_interleaved(view, from.column, y, channels, rows)
                             : (interleaved){0};
    if (pixels.slots) {
        /* The padding of the row's last pixel may not be there. */
        done = from.length - (pixels.slots > image->channels);
        kernels->split[size](pixels.planes, pixels.first, pixels.slots, (size_t)done);
    }
    for (int i = 0; i < sfu_row_count(channels) && done < from.length; i++)
        for (int64_t at = 0; at < step; at += size)
            kernels->stride[size]((char *)rows[i] + done * step + at, step,
                                  row_start(view, from.column + done, y, channels, i) + at,
                                  from.direction * image->pixel_stride,
                                  (size_t)(from.length - done));
}

/* Copies the pixels from `first` up to `end` of a bordered row whose samples lie side by side.
 * `held` is the view's first pixel in that row. */
static void copy_border(const sfu_format *format, const sfu_view *view, char *to, const char *held,
                        int32_t first, int32_t end, int64_t step) {
    for (int32_t x = first; x < end; x++, to += step) {
        int64_t column = (int64_t)sfu_source_column(format, view, x) - view->origin.x;
        bool is_held = column >= 0 && column < view->image.width;
        if (is_held && step == sizeof(float))
            memcpy(to, held + column * step, sizeof(float));
        else if (is_held)
            memcpy(to, held + column * step, (size_t)step);
        else
            memset(to, 0, (size_t)step);
    }
}

/* The usual case of a span that needs a copy: it overhangs the image, by little or into zeros, or
 * is a short piece of the border. False if it is another case. */
static bool read_overhanging(const sfu_format *format, const sfu_view *view, sfu_span span,
                             int32_t y, sfu_channels channels, void *const rows[]) {
    int64_t step = pixel_bytes(&view->image, channels);
    int32_t end = span.x + span.width;
    int32_t left = SFU_MAX(span.x, 0), right = SFU_MIN(end, format->size.width);
    bool has_zeros = format->border == SFU_BORDER_ZERO || format->border == SFU_BORDER_RENORMALIZE;
    if (left >= right && span.width <= FEW_BORDER_PIXELS) {
        for (int i = 0; i < sfu_row_count(channels); i++)
            copy_border(format, view, rows[i], row_start(view, view->origin.x, y, channels, i),
                        span.x, end, step);
        return true;
    }
    if (left >= right || left < view->origin.x || right > view->origin.x + view->image.width ||
        (!has_zeros && span.width - (right - left) > FEW_BORDER_PIXELS))
        return false;
    for (int i = 0; i < sfu_row_count(channels); i++) {
        const char *held = row_start(view, view->origin.x, y, channels, i);
        char *to = rows[i], *after = to + (right - span.x) * step;
        memcpy(to + (left - span.x) * step, held + (left - view->origin.x) * step,
               (size_t)((right - left) * step));
        if (has_zeros) {
            memset(to, 0, (size_t)((left - span.x) * step));
            memset(after, 0, (size_t)((end - right) * step));
        } else {
            copy_border(format, view, to, held, span.x, left, step);
            copy_border(format, view, after, held, right, end, step);
        }
    }
    return true;
}

/* It is kept out of line, so that a row that needs no copy does not pay for its registers. */
static __attribute__((noinline)) void copy_row(const sfu_cpu_job *job, const sfu_view *view,
                                               sfu_span span, sfu_channels channels,
                                               void *const buffers[], const void *rows[]) {
    const sfu_format *format = &job->operation->format;
    const sfu_image *image = &view->image;
    int32_t y = sfu_source_row(format, view, span.y);
    bool has_row = y >= view->origin.y && y - view->origin.y < image->height;
    int64_t step = pixel_bytes(image, channels);
    for (int i = 0; i < sfu_row_count(channels); i++)
        rows[i] = buffers[i];
    if (has_row && image->pixel_stride == step &&
        read_overhanging(format, view, span, y, channels, buffers))
        return;

    int32_t period = sfu_border_period(format->border, format->size.width);
    int32_t distinct = period && has_row ? SFU_MIN(period, span.width) : span.width;
    for (int32_t done = 0; done < distinct;) {
        segment from = has_row ? next_segment(format, view, span.x + done, distinct - done)
                               : (segment){SFU_OUTSIDE, 0, span.width};
        void *to[SFU_GROUP] = {0};
        for (int i = 0; i < sfu_row_count(channels); i++) {
            to[i] = (char *)buffers[i] + done * step;
            if (from.column == SFU_OUTSIDE)
                memset(to[i], 0, (size_t)(from.length * step));
        }
        if (from.column != SFU_OUTSIDE)
            gather(job, view, from, y, channels, to);
        done += from.length;
    }
    for (int i = 0; i < sfu_row_count(channels); i++)
        repeat_start(buffers[i], distinct * step, span.width * step);
}

void sfu_read_row(const sfu_cpu_job *job, const sfu_view *view, sfu_span span,
                  sfu_channels channels, void *const buffers[], const void *rows[]) {
    const sfu_image *image = &view->image;
    int32_t y = span.y;
    if (y < SFU_MAX(view->origin.y, 0) ||
        y >= SFU_MIN(view->origin.y + image->height, job->operation->format.size.height))
        y = sfu_source_row(&job->operation->format, view, y);
    if (y < view->origin.y || y - view->origin.y >= image->height || span.x < view->origin.x ||
        span.x + span.width > view->origin.x + image->width ||
        image->pixel_stride != pixel_bytes(image, channels))
        copy_row(job, view, span, channels, buffers, rows);
    else if (channels.interleaved)
        rows[0] = sfu_view_pixel(view, span.x, y);
    else
        for (int i = 0; i < channels.count; i++)
            rows[i] = sfu_view_sample(view, span.x, y, channels.first + i);
}

bool sfu_next_piece(const sfu_view *view, sfu_span span, int32_t most, sfu_span *piece) {
    int32_t x = piece->width ? piece->x + piece->width : span.x, end = span.x + span.width;
    int32_t left = view->origin.x, right = left + view->image.width;
    int32_t length = (x < left ? SFU_MIN(left, end) : x < right ? SFU_MIN(right, end) : end) - x;
    *piece = (sfu_span){x, span.y, SFU_MIN(length, most)};
    return length > 0;
}

sfu_strips sfu_cut_off_ends(const sfu_view *view, sfu_span span, sfu_halo halo,
                            sfu_channels channels) {
    int64_t step = pixel_bytes(&view->image, channels);
    int32_t before = view->origin.x + halo.left - span.x;
    int32_t after = span.x + span.width + halo.right - (view->origin.x + view->image.width);
    int32_t first = (int32_t)sfu_round_up(SFU_MAX(before, 0), SFU_STRIP_GRAIN), end = span.width;
    if (after > 0)
        end = (span.width - SFU_MAX(after, SFU_STRIP_GRAIN)) / SFU_STRIP_GRAIN * SFU_STRIP_GRAIN;
    if (view->image.pixel_stride != step || (end - first) * step < LEAST_UNCOPIED_BYTES)
        return sfu_one_strip(span);
    sfu_strips strips = {0};
    if (first > 0)
        strips.cuts[++strips.count] = first;
    if (end < span.width)
        strips.cuts[++strips.count] = end;
    strips.cuts[++strips.count] = span.width;
    return strips;
}

void sfu_row_targets(const sfu_cpu_job *job, sfu_span span, sfu_channels channels,
                     void *const buffers[], void *rows[]) {
    const sfu_view *view = &job->job->destination;
    bool direct = view->image.pixel_stride == pixel_bytes(&view->image, channels);
    for (int i = 0; i < sfu_row_count(channels); i++)
        rows[i] = direct ? row_start(view, span.x, span.y, channels, i) : buffers[i];
}

static __attribute__((noinline)) void store_row(const sfu_cpu_job *job, sfu_span span,
                                                sfu_channels channels, void *const rows[]) {
    const sfu_view *view = &job->job->destination;
    const sfu_image *image = &view->image;
    const sfu_layout_kernels *kernels = sfu_layout_kernels_for(job->cpu->isa);
    int64_t size = sample_size(image), step = pixel_bytes(image, channels);
    if (image->pixel_stride != step && channels.count == image->channels) {
        interleaved pixels = find_interleaved(view, span.x, span.y, channels, rows);
        if (pixels.slots == channels.count || (pixels.slots == 4 && channels.count == 3)) {
            kernels->merge[size](pixels.first, pixels.planes, pixels.slots, (size_t)span.width);
            return;
        }
    }
    for (int i = 0; i < sfu_row_count(channels); i++) {
        char *to = row_start(view, span.x, span.y, channels, i);
        if (image->pixel_stride != step)
            kernels->stride[size](to, image->pixel_stride, rows[i], step, (size_t)span.width);
        else if (to != rows[i])
            memcpy(to, rows[i], (size_t)(span.width * step));
    }
}

void sfu_write_row(const sfu_cpu_job *job, sfu_span span, sfu_channels channels,
                   void *const rows[]) {
    if (!channels.interleaved || rows[0] != sfu_view_pixel(&job->job->destination, span.x, span.y))
        store_row(job, span, channels, rows);
}

void sfu_prefetch_add(sfu_prefetch *prefetch, const sfu_view *view, int32_t x, int32_t y,
                      sfu_channels channels, int row) {
    const sfu_image *image = &view->image;
    int64_t size = sample_size(image);
    if (sfu_has_close_rows(view))
        return;
    bool is_planar = image->pixel_stride == size;
    x = SFU_MAX(x, view->origin.x);
    if (row >= (is_planar ? sfu_row_count(channels) : 1) || image->pixel_stride <= 0 ||
        image->pixel_stride > SFU_GROUP * size ||
        !sfu_rect_contains(sfu_view_rect(view), (sfu_rect){x, y, 1, 1}))
        return;
    prefetch->rows[prefetch->count].start = row_start(view, x, y, channels, row);
    prefetch->rows[prefetch->count++].stride =
        (size_t)(channels.interleaved ? size : image->pixel_stride);
}

sfu_prefetch_block sfu_prefetch_block_at(const sfu_view *view, int32_t x, int32_t y,
                                         sfu_channels channels, int row) {
    sfu_prefetch first = {0};
    sfu_prefetch_add(&first, view, x, y, channels, row);
    return (sfu_prefetch_block){first.rows[0].start, first.rows[0].stride, view->image.row_stride};
}
