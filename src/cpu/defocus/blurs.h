/* The blurs of the layers, made ready for one plane at a time. */
#ifndef SFU_CPU_DEFOCUS_BLURS_H
#define SFU_CPU_DEFOCUS_BLURS_H

#include "cpu/defocus/layers_simd.h"
#include "cpu/tile/tiles.h"

typedef struct sfu_blurs sfu_blurs;

/* For patches up to `tile`, of doubles if `is_double`. */
sfu_status sfu_blurs_create(const sfu_cpu *cpu, const sfu_operation *operation, sfu_size tile,
                            bool is_double, sfu_blurs **blurs, sfu_error *error);
void sfu_blurs_destroy(sfu_blurs *blurs);

size_t sfu_blurs_scratch_bytes(const sfu_blurs *blurs);

typedef struct sfu_blurring {
    int blur, kernel;
    bool is_tame;   /* see sfu_spread. Always so for integer samples */
    int64_t pixels; /* at most this many are not 0 */
    sfu_patch patch;
    void *source; /* from the corner of the first output's window */
    void *destination, *scratch;
} sfu_blurring;

/* Fills a patch, on the calling thread. False if memory ran out. */
bool sfu_blurs_run(const sfu_blurs *blurs, const sfu_blurring *blurring);

#endif
