/* What this folder's host code and kernels agree on (see common/arguments.h). */

/* One group's channels: three places for the guide, then three for the colours. */
enum { GPU_FIT_CHANNELS = 3, GPU_FIT_INPUTS = 2 * GPU_FIT_CHANNELS };

/* Both kinds of planes start with the weights. Moments go on with I, the lower triangle of I I and,
 * unless the colours guide themselves, p and I p. Fits go on with a, b and perhaps mean(p). */
typedef struct gpu_guided_args {
    gpu_view source, guide, destination;
    gpu_format format;
    gpu_planes in, out;
    gpu_number epsilon, guide_white;
    i32 guides, colours, is_self; /* as in sfu_fit_shape */
    i32 first_guide, first_colour;
    i32 skips_nan;
} gpu_guided_args;
