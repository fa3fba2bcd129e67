/* Counts, caps and fails the allocations and thread starts of the whole program. */
#ifndef TESTS_FAULTS_ALLOCATOR_H
#define TESTS_FAULTS_ALLOCATOR_H

#include <stdbool.h>
#include <stddef.h>

#define MEGABYTE ((size_t)1 << 20)

typedef struct faults {
    long fail_at;   /* this request fails, counted from 1; 0 for none */
    bool then_all;  /* and so does each one after it */
    size_t ceiling; /* of the bytes taken while watched; 0 for none */
} faults;

typedef struct usage {
    long requests, failed, failed_threads;
    long leaked; /* blocks */
    size_t peak; /* bytes */
} usage;

void allocator_watch(faults plan);
usage allocator_stop(void);

#endif
