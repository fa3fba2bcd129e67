/* Every specialisation that is compiled. The host, the build and the tests all read this.
 *
 * A program is one family's file at one precision: `real` is float (single), double, or a 64-bit
 * integer (whole). Before that file come a prelude, arguments.h, common.h, pixels.h and quads.h. */
#ifndef SFU_GPU_DRIVERS_LIST_H
#define SFU_GPU_DRIVERS_LIST_H

/* clang-format off */
#define SFU_GPU_PROGRAMS(PROGRAM) \
    PROGRAM(copy, single) \
    PROGRAM(copy, double) \
    PROGRAM(planes, single) \
    PROGRAM(planes, double) \
    PROGRAM(planes, whole) \
    PROGRAM(direct, single) \
    PROGRAM(direct, double) \
    PROGRAM(fft, single) \
    PROGRAM(fft, double) \
    PROGRAM(squares, double) \
    PROGRAM(squares, whole) \
    PROGRAM(sliding_window, whole) \
    PROGRAM(resample, single) \
    PROGRAM(sectors, single) \
    PROGRAM(sectors, double) \
    PROGRAM(layers, single) \
    PROGRAM(layers, double)

#define SFU_GPU_KERNELS(ENTRY) \
    ENTRY(copy, copy_pixels) \
    ENTRY(copy, blend_pixels) \
    ENTRY(planes, import_planes) \
    ENTRY(planes, export_planes) \
    ENTRY(planes, sum_windows) \
    ENTRY(planes, transpose_planes) \
    ENTRY(direct, correlate_columns) \
    ENTRY(direct, correlate_planes) \
    ENTRY(direct, correlate_bytes) \
    ENTRY(fft, survey_tiles) \
    ENTRY(fft, transform_rows) \
    ENTRY(fft, transform_columns) \
    ENTRY(fft, restore_rows) \
    ENTRY(fft, find_peaks) \
    ENTRY(fft, mend_sums) \
    ENTRY(squares, import_guides) \
    ENTRY(squares, choose_squares) \
    ENTRY(sliding_window, box_bytes) \
    ENTRY(sliding_window, box_rgb) \
    ENTRY(sliding_window, measure_squares) \
    ENTRY(sliding_window, choose_bytes) \
    ENTRY(resample, shrink_bytes) \
    ENTRY(resample, enlarge_bytes) \
    ENTRY(sectors, find_tensor) \
    ENTRY(sectors, blend_sectors) \
    ENTRY(layers, import_depth) \
    ENTRY(layers, slice_layer) \
    ENTRY(layers, add_layer) \
    ENTRY(layers, finish_layers)
/* clang-format on */

#endif
