/* The planes of plain bytes under a mask that weighs and mixes, as in a photo's blurred background.
 * This is a fast path of planes.h, with the same planes: the colours, and then the mask. */
#ifndef SFU_CPU_TILE_MASKED_H
#define SFU_CPU_TILE_MASKED_H

#include "cpu/tile/pixels.h"

bool sfu_are_masked_bytes(const sfu_pixels *pixels, sfu_span span);

void sfu_read_masked_bytes(const sfu_pixels *pixels, sfu_span span, sfu_channels colours,
                           void *const rows[]);

/* `spare` is SFU_GROUP + 1 rows to work in. */
void sfu_write_masked_bytes(const sfu_pixels *pixels, sfu_span span, sfu_channels colours,
                            void *const rows[], void *const spare[]);

#endif
