/* Several passes, strip by strip, so that what lies between them stays small. */
#include "api/context.h"
#include "api/plan.h"

#define MIN_STRIP_PIXELS (1 << 21)

/* Strips this many times as high as their halo repeat little work. */
#define HALOS_PER_STRIP 8

static sfu_status run_once(const sfu_plan *plan, const sfu_job *job, sfu_error *error) {
    return plan->device->backend->run(plan->device, &plan->operation, &plan->prepared, job, error);
}

static sfu_status run_strip(const sfu_plan *plan, const sfu_job *strip, sfu_error *error) {
    int passes = plan->operation.passes;
    sfu_view between[2] = {0};
    sfu_job job = *strip;
    job.reporter.span /= passes;
    sfu_status status = SFU_OK;
    for (int left = passes - 1; left >= 0 && status == SFU_OK; left--) {
        sfu_view *next = &between[left % 2];
        sfu_view_free(plan->device, next);
        if (left > 0) {
            sfu_rect rect = sfu_plan_reach(plan, sfu_view_rect(&strip->destination), left);
            status = sfu_view_alloc(plan->device, &strip->source.image, rect, next, error);
        }
        job.destination = left > 0 ? *next : strip->destination;
        if (status == SFU_OK)
            status = run_once(left > 0 && plan->between ? plan->between : plan, &job, error);
        job.source = job.destination;
        job.reporter.start += job.reporter.span;
    }
    sfu_view_free(plan->device, &between[0]);
    sfu_view_free(plan->device, &between[1]);
    return status;
}

sfu_status sfu_plan_run_passes(const sfu_plan *plan, const sfu_job *job, sfu_error *error) {
    const sfu_operation *operation = &plan->operation;
    if (operation->passes == 1)
        return run_once(plan, job, error);

    sfu_rect rect = sfu_view_rect(&job->destination);
    int32_t halo = (operation->halo.top + operation->halo.bottom) * operation->passes;
    int32_t rows = SFU_MAX(HALOS_PER_STRIP * halo, MIN_STRIP_PIXELS / rect.width);
    for (int32_t done = 0; done < rect.height; done += rows) {
        sfu_rect part = {rect.x, rect.y + done, rect.width, SFU_MIN(rows, rect.height - done)};
        sfu_job strip = *job;
        strip.destination = sfu_view_crop(&job->destination, part);
        strip.reporter.start += job->reporter.span * done / rect.height;
        strip.reporter.span *= (double)part.height / rect.height;
        SFU_TRY(run_strip(plan, &strip, error));
    }
    return SFU_OK;
}
