/* Making plans, and what they can say about rectangles. */
#include "api/plan.h"

#include <stdio.h>
#include <stdlib.h>

#include "api/context.h"

static sfu_status prepare(sfu_plan *plan, const void *params, const sfu_image *like,
                          int32_t out_type, sfu_error *error) {
    sfu_operation *operation = &plan->operation;
    SFU_TRY(sfu_operation_build(plan->filter, params, like, out_type, operation, error));
    if (operation->kind == SFU_OP_COPY)
        plan->prepared = (sfu_prepared){.grain = {1, 1}, .method = "copy"};
    else
        SFU_TRY(plan->device->backend->prepare(plan->device, operation, &plan->prepared, error));
    snprintf(plan->description, sizeof plan->description, "%s on %s: %s", plan->filter->info.name,
             plan->device->name, plan->prepared.method);
    return SFU_OK;
}

sfu_status sfu_plan_create(sfu_context *context, const char *filter, const void *params,
                           const sfu_image *like, int32_t out_type, sfu_plan **plan,
                           sfu_error *error) {
    if (!plan)
        return SFU_INVALID(error, "there is no place for the plan");
    *plan = NULL;
    const sfu_filter *found = sfu_filter_named(filter, error);
    if (!found)
        return SFU_ERROR_INVALID;
    sfu_device *device;
    SFU_TRY(sfu_context_open(context, &device, error));
    sfu_plan *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return SFU_NO_MEMORY(error);
    fresh->device = device;
    fresh->filter = found;

    sfu_status status = prepare(fresh, params, like, out_type, error);
    if (status != SFU_OK) {
        sfu_operation_free(&fresh->operation);
        free(fresh);
        return status;
    }
    if (fresh->operation.passes > 1 && fresh->operation.out_type != fresh->operation.type)
        status = sfu_plan_create(context, filter, params, like, 0, &fresh->between, error);
    if (status == SFU_OK)
        *plan = fresh;
    else
        sfu_plan_destroy(fresh);
    return status;
}

void sfu_plan_destroy(sfu_plan *plan) {
    if (!plan)
        return;
    sfu_plan_destroy(plan->between);
    if (plan->operation.kind != SFU_OP_COPY)
        plan->device->backend->release(plan->device, &plan->operation, &plan->prepared);
    sfu_operation_free(&plan->operation);
    free(plan);
}

const char *sfu_plan_describe(const sfu_plan *plan) {
    return plan->description;
}

sfu_size sfu_plan_grain(const sfu_plan *plan) {
    return plan->prepared.grain;
}

sfu_size sfu_plan_output_size(const sfu_plan *plan) {
    const sfu_operation *operation = &plan->operation;
    const sfu_kernel *kernel = &operation->sum.kernels[0];
    if (!operation->valid)
        return operation->size;
    return (sfu_size){operation->size.width - kernel->width + 1,
                      operation->size.height - kernel->height + 1};
}

typedef struct interval {
    int32_t first, count;
} interval;

/* A lopsided window can see, reflected at the edge, further in than it reaches itself. */
static interval reach_once(sfu_border border, interval output, int32_t before, int32_t after,
                           int32_t length) {
    int32_t first = output.first - before, last = output.first + output.count - 1 + after;
    if (border == SFU_BORDER_WRAP)
        return (interval){first, last - first + 1};
    int32_t low = first, high = last;
    if (border == SFU_BORDER_REFLECT || border == SFU_BORDER_MIRROR) {
        int32_t repeats_edge = border == SFU_BORDER_REFLECT;
        high = SFU_MAX(high, -first - repeats_edge);
        low = SFU_MIN(low, 2 * length - 2 + repeats_edge - last);
    }
    low = SFU_MAX(low, 0);
    return (interval){low, SFU_MIN(high, length - 1) - low + 1};
}

/* With wrap, this is not folded into the image. */
static sfu_rect reach_unfolded(const sfu_operation *operation, sfu_rect rect, int passes) {
    interval across = {rect.x, rect.width}, down = {rect.y, rect.height};
    sfu_halo halo = operation->halo;
    for (int pass = 0; pass < passes; pass++) {
        across =
            reach_once(operation->border, across, halo.left, halo.right, operation->size.width);
        down = reach_once(operation->border, down, halo.top, halo.bottom, operation->size.height);
    }
    return (sfu_rect){across.first, down.first, across.count, down.count};
}

sfu_rect sfu_plan_reach(const sfu_plan *plan, sfu_rect rect, int passes) {
    sfu_size size = plan->operation.size;
    sfu_rect reach = reach_unfolded(&plan->operation, rect, passes);
    if (reach.width >= size.width)
        reach = (sfu_rect){0, reach.y, size.width, reach.height};
    if (reach.height >= size.height)
        reach = (sfu_rect){reach.x, 0, reach.width, size.height};
    return reach;
}

sfu_rect sfu_plan_input_rect(const sfu_plan *plan, sfu_rect output) {
    sfu_size size = sfu_plan_output_size(plan);
    output = sfu_rect_intersect(output, (sfu_rect){0, 0, size.width, size.height});
    if (sfu_rect_is_empty(output))
        return (sfu_rect){0};
    sfu_point origin = sfu_operation_output_origin(&plan->operation);
    output.x += origin.x;
    output.y += origin.y;
    return sfu_plan_reach(plan, output, plan->operation.passes);
}

bool sfu_plan_find_input(const sfu_plan *plan, sfu_rect rect, const sfu_view *view,
                         sfu_rect *input) {
    const sfu_operation *operation = &plan->operation;
    sfu_rect held = sfu_view_rect(view);
    sfu_rect needed = reach_unfolded(operation, rect, operation->passes);
    sfu_rect shared = sfu_rect_intersect(needed, held);
    if (operation->border == SFU_BORDER_WRAP) {
        if (shared.width < needed.width && held.width >= operation->size.width)
            needed = (sfu_rect){held.x, needed.y, held.width, needed.height};
        if (shared.height < needed.height && held.height >= operation->size.height)
            needed = (sfu_rect){needed.x, held.y, needed.width, held.height};
    }
    *input = needed;
    return sfu_rect_contains(held, needed) && sfu_rect_contains(held, rect);
}
