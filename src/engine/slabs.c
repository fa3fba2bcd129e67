#include "engine/slabs.h"

#include <stdlib.h>
#include <string.h>

#include "engine/memory.h"
#include "engine/reach.h"

/* Bands are cut so that the ring and a batch of results take about this much. */
#define BAND_BYTES (16 << 20)

/* But they are this many times as high as the window, so that they repeat little work. */
#define WINDOWS_PER_BAND 4

#define MIN_BATCH 4

/* ---- Geometry ------------------------------------------------------------------------------ */

static bool is_separable(const sfu_slabs *slabs) {
    return slabs->layer_count == 1;
}

/* How many output slices are combined at once. A longer batch reads the ring less often. */
static int32_t batch_slices(const sfu_slabs *slabs) {
    return is_separable(slabs) ? SFU_MAX(slabs->taps - 1, MIN_BATCH) : 1;
}

/* Two whole batches, so that none straddles the ring's end. */
int32_t sfu_slabs_ring_slices(const sfu_slabs *slabs) {
    return is_separable(slabs) ? 2 * batch_slices(slabs) : slabs->taps;
}

static const sfu_format *format_of(const sfu_slabs *slabs) {
    return &slabs->voxels.operation.format;
}

/* The slice of `source` that stands for `z` of the bordered volume, or SFU_OUTSIDE. */
static int32_t source_z(const sfu_slabs *slabs, const sfu_slab *source, int32_t z) {
    return sfu_source_index(format_of(slabs)->border, z, slabs->slices, source->z, source->slices);
}

sfu_cuboid sfu_slabs_reach(const sfu_slabs *slabs, sfu_cuboid output) {
    sfu_cuboid input = {output.rect, output.z - slabs->anchor, output.slices + slabs->taps - 1};
    for (int32_t i = 0; i < slabs->layer_count; i++) {
        sfu_rect reach = sfu_reach(&slabs->layers[i]->stages, output.rect);
        input.rect = i ? sfu_rect_union(input.rect, reach) : reach;
    }
    sfu_border border = format_of(slabs)->border;
    if (border == SFU_BORDER_WRAP)
        return input.slices < slabs->slices ? input : (sfu_cuboid){input.rect, 0, slabs->slices};
    int32_t first = output.z, last = output.z;
    for (int32_t i = 0; i < input.slices; i++) {
        int32_t z = sfu_border_index(border, input.z + i, slabs->slices);
        if (z != SFU_OUTSIDE) {
            first = SFU_MIN(first, z);
            last = SFU_MAX(last, z);
        }
    }
    return (sfu_cuboid){input.rect, first, last - first + 1};
}

bool sfu_slabs_are_served(const sfu_slabs *slabs, sfu_cuboid output, const sfu_slab *source) {
    sfu_rect input;
    for (int32_t i = 0; i < slabs->layer_count; i++)
        if (!sfu_find_input(&slabs->layers[i]->stages, output.rect, &source->first, &input))
            return false;
    for (int32_t i = 0; i < output.slices + slabs->taps - 1; i++) {
        int32_t z = source_z(slabs, source, output.z - slabs->anchor + i);
        if (z != SFU_OUTSIDE && (z < source->z || z - source->z >= source->slices))
            return false;
    }
    return true;
}

/* ---- One band ------------------------------------------------------------------------------ */

/* One run's memory, and the band that it is working on. */
typedef struct band {
    const sfu_slabs *slabs;
    sfu_device *device;
    sfu_slab_job job; /* its reporter has no span, and serves to cancel the back end's jobs */
    sfu_rect rect;
    char *ring, *results;
    char *source_copy; /* if the destination overlaps the source */
} band;

static size_t ring_row_bytes(const band *work) {
    return (size_t)work->rect.width * work->slabs->voxels.planes *
           sfu_types[work->slabs->ring_type].size;
}

static size_t slice_bytes(const band *work) {
    return ring_row_bytes(work) * work->rect.height;
}

static sfu_view planes_at(const band *work, void *data) {
    return (sfu_view){sfu_image_packed(data, work->slabs->ring_type, work->rect.width,
                                       work->rect.height, work->slabs->voxels.planes),
                      {work->rect.x, work->rect.y}};
}

static sfu_job job_between(const band *work, sfu_view source, sfu_view destination) {
    return (sfu_job){.source = source,
                     .destination = destination,
                     .stream = work->job.stream,
                     .reporter = work->job.reporter};
}

static sfu_status copy(const band *work, sfu_view from, sfu_view to, sfu_error *error) {
    sfu_job job = job_between(work, from, to);
    return work->device->backend->copy(work->device, &job, error);
}

static sfu_status filter(const band *work, const sfu_engine *engine, sfu_view from, sfu_view to,
                         sfu_error *error) {
    sfu_job job = job_between(work, from, to);
    return sfu_engine_run(engine, &job, error);
}

/* Copies `rect` of a slice into new host memory, as doubles. Free it after a failure too. */
static sfu_status read_samples(const band *work, sfu_view slice, sfu_rect rect, sfu_view *samples,
                               sfu_error *error) {
    sfu_image like = {
        .type = SFU_F64, .channels = slice.image.channels, .alpha = slice.image.alpha};
    SFU_TRY(sfu_view_alloc(work->device, &like, rect, samples, error));
    return copy(work, sfu_view_crop(&slice, rect), *samples, error);
}

static sfu_status load_and_filter(const band *work, const sfu_engine *layer, sfu_view slice,
                                  sfu_view to, sfu_error *error) {
    const sfu_voxels *voxels = &work->slabs->voxels;
    sfu_rect rect;
    sfu_find_input(&layer->stages, work->rect, &slice, &rect);
    sfu_view samples = {0}, planes = {0};
    sfu_status status = read_samples(work, slice, rect, &samples, error);
    if (status == SFU_OK)
        status = sfu_view_alloc(work->device, &to.image, rect, &planes, error);
    if (status == SFU_OK) {
        sfu_voxels_load(voxels, samples.image.data, (size_t)sfu_rect_area(rect), planes.image.data);
        status = filter(work, layer, planes, to, error);
    }
    sfu_view_free(work->device, &samples);
    sfu_view_free(work->device, &planes);
    return status;
}

/* Filters slice `z` of the bordered volume along x and y, into one slot of the ring. */
static sfu_status fill_slot(const band *work, int32_t slot, int32_t z, sfu_error *error) {
    const sfu_slabs *slabs = work->slabs;
    char *data = work->ring + slot * slice_bytes(work);
    z = source_z(slabs, &work->job.source, z);
    if (z == SFU_OUTSIDE) {
        memset(data, 0, slice_bytes(work));
        return SFU_OK;
    }
    const sfu_engine *layer = slabs->layers[is_separable(slabs) ? 0 : slot];
    sfu_view slice = sfu_slab_slice(&work->job.source, z);
    if (sfu_voxels_need_loading(&slabs->voxels))
        return load_and_filter(work, layer, slice, planes_at(work, data), error);
    return filter(work, layer, slice, planes_at(work, data), error);
}

/* Combines the ring along z, for the `count` outputs whose own slices start at `slot`. */
static sfu_status combine(const band *work, int32_t slot, int32_t count, void *results,
                          int64_t slice_stride, sfu_error *error) {
    const sfu_slabs *slabs = work->slabs;
    size_t size = sfu_types[slabs->ring_type].size, samples = slice_bytes(work) / size;
    for (size_t done = 0; done < samples; done += SFU_MAX_SIDE) {
        int32_t width = (int32_t)SFU_MIN(samples - done, SFU_MAX_SIDE);
        sfu_view from = {sfu_image_packed(work->ring + done * size, slabs->ring_type, width,
                                          sfu_slabs_ring_slices(slabs), 1),
                         {0, 0}};
        sfu_view to = {
            sfu_image_packed((char *)results + done * size, slabs->ring_type, width, count, 1),
            {0, slot}};
        from.image.row_stride = (int64_t)slice_bytes(work);
        to.image.row_stride = slice_stride;
        SFU_TRY(filter(work, slabs->column, from, to, error));
    }
    return SFU_OK;
}

/* The factor that makes up for the taps of a separable window that fall outside the volume. */
static double renormalization(const sfu_slabs *slabs, int32_t z) {
    if (format_of(slabs)->border != SFU_BORDER_RENORMALIZE || !is_separable(slabs))
        return 1;
    double all = 0, inside = 0;
    for (int32_t i = 0; i < slabs->taps; i++) {
        int32_t tap = z - slabs->anchor + i;
        all += slabs->weights[i];
        inside += tap >= 0 && tap < slabs->slices ? slabs->weights[i] : 0;
    }
    return all / inside;
}

/* Renormalizes the band of slice `z`, and adds the offset unless sfu_voxels_store will. */
static void rescale(const band *work, int32_t z, void *data) {
    const sfu_slabs *slabs = work->slabs;
    const sfu_pointwise *pointwise = &slabs->voxels.operation.pointwise;
    double scale = renormalization(slabs, z);
    double offset =
        sfu_slabs_are_pointwise(slabs) ? 0 : pointwise->offset + pointwise->rounding_bias;
    if (scale == 1 && offset == 0)
        return;
    size_t count = slice_bytes(work) / sfu_types[slabs->ring_type].size;
    if (slabs->ring_type == SFU_F32)
        for (float *value = data, *end = value + count; value < end; value++)
            *value = *value * (float)scale + (float)offset;
    else
        for (double *value = data, *end = value + count; value < end; value++)
            *value = *value * scale + offset;
}

static sfu_view destination_of(const band *work, int32_t z) {
    sfu_view slice = sfu_slab_slice(&work->job.destination, z);
    return sfu_view_crop(&slice, work->rect);
}

static sfu_status store(const band *work, int32_t z, void *planes, sfu_error *error) {
    const sfu_slabs *slabs = work->slabs;
    if (!sfu_slabs_are_pointwise(slabs))
        return copy(work, planes_at(work, planes), destination_of(work, z), error);
    const sfu_slab *source = &work->job.source;
    sfu_view samples = {0}, slice = sfu_slab_slice(source, source_z(slabs, source, z));
    sfu_status status = read_samples(work, slice, work->rect, &samples, error);
    if (status == SFU_OK) {
        sfu_voxels_store(&slabs->voxels, planes, (size_t)sfu_rect_area(work->rect),
                         samples.image.data);
        status = copy(work, samples, destination_of(work, z), error);
    }
    sfu_view_free(work->device, &samples);
    return status;
}

/* Whether the destination's slices are laid out as the ring's, and so need no copy. */
static bool writes_directly(const band *work) {
    const sfu_image *to = &work->job.destination.first.image, like = planes_at(work, NULL).image;
    return !sfu_slabs_are_pointwise(work->slabs) && to->memory == SFU_MEMORY_HOST &&
           to->type == like.type && to->order == like.order && to->row_stride == like.row_stride &&
           to->pixel_stride == like.pixel_stride && to->channel_stride == like.channel_stride &&
           work->job.destination.slice_stride >= (int64_t)slice_bytes(work);
}

/* Fills `count` slices of the destination, from its slice number `first` on. */
static sfu_status run_batch(const band *work, int32_t first, int32_t count, sfu_error *error) {
    const sfu_slabs *slabs = work->slabs;
    int32_t z = work->job.destination.z + first, ring_slices = sfu_slabs_ring_slices(slabs);
    int32_t slot = is_separable(slabs) ? first % ring_slices : slabs->anchor;
    int32_t kept = is_separable(slabs) && first > 0 ? slabs->taps - 1 : 0;
    for (int32_t i = kept - slabs->anchor; i < count + slabs->taps - 1 - slabs->anchor; i++)
        SFU_TRY(fill_slot(work, (slot + i + ring_slices) % ring_slices, z + i, error));

    bool is_direct = writes_directly(work);
    char *results = is_direct ? destination_of(work, z).image.data : work->results;
    int64_t stride = is_direct ? work->job.destination.slice_stride : (int64_t)slice_bytes(work);
    SFU_TRY(combine(work, slot, count, results, stride, error));
    for (int32_t i = 0; i < count; i++, results += stride) {
        rescale(work, z + i, results);
        if (!is_direct)
            SFU_TRY(store(work, z + i, results, error));
    }
    return SFU_OK;
}

/* ---- All bands ----------------------------------------------------------------------------- */

static sfu_extent extent_of(const sfu_slab *slab) {
    sfu_view end = sfu_slab_slice(slab, slab->z + slab->slices - 1);
    sfu_extent first = sfu_image_extent(&slab->first.image), last = sfu_image_extent(&end.image);
    return (sfu_extent){SFU_MIN(first.first, last.first), SFU_MAX(first.end, last.end)};
}

/* Replaces the source with a copy if the destination would overwrite it. */
static sfu_status detach_source(band *work, sfu_error *error) {
    sfu_slab *source = &work->job.source, packed = *source;
    sfu_extent from = extent_of(source), to = extent_of(&work->job.destination);
    if (from.end <= to.first || to.end <= from.first)
        return SFU_OK;
    const sfu_image *old = &source->first.image;
    sfu_image *image = &packed.first.image;
    *image = sfu_image_packed(NULL, (sfu_type)old->type, old->width, old->height, old->channels);
    image->alpha = old->alpha;
    packed.slice_stride = image->row_stride * image->height;
    image->data = work->source_copy = calloc((size_t)packed.slices, (size_t)packed.slice_stride);
    if (!image->data)
        return SFU_NO_MEMORY(error);
    for (int32_t z = source->z; z < source->z + source->slices; z++)
        SFU_TRY(copy(work, sfu_slab_slice(source, z), sfu_slab_slice(&packed, z), error));
    *source = packed;
    return SFU_OK;
}

/* Bands of about equal height, from the whole rectangle that `work` starts with. */
static int32_t band_rows(const band *work) {
    const sfu_slabs *slabs = work->slabs;
    sfu_rect middle_row = {0, format_of(slabs)->size.height / 2, 1, 1};
    int64_t window = sfu_reach(&slabs->layers[0]->stages, middle_row).height;
    int64_t held = sfu_slabs_ring_slices(slabs) + batch_slices(slabs);
    int64_t rows =
        SFU_MAX(BAND_BYTES / held / (int64_t)ring_row_bytes(work), WINDOWS_PER_BAND * window);
    return (int32_t)sfu_ceil_div(work->rect.height, sfu_ceil_div(work->rect.height, rows));
}

static sfu_status run_bands(band *work, const sfu_reporter *reporter, sfu_error *error) {
    SFU_TRY(detach_source(work, error));
    sfu_rect all = work->rect;
    int32_t rows = work->rect.height = band_rows(work);
    int32_t batch = batch_slices(work->slabs), slices = work->job.destination.slices;
    work->ring = calloc((size_t)sfu_slabs_ring_slices(work->slabs), slice_bytes(work));
    work->results = calloc((size_t)batch, slice_bytes(work));
    if (!work->ring || !work->results)
        return SFU_NO_MEMORY(error);
    for (int32_t y = 0; y < all.height; y += rows) {
        work->rect = (sfu_rect){all.x, all.y + y, all.width, SFU_MIN(rows, all.height - y)};
        for (int32_t first = 0; first < slices; first += batch) {
            work->job.reporter.start =
                (y + (double)work->rect.height * first / slices) / all.height;
            SFU_TRY(run_batch(work, first, SFU_MIN(batch, slices - first), error));
        }
    }
    return sfu_report(reporter, 1) ? SFU_FAIL(error, SFU_ERROR_CANCELLED, "cancelled") : SFU_OK;
}

sfu_status sfu_slabs_run(const sfu_slabs *slabs, const sfu_slab_job *job, sfu_error *error) {
    band work = {slabs, slabs->column->device, *job,
                 .rect = sfu_view_rect(&job->destination.first)};
    work.job.reporter.span = 0;
    sfu_status status = run_bands(&work, &job->reporter, error);
    free(work.ring);
    free(work.results);
    free(work.source_copy);
    return status;
}
