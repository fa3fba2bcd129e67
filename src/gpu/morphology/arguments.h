/* What this folder's host code and kernels agree on (see common/arguments.h). */

/* Lengthens runs of `from` pixels to `to`, along a row or down a column. */
typedef struct gpu_runs {
    i32 from, to, is_vertical, unused;
} gpu_runs;

/* For loading pixels as keys, and for storing keys as pixels. */
typedef struct gpu_extreme_args {
    gpu_view source, destination;
    gpu_format format;
    gpu_planes keys;
    gpu_runs runs; /* what remains to be done on storing */
    i32 is_greatest, unused;
} gpu_extreme_args;

typedef struct gpu_lengthen_args {
    gpu_planes in, out;
    gpu_runs runs;
} gpu_lengthen_args;

/* The plan's table has the x, row and length of each chord. */
enum { GPU_CHORD_REALS = 3 };

typedef struct gpu_chords_args {
    gpu_planes in, out;
    i32 run;      /* the length of the runs in `in`: at least half of each chord's */
    i32 count;    /* of the chords */
    i32 is_first; /* `out` holds nothing yet */
    i32 depth;    /* the slices in `in` */
} gpu_chords_args;
