/* OpenCL 1.2. It has buffers but no addresses, so each buffer gets a stretch of inaccessible host
 * address space to stand for it. Compiling is slow, so a device's context and programs last as long
 * as the process. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "gpu/driver.h"
#include "gpu/drivers/library.h"
#include "gpu/drivers/opencl_api.h"

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64 };

static struct { SFU_OPENCL_FUNCTIONS(SFU_FUNCTION_MEMBER) } cl;

typedef struct buffer {
    struct buffer *next;
    ocl_memory memory;
    char *address;
    size_t bytes;
    sfu_gpu_memory kind;
} buffer;

typedef struct device {
    ocl_device id;
    pthread_mutex_t building; /* guards the next two */
    ocl_context context;
    ocl_program programs[SFU_PROGRAM_COUNT];
    pthread_mutex_t lock; /* guards the buffers, and kernels' arguments until they are queued */
    buffer *buffers;
} device;

static device devices[MOST_DEVICES];

/* All work goes on one queue: two may not write to one buffer at once. */
typedef struct connection {
    device *device;
    ocl_queue queue;
    int kernel_count;
    ocl_kernel kernels[SFU_KERNEL_COUNT * SFU_PRECISIONS];
} connection;

typedef struct queue {
    connection *connection;
    ocl_event ended;
} queue;

static sfu_status outcome(int32_t result, const char *call, sfu_error *error) {
    if (result == SFU_CL_MEM_OBJECT_ALLOCATION_FAILURE || result == SFU_CL_OUT_OF_HOST_MEMORY ||
        result == SFU_CL_INVALID_BUFFER_SIZE)
        return SFU_FAIL(error, SFU_ERROR_MEMORY, "out of GPU memory (in %s)", call);
    if (result != 0)
        return SFU_FAIL(error, SFU_ERROR_DEVICE, "the device failed (OpenCL error %d in %s)",
                        result, call);
    return SFU_OK;
}

#define CALL(error, function, ...) outcome(cl.function(__VA_ARGS__), #function, error)

/* Whole-number properties have at most 64 bits. One that the driver does not know is 0. */
static uint64_t property(ocl_device id, uint32_t name) {
    union {
        uint32_t narrow;
        uint64_t wide;
    } value = {.wide = 0};
    size_t size = 0;
    if (cl.clGetDeviceInfo(id, name, sizeof value, &value, &size) != 0)
        return 0;
    return size == sizeof value.narrow ? value.narrow : value.wide;
}

static bool is_gpu(ocl_device id) {
    return (property(id, SFU_CL_DEVICE_TYPE) & SFU_CL_DEVICE_TYPE_GPU) != 0;
}

/* GPUs come first, so that the first device is one if there is any. */
static sfu_status start(int *count, sfu_error *error) {
    static const char *const names[] = {SFU_OPENCL_FUNCTIONS(SFU_FUNCTION_NAME)};
    SFU_TRY(sfu_load_functions("libOpenCL.so.1", names, SFU_COUNT(names), &cl, error));
    ocl_platform platforms[MOST_PLATFORMS];
    ocl_device ids[MOST_DEVICES];
    uint32_t platform_count = 0, total = 0;
    if (cl.clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) != 0)
        platform_count = 0;
    for (uint32_t i = 0; i < SFU_MIN(platform_count, MOST_PLATFORMS) && total < MOST_DEVICES; i++) {
        uint32_t room = MOST_DEVICES - total, found = 0;
        if (cl.clGetDeviceIDs(platforms[i], SFU_CL_DEVICE_TYPE_ALL, room, ids + total, &found) == 0)
            total += SFU_MIN(found, room);
    }
    *count = 0;
    for (int gpus = 1; gpus >= 0; gpus--)
        for (uint32_t i = 0; i < total; i++)
            if (is_gpu(ids[i]) == gpus)
                devices[(*count)++] = (device){.id = ids[i],
                                               .building = PTHREAD_MUTEX_INITIALIZER,
                                               .lock = PTHREAD_MUTEX_INITIALIZER};
    if (*count == 0)
        return SFU_FAIL(error, SFU_ERROR_DEVICE, "%s",
                        platform_count ? "the installed drivers find no device"
                                       : "no driver is installed (the loader lists no platform)");
    return SFU_OK;
}

static bool has_double(ocl_device id) {
    return property(id, SFU_CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
}

static sfu_status describe(int index, sfu_gpu_facts *facts, sfu_error *error) {
    ocl_device id = devices[index].id;
    char name[512] = "", version[512] = "";
    SFU_TRY(CALL(error, clGetDeviceInfo, id, SFU_CL_DEVICE_NAME, sizeof name - 1, name, NULL));
    SFU_TRY(
        CALL(error, clGetDeviceInfo, id, SFU_CL_DEVICE_VERSION, sizeof version - 1, version, NULL));
    *facts = (sfu_gpu_facts){.memory = property(id, SFU_CL_DEVICE_GLOBAL_MEM_SIZE),
                             .largest_buffer = property(id, SFU_CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                             .units = (int)property(id, SFU_CL_DEVICE_MAX_COMPUTE_UNITS),
                             .has_double = has_double(id)};
    snprintf(facts->description, sizeof facts->description, "%.120s, %llu MiB%s%s", name,
             (unsigned long long)facts->memory >> 20, is_gpu(id) ? "" : ", not a GPU",
             facts->has_double ? "" : ", no double precision");
    if (strncmp(version, "OpenCL 1.2", 10) < 0)
        facts->defect = "its driver is older than OpenCL 1.2";
    else if (!property(id, SFU_CL_DEVICE_COMPILER_AVAILABLE))
        facts->defect = "its driver has no compiler";
    else if (!property(id, SFU_CL_DEVICE_ENDIAN_LITTLE))
        facts->defect = "it is big-endian";
    else if (property(id, SFU_CL_DEVICE_LOCAL_MEM_SIZE) < GPU_SHARED_LIMIT ||
             property(id, SFU_CL_DEVICE_MAX_WORK_GROUP_SIZE) < GPU_LEAST_THREADS)
        facts->defect = "it lacks 32 KB of local memory, or work-groups of 64";
    return SFU_OK;
}

static sfu_status open_connection(int index, sfu_connection **opened, sfu_error *error) {
    device *shared = &devices[index];
    int32_t result = 0;
    pthread_mutex_lock(&shared->building);
    if (!shared->context)
        shared->context = cl.clCreateContext(NULL, 1, &shared->id, NULL, NULL, &result);
    pthread_mutex_unlock(&shared->building);
    SFU_TRY(outcome(result, "clCreateContext", error));

    connection *own = calloc(1, sizeof *own);
    if (!own)
        return SFU_NO_MEMORY(error);
    own->device = shared;
    own->queue = cl.clCreateCommandQueue(shared->context, shared->id, 0, &result);
    if (result == 0)
        *opened = (sfu_connection *)own;
    else
        free(own);
    return outcome(result, "clCreateCommandQueue", error);
}

static void drain(sfu_connection *opened) {
    cl.clFinish(((connection *)opened)->queue);
}

static void close_connection(sfu_connection *opened) {
    connection *own = (connection *)opened;
    drain(opened);
    for (int i = 0; i < own->kernel_count; i++)
        cl.clReleaseKernel(own->kernels[i]);
    cl.clReleaseCommandQueue(own->queue);
    free(own);
}

/* ---- Memory -------------------------------------------------------------------------------- */

static sfu_status give_address(connection *own, buffer *made, sfu_error *error) {
    if (made->kind == SFU_ON_DEVICE) {
        made->address =
            mmap(NULL, made->bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        return made->address == MAP_FAILED ? SFU_NO_MEMORY(error) : SFU_OK;
    }
    int32_t result = 0;
    made->address =
        cl.clEnqueueMapBuffer(own->queue, made->memory, 1, SFU_CL_MAP_READ | SFU_CL_MAP_WRITE, 0,
                              made->bytes, 0, NULL, NULL, &result);
    return outcome(result, "clEnqueueMapBuffer", error);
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
    made->memory = cl.clCreateBuffer(own->device->context, flags, bytes, NULL, &result);
    sfu_status status = outcome(result, "clCreateBuffer", error);
    if (status == SFU_OK)
        status = give_address(own, made, error);
    if (status != SFU_OK) {
        if (made->memory)
            cl.clReleaseMemObject(made->memory);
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
static buffer **link_to(device *shared, const void *address) {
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
        cl.clEnqueueUnmapMemObject(own->queue, found->memory, found->address, 0, NULL, NULL);
        drain(opened);
    } else {
        munmap(found->address, found->bytes);
    }
    cl.clReleaseMemObject(found->memory);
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

/* ---- Programs ------------------------------------------------------------------------------ */

static sfu_status explain_failure(device *shared, ocl_program program, const char *family,
                                  sfu_error *error) {
    size_t size = 0;
    cl.clGetProgramBuildInfo(program, shared->id, SFU_CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (!log)
        return SFU_NO_MEMORY(error);
    cl.clGetProgramBuildInfo(program, shared->id, SFU_CL_PROGRAM_BUILD_LOG, size, log, NULL);
    const char *line = strstr(log, "error");
    line = line ? line : log;
    sfu_error_set(error, "the OpenCL driver could not compile the %s kernels: %.*s", family,
                  (int)strcspn(line, "\n"), line);
    free(log);
    return SFU_ERROR_DEVICE;
}

static sfu_status build(device *shared, int index, sfu_error *error) {
    const sfu_gpu_program *wanted = &sfu_gpu_programs[index];
    const char *texts[] = {sfu_opencl_headers, wanted->text};
    int32_t result = 0;
    ocl_program program =
        cl.clCreateProgramWithSource(shared->context, SFU_COUNT(texts), texts, NULL, &result);
    SFU_TRY(outcome(result, "clCreateProgramWithSource", error));

    bool rounds_well = property(shared->id, SFU_CL_DEVICE_SINGLE_FP_CONFIG) &
                       SFU_CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    char options[160];
    snprintf(options, sizeof options,
             "-cl-std=CL1.2 -w -DIS_GPU=%d -DHAS_DOUBLE=%d -DPRECISION=%s -DREAL_IS_%s%s",
             is_gpu(shared->id), has_double(shared->id), wanted->precision, wanted->precision,
             rounds_well ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
    result = cl.clBuildProgram(program, 1, &shared->id, options, NULL, NULL);
    sfu_status status = result == SFU_CL_BUILD_PROGRAM_FAILURE
                            ? explain_failure(shared, program, wanted->family, error)
                            : outcome(result, "clBuildProgram", error);
    if (status == SFU_OK)
        shared->programs[index] = program;
    else
        cl.clReleaseProgram(program);
    return status;
}

static sfu_status find(sfu_connection *opened, const sfu_gpu_entry *entry,
                       sfu_gpu_function *function, sfu_error *error) {
    connection *own = (connection *)opened;
    device *shared = own->device;
    pthread_mutex_lock(&shared->building);
    sfu_status status =
        shared->programs[entry->program] ? SFU_OK : build(shared, entry->program, error);
    pthread_mutex_unlock(&shared->building);
    SFU_TRY(status);

    int32_t result = 0;
    ocl_kernel kernel = cl.clCreateKernel(shared->programs[entry->program], entry->symbol, &result);
    SFU_TRY(outcome(result, "clCreateKernel", error));
    size_t most = 0;
    status = CALL(error, clGetKernelWorkGroupInfo, kernel, shared->id,
                  SFU_CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL);
    if (status != SFU_OK) {
        cl.clReleaseKernel(kernel);
        return status;
    }
    own->kernels[own->kernel_count++] = kernel;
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
        cl.clReleaseEvent(own->ended);
    own->ended = NULL;
}

static void close_queue(sfu_queue *opened) {
    forget_event((queue *)opened);
    free(opened);
}

static sfu_status begin(sfu_queue *opened, void *stream, sfu_error *error) {
    (void)opened;
    return stream ? SFU_INVALID(error, "a stream needs a CUDA device, not an OpenCL one") : SFU_OK;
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
    .start = start,
    .describe = describe,
    .open = open_connection,
    .close = close_connection,
    .allocate = allocate,
    .free = free_memory,
    .owns = owns,
    .drain = drain,
    .find = find,
    .open_queue = open_queue,
    .close_queue = close_queue,
    .begin = begin,
    .upload = upload,
    .download = download,
    .launch = launch,
    .end = end,
    .wait = wait_for,
};
