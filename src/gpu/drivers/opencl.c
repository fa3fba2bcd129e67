/* OpenCL 1.2. It has buffers but no addresses, so each buffer is identified by a range of
 * reserved, inaccessible host addresses. */
#include <stdlib.h>

#include "base/system.h"
#include "gpu/drivers/opencl_device.h"

typedef struct sfu_opencl_buffer {
    struct sfu_opencl_buffer *next;
    ocl_memory memory;
    char *address;
    size_t bytes;
    sfu_gpu_memory kind;
} buffer;

/* All work goes on one queue: two may not write to one buffer at once. */
struct sfu_connection {
    sfu_opencl_device *device;
    ocl_queue queue;
    int kernel_count;
    ocl_kernel kernels[SFU_KERNEL_COUNT * SFU_PRECISIONS];
};

struct sfu_queue {
    sfu_connection *connection;
    ocl_event ended;
};

static sfu_status open_connection(int index, sfu_connection *connection, sfu_error *error) {
    SFU_TRY(sfu_opencl_open(index, &connection->device, error));
    int32_t result = 0;
    connection->queue = sfu_cl.clCreateCommandQueue(connection->device->context,
                                                    connection->device->id, 0, &result);
    return sfu_opencl_status(result, "clCreateCommandQueue", error);
}

static void synchronize(sfu_connection *connection) {
    sfu_cl.clFinish(connection->queue);
}

static void close_connection(sfu_connection *connection) {
    for (int i = 0; i < connection->kernel_count; i++)
        sfu_cl.clReleaseKernel(connection->kernels[i]);
    sfu_cl.clReleaseCommandQueue(connection->queue);
}

/* ---- Memory -------------------------------------------------------------------------------- */

/* During an allocation, "out of resources" means out of memory. */
static sfu_status memory_status(int32_t result, const char *call, sfu_error *error) {
    return sfu_opencl_status(
        result == SFU_CL_OUT_OF_RESOURCES ? SFU_CL_MEM_OBJECT_ALLOCATION_FAILURE : result, call,
        error);
}

static sfu_status map_pinned(sfu_connection *connection, buffer *made, sfu_error *error) {
    int32_t result = 0;
    made->address = sfu_cl.clEnqueueMapBuffer(connection->queue, made->memory, 1,
                                              SFU_CL_MAP_READ | SFU_CL_MAP_WRITE, 0, made->bytes, 0,
                                              NULL, NULL, &result);
    return memory_status(result, "clEnqueueMapBuffer", error);
}

/* A driver may put off finding a buffer's memory until its first use. One byte written now makes a
 * full device fail here, where smaller pieces can still be tried. */
static sfu_status place_on_device(sfu_connection *connection, buffer *made, sfu_error *error) {
    int32_t result =
        sfu_cl.clEnqueueWriteBuffer(connection->queue, made->memory, 1, 0, 1, "", 0, NULL, NULL);
    SFU_TRY(memory_status(result, "clEnqueueWriteBuffer", error));
    made->address = sfu_addresses_reserve(made->bytes);
    return made->address ? SFU_OK : SFU_NO_MEMORY(error);
}

static sfu_status allocate(sfu_connection *connection, sfu_gpu_memory kind, size_t bytes,
                           void **address, sfu_error *error) {
    buffer *made = malloc(sizeof *made);
    if (!made)
        return SFU_NO_MEMORY(error);
    uint64_t flags = SFU_CL_MEM_READ_WRITE | (kind == SFU_PINNED ? SFU_CL_MEM_ALLOC_HOST_PTR : 0);
    int32_t result = 0;
    *made = (buffer){.bytes = bytes, .kind = kind};
    made->memory = sfu_cl.clCreateBuffer(connection->device->context, flags, bytes, NULL, &result);
    sfu_status status = memory_status(result, "clCreateBuffer", error);
    if (status == SFU_OK)
        status = kind == SFU_PINNED ? map_pinned(connection, made, error)
                                    : place_on_device(connection, made, error);
    if (status != SFU_OK) {
        if (made->memory)
            sfu_cl.clReleaseMemObject(made->memory);
        free(made);
        return status;
    }
    *address = made->address;
    pthread_mutex_lock(&connection->device->lock);
    made->next = connection->device->buffers;
    connection->device->buffers = made;
    pthread_mutex_unlock(&connection->device->lock);
    return SFU_OK;
}

/* The list pointer to the buffer that holds an address. It points to NULL if none does. */
static buffer **link_to(sfu_opencl_device *device, const void *address) {
    buffer **link = &device->buffers;
    while (*link && (uintptr_t)address - (uintptr_t)(*link)->address >= (*link)->bytes)
        link = &(*link)->next;
    return link;
}

static void free_memory(sfu_connection *connection, sfu_gpu_memory kind, void *address) {
    pthread_mutex_lock(&connection->device->lock);
    buffer **link = link_to(connection->device, address), *found = *link;
    if (found)
        *link = found->next;
    pthread_mutex_unlock(&connection->device->lock);
    if (!found)
        return;
    if (kind == SFU_PINNED) {
        sfu_cl.clEnqueueUnmapMemObject(connection->queue, found->memory, found->address, 0, NULL,
                                       NULL);
        synchronize(connection);
    } else {
        sfu_addresses_release(found->address, found->bytes);
    }
    sfu_cl.clReleaseMemObject(found->memory);
    free(found);
}

typedef struct place {
    ocl_memory memory; /* NULL if the address is in no buffer of the device */
    size_t offset, room;
} place;

static place place_of(sfu_connection *connection, const void *address) {
    place result = {0};
    pthread_mutex_lock(&connection->device->lock);
    const buffer *found = *link_to(connection->device, address);
    if (found && found->kind == SFU_ON_DEVICE) {
        size_t offset = (size_t)((const char *)address - found->address);
        result = (place){found->memory, offset, found->bytes - offset};
    }
    pthread_mutex_unlock(&connection->device->lock);
    return result;
}

static bool owns(sfu_connection *connection, sfu_extent extent) {
    return place_of(connection, (void *)extent.first).room >= extent.end - extent.first;
}

/* ---- Kernels ------------------------------------------------------------------------------- */

static sfu_status find(sfu_connection *connection, const sfu_gpu_entry *entry,
                       sfu_gpu_function *function, sfu_error *error) {
    sfu_opencl_device *device = connection->device;
    ocl_program program;
    SFU_TRY(sfu_opencl_program(device, entry->program, &program, error));

    int32_t result = 0;
    ocl_kernel kernel = sfu_cl.clCreateKernel(program, entry->symbol, &result);
    SFU_TRY(sfu_opencl_status(result, "clCreateKernel", error));
    size_t most = 0;
    sfu_status status = CALL(error, clGetKernelWorkGroupInfo, kernel, device->id,
                             SFU_CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL);
    if (status != SFU_OK) {
        sfu_cl.clReleaseKernel(kernel);
        return status;
    }
    connection->kernels[connection->kernel_count++] = kernel;
    most = SFU_MIN(most, sfu_opencl_most_threads(device->id));
    *function = (sfu_gpu_function){kernel, (int)SFU_MIN(most, INT32_MAX)};
    return SFU_OK;
}

/* ---- Queues -------------------------------------------------------------------------------- */

static sfu_status open_queue(sfu_connection *connection, sfu_queue *queue, sfu_error *error) {
    (void)error;
    queue->connection = connection;
    return SFU_OK;
}

static void forget_event(sfu_queue *queue) {
    if (queue->ended)
        sfu_cl.clReleaseEvent(queue->ended);
    queue->ended = NULL;
}

static sfu_status check_stream(sfu_connection *connection, void *stream, sfu_error *error) {
    (void)connection, (void)stream;
    return SFU_INVALID(error, "a stream needs a CUDA device, not an OpenCL one");
}

static sfu_status begin(sfu_queue *queue, void *stream, sfu_error *error) {
    (void)queue, (void)stream, (void)error;
    return SFU_OK;
}

static sfu_status upload(sfu_queue *queue, void *address, const void *host, size_t bytes,
                         sfu_error *error) {
    sfu_connection *connection = queue->connection;
    place to = place_of(connection, address);
    return CALL(error, clEnqueueWriteBuffer, connection->queue, to.memory, 0, to.offset, bytes,
                host, 0, NULL, NULL);
}

static sfu_status download(sfu_queue *queue, void *host, const void *address, size_t bytes,
                           sfu_error *error) {
    sfu_connection *connection = queue->connection;
    place from = place_of(connection, address);
    return CALL(error, clEnqueueReadBuffer, connection->queue, from.memory, 0, from.offset, bytes,
                host, 0, NULL, NULL);
}

static sfu_status set_and_enqueue(sfu_connection *connection, const sfu_gpu_launch *what,
                                  const place places[], sfu_error *error) {
    ocl_kernel kernel = what->function;
    _Alignas(64) uint64_t offsets[8] = {0};
    for (uint32_t i = 0; i < GPU_BUFFERS; i++) {
        offsets[i] = places[i].offset;
        SFU_TRY(CALL(error, clSetKernelArg, kernel, i, sizeof(void *), &places[i].memory));
    }
    SFU_TRY(
        CALL(error, clSetKernelArg, kernel, GPU_BUFFERS, what->arguments_size, what->arguments));
    SFU_TRY(CALL(error, clSetKernelArg, kernel, GPU_BUFFERS + 1, sizeof offsets, offsets));
    SFU_TRY(CALL(error, clSetKernelArg, kernel, GPU_BUFFERS + 2, SFU_MAX(what->shared_bytes, 16),
                 NULL));
    size_t local = what->threads, global = local * what->blocks;
    return CALL(error, clEnqueueNDRangeKernel, connection->queue, kernel, 1, NULL, &global, &local,
                0, NULL, NULL);
}

static sfu_status launch(sfu_queue *queue, const sfu_gpu_launch *what, sfu_error *error) {
    sfu_connection *connection = queue->connection;
    place places[GPU_BUFFERS] = {{0}};
    for (int i = 0; i < GPU_BUFFERS; i++)
        if (what->buffers[i])
            places[i] = place_of(connection, what->buffers[i]);
    pthread_mutex_lock(&connection->device->lock);
    sfu_status status = set_and_enqueue(connection, what, places, error);
    pthread_mutex_unlock(&connection->device->lock);
    return status;
}

static sfu_status end(sfu_queue *queue, sfu_error *error) {
    forget_event(queue);
    SFU_TRY(
        CALL(error, clEnqueueMarkerWithWaitList, queue->connection->queue, 0, NULL, &queue->ended));
    return CALL(error, clFlush, queue->connection->queue);
}

static sfu_status wait_for(sfu_queue *queue, sfu_error *error) {
    return queue->ended ? CALL(error, clWaitForEvents, 1, &queue->ended) : SFU_OK;
}

const sfu_gpu_driver sfu_driver_opencl = {
    .connection_size = sizeof(sfu_connection),
    .queue_size = sizeof(sfu_queue),
    .start = sfu_opencl_start,
    .describe = sfu_opencl_describe,
    .open = open_connection,
    .close = close_connection,
    .allocate = allocate,
    .free = free_memory,
    .owns = owns,
    .synchronize = synchronize,
    .find = find,
    .open_queue = open_queue,
    .close_queue = forget_event,
    .check_stream = check_stream,
    .begin = begin,
    .upload = upload,
    .download = download,
    .launch = launch,
    .end = end,
    .wait = wait_for,
};
