/* Rows of 8-bit levels in any type, for kernels that take many. */
#ifndef TESTS_KERNELS_LEVELS_H
#define TESTS_KERNELS_LEVELS_H

#include "cpu/tile/tiles.h"
#include "ops/harness.h"

/* The rows of one test, to be freed together. */
static guarded held[72];
static size_t held_count;

/* Levels from 0 to 255. Only rows that are not bytes have slack. */
static inline void *levels(sfu_type type, size_t count, rng *r) {
    guarded *row = &held[held_count++];
    *row = row_create(count * sfu_type_size(type) + (type == SFU_U8 ? 0 : SFU_SLACK), r);
    for (size_t i = 0; i < count; i++)
        row_set(row->data, type, i, random_one_in(r, 3) ? 255 : random_int(r, 0, 255));
    return row->data;
}

static inline void finish(size_t wrong, const char *kernel, bool bytes) {
    CHECK_THAT(!wrong, "%s%s", kernel, bytes ? " of bytes" : "");
    while (held_count > 0)
        guarded_free(&held[--held_count]);
}

#endif
