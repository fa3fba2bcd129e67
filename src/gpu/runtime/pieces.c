/* The destination is halved until each piece fits. With pixels in host memory, two workspaces take
 * turns, so that the host packs and unpacks one piece while the device works on the next. */
#include "gpu/runtime/pieces.h"

#include "gpu/runtime/transfer.h"

/* A piece is halved, if its halo makes that cheap, when it goes past one of these: */
#define AMPLE_SCRATCH (768ull << 20) /* more would gain nothing, and is kept between runs */
#define AMPLE_STAGING (16ull << 20)  /* copies overlap with work only from piece to piece */
#define AMPLE_WORK                                                                                 \
    3e9 /* instructions for each multiprocessor; progress and watchdogs need pauses */

/* The longest that a piece may take, whatever its halo. */
#define MOST_WORK (8 * AMPLE_WORK)

typedef struct turn {
    sfu_workspace *workspace;
    bool is_running;
    sfu_view result; /* in pinned memory, if it is still to be unpacked */
} turn;

typedef struct run {
    sfu_gpu *gpu;
    const sfu_operation *operation;
    const sfu_gpu_plan *plan;
    const sfu_job *job;
    sfu_error *error;
    bool has_host_pixels, is_queued; /* on the caller's stream, without waiting */
    uint64_t limit;
    int64_t pixels_done;
    turn turns[2];
    int next;
} run;

static bool is_on_host(const sfu_view *view) {
    return view->image.data && view->image.memory == SFU_MEMORY_HOST;
}

/* ---- One piece ----------------------------------------------------------------------------- */

/* Gives the view on the device that stands for `rect` of `view`, and its twin in pinned memory. */
static sfu_view stage(sfu_gpu_task *task, const sfu_view *view, sfu_rect rect, bool uploads,
                      sfu_view *pinned) {
    if (!is_on_host(view))
        return *view;
    sfu_view dense = *pinned = sfu_staging_view(view, rect);
    size_t bytes = sfu_staging_bytes(&dense), offset = task->sizes.pinned;
    dense.image.data = sfu_gpu_scratch(task, bytes).address;
    task->sizes.pinned += (size_t)sfu_round_up((int64_t)bytes, 64);
    task->is_too_large |= task->sizes.pinned > task->gpu->facts.largest_buffer;
    if (!task->workspace || task->status != SFU_OK)
        return dense;
    pinned->image.data = (char *)task->workspace->pinned + offset;
    if (uploads) {
        sfu_staging_gather(view, task->operation->format.size, pinned);
        task->status = task->gpu->driver->upload(task->workspace->queue, dense.image.data,
                                                 pinned->image.data, bytes, task->error);
    }
    return dense;
}

static sfu_view stage_input(sfu_gpu_task *task, const sfu_view *view, sfu_view *pinned) {
    if (!is_on_host(view))
        return *view;
    return stage(task, view,
                 sfu_staging_input(&task->operation->format, task->plan->halo, view, task->rect),
                 true, pinned);
}

/* Queues the piece in `workspace`, or only measures it if that is NULL. */
static sfu_gpu_task enqueue(const run *own, sfu_rect rect, sfu_workspace *workspace,
                            sfu_view *result) {
    const sfu_job *job = own->job;
    sfu_gpu_task task = {.gpu = own->gpu,
                         .operation = own->operation,
                         .plan = own->plan,
                         .rect = rect,
                         .workspace = workspace,
                         .error = own->error};
    sfu_view destination = sfu_view_crop(&job->destination, rect), unused;
    *result = (sfu_view){0};
    task.source = stage_input(&task, &job->source, &unused);
    for (int i = 0; i < SFU_MAX_INPUTS; i++)
        task.inputs[i] = stage_input(&task, &job->inputs[i], &task.host_inputs[i]);
    if (own->plan->blends)
        task.mask = stage(&task, &job->mask, rect, true, &unused);
    task.destination = stage(&task, &destination, rect, own->plan->blends, result);
    own->plan->enqueue(&task);
    if (workspace && result->image.data && task.status == SFU_OK)
        task.status = own->gpu->driver->download(workspace->queue, result->image.data,
                                                 task.destination.image.data,
                                                 sfu_staging_bytes(result), own->error);
    return task;
}

static sfu_status finish(const run *own, turn *last) {
    if (!last->is_running || own->is_queued)
        return SFU_OK;
    SFU_TRY(own->gpu->driver->wait(last->workspace->queue, own->error));
    last->is_running = false;
    if (last->result.image.data)
        sfu_staging_scatter(&last->result, &own->job->destination);
    return SFU_OK;
}

/* Makes room in the next workspace, at the other's expense if need be. */
static sfu_status reserve(run *own, const sfu_gpu_sizes *sizes) {
    turn *next = &own->turns[own->next], *other = &own->turns[!own->next];
    uint64_t needed = sfu_gpu_total(sizes);
    uint64_t taken = other->workspace ? sfu_gpu_total(&other->workspace->sizes) : 0;
    SFU_TRY(finish(own, next));
    if (taken > own->limit - needed) {
        SFU_TRY(finish(own, other));
        sfu_workspace_empty(own->gpu, other->workspace);
        taken = 0;
    }
    if (!next->workspace)
        SFU_TRY(sfu_workspace_take(own->gpu, &next->workspace, own->error));
    return sfu_workspace_reserve(own->gpu, next->workspace, sizes,
                                 SFU_MIN(own->limit - taken, AMPLE_SCRATCH), own->error);
}

static sfu_status submit(run *own, sfu_rect rect) {
    const sfu_gpu_driver *driver = own->gpu->driver;
    turn *next = &own->turns[own->next];
    int64_t pixels = sfu_rect_area(sfu_view_rect(&own->job->destination));
    if (sfu_report(&own->job->reporter, (double)own->pixels_done / (double)pixels))
        return SFU_FAIL(own->error, SFU_ERROR_CANCELLED, "cancelled");
    own->pixels_done += sfu_rect_area(rect);
    own->next ^= own->has_host_pixels;

    SFU_TRY(driver->begin(next->workspace->queue, own->job->stream, own->error));
    next->is_running = true;
    SFU_TRY(enqueue(own, rect, next->workspace, &next->result).status);
    return driver->end(next->workspace->queue, own->error);
}

/* ---- Cutting ------------------------------------------------------------------------------- */

typedef struct cut {
    sfu_rect first, second; /* the second is empty if there is no way to cut */
    bool is_cheap;
} cut;

/* Strips are best for copies, so it cuts rows until their halo starts to dominate. */
static cut halve(sfu_rect rect, sfu_size grain, sfu_halo halo) {
    int64_t across = halo.left + halo.right + 1, down = halo.top + halo.bottom + 1;
    bool cuts_rows =
        rect.height > grain.height && (rect.width <= grain.width || rect.height >= 8 * down ||
                                       rect.height * across >= rect.width * down);
    int32_t length = cuts_rows ? rect.height : rect.width;
    int32_t step = cuts_rows ? grain.height : grain.width;
    int32_t half = (int32_t)SFU_MIN(sfu_round_up(sfu_ceil_div(length, 2), step), length);
    cut result = {rect, rect, half < length && length >= 4 * (cuts_rows ? down : across)};
    if (cuts_rows) {
        result.first.height = half;
        result.second.y += half;
        result.second.height -= half;
    } else {
        result.first.width = half;
        result.second.x += half;
        result.second.width -= half;
    }
    return result;
}

static bool is_better_cut(const run *own, const sfu_gpu_task *task, cut halves) {
    double work =
        own->plan->cost * (double)sfu_rect_area(task->rect) / SFU_MAX(own->gpu->facts.units, 1);
    uint64_t ample = SFU_MIN(own->limit >> own->has_host_pixels, AMPLE_SCRATCH);
    if (sfu_rect_is_empty(halves.second))
        return false;
    return own->plan->runs_by_grain || work > MOST_WORK ||
           (halves.is_cheap && (work > AMPLE_WORK || sfu_gpu_total(&task->sizes) > ample ||
                                task->sizes.pinned > AMPLE_STAGING));
}

static sfu_status run_piece(run *own, sfu_rect rect) {
    sfu_view unused;
    sfu_gpu_task task = enqueue(own, rect, NULL, &unused);
    SFU_TRY(task.status);
    uint64_t needed = sfu_gpu_total(&task.sizes);
    cut halves = halve(rect, own->plan->grain, own->plan->halo);
    if (!task.is_too_large && needed <= own->limit && !is_better_cut(own, &task, halves)) {
        sfu_status status = reserve(own, &task.sizes);
        if (status == SFU_OK)
            return submit(own, rect);
        if (status != SFU_ERROR_MEMORY || needed == 0)
            return status;
        own->limit = needed - needed / 4 - 1; /* others use the device too */
    }

    /* Only want of memory cuts across the grain, which can change a result's last bit. */
    if (sfu_rect_is_empty(halves.second))
        halves = halve(rect, (sfu_size){1, 1}, own->plan->halo);
    if (sfu_rect_is_empty(halves.second))
        return SFU_FAIL(own->error, SFU_ERROR_MEMORY,
                        "out of GPU memory: even one pixel of this filter needs %llu bytes, which "
                        "is more than %s",
                        (unsigned long long)needed,
                        needed > own->gpu->budget && own->gpu->budget != own->gpu->facts.memory
                            ? "the memory budget"
                            : "the device can give");
    SFU_TRY(run_piece(own, halves.first));
    return run_piece(own, halves.second);
}

/* ---- The whole job ------------------------------------------------------------------------- */

static sfu_status check_view(run *own, const sfu_view *view, const char *role) {
    const sfu_image *image = &view->image;
    own->has_host_pixels |= is_on_host(view);
    if (image->data && image->memory == SFU_MEMORY_DEVICE &&
        !own->gpu->driver->owns(own->gpu->connection, sfu_image_extent(image)))
        return SFU_INVALID(own->error, "%s does not lie in the memory of %s", role,
                           own->gpu->device.name);
    return SFU_OK;
}

static sfu_status check_views(run *own) {
    SFU_TRY(check_view(own, &own->job->source, "the source"));
    SFU_TRY(check_view(own, &own->job->destination, "the destination"));
    for (int i = 0; i < SFU_MAX_INPUTS; i++)
        SFU_TRY(check_view(own, &own->job->inputs[i], "one of the other inputs"));
    return check_view(own, &own->job->mask, "the mask");
}

sfu_status sfu_gpu_run_pieces(sfu_gpu *gpu, const sfu_operation *operation,
                              const sfu_gpu_plan *plan, const sfu_job *job, sfu_error *error) {
    SFU_TRY(sfu_gpu_check_process(gpu->api, error));
    run own = {gpu, operation, plan, job, error, .limit = gpu->budget};
    SFU_TRY(check_views(&own));
    if (job->stream)
        SFU_TRY(gpu->driver->check_stream(gpu->connection, job->stream, error));
    own.is_queued = job->stream && !own.has_host_pixels;

    sfu_status status = run_piece(&own, sfu_view_rect(&job->destination));
    for (int i = 0; status == SFU_OK && i < 2; i++)
        status = finish(&own, &own.turns[own.next ^ i]);
    /* After a failure, what was queued must not outlive the caller's memory. */
    if (status != SFU_OK && (own.turns[0].is_running || own.turns[1].is_running))
        gpu->driver->drain(gpu->connection);
    for (int i = 1; i >= 0; i--) {
        sfu_workspace *workspace = own.turns[i].workspace;
        if (workspace && !own.is_queued && sfu_gpu_total(&workspace->sizes) > AMPLE_SCRATCH)
            sfu_workspace_empty(gpu, workspace);
        if (workspace)
            sfu_workspace_return(gpu, workspace);
    }
    return status;
}
