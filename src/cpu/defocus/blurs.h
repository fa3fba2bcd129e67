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

typedef struct sfu_blur_task {
    int blur, kernel; /* indices into the layers' blurs, and into that blur's kernels */
    bool suits_fft;   /* see sfu_plane_range; always true unless samples may be non-finite */
    int64_t nonzero;  /* at most this many inputs are not 0 */
    sfu_patch patch;  /* of the outputs */
    void *source;     /* the top left corner of the first output's window */
    void *destination, *scratch;
} sfu_blur_task;

/* False if memory ran out. */
bool sfu_blurs_run(const sfu_blurs *blurs, const sfu_blur_task *task);

#endif
