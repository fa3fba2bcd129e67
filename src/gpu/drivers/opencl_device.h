/* OpenCL's devices. Compiling is slow, so each one's context and programs last as long as the
 * process, and all connections to it share them. */
#ifndef SFU_GPU_DRIVERS_OPENCL_DEVICE_H
#define SFU_GPU_DRIVERS_OPENCL_DEVICE_H

#include <pthread.h>

#include "gpu/drivers/driver.h"
#include "gpu/drivers/library.h"
#include "gpu/drivers/opencl_api.h"

typedef struct sfu_opencl_functions {
    SFU_OPENCL_FUNCTIONS(SFU_FUNCTION_MEMBER)
} sfu_opencl_functions;

/* Filled in by sfu_opencl_start. */
extern sfu_opencl_functions sfu_cl;

sfu_status sfu_opencl_status(int32_t result, const char *call, sfu_error *error);

#define CALL(error, function, ...) sfu_opencl_status(sfu_cl.function(__VA_ARGS__), #function, error)

typedef struct sfu_opencl_device {
    ocl_device id;
    pthread_mutex_t building; /* guards the next two */
    ocl_context context;
    ocl_program programs[SFU_PROGRAM_COUNT];
    pthread_mutex_t lock; /* guards the buffers, and kernels' arguments until they are queued */
    struct sfu_opencl_buffer *buffers;
} sfu_opencl_device;

/* The driver's `start` and `describe`. */
sfu_status sfu_opencl_start(int *count, sfu_error *error);
sfu_status sfu_opencl_describe(int index, sfu_gpu_properties *properties, sfu_error *error);

/* Makes the device's context, unless it has one. */
sfu_status sfu_opencl_open(int index, sfu_opencl_device **opened, sfu_error *error);

/* Compiles one of sfu_gpu_programs, unless that has been done. */
sfu_status sfu_opencl_program(sfu_opencl_device *device, int index, ocl_program *program,
                              sfu_error *error);

/* The most threads that the device runs in a one-dimensional block. */
size_t sfu_opencl_most_threads(ocl_device id);

#endif
