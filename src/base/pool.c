#include "base/pool.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/system.h"

#define POLL_NANOSECONDS 20000000

/* A batch in progress. It lives on its caller's stack. */
typedef struct running_batch {
    const sfu_batch *batch;
    atomic_int_fast64_t next_task, tasks_done;
    atomic_bool cancelled;
    int joined, working; /* counts of the pool's threads, guarded by their lock */
    struct running_batch *next;
} running_batch;

struct sfu_worker {
    running_batch *run;
    int index; /* 0 is the caller */
};

/* The threads of one process. After a fork they are gone and the lock may be held for ever, so the
 * child leaves this set alone and starts a new one. */
typedef struct thread_set {
    pid_t process;
    struct thread_set *inherited;
    pthread_mutex_t lock;
    pthread_cond_t posted, finished;
    running_batch *batches;
    bool closing;
    int started;
    pthread_t ids[];
} thread_set;

struct sfu_pool {
    int threads;
    _Atomic(thread_set *) started;
};

int sfu_worker_index(const sfu_worker *worker) {
    return worker->index;
}

bool sfu_worker_is_cancelled(sfu_worker *worker) {
    running_batch *run = worker->run;
    const sfu_batch *batch = run->batch;
    if (worker->index == 0 && batch->poll && !run->cancelled &&
        batch->poll(batch->user, (double)run->tasks_done / (double)batch->tasks))
        run->cancelled = true;
    return run->cancelled;
}

static void take_tasks(sfu_worker *worker) {
    running_batch *run = worker->run;
    while (!sfu_worker_is_cancelled(worker)) {
        int64_t task = run->next_task++;
        if (task >= run->batch->tasks)
            return;
        run->batch->work(run->batch->user, task, worker);
        run->tasks_done++;
    }
}

static running_batch *batch_with_room(const thread_set *threads) {
    for (running_batch *each = threads->batches; each; each = each->next)
        if (each->joined + 1 < each->batch->workers && each->next_task < each->batch->tasks &&
            !each->cancelled)
            return each;
    return NULL;
}

static void *thread_main(void *argument) {
    thread_set *threads = argument;
    pthread_mutex_lock(&threads->lock);
    while (!threads->closing) {
        running_batch *found = batch_with_room(threads);
        if (!found) {
            pthread_cond_wait(&threads->posted, &threads->lock);
            continue;
        }
        sfu_worker worker = {found, ++found->joined};
        found->working++;
        pthread_mutex_unlock(&threads->lock);
        take_tasks(&worker);
        pthread_mutex_lock(&threads->lock);
        if (--found->working == 0)
            pthread_cond_broadcast(&threads->finished);
    }
    pthread_mutex_unlock(&threads->lock);
    return NULL;
}

/* NULL if memory ran out. */
static thread_set *threads_of_this_process(sfu_pool *pool) {
    pid_t process = getpid();
    thread_set *seen = pool->started;
    if (seen && seen->process == process)
        return seen;
    thread_set *fresh = malloc(sizeof *fresh + (size_t)pool->threads * sizeof(pthread_t));
    if (!fresh)
        return NULL;
    *fresh = (thread_set){.process = process,
                          .inherited = seen,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .posted = PTHREAD_COND_INITIALIZER,
                          .finished = PTHREAD_COND_INITIALIZER};
    if (atomic_compare_exchange_strong(&pool->started, &seen, fresh))
        return fresh;
    free(fresh);
    return seen;
}

static void post(thread_set *threads, running_batch *run, int helpers) {
    pthread_mutex_lock(&threads->lock);
    while (threads->started < helpers &&
           sfu_thread_start(&threads->ids[threads->started], thread_main, threads))
        threads->started++;
    run->next = threads->batches;
    threads->batches = run;
    pthread_mutex_unlock(&threads->lock);
    for (int i = 0; i < helpers; i++)
        pthread_cond_signal(&threads->posted);
}

/* Takes the batch off the list, and keeps polling until the last thread has left it. */
static void withdraw(thread_set *threads, sfu_worker *worker) {
    running_batch *run = worker->run;
    pthread_mutex_lock(&threads->lock);
    running_batch **link = &threads->batches;
    while (*link != run)
        link = &(*link)->next;
    *link = run->next;
    while (run->working) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += POLL_NANOSECONDS;
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
        if (pthread_cond_timedwait(&threads->finished, &threads->lock, &until) == 0)
            continue;
        pthread_mutex_unlock(&threads->lock);
        sfu_worker_is_cancelled(worker);
        pthread_mutex_lock(&threads->lock);
    }
    pthread_mutex_unlock(&threads->lock);
}

bool sfu_pool_run(sfu_pool *pool, const sfu_batch *batch) {
    running_batch run = {.batch = batch};
    sfu_worker worker = {&run, 0};
    int helpers = (batch->workers < pool->threads ? batch->workers : pool->threads) - 1;
    thread_set *threads = helpers > 0 ? threads_of_this_process(pool) : NULL;
    if (threads)
        post(threads, &run, helpers);
    take_tasks(&worker);
    if (threads)
        withdraw(threads, &worker);
    return !run.cancelled;
}

sfu_pool *sfu_pool_create(int threads) {
    sfu_pool *pool = calloc(1, sizeof *pool);
    if (pool)
        pool->threads = threads;
    return pool;
}

int sfu_pool_threads(const sfu_pool *pool) {
    return pool->threads;
}

void sfu_pool_destroy(sfu_pool *pool) {
    if (!pool)
        return;
    thread_set *threads = pool->started;
    if (threads && threads->process == getpid()) {
        pthread_mutex_lock(&threads->lock);
        threads->closing = true;
        pthread_cond_broadcast(&threads->posted);
        pthread_mutex_unlock(&threads->lock);
        for (int i = 0; i < threads->started; i++)
            pthread_join(threads->ids[i], NULL);
        pthread_cond_destroy(&threads->posted);
        pthread_cond_destroy(&threads->finished);
        pthread_mutex_destroy(&threads->lock);
    }
    while (threads) {
        thread_set *inherited = threads->inherited;
        free(threads);
        threads = inherited;
    }
    free(pool);
}
