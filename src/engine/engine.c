#include "engine/engine.h"

#include "engine/memory.h"
#include "engine/reach.h"
#include "engine/strips.h"
#include "prepare/mask.h"

/* The share of a masked run's progress that goes to filtering. */
#define FILTERING_SHARE 0.9

sfu_status sfu_engine_prepare(sfu_engine *engine, sfu_error *error) {
    sfu_device *device = engine->device;
    for (int i = 0; i < engine->stages.count; i++) {
        sfu_stage *stage = &engine->stages.stage[i];
        sfu_prepared prepared = {0};
        SFU_TRY(device->backend->prepare(device, &stage->operation, &prepared, error));
        stage->prepared = prepared;
    }
    return SFU_OK;
}

void sfu_engine_free(sfu_engine *engine) {
    for (int i = 0; i < engine->stages.count; i++) {
        sfu_stage *stage = &engine->stages.stage[i];
        if (stage->prepared.state)
            engine->device->backend->release(engine->device, &stage->operation, &stage->prepared);
    }
    sfu_stages_free(&engine->stages);
}

/* Whether each of the destination's samples is the source's own. */
static bool is_in_place(const sfu_job *job) {
    const sfu_image *from = &job->source.image, *to = &job->destination.image;
    sfu_point corner = job->destination.origin;
    return sfu_view_pixel(&job->source, corner.x, corner.y) == to->data && from->type == to->type &&
           from->order == to->order && from->memory == to->memory &&
           from->row_stride == to->row_stride && from->pixel_stride == to->pixel_stride &&
           from->channel_stride == to->channel_stride;
}

/* Copies the source to all of the destination but `hole`. */
static sfu_status copy_around(sfu_device *device, const sfu_job *job, sfu_rect hole,
                              sfu_error *error) {
    sfu_rect all = sfu_view_rect(&job->destination);
    if (sfu_rect_is_empty(hole))
        hole = (sfu_rect){all.x, all.y, 0, 0};
    int32_t right = hole.x + hole.width, bottom = hole.y + hole.height;
    sfu_rect sides[] = {{all.x, all.y, all.width, hole.y - all.y},
                        {all.x, hole.y, hole.x - all.x, hole.height},
                        {right, hole.y, all.x + all.width - right, hole.height},
                        {all.x, bottom, all.width, all.y + all.height - bottom}};
    for (size_t i = 0; i < SFU_COUNT(sides); i++) {
        if (sfu_rect_is_empty(sides[i]))
            continue;
        sfu_job side = {.source = job->source,
                        .destination = sfu_view_crop(&job->destination, sides[i]),
                        .stream = job->stream,
                        .reporter = job->reporter};
        side.reporter.span = 0;
        SFU_TRY(device->backend->copy(device, &side, error));
    }
    return SFU_OK;
}

/* Copies of the inputs that the destination would overwrite before they are read. */
typedef struct saved_inputs {
    sfu_view source, mask, inputs[SFU_MAX_INPUTS];
} saved_inputs;

/* Saves what `rect` of the output needs of `view`, if the destination overlaps that. */
static sfu_status save(const sfu_engine *engine, const sfu_job *job, sfu_rect rect, sfu_view *view,
                       sfu_view *copy, sfu_error *error) {
    if (!view->image.data)
        return SFU_OK;
    sfu_rect input;
    sfu_find_input(&engine->stages, rect, view, &input);
    return sfu_view_detach(engine->device, job, sfu_rect_intersect(input, sfu_view_rect(view)),
                           view, copy, error);
}

static sfu_status filter(const sfu_engine *engine, sfu_job *job, sfu_error *error) {
    sfu_device *device = engine->device;
    if (!job->mask.image.data)
        return sfu_run_strips(device, &engine->stages, job, error);
    job->reporter.span = FILTERING_SHARE;
    SFU_TRY(sfu_run_strips(device, &engine->stages, job, error));
    sfu_job blend = {.source = job->source,
                     .destination = job->destination,
                     .mask = job->mask,
                     .stream = job->stream,
                     .reporter = job->reporter};
    blend.reporter.start = FILTERING_SHARE;
    blend.reporter.span = 1 - FILTERING_SHARE;
    sfu_format format = engine->stages.format;
    format.preserve_nan = false; /* the stages have seen to that */
    return device->backend->blend(device, &format, &blend, error);
}

static sfu_status run(const sfu_engine *engine, sfu_job *job, saved_inputs *saved,
                      sfu_error *error) {
    sfu_rect all = sfu_view_rect(&job->destination);
    sfu_rect active =
        engine->stages.count ? sfu_rect_intersect(all, engine->region) : (sfu_rect){0};
    if (job->mask.image.data && !sfu_rect_is_empty(active))
        active = sfu_mask_bounds(&job->mask, active);
    bool in_place = is_in_place(job), filters = !sfu_rect_is_empty(active);
    if (in_place && !filters)
        return SFU_OK;

    SFU_TRY(save(engine, job, in_place ? active : all, &job->source, &saved->source, error));
    if (filters) {
        SFU_TRY(sfu_view_detach(engine->device, job, active, &job->mask, &saved->mask, error));
        for (int i = 0; i < SFU_MAX_INPUTS; i++)
            SFU_TRY(save(engine, job, active, &job->inputs[i], &saved->inputs[i], error));
    }
    if (!in_place)
        SFU_TRY(copy_around(engine->device, job, active, error));
    if (!filters)
        return SFU_OK;
    job->destination = sfu_view_crop(&job->destination, active);
    return filter(engine, job, error);
}

sfu_status sfu_engine_run(const sfu_engine *engine, const sfu_job *job, sfu_error *error) {
    sfu_job placed = *job;
    placed.grid_origin = (sfu_point){engine->stages.output.x, engine->stages.output.y};
    saved_inputs saved = {0};
    sfu_status status = run(engine, &placed, &saved, error);
    sfu_view_free(engine->device, &saved.source);
    sfu_view_free(engine->device, &saved.mask);
    for (int i = 0; i < SFU_MAX_INPUTS; i++)
        sfu_view_free(engine->device, &saved.inputs[i]);
    return status;
}
