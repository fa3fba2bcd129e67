/* What a test can ask of the mock CUDA driver, beyond the driver's own functions.
 *
 * The mock driver runs the real kernels, compiled as host code with the CUDA prelude. It is strict
 * where a driver is, and stricter where a driver would only misbehave: misuse ends the process.
 * Device memory cannot be touched by the host, and streams keep only the order that CUDA promises.
 *
 * The environment variables MOCK_DRIVER_VERSION, MOCK_INIT_ERROR, MOCK_DEVICES and
 * MOCK_CAPABILITY change what it reports. */
#ifndef TESTS_GPU_MOCK_DRIVER_H
#define TESTS_GPU_MOCK_DRIVER_H

#include <stddef.h>

#define MOCK_API __attribute__((visibility("default")))

typedef struct mock_counts {
    long objects; /* contexts, modules, streams, events and allocations that exist now */
    size_t device_bytes, most_device_bytes; /* the second since it was last asked for */
    long calls, copies, launches;           /* so far; calls that can be made to fail */
    long queued;                            /* and not yet run */
    int largest_block;                      /* since it was last asked for */
} mock_counts;

MOCK_API mock_counts mock_count(void);

/* Makes the call that lies so many ahead fail with `error`; 0 is the next, and -1 none. */
MOCK_API void mock_fail(long calls_ahead, unsigned error);

MOCK_API void mock_limit_memory(size_t bytes);

/* Of a block, as a kernel's registers would. */
MOCK_API void mock_limit_threads(unsigned threads);

/* Says that this stream is capturing a graph, or with NULL that none is. */
MOCK_API void mock_capture(void *stream);

#endif
