#include "base/system.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef _WIN32

#include <malloc.h>
#include <windows.h>

int sfu_usable_cores(void) {
    DWORD_PTR allowed = 0, present = 0;
    if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present) && allowed != present)
        return __builtin_popcountll(allowed);
    return (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

bool sfu_thread_start(pthread_t *thread, void *(*run)(void *), void *argument) {
    /* The shared context's threads outlive a FreeLibrary, so their code must too. */
    HMODULE module;
    GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       (const char *)run, &module);
    return pthread_create(thread, NULL, run, argument) == 0;
}

void *sfu_aligned_alloc(size_t alignment, size_t bytes) {
    return _aligned_malloc(bytes, alignment);
}

void sfu_aligned_free(void *memory) {
    _aligned_free(memory);
}

void *sfu_addresses_reserve(size_t bytes) {
    return VirtualAlloc(NULL, bytes, MEM_RESERVE, PAGE_NOACCESS);
}

void sfu_addresses_release(void *start, size_t bytes) {
    (void)bytes;
    VirtualFree(start, 0, MEM_RELEASE);
}

void *sfu_library_open(const char *file, char *reason, size_t reason_size) {
    /* The flag leaves out the current folder, where anyone may have put a file of that name. */
    HMODULE library = LoadLibraryExA(file, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    if (!library)
        snprintf(reason, reason_size, "%s: Windows error %lu", file, GetLastError());
    return library;
}

void *sfu_library_symbol(void *library, const char *name) {
    return (void *)GetProcAddress(library, name);
}

void sfu_library_close(void *library) {
    FreeLibrary(library);
}

#else

#include <dlfcn.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* As on Windows. musl's threads would get 128 kB, and those of macOS 512 kB. */
#define LEAST_STACK_BYTES (1 << 20)

int sfu_usable_cores(void) {
#ifdef CPU_COUNT_S
    cpu_set_t sets[8]; /* the kernel refuses a mask narrower than the machine */
    if (sched_getaffinity(0, sizeof sets, sets) == 0)
        return CPU_COUNT_S(sizeof sets, sets);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int)online : 1;
}

bool sfu_thread_start(pthread_t *thread, void *(*run)(void *), void *argument) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    size_t stack_bytes = 0;
    pthread_attr_getstacksize(&attributes, &stack_bytes);
    if (stack_bytes < LEAST_STACK_BYTES)
        pthread_attr_setstacksize(&attributes, LEAST_STACK_BYTES);

    /* A thread inherits the mask. Faults and a profiler's ticks must still reach it. */
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGPROF);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    bool started = pthread_create(thread, &attributes, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

void *sfu_aligned_alloc(size_t alignment, size_t bytes) {
    void *memory;
    return posix_memalign(&memory, alignment, bytes) == 0 ? memory : NULL;
}

void sfu_aligned_free(void *memory) {
    free(memory);
}

void *sfu_addresses_reserve(size_t bytes) {
    void *start = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

void sfu_addresses_release(void *start, size_t bytes) {
    munmap(start, bytes);
}

void *sfu_library_open(const char *file, char *reason, size_t reason_size) {
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        snprintf(reason, reason_size, "%s", dlerror());
    return library;
}

void *sfu_library_symbol(void *library, const char *name) {
    return dlsym(library, name);
}

void sfu_library_close(void *library) {
    dlclose(library);
}

#endif
