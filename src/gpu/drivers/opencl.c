/* OpenCL 1.2. It has buffers but no addresses, so each buffer gets a stretch of inaccessible host
 * address space to stand for it. */
#include <stdlib.h>
#include <sys/mman.h>

#include "gpu/drivers/opencl_device.h"

typedef struct sfu_opencl_buffer {
    struct sfu_opencl_buffer *next;
    ocl_memory memory;
    char *address;
    size_t bytes;
    sfu_gpu_memory kind;
} buffer;

/* All work goes on one queue: two may not write to one buffer at once. */
typedef struct connection {
    sfu_opencl_device *device;
    ocl_queue queue;
    int kernel_count;
    ocl_kernel kernels[SFU_KERNEL_COUNT * SFU_PRECISIONS];
} connection;

typedef struct queue {
    connection *connection;
    ocl_event ended;
} queue;

static sfu_status open_connection(int index, sfu_connection **opened, sfu_error *error) {
    sfu_opencl_device *shared;
    SFU_TRY(sfu_opencl_open(index, &shared, error));
    connection *own = calloc(1, sizeof *own);
    if (!own)
        return SFU_NO_MEMORY(error);
    own->device = shared;
    int32_t result = 0;
    own->queue = sfu_cl.clCreateCommandQueue(shared->context, shared->id, 0, &result);
    if (result == 0)
        *opened = (sfu_connection *)own;
    else
        free(own);
    return sfu_opencl_outcome(result, "clCreateCommandQueue", error);
}

static void drain(sfu_connection *opened) {
    sfu_cl.clFinish(((connection *)opened)->queue);
}

static void close_connection(sfu_connection *opened) {
    connection *own = (connection *)opened;
    for (int i = 0; i < own->kernel_count; i++)
        sfu_cl.clReleaseKernel(own->kernels[i]);
    sfu_cl.clReleaseCommandQueue(own->queue);
    free(own);
}

/* ---- Memory -------------------------------------------------------------------------------- */

/* While memory is being taken, these resources can only be memory. */
static sfu_status memory_outcome(int32_t result, const char *call, sfu_error *error) {
    return sfu_opencl_outcome(
        result == SFU_CL_OUT_OF_RESOURCES ? SFU_CL_MEM_OBJECT_ALLOCATION_FAILURE : result, call,
        error);
}

static sfu_status map_pinned(connection *own, buffer *made, sfu_error *error) {
    int32_t result = 0;
    made->address =
        sfu_cl.clEnqueueMapBuffer(own->queue, made->memory, 1, SFU_CL_MAP_READ | SFU_CL_MAP_WRITE,
                                  0, made->bytes, 0, NULL, NULL, &result);
    return memory_outcome(result, "clEnqueueMapBuffer", error);
}

/* A driver may put off finding a buffer's memory until its first use. One byte written now makes a
 * full device fail here, where smaller pieces can still be tried. */
static sfu_status place_on_device(connection *own, buffer *made, sfu_error *error) {
    int32_t result =
        sfu_cl.clEnqueueWriteBuffer(own->queue, made->memory, 1, 0, 1, "", 0, NULL, NULL);
    SFU_TRY(memory_outcome(result, "clEnqueueWriteBuffer", error));
    made->address =
        mmap(NULL, made->bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return made->address == MAP_FAILED ? SFU_NO_MEMORY(error) : SFU_OK;
}

static sfu_status allocate(sfu_connection *opened, sfu_gpu_memory kind, size_t bytes,
                           void **address, sfu_error *error) {
    connection *own = (connection *)opened;
    buffer *made = malloc(sizeof *made);
    if (!made)
        return SFU_NO_MEMORY(error);
    uint64_t flags = SFU_CL_MEM_READ_WRITE | (kind == SFU_PINNED ? SFU_CL_MEM_ALLOC_HOST_PTR : 0);
    int32_t result = 0;
    *made = (buffer){.bytes = bytes, .kind = kind};
    made->memory = sfu_cl.clCreateBuffer(own->device->context, flags, bytes, NULL, &result);
    sfu_status status = memory_outcome(result, "clCreateBuffer", error);
    if (status == SFU_OK)
        status =
            kind == SFU_PINNED ? map_pinned(own, made, error) : place_on_device(own, made, error);
    if (status != SFU_OK) {
        if (made->memory)
            sfu_cl.clReleaseMemObject(made->memory);
        free(made);
        return status;
    }
    *address = made->address;
    pthread_mutex_lock(&own->device->lock);
    made->next = own->device->buffers;
    own->device->buffers = made;
    pthread_mutex_unlock(&own->device->lock);
    return SFU_OK;
}

/* The link to the buffer that holds an address, which leads to NULL if none does. */
static buffer **link_to(sfu_opencl_device *shared, const void *address) {
    buffer **link = &shared->buffers;
    while (*link && (uintptr_t)address - (uintptr_t)(*link)->address >= (*link)->bytes)
        link = &(*link)->next;
    return link;
}

static void free_memory(sfu_connection *opened, sfu_gpu_memory kind, void *address) {
    connection *own = (connection *)opened;
    pthread_mutex_lock(&own->device->lock);
    buffer **link = link_to(own->device, address), *found = *link;
    if (found)
        *link = found->next;
    pthread_mutex_unlock(&own->device->lock);
    if (!found)
        return;
    if (kind == SFU_PINNED) {
        sfu_cl.clEnqueueUnmapMemObject(own->queue, found->memory, found->address, 0, NULL, NULL);
        drain(opened);
    } else {
        munmap(found->address, found->bytes);
    }
    sfu_cl.clReleaseMemObject(found->memory);
    free(found);
}

typedef struct place {
    ocl_memory memory; /* NULL if the address is in no buffer of the device */
    size_t offset, room;
} place;

static place place_of(connection *own, const void *address) {
    place result = {0};
    pthread_mutex_lock(&own->device->lock);
    const buffer *found = *link_to(own->device, address);
    if (found && found->kind == SFU_ON_DEVICE) {
        size_t offset = (size_t)((const char *)address - found->address);
        result = (place){found->memory, offset, found->bytes - offset};
    }
    pthread_mutex_unlock(&own->device->lock);
    return result;
}

static bool owns(sfu_connection *opened, sfu_extent extent) {
    return place_of((connection *)opened, (void *)extent.first).room >= extent.end - extent.first;
}

/* ---- Kernels ------------------------------------------------------------------------------- */

static sfu_status find(sfu_connection *opened, const sfu_gpu_entry *entry,
                       sfu_gpu_function *function, sfu_error *error) {
    connection *own = (connection *)opened;
    sfu_opencl_device *shared = own->device;
    ocl_program program;
    SFU_TRY(sfu_opencl_program(shared, entry->program, &program, error));

    int32_t result = 0;
    ocl_kernel kernel = sfu_cl.clCreateKernel(program, entry->symbol, &result);
    SFU_TRY(sfu_opencl_outcome(result, "clCreateKernel", error));
    size_t most = 0;
    sfu_status status = CALL(error, clGetKernelWorkGroupInfo, kernel, shared->id,
                             SFU_CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL);
    if (status != SFU_OK) {
        sfu_cl.clReleaseKernel(kernel);
        return status;
    }
    own->kernels[own->kernel_count++] = kernel;
    most = SFU_MIN(most, sfu_opencl_most_threads(shared->id));
    *function = (sfu_gpu_function){kernel, (int)SFU_MIN(most, INT32_MAX)};
    return SFU_OK;
}

/* ---- Queues -------------------------------------------------------------------------------- */

static sfu_status open_queue(sfu_connection *opened, sfu_queue **made, sfu_error *error) {
    queue *own = calloc(1, sizeof *own);
    if (!own)
        return SFU_NO_MEMORY(error);
    own->connection = (connection *)opened;
    *made = (sfu_queue *)own;
    return SFU_OK;
}

static void forget_event(queue *own) {
    if (own->ended)
        sfu_cl.clReleaseEvent(own->ended);
    own->ended = NULL;
}

static void close_queue(sfu_queue *opened) {
    forget_event((queue *)opened);
    free(opened);
}

static sfu_status check_stream(sfu_connection *opened, void *stream, sfu_error *error) {
    (void)opened, (void)stream;
    return SFU_INVALID(error, "a stream needs a CUDA device, not an OpenCL one");
}

static sfu_status begin(sfu_queue *opened, void *stream, sfu_error *error) {
    (void)opened, (void)stream, (void)error;
    return SFU_OK;
}

static sfu_status upload(sfu_queue *opened, void *address, const void *host, size_t bytes,
                         sfu_error *error) {
    connection *own = ((queue *)opened)->connection;
    place to = place_of(own, address);
    return CALL(error, clEnqueueWriteBuffer, own->queue, to.memory, 0, to.offset, bytes, host, 0,
                NULL, NULL);
}

static sfu_status download(sfu_queue *opened, void *host, const void *address, size_t bytes,
                           sfu_error *error) {
    connection *own = ((queue *)opened)->connection;
    place from = place_of(own, address);
    return CALL(error, clEnqueueReadBuffer, own->queue, from.memory, 0, from.offset, bytes, host, 0,
                NULL, NULL);
}

static sfu_status set_and_enqueue(connection *own, const sfu_gpu_launch *what, const place places[],
                                  sfu_error *error) {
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
    return CALL(error, clEnqueueNDRangeKernel, own->queue, kernel, 1, NULL, &global, &local, 0,
                NULL, NULL);
}

static sfu_status launch(sfu_queue *opened, const sfu_gpu_launch *what, sfu_error *error) {
    connection *own = ((queue *)opened)->connection;
    place places[GPU_BUFFERS] = {{0}};
    for (int i = 0; i < GPU_BUFFERS; i++)
        if (what->buffers[i])
            places[i] = place_of(own, what->buffers[i]);
    pthread_mutex_lock(&own->device->lock);
    sfu_status status = set_and_enqueue(own, what, places, error);
    pthread_mutex_unlock(&own->device->lock);
    return status;
}

static sfu_status end(sfu_queue *opened, sfu_error *error) {
    queue *own = (queue *)opened;
    forget_event(own);
    SFU_TRY(CALL(error, clEnqueueMarkerWithWaitList, own->connection->queue, 0, NULL, &own->ended));
    return CALL(error, clFlush, own->connection->queue);
}

static sfu_status wait_for(sfu_queue *opened, sfu_error *error) {
    queue *own = (queue *)opened;
    return own->ended ? CALL(error, clWaitForEvents, 1, &own->ended) : SFU_OK;
}

const sfu_gpu_driver sfu_driver_opencl = {
    .start = sfu_opencl_start,
    .describe = sfu_opencl_describe,
    .open = open_connection,
    .close = close_connection,
    .allocate = allocate,
    .free = free_memory,
    .owns = owns,
    .drain = drain,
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
