/* Every specialisation that is compiled. The host, the build and the tests all read this.
 *
 * A program is one family's file at one precision: `real` is float (single), double, or a 64-bit
 * integer (whole). Before that file come a prelude, arguments.h, common.h, pixels.h and quads.h. */
#ifndef SFU_GPU_KERNELS_LIST_H
#define SFU_GPU_KERNELS_LIST_H

/* clang-format off */
#define SFU_GPU_PROGRAMS(PROGRAM) \
    PROGRAM(copy, single) \
    PROGRAM(copy, double) \
    PROGRAM(planes, single) \
    PROGRAM(planes, double) \
    PROGRAM(planes, whole) \
    PROGRAM(sums, single) \
    PROGRAM(sums, double) \
    PROGRAM(fft, single) \
    PROGRAM(fft, double) \
    PROGRAM(quadrant, double) \
    PROGRAM(quadrant, whole) \
    PROGRAM(march, whole) \
    PROGRAM(resample, single) \
    PROGRAM(sector, single) \
    PROGRAM(sector, double) \
    PROGRAM(layers, single) \
    PROGRAM(layers, double)

#define SFU_GPU_KERNELS(ENTRY) \
    ENTRY(copy, copy_pixels) \
    ENTRY(copy, blend_pixels) \
    ENTRY(planes, import_planes) \
    ENTRY(planes, export_planes) \
    ENTRY(planes, sum_windows) \
    ENTRY(planes, transpose_planes) \
    ENTRY(sums, correlate_columns) \
    ENTRY(sums, correlate_planes) \
    ENTRY(sums, correlate_bytes) \
    ENTRY(fft, survey_tiles) \
    ENTRY(fft, transform_rows) \
    ENTRY(fft, transform_columns) \
    ENTRY(fft, restore_rows) \
    ENTRY(fft, find_peaks) \
    ENTRY(fft, mend_sums) \
    ENTRY(quadrant, import_guides) \
    ENTRY(quadrant, choose_squares) \
    ENTRY(march, box_bytes) \
    ENTRY(march, box_rgb) \
    ENTRY(march, measure_squares) \
    ENTRY(march, choose_bytes) \
    ENTRY(resample, shrink_bytes) \
    ENTRY(resample, enlarge_bytes) \
    ENTRY(sector, find_tensor) \
    ENTRY(sector, blend_sectors) \
    ENTRY(layers, import_depth) \
    ENTRY(layers, slice_layer) \
    ENTRY(layers, add_layer) \
    ENTRY(layers, finish_layers)
/* clang-format on */

#endif
