/* The front door of every run: checks, overlap, regions and masks. */
#include "api/context.h"
#include "api/plan.h"
#include "base/growable.h"

/* Keeps every sum of an origin, a size and a halo inside 32 bits. */
#define MAX_ORIGIN (8 * SFU_MAX_SIDE)

/* The share of a masked run's progress that goes to filtering. */
#define FILTERING_SHARE 0.9

static sfu_status take_view(const sfu_plan *plan, const sfu_image *image, sfu_point origin,
                            int channels, const char *role, sfu_view *view, sfu_error *error) {
    SFU_TRY(sfu_image_check(image, role, error));
    SFU_TRY(sfu_memory_check(plan->device, image, role, error));
    if (image->channels != channels)
        return SFU_INVALID(error, "the %s has %d channels; it must have %d", role, image->channels,
                           channels);
    if (origin.x < -MAX_ORIGIN || origin.x > MAX_ORIGIN || origin.y < -MAX_ORIGIN ||
        origin.y > MAX_ORIGIN)
        return SFU_INVALID(error, "the %s's origin %d,%d lies far outside the image", role,
                           origin.x, origin.y);
    *view = (sfu_view){*image, origin};
    return SFU_OK;
}

static sfu_status falls_short(const char *role, const sfu_view *view, sfu_rect needed,
                              sfu_error *error) {
    return SFU_INVALID(error, "the %s is %dx%d at %d,%d, but must cover %dx%d at %d,%d", role,
                       view->image.width, view->image.height, view->origin.x, view->origin.y,
                       needed.width, needed.height, needed.x, needed.y);
}

/* Checks that a source or a depth map covers what `rect` needs, and cuts off what lies outside the
 * image, unless that is a wrapped margin. */
static sfu_status fit_input(const sfu_plan *plan, sfu_rect rect, const char *role, sfu_view *view,
                            sfu_error *error) {
    const sfu_operation *operation = &plan->operation;
    sfu_rect input, whole = {0, 0, operation->size.width, operation->size.height};
    if (!sfu_plan_find_input(plan, rect, view, &input))
        return falls_short(role, view, sfu_plan_reach(plan, rect, operation->passes), error);
    if (operation->border != SFU_BORDER_WRAP)
        *view = sfu_view_crop(view, sfu_rect_intersect(sfu_view_rect(view), whole));
    return SFU_OK;
}

static sfu_status take_pictures(const sfu_plan *plan, const sfu_run_params *run, sfu_job *job,
                                sfu_error *error) {
    const sfu_operation *operation = &plan->operation;
    SFU_TRY(take_view(plan, run->source, run->source_origin, operation->channels, "source",
                      &job->source, error));
    SFU_TRY(take_view(plan, run->destination, run->destination_origin, operation->channels,
                      "destination", &job->destination, error));
    SFU_TRY(sfu_destination_check(run->destination, "destination", error));
    if (run->source->type != (int32_t)operation->type)
        return SFU_INVALID(error, "the source's type is not the one that was planned for");
    if (run->destination->type != (int32_t)operation->out_type)
        return SFU_INVALID(error, "the destination's type is not the one that was planned for");
    if (run->source->alpha != (int32_t)operation->alpha ||
        run->destination->alpha != (int32_t)operation->alpha)
        return SFU_INVALID(error, "source, destination and plan must have one kind of alpha");

    sfu_size size = sfu_plan_output_size(plan);
    sfu_rect rect = sfu_view_rect(&job->destination);
    if (!sfu_rect_contains((sfu_rect){0, 0, size.width, size.height}, rect))
        return SFU_INVALID(error, "the destination is %dx%d at %d,%d, but the output is only %dx%d",
                           rect.width, rect.height, rect.x, rect.y, size.width, size.height);
    sfu_point origin = sfu_operation_output_origin(operation);
    job->destination.origin = (sfu_point){rect.x + origin.x, rect.y + origin.y};
    return fit_input(plan, sfu_view_rect(&job->destination), "source", &job->source, error);
}

static sfu_status take_job(const sfu_plan *plan, const sfu_run_params *run, sfu_job *job,
                           sfu_error *error) {
    *job = (sfu_job){.stream = run->stream};
    SFU_TRY(take_pictures(plan, run, job, error));
    sfu_rect rect = sfu_view_rect(&job->destination);
    if (run->mask) {
        SFU_TRY(take_view(plan, run->mask, run->mask_origin, 1, "mask", &job->mask, error));
        if (!sfu_rect_contains(sfu_view_rect(&job->mask), rect))
            return falls_short("mask", &job->mask, rect, error);
    }
    if (!plan->filter->info.needs_depth)
        return run->depth ? SFU_INVALID(error, "%s takes no depth map", plan->filter->info.name)
                          : SFU_OK;
    SFU_TRY(take_view(plan, run->depth, run->depth_origin, 1, "depth map", &job->depth, error));
    if (run->depth->type != SFU_F32)
        return SFU_INVALID(error, "the depth map must be the f32 one from sfu_depth_prepare");
    return fit_input(plan, rect, "depth map", &job->depth, error);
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
        sfu_job side = *job;
        side.destination = sfu_view_crop(&job->destination, sides[i]);
        side.reporter.span = 0;
        SFU_TRY(device->backend->copy(device, &side, error));
    }
    return SFU_OK;
}

/* `copies` gets whatever input had to be moved out of the destination's way. */
static sfu_status run_job(const sfu_plan *plan, sfu_job *job, sfu_view copies[3],
                          sfu_error *error) {
    sfu_device *device = plan->device;
    sfu_rect all = sfu_view_rect(&job->destination), input;
    sfu_rect active = plan->operation.kind == SFU_OP_COPY
                          ? (sfu_rect){0}
                          : sfu_rect_intersect(all, plan->operation.region);
    if (job->mask.image.data && !sfu_rect_is_empty(active))
        active = sfu_mask_bounds(&job->mask, active);
    bool in_place = is_in_place(job), filters = !sfu_rect_is_empty(active);
    if (in_place && !filters)
        return SFU_OK;

    sfu_plan_find_input(plan, in_place ? active : all, &job->source, &input);
    SFU_TRY(sfu_view_detach(device, job, input, &job->source, &copies[0], error));
    if (filters) {
        SFU_TRY(sfu_view_detach(device, job, active, &job->mask, &copies[1], error));
        sfu_plan_find_input(plan, active, &job->depth, &input);
        SFU_TRY(sfu_view_detach(device, job, input, &job->depth, &copies[2], error));
    }
    if (!in_place)
        SFU_TRY(copy_around(device, job, active, error));
    if (!filters)
        return SFU_OK;

    job->destination = sfu_view_crop(&job->destination, active);
    if (!job->mask.image.data)
        return sfu_plan_run_passes(plan, job, error);
    job->reporter.span = FILTERING_SHARE;
    SFU_TRY(sfu_plan_run_passes(plan, job, error));
    job->reporter.start = FILTERING_SHARE;
    job->reporter.span = 1 - FILTERING_SHARE;
    return device->backend->blend(device, &plan->operation, job, error);
}

/* Sums of shares can slip back by a rounding error, which the caller should not see. */
typedef struct steady_progress {
    const sfu_run_params *run;
    double reached;
} steady_progress;

static int report_steadily(void *user, double fraction) {
    steady_progress *progress = user;
    progress->reached = SFU_CLAMP(fraction, progress->reached, 1);
    return progress->run->progress(progress->run->user, progress->reached);
}

sfu_status sfu_plan_run(const sfu_plan *plan, const sfu_run_params *run, sfu_error *error) {
    if (!plan)
        return SFU_INVALID(error, "the plan is missing");
    sfu_run_params own;
    SFU_TRY(sfu_growable_copy(&own, sizeof own, run, "run", error));
    if (own.reserved || own.reserved_pointer)
        return SFU_INVALID(error, "the run's reserved fields must be 0");
    sfu_job job;
    SFU_TRY(take_job(plan, &own, &job, error));
    steady_progress progress = {&own, 0};
    sfu_reporter whole = {own.progress ? report_steadily : NULL, &progress, 0, 1};
    job.reporter = whole;

    sfu_view copies[3] = {0};
    sfu_status status = run_job(plan, &job, copies, error);
    for (size_t i = 0; i < SFU_COUNT(copies); i++)
        sfu_view_free(plan->device, &copies[i]);
    if (status == SFU_OK && sfu_report(&whole, 1))
        return SFU_FAIL(error, SFU_ERROR_CANCELLED, "cancelled");
    return status;
}
