/* The entry point of every run, which checks its images and hands them to the engine. */
#include "api/context.h"
#include "api/plan.h"
#include "base/growable.h"
#include "engine/reach.h"

static sfu_status take_view(const sfu_plan *plan, const sfu_image *image, sfu_point origin,
                            int channels, const char *role, sfu_view *view, sfu_error *error) {
    SFU_TRY(sfu_image_check(image, role, error));
    SFU_TRY(sfu_memory_check(plan->engine.device, image, role, error));
    if (channels && image->channels != channels)
        return SFU_INVALID(error, "the %s has %d channels; it must have %d", role, image->channels,
                           channels);
    if (origin.x < -SFU_MAX_ORIGIN || origin.x > SFU_MAX_ORIGIN || origin.y < -SFU_MAX_ORIGIN ||
        origin.y > SFU_MAX_ORIGIN)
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

/* Checks that an input covers what `rect` needs, and cuts off what lies outside the image, unless
 * that is a wrapped margin. */
static sfu_status fit_input(const sfu_plan *plan, sfu_rect rect, const char *role, sfu_view *view,
                            sfu_error *error) {
    const sfu_stages *stages = &plan->engine.stages;
    sfu_rect input;
    if (!sfu_find_input(stages, rect, view, &input))
        return falls_short(role, view, sfu_reach(stages, rect), error);
    *view = sfu_crop_to_image(&stages->format, view);
    return SFU_OK;
}

static sfu_status take_pictures(const sfu_plan *plan, const sfu_run_params *run, sfu_job *job,
                                sfu_error *error) {
    const sfu_format *format = &plan->engine.stages.format;
    SFU_TRY(take_view(plan, run->source, run->source_origin, format->channels, "source",
                      &job->source, error));
    SFU_TRY(take_view(plan, run->destination, run->destination_origin, format->channels,
                      "destination", &job->destination, error));
    SFU_TRY(sfu_destination_check(run->destination, "destination", error));
    if (run->source->type != (int32_t)format->type)
        return SFU_INVALID(error, "the source's type is not the one that was planned for");
    if (run->destination->type != (int32_t)format->out_type)
        return SFU_INVALID(error, "the destination's type is not the one that was planned for");
    if (run->source->alpha != (int32_t)format->alpha ||
        run->destination->alpha != (int32_t)format->alpha)
        return SFU_INVALID(error, "source, destination and plan must have one kind of alpha");

    sfu_rect output = plan->engine.stages.output, rect = sfu_view_rect(&job->destination);
    if (!sfu_rect_contains((sfu_rect){0, 0, output.width, output.height}, rect))
        return SFU_INVALID(error, "the destination is %dx%d at %d,%d, but the output is only %dx%d",
                           rect.width, rect.height, rect.x, rect.y, output.width, output.height);
    job->destination.origin = (sfu_point){rect.x + output.x, rect.y + output.y};
    return fit_input(plan, sfu_view_rect(&job->destination), "source", &job->source, error);
}

static sfu_status take_input(const sfu_plan *plan, const sfu_input_info *info, sfu_input given,
                             sfu_rect rect, sfu_view *view, sfu_error *error) {
    if (!given.image)
        return info->is_required ? SFU_INVALID(error, "the %s is missing", info->noun) : SFU_OK;
    SFU_TRY(take_view(plan, given.image, given.origin, info->channels, info->noun, view, error));
    if (info->is_prepared && given.image->type != SFU_F32)
        return SFU_INVALID(error, "the %s must be the prepared one, of type f32", info->noun);
    if (info->needs_halo)
        return fit_input(plan, rect, info->noun, view, error);
    if (!sfu_rect_contains(sfu_view_rect(view), rect))
        return falls_short(info->noun, view, rect, error);
    return SFU_OK;
}

static sfu_status take_job(const sfu_plan *plan, const sfu_run_params *run, sfu_job *job,
                           sfu_error *error) {
    const sfu_stages *stages = &plan->engine.stages;
    sfu_input_info mask = {.noun = "mask", .channels = 1, .needs_halo = sfu_mask_separates(stages)};
    if (stages->format.inverts_mask && !run->mask)
        return SFU_INVALID(error, "invert-mask needs a mask");
    const sfu_filter *filter = plan->filter;
    *job = (sfu_job){.stream = run->stream};
    SFU_TRY(take_pictures(plan, run, job, error));
    sfu_rect rect = sfu_view_rect(&job->destination);
    SFU_TRY(
        take_input(plan, &mask, (sfu_input){run->mask, run->mask_origin}, rect, &job->mask, error));

    if (run->depth && !filter->info.needs_depth)
        return SFU_INVALID(error, "%s takes no depth map", filter->info.name);
    if (run->input_count > (size_t)filter->input_count || (run->input_count && !run->inputs))
        return SFU_INVALID(error, "%s takes a list of at most %d other inputs", filter->info.name,
                           filter->input_count);
    for (size_t i = 0; i < (size_t)filter->input_count; i++) {
        sfu_input given = i < run->input_count ? run->inputs[i] : (sfu_input){0};
        if (i == 0 && run->depth)
            given = (sfu_input){run->depth, run->depth_origin};
        SFU_TRY(take_input(plan, &filter->inputs[i], given, rect, &job->inputs[i], error));
    }
    return SFU_OK;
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
    sfu_run_params complete;
    SFU_TRY(sfu_growable_copy(&complete, sizeof complete, run, "run", error));
    if (complete.reserved || complete.reserved_pointer)
        return SFU_INVALID(error, "the run's reserved fields must be 0");
    sfu_job job;
    SFU_TRY(take_job(plan, &complete, &job, error));
    steady_progress progress = {&complete, 0};
    job.reporter = (sfu_reporter){complete.progress ? report_steadily : NULL, &progress, 0, 1};
    SFU_TRY(sfu_engine_run(&plan->engine, &job, error));
    if (sfu_report(&job.reporter, 1))
        return SFU_FAIL(error, SFU_ERROR_CANCELLED, "cancelled");
    return SFU_OK;
}
