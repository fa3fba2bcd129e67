#include "cpu/kuwahara/pixel_rows.h"

#include <string.h>

void sfu_paint_set_up(sfu_paint *paint, const sfu_cpu_job *job, bool is_double, int32_t width,
                      sfu_arena *arena) {
    sfu_pixels_set_up(&paint->pixels, job, is_double, (size_t)width, arena);
    paint->kernels = sfu_paint_kernels_for(job->cpu->isa, is_double);
}

static void *plane_of(const sfu_paint *paint, void *row, ptrdiff_t stride, int channel) {
    return (char *)row + channel * stride * (ptrdiff_t)paint->pixels.real_size;
}

static sfu_channels group_at(const sfu_paint *paint, void *row, ptrdiff_t stride, int first,
                             void *planes[]) {
    int count = SFU_MIN(paint->pixels.job->operation->format.colours - first, SFU_GROUP);
    for (int i = 0; i < count; i++)
        planes[i] = plane_of(paint, row, stride, first + i);
    return (sfu_channels){first, count, false};
}

void sfu_paint_read(const sfu_paint *paint, sfu_span span, void *row, ptrdiff_t stride) {
    const sfu_cpu_job *job = paint->pixels.job;
    int colours = job->operation->format.colours;
    for (int first = 0; first < colours; first += SFU_GROUP) {
        void *planes[SFU_GROUP];
        sfu_channels group = group_at(paint, row, stride, first, planes);
        sfu_read_colours(&paint->pixels, &job->job->source, span, group, planes,
                         plane_of(paint, row, stride, colours));
    }
    if (job->operation->format.alpha != SFU_ALPHA_NONE)
        paint->kernels->premultiply(row, stride, colours, job->operation->format.white, span.width);
}

void sfu_paint_write(const sfu_paint *paint, sfu_span span, void *row, ptrdiff_t stride) {
    const sfu_operation *operation = paint->pixels.job->operation;
    if (operation->format.alpha != SFU_ALPHA_NONE)
        paint->kernels->unpremultiply(row, stride, operation->format.colours,
                                      operation->format.white, span.width);
    for (int first = 0; first < operation->format.colours; first += SFU_GROUP) {
        void *planes[SFU_GROUP];
        sfu_channels group = group_at(paint, row, stride, first, planes);
        sfu_write_colours(&paint->pixels, span, group, planes,
                          plane_of(paint, row, stride, operation->format.colours));
    }
}

void sfu_paint_mark(const sfu_paint *paint, sfu_span span, void *row, ptrdiff_t stride,
                    void *present) {
    const sfu_operation *operation = paint->pixels.job->operation;
    sfu_rect image = {0, 0, operation->format.size.width, operation->format.size.height};
    sfu_rect inside = sfu_rect_intersect(image, (sfu_rect){span.x, span.y, span.width, 1});
    int32_t first = inside.x - span.x, end = inside.height ? first + inside.width : first;
    memset(present, 0, span.width * paint->pixels.real_size);
    if (paint->pixels.is_double)
        for (int32_t x = first; x < end; x++)
            ((double *)present)[x] = 1;
    else
        for (int32_t x = first; x < end; x++)
            ((float *)present)[x] = 1;
    if (operation->format.skip_nan)
        paint->kernels->leave_out_nan(row, stride, operation->format.channels, present, span.width);
}
