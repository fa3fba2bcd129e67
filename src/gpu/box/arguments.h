/* What this folder's host code and kernels agree on (see common/arguments.h). */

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

enum {
    GPU_SLIDING_THREADS = 256,
    GPU_SLIDING_BLOCKS = 2, /* that run at once on each multiprocessor */
    GPU_RGB_BLOCKS = 3,     /* the same for the kernels that are compiled for RGB */
    GPU_MAX_LANES = 5,
    GPU_SCAN_GROUP = 32,                 /* threads whose totals one thread scans */
    GPU_SCAN_PITCH = GPU_SCAN_GROUP + 4, /* words for a group: those totals, and then their sum */
    GPU_LANE_TOTALS = GPU_SLIDING_THREADS / GPU_SCAN_GROUP * GPU_SCAN_PITCH
};

typedef struct gpu_sliding_args {
    gpu_view source, destination;
    gpu_format format;
    gpu_rect rect; /* the windows to sum */
    gpu_window window;
    i32 step, band; /* a block's columns and rows of `rect` */
    i32 round_down, unused;
} gpu_sliding_args;
