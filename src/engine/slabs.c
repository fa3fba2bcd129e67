#include "engine/slabs.h"

#include <stdlib.h>
#include <string.h>

#include "engine/memory.h"

/* A volume is filtered in horizontal bands, whose ring and batch of results take about this much.
 */
#define BAND_BYTES (8 << 20)
#define DEVICE_BAND_BYTES (256 << 20)

#define CACHE_LINE 64

/* A band is at least this many times as high as the window, so that its halo adds little work. */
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

sfu_interval sfu_slabs_reach(const sfu_slabs *slabs, sfu_interval output) {
    return sfu_reach_along(slabs->z.border, output, slabs->anchor, slabs->taps - 1 - slabs->anchor,
                           slabs->z.slices);
}

/* ---- One band ------------------------------------------------------------------------------ */

/* One run's memory, and the band that it is working on. */
typedef struct band {
    const sfu_slabs *slabs;
    sfu_device *device;
    sfu_slab_job job; /* its reporter has no span, and serves to cancel the back end's jobs */
    sfu_rect rect;
    sfu_memory memory;      /* of the ring and the results */
    sfu_view ring, results; /* a slice in each row */
    sfu_view outside;       /* what a slice beyond the volume holds, or is filtered from */
    sfu_view on_host;       /* one slice of results, if they are on a GPU and need rescaling */
} band;

static size_t ring_row_bytes(const band *work) {
    return (size_t)work->rect.width * work->slabs->voxels.planes *
           sfu_types[work->slabs->ring_type].size;
}

static size_t slice_bytes(const band *work) {
    return ring_row_bytes(work) * work->rect.height;
}

static sfu_view planes_at(const band *work, void *data, sfu_memory memory) {
    sfu_view planes = {sfu_image_packed(data, work->slabs->ring_type, work->rect.width,
                                        work->rect.height, work->slabs->voxels.planes),
                       {work->rect.x, work->rect.y}};
    planes.image.memory = (int32_t)memory;
    return planes;
}

static sfu_status copy(const band *work, sfu_view from, sfu_view to, sfu_error *error) {
    return sfu_slab_copy(work->device, &work->job, from, to, error);
}

static sfu_status filter(const band *work, const sfu_engine *engine, sfu_view from, sfu_view to,
                         sfu_error *error) {
    sfu_job job = sfu_slab_step(&work->job, from, to);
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

/* Whether a slice beyond the volume is filtered like any other. Otherwise its planes are zeros. */
static bool filters_outside(const sfu_slabs *slabs) {
    return slabs->z.border == SFU_BORDER_CONSTANT && slabs->voxels.inside < 0;
}

/* Filters slice `z` of the bordered volume along x and y, into one slot of the ring. */
static sfu_status fill_slot(const band *work, int32_t slot, int32_t z, sfu_error *error) {
    const sfu_slabs *slabs = work->slabs;
    const sfu_engine *layer = slabs->layers[is_separable(slabs) ? 0 : slot];
    sfu_view to = planes_at(work, sfu_view_pixel(&work->ring, 0, slot), work->memory);
    z = sfu_slab_index(&work->job.source, slabs->z, z);
    if (z != SFU_OUTSIDE) {
        sfu_view slice = sfu_slab_slice(&work->job.source, z);
        return (sfu_voxels_need_loading(&slabs->voxels) ? load_and_filter
                                                        : filter)(work, layer, slice, to, error);
    }
    if (filters_outside(slabs))
        return filter(work, layer, work->outside, to, error);
    if (work->memory == SFU_MEMORY_DEVICE)
        return copy(work, work->outside, to, error);
    memset(to.image.data, 0, slice_bytes(work));
    return SFU_OK;
}

/* Combines the ring along z, for the `count` outputs whose own slices start at `slot`. */
static sfu_status combine(const band *work, int32_t slot, int32_t count, void *results,
                          int64_t slice_stride, sfu_error *error) {
    size_t size = sfu_types[work->slabs->ring_type].size, samples = slice_bytes(work) / size;
    for (size_t done = 0; done < samples; done += SFU_MAX_SIDE) {
        sfu_view from = work->ring;
        from.image.width = (int32_t)SFU_MIN(samples - done, SFU_MAX_SIDE);
        from.image.data = (char *)from.image.data + done * size;
        sfu_view to = {from.image, {0, slot}};
        to.image.data = (char *)results + done * size;
        to.image.height = count;
        to.image.row_stride = slice_stride;
        SFU_TRY(filter(work, work->slabs->column, from, to, error));
    }
    return SFU_OK;
}

/* The factor that makes up for the taps of a separable window that fall outside the volume. */
static double renormalization(const sfu_slabs *slabs, int32_t z) {
    if (slabs->z.border != SFU_BORDER_RENORMALIZE || !is_separable(slabs))
        return 1;
    double all = 0, inside = 0;
    for (int32_t i = 0; i < slabs->taps; i++) {
        int32_t tap = z - slabs->anchor + i;
        all += slabs->weights[i];
        inside += tap >= 0 && tap < slabs->z.slices ? slabs->weights[i] : 0;
    }
    return all / inside;
}

static void rescale(const band *work, double scale, void *data) {
    size_t count = slice_bytes(work) / sfu_types[work->slabs->ring_type].size;
    if (work->slabs->ring_type == SFU_F32)
        for (float *value = data, *end = value + count; value < end; value++)
            *value *= (float)scale;
    else
        for (double *value = data, *end = value + count; value < end; value++)
            *value *= scale;
}

static sfu_view destination_of(const band *work, int32_t z) {
    sfu_view slice = sfu_slab_slice(&work->job.destination, z);
    return sfu_view_crop(&slice, work->rect);
}

static sfu_status store_voxels(const band *work, int32_t z, void *planes, sfu_error *error) {
    const sfu_slab *source = &work->job.source;
    sfu_view slice = sfu_slab_slice(source, sfu_slab_index(source, work->slabs->z, z));
    sfu_view samples = {0};
    sfu_status status = read_samples(work, slice, work->rect, &samples, error);
    if (status == SFU_OK) {
        sfu_voxels_store(&work->slabs->voxels, planes, (size_t)sfu_rect_area(work->rect),
                         samples.image.data);
        status = copy(work, samples, destination_of(work, z), error);
    }
    sfu_view_free(work->device, &samples);
    return status;
}

/* Stores one slice of results in the destination, unless they were computed there. */
static sfu_status finish_slice(const band *work, int32_t z, void *results, sfu_error *error) {
    sfu_view planes = planes_at(work, results, work->memory), to = destination_of(work, z);
    double scale = renormalization(work->slabs, z);
    if (scale != 1 && work->memory == SFU_MEMORY_DEVICE) {
        sfu_view on_host = planes_at(work, work->on_host.image.data, SFU_MEMORY_HOST);
        SFU_TRY(copy(work, planes, on_host, error));
        planes = on_host;
    }
    if (scale != 1)
        rescale(work, scale, planes.image.data);
    if (sfu_slabs_are_pointwise(work->slabs))
        return store_voxels(work, z, planes.image.data, error);
    return planes.image.data == to.image.data ? SFU_OK : copy(work, planes, to, error);
}

/* Whether the destination's slices are laid out as the ring's, and so need no copy. */
static bool writes_directly(const band *work) {
    const sfu_image *to = &work->job.destination.first.image;
    sfu_image like = planes_at(work, NULL, work->memory).image;
    return !sfu_slabs_are_pointwise(work->slabs) && to->memory == like.memory &&
           to->type == like.type && to->order == like.order && to->row_stride == like.row_stride &&
           to->pixel_stride == like.pixel_stride &&
           (to->channel_stride == like.channel_stride || to->channels == 1) &&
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

    bool is_direct = !work->results.image.data;
    char *results = is_direct ? destination_of(work, z).image.data : work->results.image.data;
    int64_t stride =
        is_direct ? work->job.destination.slice_stride : work->results.image.row_stride;
    SFU_TRY(combine(work, slot, count, results, stride, error));
    for (int32_t i = 0; i < count; i++)
        SFU_TRY(finish_slice(work, z + i, results + i * stride, error));
    return SFU_OK;
}

/* ---- All bands ----------------------------------------------------------------------------- */

/* Bands of about equal height, from the whole rectangle that `work` starts with. */
static int32_t band_rows(const band *work) {
    const sfu_slabs *slabs = work->slabs;
    sfu_rect middle_row = {0, format_of(slabs)->size.height / 2, 1, 1};
    int64_t window = sfu_reach(&slabs->layers[0]->stages, middle_row).height;
    int64_t held = sfu_slabs_ring_slices(slabs) + batch_slices(slabs);
    int64_t bytes = work->memory == SFU_MEMORY_DEVICE ? DEVICE_BAND_BYTES : BAND_BYTES;
    int64_t rows = SFU_MAX(bytes / held / (int64_t)ring_row_bytes(work), WINDOWS_PER_BAND * window);
    return (int32_t)sfu_ceil_div(work->rect.height, sfu_ceil_div(work->rect.height, rows));
}

/* Allocates an image with a band in each row. They are an odd number of cache lines apart, so that
 * the samples of a column spread over the whole cache. */
static sfu_status alloc_bands(const band *work, int32_t count, sfu_memory memory, sfu_view *view,
                              sfu_error *error) {
    sfu_image like = {.type = work->slabs->ring_type, .channels = 1, .memory = (int32_t)memory};
    int64_t pitch = (sfu_ceil_div((int64_t)slice_bytes(work), CACHE_LINE) | 1) * CACHE_LINE;
    int64_t width = pitch / (int64_t)sfu_types[like.type].size;
    if (width > INT32_MAX)
        return SFU_NO_MEMORY(error);
    return sfu_view_alloc(work->device, &like, (sfu_rect){0, 0, (int32_t)width, count}, view,
                          error);
}

static sfu_status allocate(band *work, sfu_error *error) {
    const sfu_slabs *slabs = work->slabs;
    const sfu_format *format = format_of(slabs);
    SFU_TRY(alloc_bands(work, sfu_slabs_ring_slices(slabs), work->memory, &work->ring, error));
    if (!writes_directly(work))
        SFU_TRY(alloc_bands(work, batch_slices(slabs), work->memory, &work->results, error));
    if (work->memory == SFU_MEMORY_DEVICE)
        SFU_TRY(alloc_bands(work, 1, SFU_MEMORY_HOST, &work->on_host, error));
    sfu_image like = filters_outside(slabs) ? work->job.source.first.image
                                            : planes_at(work, NULL, SFU_MEMORY_HOST).image;
    return sfu_flat_view(&like, filters_outside(slabs) ? format->borders.value : 0, 0,
                         sfu_image_rect(format), &work->outside, error);
}

static sfu_status run_bands(band *work, sfu_error *error) {
    sfu_rect all = work->rect;
    int32_t rows = work->rect.height = band_rows(work);
    int32_t batch = batch_slices(work->slabs), slices = work->job.destination.slices;
    SFU_TRY(allocate(work, error));
    for (int32_t y = 0; y < all.height; y += rows) {
        work->rect = (sfu_rect){all.x, all.y + y, all.width, SFU_MIN(rows, all.height - y)};
        for (int32_t first = 0; first < slices; first += batch) {
            work->job.reporter.start =
                (y + (double)work->rect.height * first / slices) / all.height;
            SFU_TRY(run_batch(work, first, SFU_MIN(batch, slices - first), error));
        }
    }
    return SFU_OK;
}

sfu_status sfu_slabs_run(const sfu_slabs *slabs, const sfu_slab_job *job, sfu_error *error) {
    sfu_device *device = slabs->column->device;
    bool is_on_device = device->backend->has_device_memory && !sfu_slabs_are_pointwise(slabs);
    band work = {slabs, device, *job, sfu_view_rect(&job->destination.first),
                 .memory = is_on_device ? SFU_MEMORY_DEVICE : SFU_MEMORY_HOST};
    work.job.reporter.span = 0;
    sfu_status status = run_bands(&work, error);
    sfu_view_free(device, &work.ring);
    sfu_view_free(device, &work.results);
    sfu_view_free(device, &work.outside);
    sfu_view_free(device, &work.on_host);
    return status;
}
