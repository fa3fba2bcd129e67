/* What this folder's host code and kernels agree on (see common/arguments.h). */

typedef struct gpu_formula_args {
    gpu_view source, input, destination;
    gpu_format format;
    gpu_number threshold;
    i32 reverses, unused; /* the source is subtracted from the input */
} gpu_formula_args;
