#include "cpu/tile/rgba.h"

#include <string.h>

#include "cpu/tile/normalize.h"
#include "cpu/tile/rgba_simd.h"

static const sfu_channels whole_pixels = {0, SFU_RGBA, true};

static bool applies(const sfu_planes *planes, sfu_span span) {
    const sfu_cpu_job *job = planes->pixels.job;
    const sfu_operation *operation = job->operation;
    return planes->alpha_plane == SFU_RGBA_ALPHA && operation->format.channels == SFU_RGBA &&
           operation->format.alpha == SFU_ALPHA_STRAIGHT && operation->format.out_type == SFU_U8 &&
           !operation->format.linear && operation->pointwise.highlight_gain == 0 &&
           !planes->pixels.is_double && span.width >= SFU_LEAST_RGBA_PIXELS &&
           sfu_job_is_packed(job->job);
}

static sfu_rgba_planes place(const sfu_cpu_job *job, void *const rows[]) {
    sfu_rgba_planes placed;
    for (int c = 0; c < SFU_RGBA; c++) {
        placed.planes[c] = rows[c];
        placed.slots[c] = sfu_channel_slot(&job->job->source.image, c);
    }
    return placed;
}

bool sfu_rgba_read(const sfu_planes *planes, sfu_span span, void *const rows[]) {
    if (!applies(planes, span))
        return false;
    const sfu_cpu_job *job = planes->pixels.job;
    const void *pixels;
    sfu_read_row(job, &job->job->source, span, whole_pixels, planes->pixels.stored, &pixels);
    sfu_rgba_planes to = place(job, rows);
    sfu_rgba_kernels_for(job->cpu->isa)->premultiply(&to, pixels, (size_t)span.width);
    return true;
}

bool sfu_rgba_write(const sfu_planes *planes, sfu_span span, void *const rows[]) {
    const sfu_cpu_job *job = planes->pixels.job;
    const sfu_operation *operation = job->operation;
    if (!applies(planes, span) || operation->pointwise.unsharp ||
        operation->pointwise.offset != 0 || sfu_may_miss_image(job->operation, 0))
        return false;
    sfu_rgba_planes from = place(job, rows);
    void *alpha = from.planes[SFU_RGBA_ALPHA] = planes->spare[SFU_SPARE_ALPHA];
    memcpy(alpha, rows[SFU_RGBA_ALPHA], (size_t)span.width * sizeof(float));
    sfu_normalize(planes, span, 0, 1, alpha);
    sfu_rgba_kernels_for(job->cpu->isa)
        ->unpremultiply(sfu_view_pixel(&job->job->destination, span.x, span.y), &from,
                        rows[SFU_RGBA_ALPHA], (float)sfu_whole_weight(job->operation, 0),
                        (size_t)span.width);
    return true;
}
