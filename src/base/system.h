/* All that differs between Linux, macOS and Windows. Threads are POSIX's on each of them. */
#ifndef SFU_BASE_SYSTEM_H
#define SFU_BASE_SYSTEM_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#if defined _WIN32
#define SFU_CUDA_LIBRARY "nvcuda.dll"
#define SFU_OPENCL_LIBRARY "OpenCL.dll"
#elif defined __APPLE__
#define SFU_CUDA_LIBRARY "libcuda.dylib"
#define SFU_OPENCL_LIBRARY "/System/Library/Frameworks/OpenCL.framework/OpenCL"
#else
#define SFU_CUDA_LIBRARY "libcuda.so.1"
#define SFU_OPENCL_LIBRARY "libOpenCL.so.1"
#endif

/* Has a function's format checked. For MinGW's GCC, `printf` would mean Microsoft's dialect. */
#if defined _WIN32 && !defined __clang__
#define SFU_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#else
#define SFU_PRINTF(text, first) __attribute__((format(printf, text, first)))
#endif

/* How many cores this process may run on. */
int sfu_usable_cores(void);

/* Starts a thread that has enough stack, and that takes none of the program's signals. */
bool sfu_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* `alignment` is a power of two. NULL if memory ran out. */
void *sfu_aligned_alloc(size_t alignment, size_t bytes);
void sfu_aligned_free(void *memory);

/* A range of addresses with no memory behind it, or NULL. */
void *sfu_addresses_reserve(size_t bytes);
void sfu_addresses_release(void *start, size_t bytes);

/* Opens a shared library. On failure it returns NULL, and writes the cause to `reason`. */
void *sfu_library_open(const char *file, char *reason, size_t reason_size);
void *sfu_library_symbol(void *library, const char *name);
void sfu_library_close(void *library);

#endif
