/* The box mean of 8-bit pixels, whose lanes are the channels; see sliding_window.c.
 * Precisions: integer. */
#include "gpu/box/arguments.h"
#include "gpu/box/sliding_window.h"

INLINE void extend_terms(u32 *terms, const gpu_sliding_args *args, sliding_shape shape) {}

INLINE void store_windows(const window_sums *windows, const gpu_sliding_args *args,
                          sliding_shape shape, GLOBAL u8 *out, column4 columns, i32 y) {
    store_column4(out, &args->destination, columns, y, shape.channels, windows->means);
}

/* Buffers: source, destination. */
BOUNDED_KERNEL(box_bytes, gpu_sliding_args, GPU_SLIDING_THREADS, GPU_SLIDING_BLOCKS) {
    const sliding_shape shape = {4, args.source.channels};
    slide(BUFFER(const u8, 0), BUFFER(u8, 1), SHARED(u32), &args, shape);
}

BOUNDED_KERNEL(box_rgb, gpu_sliding_args, GPU_SLIDING_THREADS, GPU_RGB_BLOCKS) {
    const sliding_shape shape = {3, 3};
    slide(BUFFER(const u8, 0), BUFFER(u8, 1), SHARED(u32), &args, shape);
}
