/* What this folder's host code and kernels agree on (see common/arguments.h). */

/* A record is a real4 of so many colours, and then the pixel's weight. */
enum { GPU_RECORD_COLOURS = 3 };

typedef struct gpu_bilateral_args {
    gpu_view source, destination;
    gpu_format format;
    gpu_number spatial, range; /* the exponents for a distance of 1 in place and in colour */
    gpu_rect covered;          /* the pixels that have records */
    i32 radius, groups;        /* each group of colours has a plane of records */
} gpu_bilateral_args;
