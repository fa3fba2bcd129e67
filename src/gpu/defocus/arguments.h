/* What this folder's host code and kernels agree on (see common/arguments.h). */

typedef struct gpu_layers_args {
    gpu_view depth, matte;
    gpu_format format;
    gpu_planes values; /* of the pixels. Two more planes of that shape hold depths and matte */
    gpu_planes slice;  /* one layer's share of them, and its coverage */
    gpu_planes state;  /* the blurred slice, and the running result, which has the same shape */
    gpu_number noise, least_support, least_weight, least_tap_weight;
    gpu_layout layout;
    gpu_window window;
    float farther, layer, nearer; /* for a fill: its three shares, times its depth */
    float radius, subject_radius_end;
    i32 is_fill, has_matte, taps;
} gpu_layers_args;
