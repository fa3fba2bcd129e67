/* What this folder's host code and kernels agree on (see common/arguments.h). */

typedef struct gpu_formula_args {
    gpu_view source, input, destination;
    gpu_format format;
    i32 reverses, unused; /* the source is subtracted from the input */
} gpu_formula_args;

/* The names are those of ops/highlights.h. */
typedef struct gpu_highlights_args {
    gpu_view source, destination, density, near_density, depth;
    gpu_format format;
    gpu_number bright_start, bright_end, threshold, lamp_density, area_density, gain;
    gpu_number radius; /* as a multiple of the least that gets the whole gain */
    i32 density_ratio, has_depths;
} gpu_highlights_args;
