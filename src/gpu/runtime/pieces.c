/* The destination is halved until each piece fits. With pixels in host memory, two workspaces
 * alternate (double buffering), so that the host packs and unpacks one piece while the device works
 * on the next. */
#include "gpu/runtime/pieces.h"

#include "gpu/runtime/transfer.h"

/* A piece that exceeds one of these is halved, unless its halo would make that costly. */
#define AMPLE_SCRATCH (768ull << 20) /* bytes on the device, which are kept between runs */
#define AMPLE_PINNED (16ull << 20)   /* bytes to copy; a copy overlaps only other pieces */
#define AMPLE_WORK 3e9               /* instructions per multiprocessor between progress reports */

/* A piece that exceeds this is always halved, so that a driver's watchdog does not end it. */
#define MOST_WORK (8 * AMPLE_WORK)

typedef struct buffer_set {
    sfu_workspace *workspace;
    bool is_running;
    sfu_view result; /* in pinned memory, if it is still to be unpacked */
} buffer_set;

typedef struct job_state {
    sfu_gpu *gpu;
    const sfu_gpu_plan *plan;
    const sfu_job *job;
    sfu_error *error;
    bool has_host_pixels, is_queued; /* on the caller's stream, without waiting */
    uint64_t limit;
    int64_t pixels_done;
    buffer_set sets[2];
    int next;
} job_state;

static bool is_on_host(const sfu_view *view) {
    return view->image.data && view->image.memory == SFU_MEMORY_HOST;
}

/* ---- One piece ----------------------------------------------------------------------------- */

/* Returns a device view that holds `rect` of `view`. For a host view, that is scratch memory, and
 * `pinned` is set to the pinned memory through which it is uploaded or downloaded. */
static sfu_view transfer(sfu_gpu_task *task, const sfu_view *view, sfu_rect rect, bool uploads,
                         sfu_view *pinned) {
    if (!is_on_host(view))
        return *view;
    sfu_view dense = *pinned = sfu_transfer_view(view, rect);
    size_t bytes = sfu_transfer_bytes(&dense), offset = task->sizes.pinned;
    dense.image.data = sfu_gpu_scratch(task, bytes).address;
    task->sizes.pinned += (size_t)sfu_round_up((int64_t)bytes, 64);
    task->is_too_large |= task->sizes.pinned > task->gpu->properties.largest_buffer;
    if (!task->workspace || task->status != SFU_OK)
        return dense;
    pinned->image.data = (char *)task->workspace->pinned + offset;
    if (uploads) {
        sfu_transfer_pack(task->gpu->pool, view, task->operation->format.size, pinned);
        task->status = task->gpu->driver->upload(task->workspace->queue, dense.image.data,
                                                 pinned->image.data, bytes, task->error);
    }
    return dense;
}

static sfu_view transfer_input(sfu_gpu_task *task, const sfu_view *view, sfu_view *pinned) {
    if (!is_on_host(view))
        return *view;
    return transfer(task, view,
                    sfu_transfer_rect(&task->operation->format, task->plan->halo, view, task->rect),
                    true, pinned);
}

/* Queues the piece in `workspace`, or only measures it if that is NULL. */
static sfu_gpu_task enqueue(const job_state *state, sfu_rect rect, sfu_workspace *workspace,
                            sfu_view *result) {
    const sfu_job *job = state->job;
    sfu_gpu_task task = {.gpu = state->gpu,
                         .operation = state->plan->operation,
                         .plan = state->plan,
                         .rect = rect,
                         .slices = job->slices,
                         .workspace = workspace,
                         .error = state->error};
    sfu_view destination = sfu_view_crop(&job->destination, rect), unused;
    *result = (sfu_view){0};
    task.source = transfer_input(&task, &job->source, &unused);
    for (int i = 0; i < SFU_MAX_INPUTS; i++)
        task.inputs[i] = transfer_input(&task, &job->inputs[i], &task.host_inputs[i]);
    bool blends = state->plan->operation->window.kind == SFU_WINDOW_NONE && job->mask.image.data;
    if (blends)
        task.mask = transfer(&task, &job->mask, rect, true, &unused);
    else
        task.mask = transfer_input(&task, &job->mask, &unused);
    task.destination = transfer(&task, &destination, rect, blends, result);
    state->plan->method->enqueue(&task);
    if (workspace && result->image.data && task.status == SFU_OK)
        task.status = state->gpu->driver->download(workspace->queue, result->image.data,
                                                   task.destination.image.data,
                                                   sfu_transfer_bytes(result), state->error);
    return task;
}

static sfu_status finish(const job_state *state, buffer_set *last) {
    if (!last->is_running || state->is_queued)
        return SFU_OK;
    SFU_TRY(state->gpu->driver->wait(last->workspace->queue, state->error));
    last->is_running = false;
    if (last->result.image.data)
        sfu_transfer_unpack(state->gpu->pool, &last->result, &state->job->destination);
    return SFU_OK;
}

/* Makes room in the next workspace, and empties the other if both would not fit. */
static sfu_status reserve(job_state *state, const sfu_gpu_sizes *sizes) {
    buffer_set *next = &state->sets[state->next], *other = &state->sets[!state->next];
    uint64_t needed = sfu_gpu_total(sizes);
    uint64_t taken = other->workspace ? sfu_gpu_total(&other->workspace->sizes) : 0;
    SFU_TRY(finish(state, next));
    if (taken > state->limit - needed) {
        SFU_TRY(finish(state, other));
        sfu_workspace_empty(state->gpu, other->workspace);
        taken = 0;
    }
    if (!next->workspace)
        SFU_TRY(sfu_workspace_take(state->gpu, &next->workspace, state->error));
    return sfu_workspace_reserve(state->gpu, next->workspace, sizes,
                                 SFU_MIN(state->limit - taken, AMPLE_SCRATCH), state->error);
}

static sfu_status submit(job_state *state, sfu_rect rect) {
    const sfu_gpu_driver *driver = state->gpu->driver;
    buffer_set *next = &state->sets[state->next];
    int64_t pixels = sfu_rect_area(sfu_view_rect(&state->job->destination));
    if (sfu_report(&state->job->reporter, (double)state->pixels_done / (double)pixels))
        return SFU_FAIL(state->error, SFU_ERROR_CANCELLED, "cancelled");
    state->pixels_done += sfu_rect_area(rect);
    state->next ^= state->has_host_pixels;

    SFU_TRY(driver->begin(next->workspace->queue, state->job->stream, state->error));
    next->is_running = true;
    SFU_TRY(enqueue(state, rect, next->workspace, &next->result).status);
    return driver->end(next->workspace->queue, state->error);
}

/* ---- Cutting ------------------------------------------------------------------------------- */

typedef struct cut {
    sfu_rect first, second; /* the second is empty if there is no way to cut */
    bool is_cheap;
} cut;

/* Full rows copy fastest, so the height is halved until the halo is a large part of it. */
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

static bool is_better_cut(const job_state *state, const sfu_gpu_task *task, cut halves) {
    double work = state->plan->cost * (double)sfu_rect_area(task->rect) /
                  SFU_MAX(state->gpu->properties.units, 1);
    uint64_t ample = SFU_MIN(state->limit >> state->has_host_pixels, AMPLE_SCRATCH);
    if (sfu_rect_is_empty(halves.second))
        return false;
    return state->plan->runs_by_grain || work > MOST_WORK ||
           (halves.is_cheap && (work > AMPLE_WORK || sfu_gpu_total(&task->sizes) > ample ||
                                task->sizes.pinned > AMPLE_PINNED));
}

static sfu_status run_piece(job_state *state, sfu_rect rect) {
    sfu_view unused;
    sfu_gpu_task task = enqueue(state, rect, NULL, &unused);
    SFU_TRY(task.status);
    uint64_t needed = sfu_gpu_total(&task.sizes);
    cut halves = halve(rect, state->plan->grain, state->plan->halo);
    if (!task.is_too_large && needed <= state->limit && !is_better_cut(state, &task, halves)) {
        sfu_status status = reserve(state, &task.sizes);
        if (status == SFU_OK)
            return submit(state, rect);
        if (status != SFU_ERROR_MEMORY || needed == 0)
            return status;
        state->limit = needed - needed / 4 - 1; /* the device has less free than the budget */
    }

    /* A cut off the grain can change a result's last bit, so it is made only for lack of memory. */
    if (sfu_rect_is_empty(halves.second))
        halves = halve(rect, (sfu_size){1, 1}, state->plan->halo);
    if (sfu_rect_is_empty(halves.second))
        return SFU_FAIL(state->error, SFU_ERROR_MEMORY,
                        "out of GPU memory: even one pixel of this filter needs %llu bytes, which "
                        "is more than %s",
                        (unsigned long long)needed,
                        needed > state->gpu->budget &&
                                state->gpu->budget != state->gpu->properties.memory
                            ? "the memory budget"
                            : "the device can give");
    SFU_TRY(run_piece(state, halves.first));
    return run_piece(state, halves.second);
}

/* ---- The whole job ------------------------------------------------------------------------- */

static sfu_status check_view(job_state *state, const sfu_view *view, const char *role) {
    const sfu_image *image = &view->image;
    state->has_host_pixels |= is_on_host(view);
    if (image->data && image->memory == SFU_MEMORY_DEVICE &&
        !state->gpu->driver->owns(state->gpu->connection, sfu_image_extent(image)))
        return SFU_INVALID(state->error, "%s does not lie in the memory of %s", role,
                           state->gpu->device.name);
    return SFU_OK;
}

sfu_status sfu_gpu_run_pieces(const sfu_gpu_plan *plan, const sfu_job *job, sfu_error *error) {
    sfu_gpu *gpu = plan->gpu;
    SFU_TRY(sfu_gpu_check_process(gpu->api, error));
    job_state state = {gpu, plan, job, error, .limit = gpu->budget};
    SFU_TRY(check_view(&state, &job->source, "the source"));
    SFU_TRY(check_view(&state, &job->destination, "the destination"));
    for (int i = 0; i < SFU_MAX_INPUTS; i++)
        SFU_TRY(check_view(&state, &job->inputs[i], "one of the other inputs"));
    SFU_TRY(check_view(&state, &job->mask, "the mask"));
    if (job->stream)
        SFU_TRY(gpu->driver->check_stream(gpu->connection, job->stream, error));
    state.is_queued = job->stream && !state.has_host_pixels;

    sfu_status status = run_piece(&state, sfu_view_rect(&job->destination));
    for (int i = 0; status == SFU_OK && i < 2; i++)
        status = finish(&state, &state.sets[state.next ^ i]);
    /* After a failure, what was queued must not outlive the caller's memory. */
    if (status != SFU_OK && (state.sets[0].is_running || state.sets[1].is_running))
        gpu->driver->synchronize(gpu->connection);
    for (int i = 1; i >= 0; i--) {
        sfu_workspace *workspace = state.sets[i].workspace;
        if (workspace && !state.is_queued && sfu_gpu_total(&workspace->sizes) > AMPLE_SCRATCH)
            sfu_workspace_empty(gpu, workspace);
        if (workspace)
            sfu_workspace_return(gpu, workspace);
    }
    return status;
}
