/* A pool of threads that serves several callers at once, and starts afresh after a fork. */
#ifndef SFU_BASE_POOL_H
#define SFU_BASE_POOL_H

#include <stdbool.h>
#include <stdint.h>

typedef struct sfu_pool sfu_pool;

/* One thread's part in a batch. */
typedef struct sfu_worker sfu_worker;

typedef struct sfu_batch {
    int64_t tasks;
    int workers; /* at most this many threads take part, the caller's among them */
    void (*work)(void *user, int64_t task, sfu_worker *worker);
    bool (*poll)(void *user, double fraction); /* on the caller's thread; true cancels. Optional */
    void *user;
} sfu_batch;

/* `threads` counts the caller's. They start when first needed. NULL if memory ran out. */
sfu_pool *sfu_pool_create(int threads);
void sfu_pool_destroy(sfu_pool *pool);
int sfu_pool_threads(const sfu_pool *pool);

/* Does every task, unless it is cancelled, and then returns false. If threads cannot be started,
 * the others do their share. */
bool sfu_pool_run(sfu_pool *pool, const sfu_batch *batch);

/* From 0, the caller, to one less than the batch's `workers`. */
int sfu_worker_index(const sfu_worker *worker);

/* Whether the batch was cancelled. On the caller's thread, this polls. */
bool sfu_worker_is_cancelled(sfu_worker *worker);

#endif
