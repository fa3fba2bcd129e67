#include "engine/reach.h"

#include <string.h>

/* An off-centre window that is reflected at the edge can see further in than it reaches itself. */
sfu_interval sfu_reach_along(sfu_border border, sfu_interval output, int32_t before, int32_t after,
                             int32_t length) {
    int32_t first = output.first - before, last = output.first + output.count - 1 + after;
    if (border == SFU_BORDER_WRAP)
        return (sfu_interval){first, last - first + 1};
    int32_t low = first, high = last;
    if (border == SFU_BORDER_REFLECT || border == SFU_BORDER_MIRROR) {
        int32_t repeats_edge = border == SFU_BORDER_REFLECT;
        high = SFU_MAX(high, -first - repeats_edge);
        low = SFU_MIN(low, 2 * length - 2 + repeats_edge - last);
    }
    low = SFU_MAX(low, 0);
    return (sfu_interval){low, SFU_MIN(high, length - 1) - low + 1};
}

sfu_rect sfu_reach_padded(const sfu_stage *stage, sfu_rect rect) {
    const sfu_format *format = &stage->operation.format;
    sfu_halo halo = stage->prepared.halo;
    sfu_size padding = stage->padding;
    sfu_interval x =
        sfu_reach_along(format->border, (sfu_interval){rect.x + padding.width, rect.width},
                        halo.left, halo.right, format->size.width);
    sfu_interval y =
        sfu_reach_along(format->border, (sfu_interval){rect.y + padding.height, rect.height},
                        halo.top, halo.bottom, format->size.height);
    return (sfu_rect){x.first - padding.width, y.first - padding.height, x.count, y.count};
}

static sfu_rect reach_of_stage(const sfu_stage *stage, sfu_rect rect) {
    sfu_borders borders = stage->operation.format.borders;
    sfu_size size = sfu_unpadded_size(stage);
    sfu_rect read = sfu_reach_padded(stage, rect);
    sfu_interval x =
        sfu_reach_along(borders.x, (sfu_interval){read.x, read.width}, 0, 0, size.width);
    sfu_interval y =
        sfu_reach_along(borders.y, (sfu_interval){read.y, read.height}, 0, 0, size.height);
    return (sfu_rect){x.first, y.first, x.count, y.count};
}

/* Walks back from the last stage, and returns what is needed of the source and the other inputs.
 * Under the wrap border, rectangles grow past the image's edges without limit. */
static sfu_rect reach_unbounded(const sfu_stages *stages, sfu_rect rect, sfu_rect needed[]) {
    int images = SFU_FIRST_RESULT + stages->count;
    memset(needed, 0, (size_t)images * sizeof *needed);
    needed[images - 1] = rect;
    for (int i = stages->count - 1; i >= 0; i--) {
        const sfu_stage *stage = &stages->stage[i];
        sfu_rect reach = reach_of_stage(stage, needed[stage->result]);
        needed[stage->source] = sfu_rect_union(needed[stage->source], reach);
        for (int k = 0; k < stage->input_count; k++)
            needed[stage->inputs[k]] = sfu_rect_union(needed[stage->inputs[k]], reach);
    }
    for (int i = SFU_SOURCE; i < SFU_FIRST_RESULT; i++)
        rect = sfu_rect_union(rect, needed[i]);
    return rect;
}

/* One period of a wrapped axis holds all of it. */
static sfu_rect at_most_one_period(sfu_rect rect, sfu_size size) {
    if (rect.width >= size.width)
        rect = (sfu_rect){0, rect.y, size.width, rect.height};
    if (rect.height >= size.height)
        rect = (sfu_rect){rect.x, 0, rect.width, size.height};
    return rect;
}

void sfu_reach_each(const sfu_stages *stages, sfu_rect rect, sfu_rect needed[SFU_MAX_IMAGES]) {
    reach_unbounded(stages, rect, needed);
    for (int i = 0; i < SFU_FIRST_RESULT + stages->count; i++)
        needed[i] = at_most_one_period(needed[i], stages->format.size);
}

sfu_rect sfu_reach(const sfu_stages *stages, sfu_rect rect) {
    sfu_rect each[SFU_MAX_IMAGES];
    return at_most_one_period(reach_unbounded(stages, rect, each), stages->format.size);
}

bool sfu_find_input(const sfu_stages *stages, sfu_rect rect, const sfu_view *view,
                    sfu_rect *input) {
    const sfu_format *format = &stages->format;
    sfu_rect each[SFU_MAX_IMAGES], held = sfu_view_rect(view);
    sfu_rect needed = reach_unbounded(stages, rect, each);
    sfu_rect shared = sfu_rect_intersect(needed, held);
    if (format->borders.x == SFU_BORDER_WRAP && shared.width < needed.width &&
        held.width >= format->size.width)
        needed = (sfu_rect){held.x, needed.y, held.width, needed.height};
    if (format->borders.y == SFU_BORDER_WRAP && shared.height < needed.height &&
        held.height >= format->size.height)
        needed = (sfu_rect){needed.x, held.y, needed.width, held.height};
    *input = needed;
    return sfu_rect_contains(held, needed) && sfu_rect_contains(held, rect);
}

sfu_view sfu_crop_to_image(const sfu_format *format, const sfu_view *view) {
    sfu_rect held = sfu_view_rect(view), whole = sfu_image_rect(format);
    if (format->borders.x == SFU_BORDER_WRAP)
        whole = (sfu_rect){held.x, whole.y, held.width, whole.height};
    if (format->borders.y == SFU_BORDER_WRAP)
        whole = (sfu_rect){whole.x, held.y, whole.width, held.height};
    return sfu_view_crop(view, sfu_rect_intersect(held, whole));
}
