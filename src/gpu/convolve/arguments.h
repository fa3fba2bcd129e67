/* What this folder's host code and kernels agree on (see common/arguments.h). */

enum {
    GPU_RUN = 16,   /* outputs of one thread, one below the other */
    GPU_CHUNK = 16, /* the side of the part of a kernel that one tile serves */
    GPU_TILE_WIDTH = 32,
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
    gpu_format format;
    gpu_number offset;
    gpu_window window;
} gpu_bytes_args;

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
