/* What this folder's host code and kernels agree on (see common/arguments.h). */

enum {
    GPU_RUN = 16,   /* outputs of one thread, one below the other */
    GPU_CHUNK = 16, /* the side of the part of a kernel that one tile serves */
    GPU_TILE_WIDTH = 32,
    GPU_TILE_PITCH = GPU_TILE_WIDTH + GPU_CHUNK
};

typedef struct gpu_correlate_args {
    gpu_planes in, out;
    gpu_layout layout;
    gpu_window window;
    i32 colours, unused;
} gpu_correlate_args;

enum { GPU_BYTE_ROWS = 8 };

typedef struct gpu_byte_planes_args {
    gpu_view view; /* the source to load, or the destination to store into */
    gpu_format format;
    gpu_planes planes;
    gpu_window window;
    float offset;
    i32 unused;
} gpu_byte_planes_args;

enum { GPU_FUSED_PITCH = 256 };

typedef struct gpu_fused_args {
    gpu_view source, destination;
    gpu_format format;
    gpu_window window;
    i32 step, across; /* a block's columns of outputs, and the blocks side by side */
    i32 row_weights;  /* of a separable kernel: their offset in the table */
    float offset;
    float unit; /* a mean's weight for one sample */
    i32 unused;
} gpu_fused_args;

enum { GPU_SHRINK_ROWS = 4, GPU_ENLARGE_ROWS = 8, GPU_ENLARGE_TAPS = 8 };

typedef struct gpu_resample_args {
    gpu_view view; /* the source to shrink, or the destination to enlarge into */
    gpu_format format;
    gpu_planes planes;
    gpu_window window;
    i32 factor, reach;
    i32 first_row, rows; /* of the shrunk image; a multiple of GPU_SHRINK_ROWS of them */
    i32 weights, unused;
} gpu_resample_args;
