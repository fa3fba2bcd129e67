/* The blurs of the layers, each done by whichever method the planner picks for its kernel. */
#ifndef SFU_CPU_DEFOCUS_BLURS_H
#define SFU_CPU_DEFOCUS_BLURS_H

#include "cpu/kernels/real/layers.h"
#include "cpu/tiles.h"

typedef struct sfu_blurs sfu_blurs;

/* For patches up to `tile`, of doubles if `wide`. */
sfu_status sfu_blurs_create(const sfu_cpu *cpu, const sfu_layers *layers, sfu_size tile, bool wide,
                            sfu_blurs **blurs, sfu_error *error);
void sfu_blurs_destroy(sfu_blurs *blurs);

/* Fills a patch, on the calling thread. `source` starts at the corner of the first output's window,
 * and holds all the others. False if memory ran out. */
bool sfu_blurs_run(const sfu_blurs *blurs, int blur, int kernel, sfu_patch patch, void *source,
                   void *destination);

#endif
