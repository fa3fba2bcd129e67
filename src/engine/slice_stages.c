#include "engine/slice_stages.h"

#include <stdlib.h>

#include "engine/memory.h"
#include "engine/padding.h"

/* ---- Geometry ------------------------------------------------------------------------------ */

/* The slices that a stage reads for one output, counted from the output's own. */
static sfu_interval window_of(const sfu_stage *stage) {
    const sfu_footprint *footprint = sfu_operation_footprint(&stage->operation);
    return footprint ? (sfu_interval){-footprint->own_slice, footprint->depth}
                     : (sfu_interval){0, 1};
}

/* The image that a stage's window moves over. If that is another input, the stage reads only one
 * slice of its source, at the output's z. */
static int windowed_image(const sfu_stage *stage) {
    return stage->input_count ? stage->inputs[0] : stage->source;
}

/* Widens an interval, which may be empty, to cover `more`. */
static void include(sfu_interval *interval, sfu_interval more) {
    int32_t first = SFU_MIN(interval->first, more.first);
    int32_t end = SFU_MAX(interval->first + interval->count, more.first + more.count);
    *interval = interval->count ? (sfu_interval){first, end - first} : more;
}

sfu_interval sfu_slice_stages_reach(const sfu_stages *stages, sfu_interval output) {
    sfu_z_axis axis = stages->z.axis;
    sfu_interval needed[SFU_MAX_IMAGES] = {{0}};
    needed[stages->stage[stages->count - 1].result] = output;
    for (int i = stages->count - 1; i >= 0; i--) {
        const sfu_stage *stage = &stages->stage[i];
        sfu_interval window = window_of(stage), own = needed[stage->result];
        include(&needed[stage->source], own);
        include(&needed[windowed_image(stage)],
                sfu_reach_along(axis.border, own, -window.first, window.first + window.count - 1,
                                axis.slices));
    }
    return needed[SFU_SOURCE];
}

/* Sets `held` to the slices of each image that are in use while the output advances by one. Each
 * stage then computes only the last slice that is wanted of it. */
static void find_held(const sfu_stages *stages, sfu_interval held[]) {
    held[stages->stage[stages->count - 1].result] = (sfu_interval){0, 1};
    for (int i = stages->count - 1; i >= 0; i--) {
        const sfu_stage *stage = &stages->stage[i];
        sfu_interval window = window_of(stage);
        int32_t newest = held[stage->result].first + held[stage->result].count - 1;
        include(&held[stage->source], (sfu_interval){newest, 1});
        include(&held[windowed_image(stage)], (sfu_interval){newest + window.first, window.count});
    }
}

/* ---- Slices on demand ---------------------------------------------------------------------- */

typedef struct slot {
    int32_t z;
    sfu_view view; /* it has no data until it is first used */
} slot;

/* What is kept of one image. Slice z takes the place of slice z - count. */
typedef struct ring {
    sfu_rect rect;
    int32_t count;
    slot *slots;
    sfu_view border;  /* a slice of the zero or the constant border */
    sfu_view *window; /* room for the slices that the stage which writes this image reads */
} ring;

typedef struct run_state {
    sfu_device *device;
    const sfu_stages *stages;
    sfu_slab_job job; /* its reporter has no span, and serves to cancel the back end's jobs */
    ring rings[SFU_MAX_IMAGES];
} run_state;

static const sfu_stage *writer_of(const run_state *run, int image) {
    return &run->stages->stage[image - SFU_FIRST_RESULT];
}

static sfu_status alloc_slice(const run_state *run, int image, sfu_view *view, sfu_error *error) {
    sfu_image like = run->job.source.first.image;
    like.memory = run->device->backend->has_device_memory ? SFU_MEMORY_DEVICE : SFU_MEMORY_HOST;
    return sfu_view_alloc(run->device, &like, run->rings[image].rect, view, error);
}

/* The zero border is valid data even if nodata is 0. It then holds the value next to 0, which a
 * valid result of 0 would be stored as anyway. */
static double border_colour(const sfu_stages *stages) {
    sfu_format format = stages->format;
    format.out_type = format.type;
    return stages->z.axis.border == SFU_BORDER_CONSTANT ? format.borders.value
           : format.has_nodata && format.nodata == 0    ? sfu_stored_nodata_of(&format).next
                                                        : 0;
}

static sfu_status make_border(run_state *run, int image, sfu_error *error) {
    const sfu_stages *stages = run->stages;
    ring *kept = &run->rings[image];
    SFU_TRY(alloc_slice(run, image, &kept->border, error));
    double alpha = stages->z.axis.border == SFU_BORDER_CONSTANT ? stages->format.white : 0;
    sfu_view flat;
    SFU_TRY(
        sfu_flat_view(&kept->border.image, border_colour(stages), alpha, kept->rect, &flat, error));
    sfu_status status = sfu_slab_copy(run->device, &run->job, flat, kept->border, error);
    sfu_view_free(run->device, &flat);
    return status;
}

static sfu_view source_slice(const run_state *run, int32_t z) {
    const sfu_slab *source = &run->job.source;
    sfu_view slice = sfu_slab_slice(source, sfu_slab_index(source, run->stages->z.axis, z));
    return sfu_view_crop(&slice, run->rings[SFU_SOURCE].rect);
}

static sfu_status compute(run_state *run, int image, int32_t z, sfu_view to, sfu_error *error);

/* Finds slice z of a bordered image. The view lasts until a slice far from it is asked for. */
static sfu_status find_slice(run_state *run, int image, int32_t z, sfu_view *view,
                             sfu_error *error) {
    sfu_z_axis axis = run->stages->z.axis;
    ring *kept = &run->rings[image];
    if (axis.border != SFU_BORDER_WRAP)
        z = sfu_border_index(axis.border, z, axis.slices);
    if (z == SFU_OUTSIDE) {
        if (axis.border != SFU_BORDER_RENORMALIZE && !kept->border.image.data)
            SFU_TRY(make_border(run, image, error));
        *view = kept->border;
        return SFU_OK;
    }
    bool is_on_device = run->job.source.first.image.memory == SFU_MEMORY_DEVICE;
    if (image == SFU_SOURCE && is_on_device == run->device->backend->has_device_memory) {
        *view = source_slice(run, z);
        return SFU_OK;
    }

    slot *place = &kept->slots[sfu_border_index(SFU_BORDER_WRAP, z, kept->count)];
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every image that is read has slots
    if (!place->view.image.data) {
        place->z = SFU_OUTSIDE;
        SFU_TRY(alloc_slice(run, image, &place->view, error));
    }
    *view = place->view;
    if (place->z == z)
        return SFU_OK;
    place->z = z;
    return image == SFU_SOURCE
               ? sfu_slab_copy(run->device, &run->job, source_slice(run, z), *view, error)
               : compute(run, image, z, *view, error);
}

/* The source comes last, since finding the window's slices may replace slices of the source. */
static sfu_status compute(run_state *run, int image, int32_t z, sfu_view to, sfu_error *error) {
    const sfu_stage *stage = writer_of(run, image);
    sfu_interval window = window_of(stage);
    sfu_job job = sfu_slab_step(&run->job, (sfu_view){0}, to);
    sfu_view *slices = window.count > 1 ? run->rings[image].window : job.inputs;
    job.slices = window.count > 1 ? slices : NULL;
    for (int32_t i = 0; (job.slices || stage->input_count) && i < window.count; i++)
        SFU_TRY(find_slice(run, windowed_image(stage), z + window.first + i, &slices[i], error));
    SFU_TRY(find_slice(run, stage->source, z, &job.source, error));
    return sfu_run_stage(run->device, stage, &job, error);
}

/* ---- A run --------------------------------------------------------------------------------- */

static sfu_status set_up_rings(run_state *run, sfu_error *error) {
    const sfu_stages *stages = run->stages;
    sfu_rect output = sfu_view_rect(&run->job.destination.first), rects[SFU_MAX_IMAGES];
    sfu_interval held[SFU_MAX_IMAGES] = {{0}};
    sfu_reach_each(stages, output, rects);
    sfu_find_input(stages, output, &run->job.source.first, &rects[SFU_SOURCE]);
    find_held(stages, held);
    for (int image = 0; image < SFU_FIRST_RESULT + stages->count; image++) {
        if (!held[image].count)
            continue;
        ring *kept = &run->rings[image];
        int32_t depth = image == SFU_SOURCE ? 1 : window_of(writer_of(run, image)).count;
        *kept = (ring){rects[image], held[image].count,
                       .slots = calloc((size_t)held[image].count, sizeof(slot)),
                       .window = calloc((size_t)depth, sizeof(sfu_view))};
        if (!kept->slots || !kept->window)
            return SFU_NO_MEMORY(error);
    }
    return SFU_OK;
}

static void free_ring(sfu_device *device, ring *kept) {
    for (int32_t i = 0; kept->slots && i < kept->count; i++)
        sfu_view_free(device, &kept->slots[i].view);
    sfu_view_free(device, &kept->border);
    free(kept->slots);
    free(kept->window);
}

sfu_status sfu_slice_stages_run(sfu_device *device, const sfu_stages *stages,
                                const sfu_slab_job *job, sfu_error *error) {
    run_state run = {device, stages, .job = *job};
    run.job.reporter.span = 0;
    const sfu_slab *to = &job->destination;
    int last = stages->stage[stages->count - 1].result;
    sfu_status status = set_up_rings(&run, error);
    for (int32_t i = 0; i < to->slices && status == SFU_OK; i++) {
        run.job.reporter.start = (double)i / to->slices;
        status = compute(&run, last, to->z + i, sfu_slab_slice(to, to->z + i), error);
    }
    for (int image = 0; image <= last; image++)
        free_ring(device, &run.rings[image]);
    return status;
}
