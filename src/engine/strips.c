#include "engine/strips.h"

#include <string.h>

#include "base/error.h"
#include "engine/memory.h"
#include "engine/padding.h"
#include "engine/reach.h"

#define MIN_STRIP_PIXELS (1 << 21)

/* Strips this many times as high as their halo repeat little work. */
#define HALOS_PER_STRIP 8

/* Where that would make a strip of the source larger than this, fewer halos must do. If even the
 * least are too many, the strip is also cut into columns. */
#define MAX_STRIP_BYTES (24 << 20)
#define LEAST_HALOS_PER_STRIP 2

static bool is_read_from(const sfu_stages *stages, int first_stage, int image) {
    for (int i = first_stage; i < stages->count; i++) {
        const sfu_stage *stage = &stages->stage[i];
        if (stage->source == image)
            return true;
        for (int k = 0; k < stage->input_count; k++)
            if (stage->inputs[k] == image)
                return true;
    }
    return false;
}

/* Room for a result, which has the channels of the stage's source unless it is planes. */
static sfu_status alloc_result(sfu_device *device, const sfu_stage *stage, sfu_image like,
                               sfu_rect rect, sfu_view *result, sfu_error *error) {
    if (stage->planes)
        like = (sfu_image){.channels = stage->planes, .memory = like.memory};
    like.type = stage->operation.format.out_type;
    SFU_TRY(sfu_view_alloc(device, &like, rect, result, error));
    if (stage->planes) {
        result->image = sfu_image_planar(result->image.data, (sfu_type)like.type, rect.width,
                                         rect.height, stage->planes);
        result->image.memory = like.memory;
    }
    return SFU_OK;
}

/* `images` holds each image by its number, and gets the stage's result unless that is the last. */
static sfu_status run_stage(sfu_device *device, const sfu_stages *stages, int index,
                            const sfu_job *strip, sfu_rect rect, sfu_view images[],
                            sfu_error *error) {
    const sfu_stage *stage = &stages->stage[index];
    sfu_job job = {.source = images[stage->source],
                   .destination = strip->destination,
                   .grid_origin = strip->grid_origin,
                   .stream = strip->stream,
                   .reporter = strip->reporter};
    for (int k = 0; k < stage->input_count; k++)
        job.inputs[k] = images[stage->inputs[k]];
    if (stage->operation.pointwise.weighs_by_mask)
        job.mask = strip->mask;
    job.reporter.span /= stages->count;
    job.reporter.start += index * job.reporter.span;
    if (index < stages->count - 1) {
        SFU_TRY(alloc_result(device, stage, job.source.image, rect, &images[stage->result], error));
        job.destination = images[stage->result];
    }
    return sfu_run_stage(device, stage, &job, error);
}

static sfu_status run_strip(sfu_device *device, const sfu_stages *stages, const sfu_job *strip,
                            sfu_error *error) {
    sfu_rect needed[SFU_MAX_IMAGES];
    sfu_view images[SFU_MAX_IMAGES];
    sfu_reach_each(stages, sfu_view_rect(&strip->destination), needed);
    images[SFU_SOURCE] = strip->source;
    memcpy(&images[SFU_FIRST_INPUT], strip->inputs, sizeof strip->inputs);
    memset(&images[SFU_FIRST_RESULT], 0, (size_t)stages->count * sizeof *images);

    sfu_status status = SFU_OK;
    for (int i = 0; i < stages->count && status == SFU_OK; i++) {
        status = run_stage(device, stages, i, strip, needed[SFU_FIRST_RESULT + i], images, error);
        for (int result = SFU_FIRST_RESULT; result <= SFU_FIRST_RESULT + i; result++)
            if (images[result].image.data &&
                (status != SFU_OK || !is_read_from(stages, i + 1, result)))
                sfu_view_free(device, &images[result]);
    }
    return status;
}

static sfu_size strip_size(const sfu_stages *stages, int32_t width) {
    sfu_size halo = {0, 0};
    for (int i = 0; i < stages->count; i++) {
        sfu_halo each = stages->stage[i].prepared.halo;
        halo.width += each.left + each.right;
        halo.height += each.top + each.bottom;
    }
    int64_t pixels =
        MAX_STRIP_BYTES / ((int64_t)sfu_types[stages->format.type].size * stages->format.channels);
    int32_t rows = SFU_CLAMP((int32_t)(pixels / width), LEAST_HALOS_PER_STRIP * halo.height,
                             HALOS_PER_STRIP * halo.height);
    int64_t widest = SFU_MAX(pixels / SFU_MAX(rows, 1), LEAST_HALOS_PER_STRIP * halo.width);
    int64_t parts = width / (widest + 1) + 1;
    int32_t columns = (int32_t)((width + parts - 1) / parts);
    return (sfu_size){columns, SFU_MAX(rows, MIN_STRIP_PIXELS / width)};
}

sfu_status sfu_run_strips(sfu_device *device, const sfu_stages *stages, const sfu_job *job,
                          sfu_error *error) {
    if (stages->count == 1 && !sfu_needs_padding(&stages->format))
        return run_strip(device, stages, job, error);

    sfu_rect rect = sfu_view_rect(&job->destination);
    sfu_size size = strip_size(stages, rect.width);
    sfu_job strip = *job;
    for (int32_t y = 0; y < rect.height; y += size.height)
        for (int32_t x = 0; x < rect.width; x += size.width) {
            sfu_rect part = {rect.x + x, rect.y + y, SFU_MIN(size.width, rect.width - x),
                             SFU_MIN(size.height, rect.height - y)};
            strip.destination = sfu_view_crop(&job->destination, part);
            strip.reporter.span =
                job->reporter.span * part.width / rect.width * part.height / rect.height;
            SFU_TRY(run_strip(device, stages, &strip, error));
            strip.reporter.start += strip.reporter.span;
        }
    return SFU_OK;
}
