/* Running a grid on one host thread, with a fibre for each thread of a block. */
#ifndef TESTS_GPU_MOCK_DRIVER_BLOCKS_H
#define TESTS_GPU_MOCK_DRIVER_BLOCKS_H

#include <stddef.h>

enum { MOCK_MOST_THREADS = 1024 };

typedef struct mock_kernel {
    void (*call)(void *const *buffers, const void *arguments);
    size_t arguments_size;
    unsigned most_threads;
} mock_kernel;

typedef struct mock_grid {
    const mock_kernel *kernel;
    unsigned blocks, threads, shared_size;
    void *buffers[6];
    void *arguments;
} mock_grid;

void mock_run_grid(const mock_grid *grid);

/* What kernels see. Grids and blocks have one dimension. */
extern struct mock_index { unsigned x; } threadIdx, blockIdx, blockDim;
extern unsigned char (*mock_shared)[];
void mock_barrier(int line);

/* Just so many bytes, aligned as CUDA's are, and NaN throughout. */
void *mock_allocate(size_t bytes);

__attribute__((format(printf, 1, 2))) _Noreturn void mock_abort(const char *format, ...);

#endif
