/* Queued work. It runs only when something waits for it, and then with no more of the earlier work
 * than CUDA promises to have finished, so an order that was never asked for does not hold. */
#ifndef TESTS_GPU_MOCK_DRIVER_WORK_H
#define TESTS_GPU_MOCK_DRIVER_WORK_H

#include <stdbool.h>

#include "blocks.h"

/* The legacy stream and a device's blocking streams each wait for the other's earlier work. */
typedef enum stream_kind { LEGACY_STREAM, BLOCKING_STREAM, NON_BLOCKING_STREAM } stream_kind;

typedef struct stream_id {
    const void *handle;
    stream_kind kind;
    int device;
} stream_id;

/* A launch, a copy, or else a mark in its stream. */
typedef struct work {
    stream_id stream;
    long awaited; /* the number of other work that it follows, or 0 */
    void *to;
    const void *from; /* of a launch, its function */
    size_t bytes;
    mock_grid grid; /* its arguments are freed once it has run */
} work;

/* Gives its number, counted from 1. */
long work_queue(work what);

/* Does nothing if that work has run. */
void work_finish(long number);
void work_finish_device(int device);

/* The launches and copies that have not run. */
long work_pending(void);

bool work_uses(const void *memory, size_t size);

#endif
