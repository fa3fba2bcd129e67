/* The entry point of a run on a volume, which checks its views and hands them to the engine. */
#include <stdlib.h>

#include "api/context.h"
#include "api/volume.h"
#include "base/growable.h"
#include "engine/memory.h"
#include "engine/slice_stages.h"

/* The bytes that a volume may span, so that no address overflows. */
#define MAX_SPAN (INT64_C(1) << 60)

sfu_status sfu_volume_copy(sfu_volume *copy, const sfu_volume *given, const char *role,
                           sfu_error *error) {
    if (!given)
        return SFU_INVALID(error, "the %s is missing", role);
    SFU_TRY(sfu_growable_copy(copy, sizeof *copy, given, role, error));
    if (copy->slices < 1 || copy->slices > SFU_MAX_SIDE)
        return SFU_INVALID(error, "the %s has %d slices; it must have from 1 to %d", role,
                           copy->slices, SFU_MAX_SIDE);
    return SFU_OK;
}

sfu_status sfu_volume_take(sfu_volume *copy, const sfu_volume *given, const char *role,
                           sfu_error *error) {
    SFU_TRY(sfu_volume_copy(copy, given, role, error));
    SFU_TRY(sfu_image_check(&copy->slice, role, error));
    int64_t stride = copy->slice_stride, limit = MAX_SPAN / copy->slices;
    if (stride < -limit || stride > limit || stride % (int64_t)sfu_types[copy->slice.type].size)
        return SFU_INVALID(error, "the %s's slice_stride %lld is too large, or splits a sample",
                           role, (long long)stride);
    return SFU_OK;
}

static sfu_status take_slab(const sfu_volume_plan *plan, const sfu_volume *given, sfu_point origin,
                            int32_t z, sfu_type type, const char *role, sfu_slab *slab,
                            sfu_error *error) {
    const sfu_format *format = &plan->format;
    sfu_volume volume;
    SFU_TRY(sfu_volume_take(&volume, given, role, error));
    SFU_TRY(sfu_memory_check(plan->device, &volume.slice, role, error));
    if (volume.slice.type != (int32_t)type || volume.slice.channels != format->channels ||
        volume.slice.alpha != (int32_t)format->alpha)
        return SFU_INVALID(error, "the %s's type, channels or alpha are not those of the plan",
                           role);
    if (SFU_MAX(llabs(z), SFU_MAX(llabs(origin.x), llabs(origin.y))) > SFU_MAX_ORIGIN)
        return SFU_INVALID(error, "the %s's origin %d,%d,%d lies far outside the volume", role,
                           origin.x, origin.y, z);
    *slab = (sfu_slab){{volume.slice, origin}, z, volume.slices, volume.slice_stride};
    return SFU_OK;
}

/* ---- What an output needs ------------------------------------------------------------------ */

/* Each list of stages that reads the source, by index from 0. NULL past the last. */
static const sfu_stages *stages_at(const sfu_volume_plan *plan, int32_t index) {
    if (plan->stages.count)
        return index == 0 ? &plan->stages : NULL;
    return index < plan->slabs.layer_count ? &plan->slabs.layers[index]->stages : NULL;
}

static sfu_interval z_reach(const sfu_volume_plan *plan, sfu_cuboid output) {
    sfu_interval slices = {output.z, output.slices};
    return plan->stages.count ? sfu_slice_stages_reach(&plan->stages, slices)
                              : sfu_slabs_reach(&plan->slabs, slices);
}

/* Under the wrap border this may reach past an edge, but it is never longer than the volume. */
static sfu_cuboid reach(const sfu_volume_plan *plan, sfu_cuboid output) {
    sfu_interval z = z_reach(plan, output);
    sfu_cuboid input = {.z = z.count < plan->z.slices ? z.first : 0,
                        .slices = SFU_MIN(z.count, plan->z.slices)};
    for (int32_t i = 0; stages_at(plan, i); i++)
        input.rect = sfu_rect_union(input.rect, sfu_reach(stages_at(plan, i), output.rect));
    return input;
}

static bool is_served(const sfu_volume_plan *plan, sfu_cuboid output, const sfu_slab *source) {
    sfu_rect input;
    for (int32_t i = 0; stages_at(plan, i); i++)
        if (!sfu_find_input(stages_at(plan, i), output.rect, &source->first, &input))
            return false;
    sfu_interval needed = z_reach(plan, output);
    for (int32_t i = 0; i < needed.count; i++) {
        int32_t z = sfu_slab_index(source, plan->z, needed.first + i);
        if (z < source->z || z - source->z >= source->slices)
            return false;
    }
    return true;
}

/* ---- A run --------------------------------------------------------------------------------- */

static sfu_status take_job(const sfu_volume_plan *plan, const sfu_volume_run_params *run,
                           sfu_slab_job *job, sfu_error *error) {
    const sfu_format *format = &plan->format;
    sfu_slab *from = &job->source, *to = &job->destination;
    SFU_TRY(take_slab(plan, run->source, run->source_origin, run->source_z, format->type, "source",
                      from, error));
    SFU_TRY(take_slab(plan, run->destination, run->destination_origin, run->destination_z,
                      format->out_type, "destination", to, error));
    SFU_TRY(sfu_destination_check(&to->first.image, "destination", error));
    if (to->slices > 1 && to->slice_stride == 0)
        return SFU_INVALID(error, "the destination's slices share one address");

    sfu_rect whole = sfu_image_rect(format);
    sfu_cuboid output = {sfu_view_rect(&to->first), to->z, to->slices};
    if (!sfu_rect_contains(whole, output.rect) || to->z < 0 || to->z + to->slices > plan->z.slices)
        return SFU_INVALID(error, "the destination reaches outside the %dx%dx%d volume",
                           whole.width, whole.height, plan->z.slices);
    if (!is_served(plan, output, from)) {
        sfu_cuboid needed = reach(plan, output);
        return SFU_INVALID(error, "the source must cover %dx%dx%d at %d,%d,%d", needed.rect.width,
                           needed.rect.height, needed.slices, needed.rect.x, needed.rect.y,
                           needed.z);
    }
    from->first = sfu_crop_to_image(format, &from->first);
    return SFU_OK;
}

sfu_status sfu_volume_plan_run(const sfu_volume_plan *plan, const sfu_volume_run_params *run,
                               sfu_error *error) {
    if (!plan)
        return SFU_INVALID(error, "the plan is missing");
    sfu_volume_run_params complete;
    SFU_TRY(sfu_growable_copy(&complete, sizeof complete, run, "run", error));
    if (complete.reserved || complete.reserved_pointer)
        return SFU_INVALID(error, "the run's reserved fields must be 0");
    sfu_slab_job job = {.stream = complete.stream,
                        .reporter = {complete.progress, complete.user, 0, 1}};
    SFU_TRY(take_job(plan, &complete, &job, error));
    sfu_view copy = {0};
    sfu_status status = sfu_slab_detach(plan->device, &job, &copy, error);
    if (status == SFU_OK)
        status = plan->stages.count ? sfu_slice_stages_run(plan->device, &plan->stages, &job, error)
                                    : sfu_slabs_run(&plan->slabs, &job, error);
    sfu_view_free(plan->device, &copy);
    if (status == SFU_OK && sfu_report(&job.reporter, 1))
        return SFU_FAIL(error, SFU_ERROR_CANCELLED, "cancelled");
    return status;
}

sfu_cuboid sfu_volume_plan_input(const sfu_volume_plan *plan, sfu_cuboid output) {
    sfu_rect rect = sfu_rect_intersect(output.rect, sfu_image_rect(&plan->format));
    int32_t first = SFU_MAX(output.z, 0);
    int64_t end = SFU_MIN((int64_t)output.z + output.slices, plan->z.slices);
    if (sfu_rect_is_empty(rect) || end <= first)
        return (sfu_cuboid){0};
    return reach(plan, (sfu_cuboid){rect, first, (int32_t)(end - first)});
}
