/* Many runs of one plan. A small image cannot keep many threads busy, so on the CPU each thread
 * takes whole images. Their runs use the same pool, whose idle threads help with the last ones. */
#include <stdatomic.h>

#include "api/plan.h"
#include "base/growable.h"
#include "cpu/cpu.h"
#include "cpu/tile/tiles.h"

/* Up to this size, with its halos, an image's scratch memory can be afforded for every thread. */
#define MOST_SMALL_SAMPLES (1 << 20)

typedef struct run_list {
    const sfu_plan *plan;
    const sfu_run_params *const *runs;
    size_t count;
    sfu_reporter reporter;
    atomic_int status; /* of the first run that failed */
    sfu_error *error;
} run_list;

static sfu_status run_one(const run_list *list, size_t index, sfu_progress progress, void *user,
                          sfu_error *error) {
    sfu_run_params run;
    SFU_TRY(sfu_growable_copy(&run, sizeof run, list->runs[index], "run", error));
    run.progress = progress;
    run.user = user;
    return sfu_plan_run(list->plan, &run, error);
}

/* ---- One after another ---- */

typedef struct position {
    const run_list *list;
    size_t index;
} position;

static int report_share(void *user, double fraction) {
    const position *at = user;
    return sfu_report(&at->list->reporter,
                      ((double)at->index + fraction) / (double)at->list->count);
}

static sfu_status run_in_turn(const run_list *list) {
    for (position at = {list, 0}; at.index < list->count; at.index++)
        SFU_TRY(run_one(list, at.index, report_share, &at, list->error));
    return SFU_OK;
}

/* ---- Side by side ---- */

static int is_cancelled(void *worker, double fraction) {
    (void)fraction;
    return sfu_worker_is_cancelled(worker);
}

static void work(void *user, int64_t task, sfu_worker *worker) {
    run_list *list = user;
    if (list->status != SFU_OK)
        return;
    sfu_error error;
    sfu_status status = run_one(list, (size_t)task, is_cancelled, worker, &error);
    int none = SFU_OK;
    if (status != SFU_OK && atomic_compare_exchange_strong(&list->status, &none, (int)status))
        sfu_error_set(list->error, "%s", error.message);
}

static bool report_tasks(void *user, double fraction) {
    return sfu_report(&((const run_list *)user)->reporter, fraction);
}

static sfu_status run_side_by_side(run_list *list, sfu_pool *pool) {
    sfu_batch batch = {.tasks = (int64_t)list->count,
                       .workers = (int)SFU_MIN((size_t)sfu_pool_threads(pool), list->count),
                       .work = work,
                       .poll = report_tasks,
                       .user = list};
    bool finished = sfu_pool_run(pool, &batch);
    SFU_TRY((sfu_status)list->status);
    if (!finished || sfu_report(&list->reporter, 1))
        return SFU_FAIL(list->error, SFU_ERROR_CANCELLED, "cancelled");
    return SFU_OK;
}

static bool is_small(const sfu_stages *stages) {
    double width = stages->format.size.width, height = stages->format.size.height;
    for (int i = 0; i < stages->count; i++) {
        sfu_halo halo = stages->stage[i].prepared.halo;
        width += halo.left + halo.right;
        height += halo.top + halo.bottom;
    }
    return width * height * stages->format.channels <= MOST_SMALL_SAMPLES;
}

sfu_status sfu_plan_run_many(const sfu_plan *plan, const sfu_run_params *const *runs, size_t count,
                             sfu_progress progress, void *user, sfu_error *error) {
    if (!plan)
        return SFU_INVALID(error, "the plan is missing");
    if (count && !runs)
        return SFU_INVALID(error, "the list of runs is missing");
    run_list list = {plan, runs, count, {progress, user, 0, 1}, SFU_OK, error};
    sfu_device *device = plan->engine.device;
    if (count > 1 && device->backend == &sfu_backend_cpu && is_small(&plan->engine.stages))
        return run_side_by_side(&list, ((sfu_cpu *)device)->pool);
    return run_in_turn(&list);
}
