/* What the host and the kernels agree on. Each kernel takes GPU_BUFFERS addresses, which its own
 * comment names, and one of these structs. Their 8-byte members come first, and they are a multiple
 * of 8 bytes long, so that every compiler lays them out alike. */
#ifndef SFU_GPU_COMMON_ARGUMENTS_H
#define SFU_GPU_COMMON_ARGUMENTS_H

enum {
    GPU_BUFFERS = 6,
    GPU_SHARED_LIMIT = 32768, /* all that OpenCL promises */
    GPU_LEAST_THREADS = 64    /* a block is a power of two from this size up */
};

/* The values of the public enumerations. */
enum { GPU_U8 = 1, GPU_U16, GPU_F32, GPU_F64 };
enum { GPU_RGBA, GPU_BGRA, GPU_ARGB, GPU_ABGR };
enum { GPU_NO_ALPHA, GPU_STRAIGHT, GPU_PREMULTIPLIED };
enum { GPU_RENORMALIZE = 1, GPU_REFLECT, GPU_MIRROR, GPU_NEAREST, GPU_WRAP, GPU_ZERO };
enum { GPU_GUIDE_COLOR = 1, GPU_GUIDE_VALUE, GPU_GUIDE_LUMA };

/* A number for a kernel of either precision. */
typedef struct gpu_number {
#if HAS_DOUBLE
    double wide;
#else
    u64 wide;
#endif
    float narrow;
    i32 unused;
} gpu_number;

typedef struct gpu_rect {
    i32 x, y, width, height;
} gpu_rect;

typedef struct gpu_view {
    i64 row_stride, pixel_stride, channel_stride;
    gpu_rect rect;
    i32 type, channels, order;
    i32 is_packed; /* the samples of a row lie side by side, red first */
} gpu_view;

/* The whole image, and what its samples mean. */
typedef struct gpu_picture {
    gpu_number full; /* white and opaque */
    i32 width, height, border;
    i32 colours, alpha, linear;
} gpu_picture;

/* The stretch of the endless bordered image that a plane holds along one axis. Beyond it, the
 * stretch repeats, or else its last sample does. */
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

/* Which planes a mean or a weighted sum has. The colours come first; -1 stands for none. */
typedef struct gpu_layout {
    i32 divisors;      /* the first of one plane for each colour, which it is divided by */
    i32 alpha;         /* it divides the colours that have no divisors of their own */
    i32 alpha_divisor; /* 1 wherever alpha is not missing */
    i32 coverage;      /* defocus: the first of two planes for each kernel */
    i32 skip_nan, unused;
} gpu_layout;

/* The window of a mean, or of kernels that lie in a table of reals. Each has a record there that
 * starts with its sum; the other members are offsets into that record. */
typedef struct gpu_window {
    i32 width, height, anchor_x, anchor_y;
    i32 kernels; /* 0 for a mean */
    i32 record_size;
    i32 weights;  /* column by column, each padded with zeros to a multiple of GPU_TAPS */
    i32 outward;  /* sfu_kernel's outward sums */
    i32 factored; /* one bit for each kernel whose outward sums are those of its factors */
    i32 unused;
} gpu_window;

/* ---- copy ---------------------------------------------------------------------------------- */

typedef struct gpu_copy_args {
    gpu_view source, destination, mask;
    gpu_picture picture;
} gpu_copy_args;

/* ---- planes and quadrant ------------------------------------------------------------------- */

/* The offsets at which Kuwahara's squares start. */
typedef struct gpu_squares {
    i32 side, first, second, guide;
} gpu_squares;

enum { GPU_NO_SQUARE = 4 };

typedef struct gpu_import_args {
    gpu_view source;
    gpu_picture picture;
    gpu_planes planes;
    gpu_number gain, threshold; /* of highlights */
    gpu_number radius;          /* if not 0, a depth of 1 stands for it, and scales the gain */
    gpu_layout layout;
} gpu_import_args;

typedef struct gpu_export_args {
    gpu_view source, destination;
    gpu_picture picture;
    gpu_planes planes;
    gpu_number unit; /* a mean's weight for one sample */
    gpu_number offset, amount, threshold;
    gpu_layout layout;
    gpu_window window;
    gpu_squares squares; /* if their side is not 0, each output takes the mean of a chosen one */
    i32 unsharp, round_down;
} gpu_export_args;

typedef struct gpu_windows_args {
    gpu_planes in, out;
    gpu_number scale;
    i32 length, before;      /* of the window */
    i32 first_block, blocks; /* in units of the window's length */
} gpu_windows_args;

enum { GPU_TRANSPOSE_SIDE = 32 };

typedef struct gpu_transpose_args {
    gpu_planes in, out;
} gpu_transpose_args;

typedef struct gpu_quadrant_args {
    gpu_view source;
    gpu_picture picture;
    gpu_planes planes;
    gpu_number unit; /* by which the sums are scaled */
    gpu_rect rect;
    gpu_squares squares;
    i32 guides, skip_nan; /* the guide's channels */
} gpu_quadrant_args;

/* ---- sums ---------------------------------------------------------------------------------- */

enum {
    GPU_RUN = 16,   /* outputs of one thread, one below the other */
    GPU_TAPS = 8,   /* weights applied in one step */
    GPU_CHUNK = 16, /* the side of the part of a kernel that one tile serves */
    GPU_TILE_WIDTH = 64,
    GPU_TILE_PITCH = GPU_TILE_WIDTH + GPU_CHUNK + 4
};

typedef struct gpu_correlate_args {
    gpu_planes in, out;
    gpu_layout layout;
    gpu_window window;
    i32 colours, unused;
} gpu_correlate_args;

typedef struct gpu_bytes_args {
    gpu_view source, destination;
    gpu_picture picture;
    gpu_number offset;
    gpu_window window;
} gpu_bytes_args;

/* ---- fft ----------------------------------------------------------------------------------- */

enum {
    GPU_FFT_MAX_BITS = 10,
    GPU_SURVEY_SIZE = 4, /* reals for each pair of tiles */
    GPU_PEAK_ROWS = 32,
    GPU_SINGLE_EXPONENTS = 256,
    GPU_DOUBLE_EXPONENTS = 2048
};

/* Two tiles side by side are the real and the imaginary part of one transform. */
typedef struct gpu_fft_args {
    gpu_planes in, out;
    gpu_picture picture;
    gpu_layout layout;
    gpu_window window;
    gpu_rect part;      /* of the kernels: a large one is applied part by part */
    i32 bits_x, bits_y; /* a tile's sides are these powers of two */
    i32 step_x, step_y; /* the outputs that it gives */
    i32 across, down;   /* pairs of tiles in one plane */
    i32 line_bits;      /* a block transforms this power of two of rows or columns */
    i32 twiddles;       /* where they lie in the table */
    i32 of_kernels;     /* transform the kernels, not the tiles */
    i32 is_surveyed, has_negative_weight, may_be_weak;
} gpu_fft_args;

/* ---- march --------------------------------------------------------------------------------- */

enum {
    GPU_MARCH_THREADS = 256,
    GPU_MARCH_GROUP = 16,
    GPU_BOX_LANES = 4,
    GPU_SQUARE_LANES = 5 /* three colours, the guide and its square */
};

typedef struct gpu_march_args {
    gpu_view source, destination;
    gpu_picture picture;
    gpu_planes records; /* of squares: the mean, the spread, and its high word if it needs one */
    gpu_rect rect;      /* the windows to sum */
    gpu_window window;
    gpu_squares squares;
    i32 step, band; /* a block's columns and rows of `rect` */
    i32 round_down, unused;
} gpu_march_args;

/* ---- resample ------------------------------------------------------------------------------ */

enum { GPU_SHRINK_ROWS = 4, GPU_ENLARGE_ROWS = 8, GPU_ENLARGE_TAPS = 8 };

typedef struct gpu_resample_args {
    gpu_view view; /* the source to shrink, or the destination to enlarge into */
    gpu_picture picture;
    gpu_planes planes;
    gpu_window window;
    i32 factor, reach;
    i32 first_row, rows; /* of the shrunk image; a multiple of GPU_SHRINK_ROWS of them */
    i32 weights, unused;
} gpu_resample_args;

/* ---- sector -------------------------------------------------------------------------------- */

typedef struct gpu_sector_args {
    gpu_view source, destination;
    gpu_picture picture;
    gpu_planes pixels, tensor; /* the window is a circle if there are no planes of the tensor */
    gpu_number scale;          /* a power of two that keeps squared differences finite */
    gpu_number side_weight, middle_weight, trace_floor, deviation_floor;
    gpu_number radius, eccentricity, sharpness, zeta, eta;
    i32 reach, skip_nan;
} gpu_sector_args;

/* ---- layers -------------------------------------------------------------------------------- */

typedef struct gpu_layers_args {
    gpu_view depth;
    gpu_picture picture;
    gpu_planes values; /* of the pixels. One more plane of that shape holds their depths */
    gpu_planes slice;  /* one layer's share of them, and its coverage */
    gpu_planes state;  /* the blurred slice, and the running result, which has the same shape */
    gpu_number noise, least_support, least_weight;
    gpu_layout layout;
    gpu_window window;
    float farther, own, nearer, probe_reach;
    i32 is_first, probes;
} gpu_layers_args;

#endif
