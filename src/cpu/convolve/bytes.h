/* Writing 8-bit sums straight to the destination wherever they only need rounding. */
#ifndef SFU_CPU_CONVOLVE_BYTES_H
#define SFU_CPU_CONVOLVE_BYTES_H

#include "cpu/tile/planes.h"

typedef struct sfu_byte_writer {
    const sfu_planes *planes;

    /* Makes the sums of one plane along part of the span: rounded to bytes, or as floats. */
    void (*make)(void *user, int plane, sfu_span part, bool bytes, void *to);
    void *user;
    void *rows[SFU_MAX_PLANES];
} sfu_byte_writer;

/* Takes its rows, for spans up to `width` pixels. */
void sfu_byte_writer_set_up(sfu_byte_writer *writer, int32_t width, sfu_arena *arena);

void sfu_write_bytes(const sfu_byte_writer *writer, sfu_span span);

#endif
