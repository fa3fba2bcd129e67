/* What a test can ask of the stand-in for CUDA's driver, beyond the driver's own functions.
 *
 * The stand-in runs the real kernels, compiled as host code with the CUDA prelude. It is strict
 * where a driver is, and stricter where a driver would only misbehave: misuse ends the process.
 * Device memory cannot be touched by the host, and streams keep only the order that CUDA promises.
 *
 * The environment variables STANDIN_DRIVER_VERSION, STANDIN_INIT_ERROR, STANDIN_DEVICES and
 * STANDIN_CAPABILITY change what it reports. */
#ifndef TESTS_GPU_STANDIN_H
#define TESTS_GPU_STANDIN_H

#include <stddef.h>

#define STANDIN_API __attribute__((visibility("default")))

typedef struct standin_counts {
    long objects; /* contexts, modules, streams, events and allocations that exist now */
    size_t device_bytes, most_device_bytes; /* the second since it was last asked for */
    long calls, copies, launches;           /* so far; calls that can be made to fail */
    long queued;                            /* and not yet run */
    int largest_block;                      /* since it was last asked for */
} standin_counts;

STANDIN_API standin_counts standin_count(void);

/* Makes the call that lies so many ahead fail with `error`; 0 is the next, and -1 none. */
STANDIN_API void standin_fail(long calls_ahead, unsigned error);

STANDIN_API void standin_limit_memory(size_t bytes);

/* Of a block, as a kernel's registers would. */
STANDIN_API void standin_limit_threads(unsigned threads);

/* Says that this stream is capturing a graph, or with NULL that none is. */
STANDIN_API void standin_capture(void *stream);

#endif
