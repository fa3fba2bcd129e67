/* One program as host code. The build names its file and its precision. */
#include "cuda_host.h"

/* clang-format off */
#include "gpu/drivers/cuda_prelude.h"
#include "gpu/common/arguments.h"
#include "gpu/common/arithmetic.h"
#include "gpu/common/pixels.h"
#include "gpu/common/pixel4.h"
/* clang-format on */

/* Beside each kernel goes what a driver reads from a module: the size of its arguments, how to
 * pass them, and its launch bound. The prelude's own macro still declares the kernel. */
#define DESCRIBE(kernel, arguments, threads)                                                       \
    static void JOIN(call, kernel)(void *const *buffers, const void *args) {                       \
        kernel(buffers[0], buffers[1], buffers[2], buffers[3], buffers[4], buffers[5],             \
               *(const arguments *)args);                                                          \
    }                                                                                              \
    __global__ const mock_kernel JOIN(mock, kernel) = {JOIN(call, kernel), sizeof(arguments),      \
                                                       threads};

#undef KERNEL
#undef BOUNDED_KERNEL
#define KERNEL(name, arguments) BOUNDED_KERNEL(name, arguments, MOCK_MOST_THREADS, 1)
#define BOUNDED_KERNEL(name, arguments, threads, blocks)                                           \
    KERNEL_HEAD(name, arguments, );                                                                \
    DESCRIBE(WITH_PRECISION(name), arguments, threads)                                             \
    KERNEL_HEAD(name, arguments, )

#include PROGRAM_FILE
