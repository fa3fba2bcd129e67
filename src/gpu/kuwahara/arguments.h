/* What this folder's host code and kernels agree on (see common/arguments.h). */

/* As sfu_quadrant. */
typedef struct gpu_squares {
    i32 side, first, second, guide;
} gpu_squares;

typedef struct gpu_squares_args {
    gpu_view source;
    gpu_format format;
    gpu_planes planes;
    gpu_number unit; /* by which the sums are scaled */
    gpu_rect rect;
    gpu_squares squares;
    i32 guides, unused; /* the guide's channels */
} gpu_squares_args;

typedef struct gpu_sliding_squares_args {
    gpu_sliding_args sliding;
    gpu_planes records; /* each square's mean, its spread, and the spread's high word if needed */
    gpu_squares squares;
} gpu_sliding_squares_args;

typedef struct gpu_sector_args {
    gpu_view source, destination;
    gpu_format format;
    gpu_planes pixels, tensor; /* the window is a circle if there are no planes of the tensor */
    gpu_planes taps;           /* the pixels, or the pyramid of blocks: see block_offset */
    gpu_number scale;          /* a power of two that keeps squared differences finite */
    gpu_number side_weight, middle_weight, trace_floor, least_anisotropy, deviation_floor;
    gpu_number radius, eccentricity, sharpness, zeta, eta;
    gpu_number max_contrast, split_factor; /* the factor is that of level 0 */
    gpu_number contrast_scale;             /* takes a colour's scaled variance to a contrast */
    gpu_number own_weight;
    i32 reach, top_level, cell, unused;
} gpu_sector_args;
