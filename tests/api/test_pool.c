/* The thread pool. Its tallies are plain integers, so ThreadSanitizer sees any missing order. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/pool.h"
#include "base/system.h"
#include "support/check.h"
#include "support/random.h"

enum { THREADS = 4, CALLERS = 3, MOST_TASKS = 200 };

typedef struct tally {
    int done[MOST_TASKS];
    int by_worker[THREADS];
    int workers, polls, cancel_at;
    pthread_t caller;
} tally;

static void work(void *user, int64_t task, sfu_worker *thread) {
    int worker = sfu_worker_index(thread);
    tally *t = user;
    if (!CHECK(worker >= 0 && worker < t->workers && worker < THREADS))
        return;
    t->done[task]++;
    t->by_worker[worker]++;
    if (task % 16 == 0)
        sched_yield();
    sfu_worker_is_cancelled(thread);
}

static bool poll_tally(void *user, double fraction) {
    tally *t = user;
    CHECK(pthread_equal(pthread_self(), t->caller) && fraction >= 0 && fraction <= 1);
    return ++t->polls == t->cancel_at;
}

static void *call_often(void *pool) {
    static atomic_int callers;
    rng r = {.state = callers++};
    for (int round = 0; round < 150; round++) {
        tally t = {.workers = random_int(&r, 1, THREADS + 2), .caller = pthread_self()};
        t.cancel_at = random_one_in(&r, 3) ? random_int(&r, 1, 20) : -1;
        sfu_batch batch = {random_size(&r, 1, MOST_TASKS), t.workers, work, poll_tally, &t};
        bool finished = sfu_pool_run(pool, &batch);
        CHECK(finished == (t.cancel_at < 0 || t.polls < t.cancel_at));
        int total = 0;
        for (int task = 0; task < batch.tasks; task++) {
            CHECK(finished ? t.done[task] == 1 : t.done[task] <= 1);
            total += t.done[task];
        }
        for (int worker = 0; worker < THREADS; worker++)
            total -= t.by_worker[worker];
        CHECK(total == 0);
    }
    return NULL;
}

/* It returns only if all the threads really run at once. */
static void meet(void *user, int64_t task, sfu_worker *worker) {
    (void)task, (void)worker;
    atomic_int *arrived = user;
    ++*arrived;
    while (*arrived < THREADS)
        sched_yield();
}

static void test_affinity(void) {
#ifdef CPU_SET
    cpu_set_t before, one;
    if (sched_getaffinity(0, sizeof before, &before) != 0)
        return;
    CHECK(sfu_usable_cores() == CPU_COUNT(&before));
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    if (sched_setaffinity(0, sizeof one, &one) == 0)
        CHECK(sfu_usable_cores() == 1);
    sched_setaffinity(0, sizeof before, &before);
#endif
}

int main(void) {
    sfu_pool *pool = sfu_pool_create(THREADS);
    if (!CHECK(pool && sfu_pool_threads(pool) == THREADS))
        return check_summary();
    atomic_int arrived = 0;
    CHECK(sfu_pool_run(pool, &(sfu_batch){THREADS, THREADS, meet, .user = &arrived}));

    pthread_t callers[CALLERS];
    int started = 0;
    while (started < CALLERS && CHECK(!pthread_create(&callers[started], NULL, call_often, pool)))
        started++;
    while (started > 0)
        pthread_join(callers[--started], NULL);
    sfu_pool_destroy(pool);
    test_affinity();
    return check_summary();
}
