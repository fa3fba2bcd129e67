/* The layers' blurs, each prepared to correlate one plane of reals on the calling thread. */
#ifndef SFU_CPU_DEFOCUS_BLURS_H
#define SFU_CPU_DEFOCUS_BLURS_H

#include "cpu/defocus/layers_simd.h"
#include "cpu/tile/tiles.h"

typedef struct sfu_blurs sfu_blurs;

/* For patches no larger than `tile`, of doubles if `is_double`. */
sfu_status sfu_blurs_create(const sfu_cpu *cpu, const sfu_operation *operation, sfu_size tile,
                            bool is_double, sfu_blurs **blurs, sfu_error *error);
void sfu_blurs_destroy(sfu_blurs *blurs);

size_t sfu_blurs_scratch_bytes(const sfu_blurs *blurs);

/* How far one blur reads, and the most that any does, before folding. */
sfu_point sfu_blur_reach(const sfu_blurs *blurs, int index);
int32_t sfu_blurs_reach(const sfu_blurs *blurs);

typedef struct sfu_blur_task {
    const sfu_blurs *blurs;
    int blur, kernel; /* indices into the layers' blurs, and into that blur's kernels */
    sfu_patch patch;  /* of the outputs */
    sfu_point corner; /* where the first output lies in the image */
    void *scratch;
    void *products; /* a plane like the source, for its product with the factors */
} sfu_blur_task;

/* Blurs `source`, times `factors` unless that is NULL. Both start at the top left corner of the
 * first output's window, and at most `nonzero` of the products are not 0. `suits_fft` is as in
 * sfu_plane_range. Returns false if memory ran out. */
bool sfu_blur_plane(const sfu_blur_task *task, void *source, const void *factors, int64_t nonzero,
                    bool suits_fft, void *destination);

#endif
