/* What the host and the kernels agree on; each folder's arguments.h adds to it. A kernel takes six
 * addresses, which its comment names, and one struct. A struct's 8-byte members come first, and it
 * is a multiple of 8 bytes long, so that every compiler lays it out alike. */
#ifndef SFU_GPU_COMMON_ARGUMENTS_H
#define SFU_GPU_COMMON_ARGUMENTS_H

/* The values of the public enumerations, which views.c checks. */
enum { GPU_U8 = 1, GPU_U16, GPU_F32, GPU_F64, GPU_I16, GPU_F16 };
enum { GPU_RGBA, GPU_BGRA, GPU_ARGB, GPU_ABGR };
enum { GPU_NO_ALPHA, GPU_STRAIGHT, GPU_PREMULTIPLIED };
enum { GPU_RENORMALIZE = 1, GPU_REFLECT, GPU_MIRROR, GPU_NEAREST, GPU_WRAP, GPU_ZERO };
enum { GPU_GUIDE_COLOR = 1, GPU_GUIDE_VALUE, GPU_GUIDE_LUMA };

/* A number for a kernel of either precision. */
typedef struct gpu_number {
#if HAS_DOUBLE
    double as_double;
#else
    u64 as_double;
#endif
    float as_float;
    i32 unused;
} gpu_number;

typedef struct gpu_rect {
    i32 x, y, width, height;
} gpu_rect;

typedef struct gpu_view {
    i64 row_stride, pixel_stride, channel_stride;
    gpu_rect rect;
    i32 type, sample_size, is_float, channels, order;
    i32 is_packed; /* the samples of a row lie side by side, red first */
} gpu_view;

/* An sfu_format (ops/format.h). */
typedef struct gpu_format {
    gpu_number white;                 /* the value of white and of opaque */
    gpu_number nodata;                /* as it is loaded */
    gpu_number mark, next, low, high; /* as it is stored: an sfu_stored_nodata */
    gpu_number rounding_bias;         /* from sfu_pointwise */
    i32 width, height, border;
    i32 colours, alpha, linear;
    i32 has_nodata, skip_nan, preserve_nan, inverts_mask;
} gpu_format;

/* The range of the bordered image that a plane holds along one axis. Beyond the range, either the
 * whole range repeats, or its first and last samples do. */
typedef struct gpu_axis {
    i32 first, count, repeats, unused;
} gpu_axis;

/* Planes of reals, one after another. */
typedef struct gpu_planes {
    i64 size; /* reals from one plane to the next */
    gpu_axis x, y;
    i32 pitch; /* a multiple of 4 */
    i32 count;
} gpu_planes;

/* What NaN stands for: itself, a missing sample, or a missing pixel. */
enum { GPU_KEEP_NAN, GPU_SKIP_SAMPLES, GPU_SKIP_PIXELS };

/* An sfu_plane_layout (ops/operation.h), with three more members. */
typedef struct gpu_layout {
    i32 divisors, alpha, alpha_divisor, mask, count;
    i32 coverage; /* defocus: the first of two planes for each kernel; otherwise -1 */
    i32 skip_nan, weighs_by_mask;
    i32 keeps_premultiplied, divides_by_alpha; /* as in ops/operation.h */
} gpu_layout;

enum { GPU_TAPS = 8 }; /* weights that are applied in one step */

/* The window of a mean or a weighted sum. Each kernel has a record in the plan's table, which
 * starts with the sum of its weights. `weights` and `outward` are offsets into that record. */
typedef struct gpu_window {
    i32 width, height, anchor_x, anchor_y;
    i32 kernels; /* 0 for a mean */
    i32 record_size;
    i32 weights;  /* column by column, each padded with zeros to a multiple of GPU_TAPS */
    i32 outward;  /* sfu_kernel's outward sums */
    i32 factored; /* one bit for each kernel whose outward sums are those of its factors */
    i32 unused;
} gpu_window;

/* Where the window of one output lies, or GPU_NO_WINDOW in x if it has none. */
enum { GPU_NO_WINDOW = 0x7FFFFFFF };
typedef struct gpu_point {
    i32 x, y;
} gpu_point;

typedef struct gpu_mask {
    gpu_view view;
    gpu_number white;
} gpu_mask;

typedef struct gpu_load_args {
    gpu_view source, gains;
    gpu_mask mask;
    gpu_format format;
    gpu_planes planes;
    gpu_layout layout;
    i32 has_gains, unused; /* of highlights */
} gpu_load_args;

typedef struct gpu_store_args {
    gpu_view source, destination;
    gpu_mask mask; /* to mix by, if it has a type */
    gpu_format format;
    gpu_planes planes;
    gpu_number unit; /* a mean's weight for one sample */
    gpu_number offset, amount, threshold;
    gpu_layout layout;
    gpu_window window;
    i32 unsharp, round_down;
    i32 has_negative_weights;
    i32 has_positions; /* each output has a gpu_point, where its window lies */
} gpu_store_args;

typedef struct gpu_copy_args {
    gpu_view source, destination;
    gpu_mask mask;
    gpu_format format;
    i32 keeps_premultiplied, unused;
} gpu_copy_args;

#endif
