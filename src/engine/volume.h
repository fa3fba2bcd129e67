/* What the two ways of filtering a volume share: slabs.h has the linear filters, and
 * slice_stages.h those with a footprint. */
#ifndef SFU_ENGINE_VOLUME_H
#define SFU_ENGINE_VOLUME_H

#include "base/error.h"
#include "ops/stages.h"

/* Some slices of a volume. `first` is number `z` of the whole. */
typedef struct sfu_slab {
    sfu_view first;
    int32_t z, slices;
    int64_t slice_stride;
} sfu_slab;

static inline sfu_view sfu_slab_slice(const sfu_slab *slab, int32_t z) {
    sfu_view view = slab->first;
    view.image.data = (char *)view.image.data + (z - slab->z) * slab->slice_stride;
    return view;
}

/* The slice of `slab` that stands for `z` of the bordered volume, or SFU_OUTSIDE. */
static inline int32_t sfu_slab_index(const sfu_slab *slab, sfu_z_axis axis, int32_t z) {
    return sfu_source_index(axis.border, z, axis.slices, slab->z, slab->slices);
}

/* Allocates packed slices over `rect`, otherwise like `like`. Free them as the view `first`. */
sfu_status sfu_slab_alloc(sfu_device *device, const sfu_image *like, sfu_rect rect, int32_t slices,
                          sfu_slab *slab, sfu_error *error);

/* Its views have been checked. */
typedef struct sfu_slab_job {
    sfu_slab source, destination;
    void *stream;
    sfu_reporter reporter;
} sfu_slab_job;

/* The job of filling one view from another, as a step of `job`. */
static inline sfu_job sfu_slab_step(const sfu_slab_job *job, sfu_view from, sfu_view to) {
    return (sfu_job){
        .source = from, .destination = to, .stream = job->stream, .reporter = job->reporter};
}

sfu_status sfu_slab_copy(sfu_device *device, const sfu_slab_job *job, sfu_view from, sfu_view to,
                         sfu_error *error);

/* If the job's destination overlaps its source, makes the source a copy, which the caller frees. */
sfu_status sfu_slab_detach(sfu_device *device, sfu_slab_job *job, sfu_view *copy, sfu_error *error);

#endif
