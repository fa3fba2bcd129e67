/* Splitting a tile into depth layers and compositing them. ops/layers.h has the formulas. */
#ifndef SFU_CPU_DEFOCUS_LAYERS_SIMD_H
#define SFU_CPU_DEFOCUS_LAYERS_SIMD_H

#include "cpu/simd/isa.h"
#include "ops/layers.h"

/* Kernels work on whole vectors, so a row may be overrun up to a multiple of this many reals. */
enum { SFU_PATCH_LANES = SFU_MAX_VECTOR_BYTES / sizeof(float) };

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

/* The planes of the outputs' own depth, of T and of W. */
typedef struct sfu_outputs {
    const void *depth;
    void *transmittance, *weight;
} sfu_outputs;

/* A point spread function: a kernel rotated 180°, in reals. Its rows end in a vector of zeros. */
typedef struct sfu_psf {
    sfu_patch shape;
    void *weights;
} sfu_psf;

typedef struct sfu_plane_range {
    bool suits_fft; /* all are finite, and even the smallest is far above a transform's noise */
    bool has_negative;
} sfu_plane_range;

typedef struct sfu_layers_kernels {
    /* Unlike the others, this writes nothing outside the patch. */
    void (*fill)(sfu_patch patch, double value, void *plane);

    /* Clamps a row of the prepared map to [-1, 1], and makes NaN 0. */
    void (*clamp_depths)(void *depths, int32_t count);

    /* Clamps the matte to [0, 1], makes NaN 0, and gives the bounds of what is left above 0. */
    sfu_bin (*clamp_matte)(sfu_patch patch, void *matte);
    void (*purity)(sfu_patch patch, const void *matte, void *purity);

    /* Writes f to `subject`, in `count` planes, wherever the matte is above 0. */
    void (*separate_subject)(const sfu_layers *layers, sfu_patch patch, const void *depth,
                             const void *matte, int count, void *const values[],
                             void *const subject[]);

    sfu_plane_range (*scan_range)(sfu_patch patch, const void *plane);

    /* Finds the bounds of each bin's pixels. `bins` start out zeroed. */
    void (*bin_depths)(const sfu_layers *layers, sfu_patch patch, const void *depth,
                       sfu_bin bins[]);

    /* These write m, b, and m times the values. The first returns how many m are not 0. */
    int64_t (*membership)(const sfu_layer *layer, sfu_patch patch, const void *depth,
                          void *membership);
    void (*behind)(const sfu_layer *layer, sfu_patch patch, const void *depth, void *behind);
    void (*multiply)(sfu_patch patch, const void *factors, const void *values, void *products);

    /* The correlation of a plane that is nearly all zeros, as the sum of a point spread function
     * for each pixel that is not. `source` starts at the corner of the first output's window. */
    void (*scatter)(const sfu_psf *psf, sfu_patch patch, const void *source, void *destination);

    /* Writes the means of 2x2 pixels to a patch of half the size. With `factors`, the pixels are
     * first multiplied by those, and must be finite. `pitch` is that of both. */
    void (*shrink)(sfu_patch half, const void *source, const void *factors, ptrdiff_t pitch,
                   void *means);

    /* Enlarges bilinearly by 2. `half` starts one small pixel above and left of the first output's,
     * and `odd` says on which axes that output is the second of its two. `rows` has room for two.
     */
    void (*enlarge)(sfu_patch patch, const void *half, ptrdiff_t half_pitch, sfu_point odd,
                    void *rows, void *destination);

    /* Turns M into g, and updates T and W. Without `behind`, M + B is taken to be `support`, or M
     * if that is more. Returns whether any g is not 0. */
    bool (*compute_gains)(const sfu_layer *layer, sfu_patch patch, sfu_outputs outputs,
                          const void *behind, double support, void *coverage);

    /* The same for the subject's share of the outlines, whose values are f. */
    void (*compute_subject_gains)(sfu_patch patch, sfu_outputs outputs, const void *matte,
                                  void *gains);

    /* The bounds of the outputs that a fill serves; and its m, and its g from M. */
    sfu_bin (*find_open)(const sfu_fill *fill, sfu_patch patch, sfu_outputs outputs);
    int64_t (*fill_membership)(const sfu_fill *fill, sfu_patch patch, const void *depth,
                               void *membership);
    bool (*compute_fill_gains)(const sfu_fill *fill, sfu_patch patch, sfu_outputs outputs,
                               void *coverage);

    /* V += g C, where C is raised to 0 unless it may be negative. */
    void (*add)(sfu_patch patch, const void *gains, const void *blurred, bool may_be_negative,
                void *sums);

    /* Adds the output's own pixel, and divides V by W, in `count` planes. */
    void (*finish)(sfu_patch patch, sfu_outputs outputs, int count, void *const values[],
                   void *const sums[]);

    /* Zeroes every value that is no larger than `noise`. */
    void (*zero_noise)(sfu_patch patch, void *plane);
} sfu_layers_kernels;

SFU_DECLARE_REAL_KERNELS(layers)

#endif
