#include "engine/engine.h"

#include <stdlib.h>

#include "engine/memory.h"
#include "engine/patches.h"
#include "engine/reach.h"
#include "engine/strips.h"

/* The share of a patch's progress that goes to filtering, if it is blended too. */
#define FILTERING_SHARE 0.9

/* The regions' coverage is computed for this many pixels at a time. */
#define COVERAGE_PIXELS (1 << 20)

sfu_status sfu_engine_prepare(sfu_engine *engine, sfu_error *error) {
    return sfu_stages_prepare(&engine->stages, engine->device, error);
}

void sfu_engine_free(sfu_engine *engine) {
    sfu_weighted_free(&engine->weighted, engine->device);
    sfu_stages_release(&engine->stages, engine->device);
    sfu_stages_free(&engine->stages);
    sfu_regions_free(&engine->regions);
}

/* ---- What is not filtered ------------------------------------------------------------------ */

/* Whether each of the destination's samples is the source's own. */
static bool is_in_place(const sfu_job *job) {
    const sfu_image *from = &job->source.image, *to = &job->destination.image;
    sfu_point corner = job->destination.origin;
    return sfu_view_pixel(&job->source, corner.x, corner.y) == to->data && from->type == to->type &&
           from->order == to->order && from->memory == to->memory &&
           from->row_stride == to->row_stride && from->pixel_stride == to->pixel_stride &&
           from->channel_stride == to->channel_stride;
}

/* Copies the source to all of `rect` but the patches. */
static sfu_status copy_around(sfu_device *device, const sfu_job *job, sfu_rect rect,
                              const sfu_patch *patches, size_t count, sfu_error *error) {
    for (size_t i = 0; i < count && !sfu_rect_is_empty(rect); i++) {
        sfu_rect hole = sfu_rect_intersect(rect, patches[i].rect);
        if (sfu_rect_is_empty(hole))
            continue;
        int32_t right = hole.x + hole.width, bottom = hole.y + hole.height;
        sfu_rect sides[] = {{rect.x, rect.y, rect.width, hole.y - rect.y},
                            {rect.x, hole.y, hole.x - rect.x, hole.height},
                            {right, hole.y, rect.x + rect.width - right, hole.height}};
        for (size_t k = 0; k < SFU_COUNT(sides); k++)
            SFU_TRY(copy_around(device, job, sides[k], patches + i + 1, count - i - 1, error));
        rect = (sfu_rect){rect.x, bottom, rect.width, rect.y + rect.height - bottom};
    }
    if (sfu_rect_is_empty(rect))
        return SFU_OK;
    sfu_job copying = {.source = job->source,
                       .destination = sfu_view_crop(&job->destination, rect),
                       .stream = job->stream,
                       .reporter = job->reporter};
    copying.reporter.span = 0;
    return device->backend->copy(device, &copying, error);
}

/* ---- One patch ----------------------------------------------------------------------------- */

/* Mixes the source back into the job's destination, which holds the filtered pixels. */
static sfu_status blend(const sfu_engine *engine, sfu_job job, const sfu_view *mask, bool inverts,
                        sfu_error *error) {
    sfu_format format = engine->stages.format;
    format.preserve_nan = false; /* the stages have seen to that */
    format.inverts_mask = inverts;
    sfu_job blending = {.source = job.source,
                        .destination = job.destination,
                        .mask = *mask,
                        .stream = job.stream,
                        .reporter = job.reporter};
    return engine->device->backend->blend(engine->device, &format, &blending, error);
}

static sfu_status blend_by_regions(const sfu_engine *engine, const sfu_job *job, sfu_error *error) {
    sfu_rect rect = sfu_view_rect(&job->destination), band = rect;
    band.height = SFU_CLAMP(COVERAGE_PIXELS / rect.width, 1, rect.height);
    sfu_view coverage;
    sfu_status status = sfu_view_alloc(engine->device, &(sfu_image){.type = SFU_F32, .channels = 1},
                                       band, &coverage, error);
    for (; status == SFU_OK && band.y < rect.y + rect.height; band.y += band.height) {
        sfu_job part = *job;
        part.destination = sfu_view_crop(&job->destination, sfu_rect_intersect(band, rect));
        coverage.origin.y = band.y;
        coverage.image.height = part.destination.image.height;
        sfu_regions_rasterize(&engine->regions, &coverage);
        status = blend(engine, part, &coverage, false, error);
    }
    sfu_view_free(engine->device, &coverage);
    return status;
}

static sfu_status filter(const sfu_engine *engine, const sfu_stages *stages, sfu_job job,
                         sfu_error *error) {
    bool blends_mask =
        job.mask.image.data && !stages->stage[stages->count - 1].operation.pointwise.mixes_by_mask;
    bool has_edge = engine->regions.count > 0 &&
                    !sfu_regions_cover(&engine->regions, sfu_view_rect(&job.destination));
    double span = job.reporter.span;
    job.reporter.span *= blends_mask || has_edge ? FILTERING_SHARE : 1;
    SFU_TRY(sfu_run_strips(engine->device, stages, &job, error));
    job.reporter.start += job.reporter.span;
    job.reporter.span = span - job.reporter.span;
    if (blends_mask)
        SFU_TRY(blend(engine, job, &job.mask, stages->format.inverts_mask, error));
    return has_edge ? blend_by_regions(engine, &job, error) : SFU_OK;
}

/* ---- All patches --------------------------------------------------------------------------- */

/* The job of one patch, and its copies of the inputs that the destination would overwrite. */
typedef struct patch_job {
    sfu_job job;
    sfu_view source, mask, inputs[SFU_MAX_INPUTS];
} patch_job;

/* The part of `view` that `rect` of the output needs. */
static sfu_rect input_of(const sfu_engine *engine, sfu_rect rect, const sfu_view *view) {
    sfu_rect input;
    sfu_find_input(&engine->stages, rect, view, &input);
    return sfu_rect_intersect(input, sfu_view_rect(view));
}

static sfu_status make_patch_job(const sfu_engine *engine, const sfu_job *whole, sfu_patch patch,
                                 patch_job *made, sfu_error *error) {
    sfu_device *device = engine->device;
    sfu_job *job = &made->job;
    *job = *whole;
    job->destination = sfu_view_crop(&whole->destination, patch.rect);
    sfu_rect source = input_of(engine, patch.rect, &job->source), mask = patch.rect;
    if (!patch.is_masked) {
        job->mask = (sfu_view){0};
    } else if (sfu_mask_separates(&engine->stages)) {
        /* The weighted stages might read further, and must not depend on what else is there. */
        mask = input_of(engine, patch.rect, &job->mask);
        job->mask = sfu_view_crop(&job->mask, mask);
        job->source = sfu_view_crop(&job->source, source);
    }
    SFU_TRY(sfu_view_detach(device, whole, source, &job->source, &made->source, error));
    SFU_TRY(sfu_view_detach(device, whole, mask, &job->mask, &made->mask, error));
    for (int i = 0; i < SFU_MAX_INPUTS; i++)
        if (job->inputs[i].image.data)
            SFU_TRY(sfu_view_detach(device, whole, input_of(engine, patch.rect, &job->inputs[i]),
                                    &job->inputs[i], &made->inputs[i], error));
    return SFU_OK;
}

typedef struct run_state {
    const sfu_stages *masked; /* the stages for the patches that are */
    sfu_patches patches;
    patch_job *jobs;
    sfu_view source; /* a copy, if the destination overlaps it without being it */
} run_state;

static sfu_status find_patches(const sfu_engine *engine, const sfu_job *job, run_state *state,
                               sfu_error *error) {
    const sfu_stages *stages = state->masked = &engine->stages;
    if (job->mask.image.data && sfu_mask_separates(stages))
        SFU_TRY(sfu_weighted_get((sfu_weighted *)&engine->weighted, engine->device, stages,
                                 &state->masked, error));
    sfu_patch_request request = {engine->device, stages, state->masked, &job->mask};
    sfu_rect all = sfu_view_rect(&job->destination);
    if (engine->regions.count == 0)
        return sfu_patches_add(&state->patches, &request, all, error);
    for (size_t i = 0; i < engine->regions.bound_count; i++)
        SFU_TRY(sfu_patches_add(&state->patches, &request,
                                sfu_rect_intersect(all, engine->regions.bounds[i]), error));
    return SFU_OK;
}

/* All that may be overwritten is saved before anything is written. */
static sfu_status run(const sfu_engine *engine, sfu_job *job, run_state *state, sfu_error *error) {
    if (engine->stages.count > 0)
        SFU_TRY(find_patches(engine, job, state, error));
    const sfu_patch *patches = state->patches.items;
    size_t count = state->patches.count;
    if (count > 0 && !(state->jobs = calloc(count, sizeof *state->jobs)))
        return SFU_NO_MEMORY(error);

    sfu_rect all = sfu_view_rect(&job->destination);
    bool in_place = is_in_place(job);
    if (!in_place)
        SFU_TRY(sfu_view_detach(engine->device, job, input_of(engine, all, &job->source),
                                &job->source, &state->source, error));
    int64_t pixels = 0;
    for (size_t i = 0; i < count; i++) {
        SFU_TRY(make_patch_job(engine, job, patches[i], &state->jobs[i], error));
        pixels += sfu_rect_area(patches[i].rect);
    }
    if (!in_place)
        SFU_TRY(copy_around(engine->device, job, all, patches, count, error));

    sfu_reporter reporter = job->reporter;
    for (size_t i = 0; i < count; i++, reporter.start += reporter.span) {
        reporter.span =
            job->reporter.span * (double)sfu_rect_area(patches[i].rect) / (double)pixels;
        state->jobs[i].job.reporter = reporter;
        SFU_TRY(filter(engine, patches[i].is_masked ? state->masked : &engine->stages,
                       state->jobs[i].job, error));
    }
    return SFU_OK;
}

sfu_status sfu_engine_run(const sfu_engine *engine, const sfu_job *job, sfu_error *error) {
    sfu_job placed = *job;
    placed.grid_origin = (sfu_point){engine->stages.output.x, engine->stages.output.y};
    run_state state = {0};
    sfu_status status = run(engine, &placed, &state, error);
    for (size_t i = 0; state.jobs && i < state.patches.count; i++) {
        sfu_view_free(engine->device, &state.jobs[i].source);
        sfu_view_free(engine->device, &state.jobs[i].mask);
        for (int k = 0; k < SFU_MAX_INPUTS; k++)
            sfu_view_free(engine->device, &state.jobs[i].inputs[k]);
    }
    sfu_view_free(engine->device, &state.source);
    free(state.jobs);
    free(state.patches.items);
    return status;
}
