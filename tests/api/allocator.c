#include "api/allocator.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

/* The linker sends each call of NAME to __wrap_NAME, and of __real_NAME to the C library. */
#define WRAPPED(type, name, ...)                                                                   \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

static faults planned;
static atomic_bool watching;
static atomic_long requests, failed, failed_threads, blocks, bytes, peak;

void allocator_watch(faults plan) {
    planned = plan;
    requests = failed = failed_threads = blocks = bytes = peak = 0;
    watching = true;
}

usage allocator_stop(void) {
    watching = false;
    return (usage){requests, failed, failed_threads, blocks, peak};
}

static bool is_granted(double size) {
    if (!watching)
        return true;
    long number = ++requests;
    if (number != planned.fail_at && !(planned.then_all && number > planned.fail_at) &&
        !(planned.ceiling && (double)bytes + size > (double)planned.ceiling))
        return true;
    failed++;
    errno = ENOMEM;
    return false;
}

static void *count(void *block, long sign) {
    if (block && watching) {
        blocks += sign;
        long change = sign * (long)malloc_usable_size(block);
        long now = atomic_fetch_add(&bytes, change) + change, seen = atomic_load(&peak);
        while (now > seen && !atomic_compare_exchange_weak(&peak, &seen, now))
            continue;
    }
    return block;
}

/* Fresh memory is filled, so that code which relies on its being zero gives a wrong result. */
static void *soil(void *block, size_t size) {
    if (block && watching && size <= 4 * MEGABYTE)
        memset(block, 0xff, size);
    return count(block, 1);
}

WRAPPED(void *, malloc, size_t size) {
    return is_granted(size) ? soil(__real_malloc(size), size) : NULL;
}

WRAPPED(void *, calloc, size_t number, size_t size) {
    return is_granted((double)number * size) ? count(__real_calloc(number, size), 1) : NULL;
}

WRAPPED(void *, realloc, void *block, size_t size) {
    return is_granted(size) ? count(__real_realloc(count(block, -1), size), 1) : NULL;
}

WRAPPED(void *, aligned_alloc, size_t alignment, size_t size) {
    return is_granted(size) ? soil(__real_aligned_alloc(alignment, size), size) : NULL;
}

WRAPPED(int, posix_memalign, void **block, size_t alignment, size_t size) {
    int status = is_granted(size) ? __real_posix_memalign(block, alignment, size) : ENOMEM;
    if (status == 0)
        soil(*block, size);
    return status;
}

WRAPPED(void, free, void *block) {
    __real_free(count(block, -1));
}

WRAPPED(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
        void *(*start)(void *), void *argument) {
    if (is_granted(0))
        return __real_pthread_create(thread, attributes, start, argument);
    failed_threads++;
    return EAGAIN;
}
