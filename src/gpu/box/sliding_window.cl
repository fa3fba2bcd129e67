/* The box mean of 8-bit pixels, whose lanes are the channels; see sliding_window.c.
 * Precisions: integer. */
#include "gpu/box/arguments.h"
#include "gpu/box/sliding_window.h"

INLINE void extend_terms(u32 *terms, const gpu_sliding_args *args) {}

INLINE void store_windows(GLOBAL u8 *out, const gpu_sliding_args *args, const lane_sums *sums,
                          pixel4 means, const u32 *areas, i32 x, i32 y) {
    store_pixel4(out, &args->destination, x, y, means);
}

/* Buffers: source, destination. */
KERNEL(box_bytes, gpu_sliding_args) {
    slide(BUFFER(const u8, 0), BUFFER(u8, 1), SHARED(u32), &args, 4, args.source.channels);
}

KERNEL(box_rgb, gpu_sliding_args) {
    slide(BUFFER(const u8, 0), BUFFER(u8, 1), SHARED(u32), &args, 3, 3);
}
