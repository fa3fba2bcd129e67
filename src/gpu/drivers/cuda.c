/* CUDA, through its driver API. Work runs in the device's primary context, so pointers and streams
 * are shared with whatever else the process uses; the caller's current context is put back. */
#include <stdio.h>

#include "gpu/drivers/cuda_api.h"
#include "gpu/drivers/driver.h"
#include "gpu/drivers/library.h"

#ifndef SFU_NVCC_MAJOR
#define SFU_NVCC_MAJOR 0
#define SFU_OLDEST_ARCHITECTURE 0
#endif

static struct { SFU_CUDA_FUNCTIONS(SFU_FUNCTION_MEMBER) } cuda;

struct sfu_connection {
    int index, device;
    cuda_context context;
    cuda_module modules[SFU_PROGRAM_COUNT];
};

struct sfu_queue {
    sfu_connection *connection;
    cuda_stream stream, current; /* its own, and the one in use since `begin` */
    cuda_event ended;
};

static sfu_status status_of(unsigned result, const char *call, sfu_error *error) {
    if (result == 0)
        return SFU_OK;
    if (result == SFU_CUDA_ERROR_OUT_OF_MEMORY)
        return SFU_FAIL(error, SFU_ERROR_MEMORY, "out of GPU memory (in %s)", call);
    const char *text = NULL;
    if (result == SFU_CUDA_ERROR_NO_DEVICE)
        text = "the driver finds no GPU";
    else if (result == SFU_CUDA_ERROR_NOT_INITIALIZED)
        text = "the driver cannot start, as happens after a fork if the parent used CUDA";
    else if (result == SFU_CUDA_ERROR_STUB_LIBRARY)
        text = "the libcuda.so.1 that was found is the toolkit's stub, not a driver";
    else if (result == SFU_CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
        text = "the driver is too old for these kernels; update it";
    else if (result == SFU_CUDA_ERROR_NO_BINARY_FOR_GPU)
        text = "the kernels were not built for this GPU; see SFUMATO_CUDA_ARCHITECTURES";
    else if (cuda.cuGetErrorString(result, &text) != 0 || !text)
        text = "unknown error";
    return SFU_FAIL(error, SFU_ERROR_DEVICE, "%s (CUDA error %u in %s)", text, result, call);
}

static sfu_status pop_context(sfu_status status) {
    cuda_context popped;
    cuda.cuCtxPopCurrent_v2(&popped);
    return status;
}

#define CALL(error, function, ...) status_of(cuda.function(__VA_ARGS__), #function, error)

/* Makes the call with the connection's context current. */
#define CALL_IN(connection, error, function, ...)                                                  \
    (CALL(error, cuCtxPushCurrent_v2, (connection)->context) == SFU_OK                             \
         ? pop_context(CALL(error, function, __VA_ARGS__))                                         \
         : SFU_ERROR_DEVICE)

static cuda_address address_of(const void *pointer) {
    return (cuda_address)(uintptr_t)pointer;
}

static sfu_status start(int *count, sfu_error *error) {
    static const char *const names[] = {SFU_CUDA_FUNCTIONS(SFU_FUNCTION_NAME)};
    if (!sfu_gpu_programs[0].image)
        return SFU_FAIL(error, SFU_ERROR_DEVICE, "this build has no CUDA kernels, which need nvcc");
    SFU_TRY(sfu_load_functions(SFU_CUDA_LIBRARY, names, SFU_COUNT(names), &cuda, error));
    int version = 0;
    SFU_TRY(CALL(error, cuDriverGetVersion, &version));
    if (version / 1000 < SFU_NVCC_MAJOR)
        return SFU_FAIL(error, SFU_ERROR_DEVICE,
                        "the driver is too old: it supports CUDA %d.%d, and this build needs %d",
                        version / 1000, version % 1000 / 10, SFU_NVCC_MAJOR);
    SFU_TRY(CALL(error, cuInit, 0));
    SFU_TRY(CALL(error, cuDeviceGetCount, count));
    return status_of(*count > 0 ? 0 : SFU_CUDA_ERROR_NO_DEVICE, "cuDeviceGetCount", error);
}

static sfu_status describe(int index, sfu_gpu_properties *properties, sfu_error *error) {
    int device, major, minor, units;
    size_t memory;
    char name[128] = "";
    SFU_TRY(CALL(error, cuDeviceGet, &device, index));
    SFU_TRY(CALL(error, cuDeviceGetName, name, sizeof name - 1, device));
    SFU_TRY(CALL(error, cuDeviceTotalMem_v2, &memory, device));
    SFU_TRY(CALL(error, cuDeviceGetAttribute, &major,
                 SFU_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    SFU_TRY(CALL(error, cuDeviceGetAttribute, &minor,
                 SFU_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
    SFU_TRY(CALL(error, cuDeviceGetAttribute, &units, SFU_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                 device));
    *properties = (sfu_gpu_properties){
        .memory = memory, .largest_buffer = memory, .units = units, .has_double = true};
    snprintf(properties->description, sizeof properties->description, "%s, sm_%d%d, %zu MiB", name,
             major, minor, memory >> 20);
    if (10 * major + minor < SFU_OLDEST_ARCHITECTURE)
        properties->why_unusable = "it is older than any GPU that the kernels were built for";
    return SFU_OK;
}

static sfu_status open_connection(int index, sfu_connection *connection, sfu_error *error) {
    connection->index = index;
    SFU_TRY(CALL(error, cuDeviceGet, &connection->device, index));
    return CALL(error, cuDevicePrimaryCtxRetain, &connection->context, connection->device);
}

static void close_connection(sfu_connection *connection) {
    for (int i = 0; i < SFU_PROGRAM_COUNT; i++)
        if (connection->modules[i])
            (void)CALL_IN(connection, NULL, cuModuleUnload, connection->modules[i]);
    cuda.cuDevicePrimaryCtxRelease_v2(connection->device);
}

static sfu_status allocate(sfu_connection *connection, sfu_gpu_memory kind, size_t bytes,
                           void **address, sfu_error *error) {
    if (kind == SFU_PINNED)
        return CALL_IN(connection, error, cuMemAllocHost_v2, address, bytes);
    cuda_address allocated = 0;
    SFU_TRY(CALL_IN(connection, error, cuMemAlloc_v2, &allocated, bytes));
    *address = (void *)(uintptr_t)allocated;
    return SFU_OK;
}

static void free_memory(sfu_connection *connection, sfu_gpu_memory kind, void *address) {
    if (kind == SFU_PINNED)
        (void)CALL_IN(connection, NULL, cuMemFreeHost, address);
    else
        (void)CALL_IN(connection, NULL, cuMemFree_v2, address_of(address));
}

static bool owns_byte(sfu_connection *connection, uintptr_t address) {
    int index = -1;
    return CALL_IN(connection, NULL, cuPointerGetAttribute, &index,
                   SFU_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address) == SFU_OK &&
           index == connection->index;
}

/* A bad address in a kernel would make CUDA unusable for the rest of the process. */
static bool owns(sfu_connection *connection, sfu_extent extent) {
    return owns_byte(connection, extent.first) && owns_byte(connection, extent.end - 1);
}

static void synchronize(sfu_connection *connection) {
    if (cuda.cuCtxPushCurrent_v2(connection->context) == 0) {
        cuda.cuCtxSynchronize();
        pop_context(SFU_OK);
    }
}

static sfu_status find(sfu_connection *connection, const sfu_gpu_entry *entry,
                       sfu_gpu_function *function, sfu_error *error) {
    cuda_module module = connection->modules[entry->program];
    if (!module)
        SFU_TRY(CALL_IN(connection, error, cuModuleLoadData, &module,
                        sfu_gpu_programs[entry->program].image));
    connection->modules[entry->program] = module;
    cuda_function found = NULL;
    SFU_TRY(CALL_IN(connection, error, cuModuleGetFunction, &found, module, entry->symbol));
    function->handle = found;
    return CALL_IN(connection, error, cuFuncGetAttribute, &function->most_threads,
                   SFU_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, found);
}

static void close_queue(sfu_queue *queue) {
    if (queue->ended)
        (void)CALL_IN(queue->connection, NULL, cuEventDestroy_v2, queue->ended);
    (void)CALL_IN(queue->connection, NULL, cuStreamDestroy_v2, queue->stream);
}

/* The stream waits for the default stream, where callers that pass none produce their pixels. */
static sfu_status open_queue(sfu_connection *connection, sfu_queue *queue, sfu_error *error) {
    queue->connection = connection;
    SFU_TRY(CALL_IN(connection, error, cuStreamCreate, &queue->stream, SFU_CU_STREAM_DEFAULT));
    sfu_status status =
        CALL_IN(connection, error, cuEventCreate, &queue->ended, SFU_CU_EVENT_DISABLE_TIMING);
    if (status != SFU_OK)
        close_queue(queue);
    return status;
}

/* A graph would keep the addresses of scratch memory that later runs reuse or free, and an event
 * that it has captured cannot be waited for again. */
static sfu_status check_stream(sfu_connection *connection, void *stream, sfu_error *error) {
    unsigned capture = SFU_CU_STREAM_CAPTURE_STATUS_NONE;
    SFU_TRY(CALL_IN(connection, error, cuStreamIsCapturing, stream, &capture));
    if (capture != SFU_CU_STREAM_CAPTURE_STATUS_NONE)
        return SFU_INVALID(
            error, "the stream is capturing a CUDA graph, which a filter cannot be part of");
    return SFU_OK;
}

static sfu_status begin(sfu_queue *queue, void *stream, sfu_error *error) {
    queue->current = stream ? stream : queue->stream;
    return CALL_IN(queue->connection, error, cuStreamWaitEvent, queue->current, queue->ended, 0);
}

static sfu_status upload(sfu_queue *queue, void *device, const void *host, size_t bytes,
                         sfu_error *error) {
    return CALL_IN(queue->connection, error, cuMemcpyHtoDAsync_v2, address_of(device), host, bytes,
                   queue->current);
}

static sfu_status download(sfu_queue *queue, void *host, const void *device, size_t bytes,
                           sfu_error *error) {
    return CALL_IN(queue->connection, error, cuMemcpyDtoHAsync_v2, host, address_of(device), bytes,
                   queue->current);
}

static sfu_status launch(sfu_queue *queue, const sfu_gpu_launch *what, sfu_error *error) {
    void *parameters[GPU_BUFFERS + 1];
    for (int i = 0; i < GPU_BUFFERS; i++)
        parameters[i] = (void *)&what->buffers[i];
    parameters[GPU_BUFFERS] = (void *)what->arguments;
    return CALL_IN(queue->connection, error, cuLaunchKernel, what->function, what->blocks, 1, 1,
                   what->threads, 1, 1, what->shared_bytes, queue->current, parameters, NULL);
}

static sfu_status end(sfu_queue *queue, sfu_error *error) {
    return CALL_IN(queue->connection, error, cuEventRecord, queue->ended, queue->current);
}

static sfu_status wait_for(sfu_queue *queue, sfu_error *error) {
    return CALL_IN(queue->connection, error, cuEventSynchronize, queue->ended);
}

const sfu_gpu_driver sfu_driver_cuda = {
    .connection_size = sizeof(sfu_connection),
    .queue_size = sizeof(sfu_queue),
    .start = start,
    .describe = describe,
    .open = open_connection,
    .close = close_connection,
    .allocate = allocate,
    .free = free_memory,
    .owns = owns,
    .synchronize = synchronize,
    .find = find,
    .open_queue = open_queue,
    .close_queue = close_queue,
    .check_stream = check_stream,
    .begin = begin,
    .upload = upload,
    .download = download,
    .launch = launch,
    .end = end,
    .wait = wait_for,
};
