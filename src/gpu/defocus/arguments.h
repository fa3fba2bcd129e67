/* What this folder's host code and kernels agree on (see common/arguments.h). */

typedef struct gpu_layers_args {
    gpu_view depth;
    gpu_format format;
    gpu_planes values; /* of the pixels. One more plane of that shape holds their depths */
    gpu_planes slice;  /* one layer's share of them, and its coverage */
    gpu_planes state;  /* the blurred slice, and the running result, which has the same shape */
    gpu_number noise, least_support, least_weight;
    gpu_layout layout;
    gpu_window window;
    float farther, layer, nearer, probe_reach;
    i32 is_first, probes;
} gpu_layers_args;
