#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define POLL_NANOSECONDS 20000000

/* A batch in progress. It lives on its caller's stack. */
typedef struct ticket {
    const sfu_batch *batch;
    atomic_int_fast64_t next_task, tasks_done;
    atomic_bool cancelled;
    int joined, working; /* of the crew, under its lock */
    struct ticket *next;
} ticket;

struct sfu_worker {
    ticket *ticket;
    int worker; /* 0 is the caller */
};

/* The threads of one process. After a fork they are gone and the lock may be held for ever, so the
 * child leaves this behind and gathers a new crew. */
typedef struct crew {
    pid_t process;
    struct crew *inherited;
    pthread_mutex_t lock;
    pthread_cond_t posted, finished;
    ticket *tickets;
    bool closing;
    int started;
    pthread_t threads[];
} crew;

struct sfu_pool {
    int threads;
    _Atomic(crew *) crew;
};

int sfu_usable_cores(void) {
#ifdef CPU_COUNT_S
    cpu_set_t sets[8]; /* the kernel refuses a mask narrower than the machine */
    if (sched_getaffinity(0, sizeof sets, sets) == 0)
        return CPU_COUNT_S(sizeof sets, sets);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int)online : 1;
}

bool sfu_worker_is_cancelled(sfu_worker *shift) {
    ticket *own = shift->ticket;
    const sfu_batch *batch = own->batch;
    if (shift->worker == 0 && batch->poll && !own->cancelled &&
        batch->poll(batch->user, (double)own->tasks_done / (double)batch->tasks))
        own->cancelled = true;
    return own->cancelled;
}

static void work_shift(sfu_worker *shift) {
    ticket *own = shift->ticket;
    while (!sfu_worker_is_cancelled(shift)) {
        int64_t task = own->next_task++;
        if (task >= own->batch->tasks)
            return;
        own->batch->work(own->batch->user, shift->worker, task, shift);
        own->tasks_done++;
    }
}

static ticket *open_ticket(const crew *team) {
    for (ticket *each = team->tickets; each; each = each->next)
        if (each->joined + 1 < each->batch->workers && each->next_task < each->batch->tasks &&
            !each->cancelled)
            return each;
    return NULL;
}

static void *serve(void *argument) {
    crew *team = argument;
    pthread_mutex_lock(&team->lock);
    while (!team->closing) {
        ticket *found = open_ticket(team);
        if (!found) {
            pthread_cond_wait(&team->posted, &team->lock);
            continue;
        }
        sfu_worker shift = {found, ++found->joined};
        found->working++;
        pthread_mutex_unlock(&team->lock);
        work_shift(&shift);
        pthread_mutex_lock(&team->lock);
        if (--found->working == 0)
            pthread_cond_broadcast(&team->finished);
    }
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

/* NULL if memory ran out. */
static crew *current_crew(sfu_pool *pool) {
    pid_t process = getpid();
    crew *seen = pool->crew;
    if (seen && seen->process == process)
        return seen;
    crew *fresh = malloc(sizeof *fresh + (size_t)pool->threads * sizeof(pthread_t));
    if (!fresh)
        return NULL;
    *fresh = (crew){.process = process,
                    .inherited = seen,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .posted = PTHREAD_COND_INITIALIZER,
                    .finished = PTHREAD_COND_INITIALIZER};
    if (atomic_compare_exchange_strong(&pool->crew, &seen, fresh))
        return fresh;
    free(fresh);
    return seen;
}

/* Signals meant for the process belong to the program's own threads; faults stay deliverable. */
static void start_threads(crew *team, int wanted) {
    if (team->started >= wanted)
        return;
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGPROF);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    while (team->started < wanted &&
           pthread_create(&team->threads[team->started], NULL, serve, team) == 0)
        team->started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void post(crew *team, ticket *own, int helpers) {
    pthread_mutex_lock(&team->lock);
    start_threads(team, helpers);
    own->next = team->tickets;
    team->tickets = own;
    pthread_mutex_unlock(&team->lock);
    for (int i = 0; i < helpers; i++)
        pthread_cond_signal(&team->posted);
}

/* Takes the ticket down, and keeps polling until its last helper has left. */
static void withdraw(crew *team, sfu_worker *shift) {
    ticket *own = shift->ticket;
    pthread_mutex_lock(&team->lock);
    ticket **link = &team->tickets;
    while (*link != own)
        link = &(*link)->next;
    *link = own->next;
    while (own->working) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += POLL_NANOSECONDS;
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
        if (pthread_cond_timedwait(&team->finished, &team->lock, &until) == 0)
            continue;
        pthread_mutex_unlock(&team->lock);
        sfu_worker_is_cancelled(shift);
        pthread_mutex_lock(&team->lock);
    }
    pthread_mutex_unlock(&team->lock);
}

bool sfu_pool_run(sfu_pool *pool, const sfu_batch *batch) {
    ticket own = {.batch = batch};
    sfu_worker shift = {&own, 0};
    int helpers = (batch->workers < pool->threads ? batch->workers : pool->threads) - 1;
    crew *team = helpers > 0 ? current_crew(pool) : NULL;
    if (team)
        post(team, &own, helpers);
    work_shift(&shift);
    if (team)
        withdraw(team, &shift);
    return !own.cancelled;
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
    crew *team = pool->crew;
    if (team && team->process == getpid()) {
        pthread_mutex_lock(&team->lock);
        team->closing = true;
        pthread_cond_broadcast(&team->posted);
        pthread_mutex_unlock(&team->lock);
        for (int i = 0; i < team->started; i++)
            pthread_join(team->threads[i], NULL);
        pthread_cond_destroy(&team->posted);
        pthread_cond_destroy(&team->finished);
        pthread_mutex_destroy(&team->lock);
    }
    while (team) {
        crew *inherited = team->inherited;
        free(team);
        team = inherited;
    }
    free(pool);
}
