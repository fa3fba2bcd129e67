/* What CUDA and OpenCL each provide: memory, copies and launches. A driver knows no filter. */
#ifndef SFU_GPU_DRIVERS_DRIVER_H
#define SFU_GPU_DRIVERS_DRIVER_H

#include "base/error.h"
#include "base/view.h"
#include "gpu/drivers/programs.h"

enum {
    GPU_BUFFERS = 6,          /* addresses that each kernel takes */
    GPU_SHARED_LIMIT = 32768, /* bytes of shared memory that OpenCL guarantees */
    GPU_LEAST_THREADS = 32    /* a block is a power of two from this size up */
};

/* Each driver defines these for itself. The caller allocates and zeroes them. */
typedef struct sfu_connection sfu_connection; /* to one device: its context and loaded kernels */
typedef struct sfu_queue sfu_queue; /* work that runs in order; for one thread at a time */

typedef struct sfu_gpu_properties {
    char description[192];
    const char *why_unusable; /* why it cannot be used, or NULL */
    uint64_t memory, largest_buffer;
    int units; /* multiprocessors */
    bool has_double;
} sfu_gpu_properties;

typedef struct sfu_gpu_function {
    void *handle;
    int most_threads;
} sfu_gpu_function;

typedef struct sfu_gpu_launch {
    void *function;
    uint32_t blocks, threads, shared_bytes;
    const void *const *buffers; /* GPU_BUFFERS device addresses, or NULLs */
    const void *arguments;
    size_t arguments_size;
} sfu_gpu_launch;

/* Pinned memory is host memory that the device can copy while it computes. */
typedef enum sfu_gpu_memory { SFU_ON_DEVICE, SFU_PINNED } sfu_gpu_memory;

typedef struct sfu_gpu_driver {
    size_t connection_size, queue_size;

    /* Loads the driver and counts its devices, of which there is at least one. It is called by one
     * thread at a time, and never again once it has succeeded. */
    sfu_status (*start)(int *count, sfu_error *error);
    sfu_status (*describe)(int index, sfu_gpu_properties *properties, sfu_error *error);

    sfu_status (*open)(int index, sfu_connection *connection, sfu_error *error);
    void (*close)(sfu_connection *connection); /* its work must have ended */

    sfu_status (*allocate)(sfu_connection *connection, sfu_gpu_memory kind, size_t bytes,
                           void **address, sfu_error *error);
    void (*free)(sfu_connection *connection, sfu_gpu_memory kind, void *address);
    bool (*owns)(sfu_connection *connection, sfu_extent extent);

    /* Waits for everything on the device. */
    void (*synchronize)(sfu_connection *connection);

    /* Compiles or loads its program on first use. For one thread at a time in each connection. */
    sfu_status (*find)(sfu_connection *connection, const sfu_gpu_entry *entry,
                       sfu_gpu_function *function, sfu_error *error);

    sfu_status (*open_queue)(sfu_connection *connection, sfu_queue *queue, sfu_error *error);
    void (*close_queue)(sfu_queue *queue);

    /* Fails if work cannot be queued on this stream of the caller's. */
    sfu_status (*check_stream)(sfu_connection *connection, void *stream, sfu_error *error);

    /* Work is queued between `begin` and `end`. It goes on the caller's stream if there is one, and
     * follows the queue's earlier work either way. `wait` returns when the work up to `end` is
     * done. */
    sfu_status (*begin)(sfu_queue *queue, void *stream, sfu_error *error);
    sfu_status (*upload)(sfu_queue *queue, void *device, const void *host, size_t bytes,
                         sfu_error *error);
    sfu_status (*download)(sfu_queue *queue, void *host, const void *device, size_t bytes,
                           sfu_error *error);
    sfu_status (*launch)(sfu_queue *queue, const sfu_gpu_launch *launch, sfu_error *error);
    sfu_status (*end)(sfu_queue *queue, sfu_error *error);
    sfu_status (*wait)(sfu_queue *queue, sfu_error *error);
} sfu_gpu_driver;

extern const sfu_gpu_driver sfu_driver_cuda, sfu_driver_opencl;

#endif
