/* Slicing a tile into depth layers and stacking them again. ops/layers.h has the formulas. */
#ifndef SFU_CPU_DEFOCUS_LAYERS_SIMD_H
#define SFU_CPU_DEFOCUS_LAYERS_SIMD_H

#include "cpu/simd/isa.h"
#include "ops/layers.h"

/* Kernels work on whole vectors, so a row may be overrun up to a multiple of this many reals. */
#define SFU_LAYER_LANES 8

/* The depth where there is no pixel. It is nearer than every layer, so it belongs to none. */
#define SFU_NO_PIXEL 4.0

/* A rectangle of reals. All planes of a tile have the same pitch. */
typedef struct sfu_patch {
    int32_t width, height;
    ptrdiff_t pitch;
} sfu_patch;

/* Bin 2i holds the depths of exactly layer i, and bin 2i + 1 those between it and the next. */
#define SFU_MAX_BINS (4 * SFU_MAX_BLURS)

/* The bounds of a bin's pixels within a patch. With none, `right` is 0. */
typedef struct sfu_bin {
    int32_t left, top, right, bottom;
} sfu_bin;

/* T and W, and the depth of the outputs themselves. */
typedef struct sfu_stack {
    const void *depth;
    void *clear, *weight;
} sfu_stack;

/* A kernel turned half round, in reals. Its rows end in a vector of zeros. */
typedef struct sfu_stamp {
    sfu_patch shape;
    void *weights;
} sfu_stamp;

/* What a plane's values are like. */
typedef struct sfu_spread {
    bool is_tame; /* finite, and so near in size that a transform's noise is lost in the least */
    bool has_negative;
} sfu_spread;

typedef struct sfu_layers_kernels {
    /* This one never overruns. */
    void (*fill)(sfu_patch patch, double value, void *plane);

    /* Clamps a row of the prepared map. */
    void (*clean_depths)(void *depths, int32_t count);

    /* Turns a row of smoothsteps into the factors for its colours. */
    void (*highlight)(const sfu_layers *layers, const void *depths, void *factors, int32_t count);

    sfu_spread (*survey)(sfu_patch patch, const void *plane);

    /* Widens `bins`, which start out zeroed. */
    void (*sort)(const sfu_layers *layers, sfu_patch patch, const void *depth, sfu_bin bins[]);

    /* Write m, which returns how many pixels have any; b; and m times the values. */
    int64_t (*members)(const sfu_layer *layer, sfu_patch patch, const void *depth, void *members);
    void (*behind)(const sfu_layer *layer, sfu_patch patch, const void *depth, void *behind);
    void (*multiply)(sfu_patch patch, const void *factors, const void *values, void *products);

    /* The correlation of a plane that is nearly all zeros, by adding up the others' stamps.
     * `source` starts at the corner of the first output's window. */
    void (*scatter)(const sfu_stamp *stamp, sfu_patch patch, const void *source, void *destination);

    /* Turns M into g, and updates T and W. Without `behind`, M + B is taken to be `support`, or M
     * if that is more. Returns whether any g is not 0. */
    bool (*weigh)(const sfu_layer *layer, sfu_patch patch, sfu_stack stack, const void *behind,
                  double support, void *coverage);

    /* V += g C, where C is raised to 0 unless it may be negative. */
    void (*add)(sfu_patch patch, const void *gains, const void *blurred, bool may_be_negative,
                void *sums);

    /* The probes, the output's own pixel, and V / W, for `count` planes. */
    void (*finish)(const sfu_layers *layers, sfu_patch patch, sfu_stack stack, int count,
                   void *const values[], void *const sums[]);

    /* Makes 0 of whatever is no more than noise. */
    void (*drop_noise)(sfu_patch patch, void *plane);
} sfu_layers_kernels;

SFU_DECLARE_REAL_KERNELS(layers)

#endif
