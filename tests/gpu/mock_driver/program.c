/* One program as host code. The build names its file and its precision. */
#include "cuda_host.h"

/* clang-format off */
#include "gpu/drivers/cuda_prelude.h"
#include "gpu/common/arguments.h"
#include "gpu/common/arithmetic.h"
#include "gpu/common/pixels.h"
#include "gpu/common/pixel4.h"
/* clang-format on */

/* Beside each kernel goes what a driver reads from a module: the size of its arguments, and how to
 * pass them. The prelude's own macro still declares the kernel. */
#define DESCRIBE(kernel, arguments)                                                                \
    static void JOIN(call, kernel)(void *const *buffers, const void *args) {                       \
        kernel(buffers[0], buffers[1], buffers[2], buffers[3], buffers[4], buffers[5],             \
               *(const arguments *)args);                                                          \
    }                                                                                              \
    __global__ const mock_kernel JOIN(mock, kernel) = {JOIN(call, kernel), sizeof(arguments)};

#undef KERNEL
#define KERNEL(name, arguments)                                                                    \
    KERNEL_HEAD(name, arguments);                                                                  \
    DESCRIBE(WITH_PRECISION(name), arguments)                                                      \
    KERNEL_HEAD(name, arguments)

#include PROGRAM_FILE
