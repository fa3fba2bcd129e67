/* When to write the destination with non-temporal stores (cpu/simd/stream.h). They save reading
 * each line before it is overwritten, but leave nothing in the cache for whoever reads it next. A
 * method that uses them does not prefetch the destination, and ends each tile with a fence. */
#ifndef SFU_CPU_TILE_STREAMING_H
#define SFU_CPU_TILE_STREAMING_H

#include "cpu/tile/tiles.h"

/* With its source, a destination of this size overflows the last-level cache of most processors. */
#define SFU_LEAST_STREAMED_BYTES (24 << 20)

/* Short rows would leave too many cache lines partly written. */
#define SFU_LEAST_STREAMED_ROW_BYTES 2048

static inline bool sfu_should_stream(const sfu_cpu_job *job) {
#if defined(__x86_64__)
    enum { ALIGNMENT = 16 };
    const sfu_image *image = &job->job->destination.image;
    int64_t row_bytes = image->width * image->pixel_stride;
    int64_t samples = (int64_t)image->width * image->height * image->channels;
    return samples * (int64_t)sfu_types[image->type].size >= SFU_LEAST_STREAMED_BYTES &&
           row_bytes >= SFU_LEAST_STREAMED_ROW_BYTES && image->row_stride % ALIGNMENT == 0 &&
           (uintptr_t)image->data % ALIGNMENT == 0;
#else
    (void)job;
    return false;
#endif
}

#endif
