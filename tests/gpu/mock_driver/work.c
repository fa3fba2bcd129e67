#include "work.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct entry {
    work work;
    long number;
    bool is_due;
} entry;

/* In the order of their numbers. */
static entry *entries;
static long count, capacity, last_number;

long work_queue(work what) {
    if (count == capacity) {
        capacity = 2 * capacity + 16;
        entry *grown = realloc(entries, (size_t)capacity * sizeof *entries);
        if (!grown)
            mock_abort("out of memory");
        entries = grown;
    }
    entries[count++] = (entry){what, ++last_number, false};
    return last_number;
}

static void make_due(long number) {
    for (long i = 0; i < count; i++)
        entries[i].is_due |= entries[i].number == number;
}

/* Stops at the previous entry of the same stream, whose own predecessors are marked in turn. */
static void make_predecessors_due(long index) {
    stream_id stream = entries[index].work.stream;
    if (entries[index].work.awaited)
        make_due(entries[index].work.awaited);
    for (long i = index - 1; i >= 0; i--) {
        stream_id other = entries[i].work.stream;
        if (other.device != stream.device)
            continue;
        entries[i].is_due |= other.handle == stream.handle ||
                             (stream.kind == LEGACY_STREAM && other.kind == BLOCKING_STREAM) ||
                             (stream.kind == BLOCKING_STREAM && other.kind == LEGACY_STREAM);
        if (other.handle == stream.handle)
            return;
    }
}

static void run(const work *next) {
    if (next->grid.kernel)
        mock_run_grid(&next->grid);
    else if (next->bytes)
        memcpy(next->to, next->from, next->bytes);
    free(next->grid.arguments);
}

void work_finish(long number) {
    make_due(number);
    for (long i = count - 1; i >= 0; i--)
        if (entries[i].is_due)
            make_predecessors_due(i);
    long kept = 0;
    for (long i = 0; i < count; i++)
        if (entries[i].is_due)
            run(&entries[i].work);
        else
            entries[kept++] = entries[i];
    count = kept;
}

/* The stream that was used last goes first. */
void work_finish_device(int device) {
    for (long i = count - 1; i >= 0; i--)
        if (entries[i].work.stream.device == device) {
            work_finish(entries[i].number);
            i = count;
        }
}

long work_pending(void) {
    long pending = 0;
    for (long i = 0; i < count; i++)
        pending += entries[i].work.from != NULL;
    return pending;
}

bool work_uses(const void *memory, size_t size) {
    bool found = false;
    for (long i = 0; i < count; i++) {
        const work *w = &entries[i].work;
        const void *used[8] = {w->to, w->from};
        memcpy(used + 2, w->grid.buffers, sizeof w->grid.buffers);
        for (int k = 0; k < 8; k++)
            found |= (uintptr_t)used[k] - (uintptr_t)memory < size;
    }
    return found;
}
