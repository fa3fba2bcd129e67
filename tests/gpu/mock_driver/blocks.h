/* Running a grid on one host thread, with a fibre for each thread of a block. */
#ifndef TESTS_GPU_STANDIN_BLOCKS_H
#define TESTS_GPU_STANDIN_BLOCKS_H

#include <stddef.h>

enum { STANDIN_MOST_THREADS = 1024 };

typedef struct standin_kernel {
    void (*call)(void *const *buffers, const void *arguments);
    size_t arguments_size;
} standin_kernel;

typedef struct standin_grid {
    const standin_kernel *kernel;
    unsigned blocks, threads, shared_size;
    void *buffers[6];
    void *arguments;
} standin_grid;

void standin_run_grid(const standin_grid *grid);

/* What kernels see. Grids and blocks have one dimension. */
extern struct standin_index { unsigned x; } threadIdx, blockIdx, blockDim;
extern unsigned char (*standin_shared)[];
void standin_barrier(int line);

/* Just so many bytes, aligned as CUDA's are, and NaN throughout. */
void *standin_allocate(size_t bytes);

__attribute__((format(printf, 1, 2))) _Noreturn void standin_abort(const char *format, ...);

#endif
