/* Memory that lies against a page which faults when it is touched. */
#ifndef TESTS_SUPPORT_GUARDED_H
#define TESTS_SUPPORT_GUARDED_H

#include <stdbool.h>
#include <stddef.h>

/* What fresh memory is filled with. As a float of either size it is NaN. */
#define GUARDED_FILL 0xff

typedef struct guarded {
    void *data;
    size_t size;
    unsigned char *mapping;
    size_t mapping_size;
} guarded;

/* The fault comes just past the last byte if `at_end`, and otherwise just before the first. */
guarded guarded_create(size_t size, bool at_end);

/* Fails a check if anything was written on the side that has no fault. */
void guarded_free(guarded *memory);

#endif
