/* What this folder's host code and kernels agree on (see common/arguments.h). */

/* The most samples that a thread sorts in its registers. */
enum { GPU_MOST_SORTED = 49 };

enum { GPU_BYTE_LEVELS = 256 };

/* A list of pixels is the x and the row of each, in the plan's table. */
typedef struct gpu_rank_args {
    gpu_planes in, out;
    i32 area;
    i32 edge;  /* the pixels that enter a window as it moves down a row; as many leave */
    i32 rows;  /* that one thread slides down */
    i32 depth; /* the slices in `in` */
    i32 unused;
    i32 offsets[GPU_MOST_SORTED]; /* in the planes, of a small window's pixels */
} gpu_rank_args;
