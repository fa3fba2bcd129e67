#include "cpu/kuwahara/pixel_rows.h"

#include <string.h>

void sfu_pixel_rows_set_up(sfu_pixel_rows *rows, const sfu_cpu_job *job, bool is_double,
                           ptrdiff_t stride, sfu_arena *arena) {
    sfu_pixels_set_up(&rows->pixels, job, is_double, (size_t)stride, arena);
    rows->format = &job->operation->format;
    rows->stride = stride;
}

static void *plane_of(const sfu_pixel_rows *rows, void *row, int plane) {
    return (char *)row + plane * rows->stride * (ptrdiff_t)rows->pixels.real_size;
}

/* One group of the colours, whose planes it lists. */
static sfu_channels list_group(const sfu_pixel_rows *rows, void *row, int part, void *planes[]) {
    sfu_channels group = sfu_channel_group(rows->format->colours, part, false);
    for (int i = 0; i < group.count; i++)
        planes[i] = plane_of(rows, row, group.first + i);
    return group;
}

void sfu_read_pixel_row(const sfu_pixel_rows *rows, sfu_span span, void *row) {
    const sfu_format *format = rows->format;
    void *planes[SFU_GROUP], *alpha = plane_of(rows, row, format->colours);
    for (int part = 0; part < sfu_channel_groups(format->colours); part++)
        sfu_read_colours(&rows->pixels, &rows->pixels.job->job->source, span,
                         list_group(rows, row, part, planes), planes, alpha);
    if (format->alpha == SFU_ALPHA_NONE)
        return;
    for (int c = 0; c < format->colours; c++)
        rows->pixels.kernels->weigh(plane_of(rows, row, c), alpha, span.width);
    rows->pixels.kernels->scale(alpha, alpha, format->white, 0, span.width);
}

void sfu_write_pixel_row(const sfu_pixel_rows *rows, sfu_span span, void *row) {
    const sfu_format *format = rows->format;
    void *planes[SFU_GROUP], *alpha = plane_of(rows, row, format->colours);
    if (format->alpha != SFU_ALPHA_NONE) {
        rows->pixels.kernels->unscale(alpha, format->white, span.width);
        for (int c = 0; c < format->colours; c++)
            rows->pixels.kernels->divide(plane_of(rows, row, c), alpha, 1, 0, span.width);
    }
    for (int part = 0; part < sfu_channel_groups(format->colours); part++)
        sfu_write_colours(&rows->pixels, span, list_group(rows, row, part, planes), planes, alpha);
}

void sfu_mark_valid_pixels(const sfu_pixel_rows *rows, sfu_span span, void *row, int plane) {
    const sfu_format *format = rows->format;
    const sfu_sample_kernels *kernels = rows->pixels.kernels;
    sfu_rect inside =
        sfu_rect_intersect(sfu_image_rect(format), (sfu_rect){span.x, span.y, span.width, 1});
    char *valid = plane_of(rows, row, plane);
    memset(valid, 0, span.width * rows->pixels.real_size);
    if (!sfu_rect_is_empty(inside)) {
        char *ones = valid + (inside.x - span.x) * rows->pixels.real_size;
        kernels->scale(ones, ones, 0, 1, inside.width);
    }
    for (int c = 0; format->skip_nan && c < format->channels; c++)
        kernels->find_valid(valid, plane_of(rows, row, c), valid, span.width);
    for (int c = 0; format->skip_nan && c < format->channels; c++)
        kernels->weigh(plane_of(rows, row, c), valid, span.width);
}
