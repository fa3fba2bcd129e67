/* What this folder's host code and kernels agree on (see common/arguments.h). */

enum {
    GPU_FFT_MAX_BITS = 10,
    GPU_RANGE_SIZE = 4, /* reals for each pair of tiles */
    GPU_PEAK_ROWS = 32,
    GPU_SINGLE_EXPONENTS = 256,
    GPU_DOUBLE_EXPONENTS = 2048
};

/* Two tiles side by side are the real and the imaginary part of one transform. */
typedef struct gpu_fft_args {
    gpu_planes in, out;
    gpu_format format;
    gpu_layout layout;
    gpu_window window;
    gpu_rect part;      /* of the kernels: a large one is applied part by part */
    i32 bits_x, bits_y; /* log2 of a tile's sides */
    i32 step_x, step_y; /* the outputs of one tile */
    i32 across, down;   /* pairs of tiles in one plane */
    i32 line_bits;      /* log2 of the rows or columns that a block transforms */
    i32 twiddles;       /* the offset of the twiddle factors in the table */
    i32 of_kernels;     /* transform the kernels, not the tiles */
    i32 has_ranges, has_negative_weight, may_be_ill_conditioned;
} gpu_fft_args;
