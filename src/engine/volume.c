#include "engine/volume.h"

#include "engine/memory.h"

sfu_status sfu_slab_alloc(sfu_device *device, const sfu_image *like, sfu_rect rect, int32_t slices,
                          sfu_slab *slab, sfu_error *error) {
    *slab = (sfu_slab){.slices = slices};
    sfu_rect all = rect;
    if (__builtin_mul_overflow(rect.height, slices, &all.height))
        return SFU_NO_MEMORY(error);
    SFU_TRY(sfu_view_alloc(device, like, all, &slab->first, error));
    slab->first.image.height = rect.height;
    slab->slice_stride = slab->first.image.row_stride * rect.height;
    return SFU_OK;
}

sfu_status sfu_slab_copy(sfu_device *device, const sfu_slab_job *job, sfu_view from, sfu_view to,
                         sfu_error *error) {
    sfu_job copying = sfu_slab_step(job, from, to);
    copying.reporter.span = 0;
    return device->backend->copy(device, &copying, error);
}

static sfu_extent extent_of(const sfu_slab *slab) {
    sfu_view end = sfu_slab_slice(slab, slab->z + slab->slices - 1);
    sfu_extent first = sfu_image_extent(&slab->first.image), last = sfu_image_extent(&end.image);
    return (sfu_extent){SFU_MIN(first.first, last.first), SFU_MAX(first.end, last.end)};
}

sfu_status sfu_slab_detach(sfu_device *device, sfu_slab_job *job, sfu_view *copy,
                           sfu_error *error) {
    sfu_slab *source = &job->source, packed;
    sfu_extent from = extent_of(source), to = extent_of(&job->destination);
    if (from.end <= to.first || to.end <= from.first)
        return SFU_OK;
    SFU_TRY(sfu_slab_alloc(device, &source->first.image, sfu_view_rect(&source->first),
                           source->slices, &packed, error));
    *copy = packed.first;
    packed.z = source->z;
    for (int32_t z = source->z; z < source->z + source->slices; z++)
        SFU_TRY(sfu_slab_copy(device, job, sfu_slab_slice(source, z), sfu_slab_slice(&packed, z),
                              error));
    *source = packed;
    return SFU_OK;
}
