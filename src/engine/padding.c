#include "engine/padding.h"

#include <stdlib.h>

#include "base/error.h"
#include "engine/memory.h"
#include "engine/reach.h"

/* One axis of a view that is to be padded, in the coordinates of the image itself. */
typedef struct axis {
    sfu_border border;
    int32_t length, first_held, held;
} axis;

/* Places of the padded image that show the indices `from`, `from + step` and so on of the view.
 * `from` is SFU_OUTSIDE where they show the border's own pixel. */
typedef struct run {
    int32_t first, count, from, step;
} run;

/* A view, and the samples of its pixel on a constant border. */
typedef struct input {
    sfu_view *view;
    double colour, alpha;
} input;

/* A method that weighs by a mask may read beyond its window, where the view need not reach. */
static int32_t index_at(axis a, int32_t place) {
    int32_t index = sfu_source_index(a.border, place, a.length, a.first_held, a.held);
    return index == SFU_OUTSIDE ? index : SFU_CLAMP(index, a.first_held, a.first_held + a.held - 1);
}

/* The longest run from `first` that stops before `end`. */
static run run_from(axis a, int32_t first, int32_t end) {
    run r = {first, 1, index_at(a, first), 0};
    int64_t step = (int64_t)index_at(a, first + 1) - r.from;
    if (llabs(step) <= 1)
        r.step = (int32_t)step;
    while (first + r.count < end && index_at(a, first + r.count) == r.from + r.count * r.step)
        r.count++;
    return r;
}

/* The pixels that two runs show, as a view with negative strides for a reflection, and strides of
 * 0 for a repeated pixel. */
static sfu_view part_of(const sfu_view *view, const sfu_image *constant, run x, run y) {
    sfu_view part = {*constant, {x.first, y.first}};
    if (x.from != SFU_OUTSIDE && y.from != SFU_OUTSIDE) {
        part.image = view->image;
        part.image.data = sfu_view_pixel(view, x.from, y.from);
    }
    part.image.width = x.count;
    part.image.height = y.count;
    part.image.pixel_stride *= x.step;
    part.image.row_stride *= y.step;
    return part;
}

static sfu_status fill(sfu_device *device, sfu_borders borders, sfu_size size, const sfu_view *view,
                       const sfu_image *constant, const sfu_job *filling, sfu_error *error) {
    sfu_rect rect = sfu_view_rect(&filling->destination);
    axis across = {borders.x, size.width, view->origin.x, view->image.width};
    axis down = {borders.y, size.height, view->origin.y, view->image.height};
    int32_t right = rect.x + rect.width, bottom = rect.y + rect.height;
    for (run y = {.first = rect.y}; y.first < bottom; y.first += y.count) {
        y = run_from(down, y.first, bottom);
        for (run x = {.first = rect.x}; x.first < right; x.first += x.count) {
            x = run_from(across, x.first, right);
            sfu_job copying = *filling;
            copying.source = part_of(view, constant, x, y);
            copying.destination =
                sfu_view_crop(&filling->destination, sfu_view_rect(&copying.source));
            SFU_TRY(device->backend->copy(device, &copying, error));
        }
    }
    return SFU_OK;
}

/* The part of the padded image to make for a method that reads `read`. Along an axis that is not
 * padded it is what the view holds of that, and under wrap perhaps its whole period. */
static sfu_rect rect_to_make(const sfu_format *format, sfu_rect read, const sfu_view *view) {
    sfu_rect held = sfu_view_rect(view), shared = sfu_rect_intersect(read, held);
    bool wraps = format->border == SFU_BORDER_WRAP;
    if (format->borders.x == format->border && shared.width < read.width) {
        read.x = wraps ? held.x : shared.x;
        read.width = wraps ? held.width : shared.width;
    }
    if (format->borders.y == format->border && shared.height < read.height) {
        read.y = wraps ? held.y : shared.y;
        read.height = wraps ? held.height : shared.height;
    }
    return read;
}

/* Makes the input's view hold its padded pixels: in `copy`, unless it has them all already. */
static sfu_status pad(sfu_device *device, const sfu_stage *stage, const sfu_job *job, input in,
                      sfu_view *copy, sfu_error *error) {
    const sfu_format *format = &stage->operation.format;
    sfu_rect read = sfu_reach_padded(stage, sfu_view_rect(&job->destination));
    sfu_rect rect = rect_to_make(format, read, in.view);
    if (sfu_rect_contains(sfu_view_rect(in.view), rect)) {
        *in.view = sfu_view_crop(in.view, rect);
        return SFU_OK;
    }
    /* Of a whole period, only what is read is worth copying. */
    if (read.width < rect.width)
        rect = (sfu_rect){read.x, rect.y, read.width, rect.height};
    if (read.height < rect.height)
        rect = (sfu_rect){rect.x, read.y, rect.width, read.height};
    SFU_TRY(sfu_view_alloc(device, &in.view->image, rect, copy, error));
    sfu_view constant;
    SFU_TRY(sfu_flat_view(&in.view->image, in.colour, in.alpha, rect, &constant, error));
    sfu_job filling = {.destination = *copy, .stream = job->stream};
    sfu_status status = fill(device, format->borders, sfu_unpadded_size(stage), in.view,
                             &constant.image, &filling, error);
    sfu_view_free(device, &constant);
    *in.view = *copy;
    return status;
}

static sfu_point shifted(sfu_point point, sfu_size padding) {
    return (sfu_point){point.x + padding.width, point.y + padding.height};
}

/* Pads an input, unless it is absent, and moves it to the coordinates of the padded image. */
static sfu_status place(sfu_device *device, const sfu_stage *stage, const sfu_job *job, input in,
                        sfu_view *copy, sfu_error *error) {
    if (!in.view->image.data)
        return SFU_OK;
    SFU_TRY(pad(device, stage, job, in, copy, error));
    in.view->origin = shifted(in.view->origin, stage->padding);
    return SFU_OK;
}

enum { VIEWS_OF_A_JOB = 2 + SFU_MAX_INPUTS };

/* There is room for the padded job's `depth` slices, and for a copy of those and its other views.
 */
static sfu_status run_padded(sfu_device *device, const sfu_stage *stage, const sfu_job *job,
                             sfu_view slices[], int32_t depth, sfu_view copies[],
                             sfu_error *error) {
    const sfu_format *format = &stage->operation.format;
    bool is_constant = sfu_has_border(format->borders, SFU_BORDER_CONSTANT);
    double colour = is_constant ? format->borders.value : 0;
    double alpha = is_constant ? format->white : 0;
    sfu_job padded = *job;

    /* A mask selects the border. The only other input with a halo is a gain, which is 1 there. */
    input inputs[VIEWS_OF_A_JOB] = {
        {&padded.source, colour, alpha},
        {&padded.mask, format->inverts_mask ? 0 : sfu_types[job->mask.image.type].white, 0}};
    for (int k = 0; k < SFU_MAX_INPUTS; k++)
        inputs[2 + k] = (input){&padded.inputs[k], 1, 0};
    for (size_t i = 0; i < SFU_COUNT(inputs); i++)
        SFU_TRY(place(device, stage, job, inputs[i], copies++, error));
    for (int32_t i = 0; i < depth; i++) {
        slices[i] = job->slices[i];
        SFU_TRY(place(device, stage, job, (input){&slices[i], colour, alpha}, copies++, error));
    }
    padded.slices = depth ? slices : NULL;
    padded.destination.origin = shifted(job->destination.origin, stage->padding);
    padded.grid_origin = shifted(job->grid_origin, stage->padding);
    return device->backend->run(device, &stage->operation, &stage->prepared, &padded, error);
}

sfu_status sfu_run_stage(sfu_device *device, const sfu_stage *stage, const sfu_job *job,
                         sfu_error *error) {
    if (!sfu_needs_padding(&stage->operation.format))
        return device->backend->run(device, &stage->operation, &stage->prepared, job, error);
    int32_t depth = job->slices ? sfu_operation_footprint(&stage->operation)->depth : 0;
    sfu_view *slices = calloc(2 * (size_t)depth + VIEWS_OF_A_JOB, sizeof *slices);
    if (!slices)
        return SFU_NO_MEMORY(error);
    sfu_view *copies = slices + depth;
    sfu_status status = run_padded(device, stage, job, slices, depth, copies, error);
    for (int32_t i = 0; i < depth + VIEWS_OF_A_JOB; i++)
        sfu_view_free(device, &copies[i]);
    free(slices);
    return status;
}
