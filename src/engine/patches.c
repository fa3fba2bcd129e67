/* A rectangle is halved recursively, as in a k-d tree, and a cut is kept if by a rough model the
 * halves cost less than the whole. The unit of cost is one pixel of the plain filter. */
#include "engine/patches.h"

#include <stdlib.h>

#include "base/error.h"
#include "engine/reach.h"
#include "prepare/mask.h"

/* A masked pixel, if the mask is a weight too, and if it only mixes. */
#define WEIGHTED_COST 3.0
#define MIXED_COST 1.25

/* Starting a patch. */
#define CPU_PATCH_COST 3e4
#define GPU_PATCH_COST 4e6

typedef struct cutter {
    const sfu_patch_request *request;
    bool separates;
    double patch_cost;
    sfu_mask_index index;
    sfu_patches *patches;
    sfu_error *error;
} cutter;

static sfu_status append(sfu_patches *patches, sfu_patch patch, sfu_error *error) {
    if (patches->count == patches->capacity) {
        size_t capacity = 2 * patches->capacity + 1;
        sfu_patch *grown = realloc(patches->items, capacity * sizeof *grown);
        if (!grown)
            return SFU_NO_MEMORY(error);
        *patches = (sfu_patches){grown, patches->count, capacity};
    }
    patches->items[patches->count++] = patch;
    return SFU_OK;
}

/* Where the mask has a say in the results of `rect`. */
static sfu_rect mask_reach(const cutter *c, sfu_rect rect) {
    return c->separates ? sfu_reach(c->request->plain, rect) : rect;
}

static bool is_wholly_selected(const cutter *c, sfu_rect rect) {
    sfu_rect reach = mask_reach(c, rect);
    return sfu_rect_contains(c->index.rect, reach) &&
           sfu_rect_is_empty(sfu_mask_index_find(&c->index, reach, SFU_MASK_KEEPS));
}

/* A method makes whole cells of its grain, and does part of its work for the halo too. */
static double cost_of(const cutter *c, sfu_patch patch) {
    const sfu_stages *stages = patch.is_masked ? c->request->masked : c->request->plain;
    sfu_rect made = sfu_rect_round_out(patch.rect, stages->stage[stages->count - 1].prepared.grain);
    double pixels =
        (double)(sfu_rect_area(made) + sfu_rect_area(sfu_reach(stages, patch.rect))) / 2;
    double each = !patch.is_masked ? 1 : c->separates ? WEIGHTED_COST : MIXED_COST;
    return c->patch_cost + each * pixels;
}

/* Cuts the longer side between two cells of the mask's index. False if it is too short for that. */
static bool halve(const cutter *c, sfu_rect rect, sfu_rect halves[2]) {
    int32_t side = c->index.cell_side;
    halves[0] = halves[1] = rect;
    if (rect.width > rect.height) {
        halves[0].width = rect.width / 2 - (rect.x + rect.width / 2 - c->index.rect.x) % side;
        halves[1].x += halves[0].width;
        halves[1].width -= halves[0].width;
    } else {
        halves[0].height = rect.height / 2 - (rect.y + rect.height / 2 - c->index.rect.y) % side;
        halves[1].y += halves[0].height;
        halves[1].height -= halves[0].height;
    }
    return !sfu_rect_is_empty(halves[0]);
}

/* Appends the patches of `rect`, and adds what they cost to `total`. */
static sfu_status cut(const cutter *c, sfu_rect rect, double *total) {
    rect = sfu_mask_index_find(&c->index, rect, SFU_MASK_SELECTS);
    if (sfu_rect_is_empty(rect))
        return SFU_OK;
    sfu_patch whole = {rect, !is_wholly_selected(c, rect)};
    double cost = cost_of(c, whole);
    sfu_rect halves[2];
    if (whole.is_masked && cost > 2 * c->patch_cost &&
        !sfu_mask_index_is_all_mixed(&c->index, rect) && halve(c, rect, halves)) {
        size_t count = c->patches->count;
        double cost_of_halves = 0;
        SFU_TRY(cut(c, halves[0], &cost_of_halves));
        SFU_TRY(cut(c, halves[1], &cost_of_halves));
        if (cost_of_halves < cost) {
            *total += cost_of_halves;
            return SFU_OK;
        }
        c->patches->count = count;
    }
    *total += cost;
    return append(c->patches, whole, c->error);
}

sfu_status sfu_patches_add(sfu_patches *patches, const sfu_patch_request *request, sfu_rect area,
                           sfu_error *error) {
    const sfu_view *mask = request->mask;
    if (sfu_rect_is_empty(area))
        return SFU_OK;
    if (!mask->image.data || mask->image.memory != SFU_MEMORY_HOST)
        return append(patches, (sfu_patch){area, mask->image.data != NULL}, error);

    cutter c = {request, sfu_mask_separates(request->plain),
                request->device->backend->has_device_memory ? GPU_PATCH_COST : CPU_PATCH_COST,
                .patches = patches, .error = error};
    sfu_rect held = sfu_rect_intersect(mask_reach(&c, area), sfu_view_rect(mask));
    SFU_TRY(
        sfu_mask_index_create(mask, request->plain->format.inverts_mask, held, &c.index, error));
    sfu_status status = cut(&c, area, &(double){0});
    sfu_mask_index_free(&c.index);
    return status;
}
