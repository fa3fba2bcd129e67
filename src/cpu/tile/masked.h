/* The planes of plain bytes under a mask that weighs and mixes, as in a photo's blurred background.
 * This is a fast path of planes.h, with the same planes: the colours, and then the mask. */
#ifndef SFU_CPU_TILE_MASKED_H
#define SFU_CPU_TILE_MASKED_H

#include "cpu/tile/masked_simd.h"
#include "cpu/tile/pixels.h"

bool sfu_is_on_masked_bytes(const sfu_operation *operation);

/* The colours as the inner loops take them: packed RGB stays interleaved. */
sfu_channels sfu_masked_channels(const sfu_job *job, sfu_channels colours);

/* Like sfu_read_mask for a mask of bytes, but gives levels from 0 to 255. They are in `buffer`, or
 * in the mask's own memory. */
const uint8_t *sfu_read_mask_levels(const sfu_cpu_job *job, sfu_span span, uint8_t *buffer);

/* In each of these, `spare` has a row to work in for each plane. */
void sfu_read_masked_bytes(const sfu_pixels *pixels, sfu_span span, sfu_channels colours,
                           void *const rows[], void *const spare[]);

/* Adds `count` spans, from `first` down, to coarse rows: see sfu_masked_kernels. Each span needs
 * its own spare rows. */
void sfu_shrink_masked_bytes(const sfu_pixels *pixels, sfu_span first, int count,
                             sfu_channels colours, void *const rows[], void *const *const spare[],
                             const sfu_coarse_rows *coarse, bool starts);

/* Leaves `rows` as they are. `coarse` may be NULL. Returns whether any share exceeds its ratio. */
bool sfu_write_masked_bytes(const sfu_pixels *pixels, sfu_span span, sfu_channels colours,
                            void *const rows[], void *const spare[], const sfu_coarse_rows *coarse);

#endif
