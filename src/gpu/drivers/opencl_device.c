#include "gpu/drivers/opencl_device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64, MOST_DIMENSIONS = 16 };

sfu_opencl_functions sfu_cl;

static sfu_opencl_device devices[MOST_DEVICES];

sfu_status sfu_opencl_status(int32_t result, const char *call, sfu_error *error) {
    if (result == SFU_CL_MEM_OBJECT_ALLOCATION_FAILURE || result == SFU_CL_OUT_OF_HOST_MEMORY ||
        result == SFU_CL_INVALID_BUFFER_SIZE)
        return SFU_FAIL(error, SFU_ERROR_MEMORY, "out of GPU memory (in %s)", call);
    if (result != 0)
        return SFU_FAIL(error, SFU_ERROR_DEVICE, "the device failed (OpenCL error %d in %s)",
                        result, call);
    return SFU_OK;
}

/* Integer properties have at most 64 bits. One that the driver does not know is 0. */
static uint64_t property(ocl_device id, uint32_t name) {
    union {
        uint32_t u32;
        uint64_t u64;
    } value = {.u64 = 0};
    size_t size = 0;
    if (sfu_cl.clGetDeviceInfo(id, name, sizeof value, &value, &size) != 0)
        return 0;
    return size == sizeof value.u32 ? value.u32 : value.u64;
}

static bool is_gpu(ocl_device id) {
    return (property(id, SFU_CL_DEVICE_TYPE) & SFU_CL_DEVICE_TYPE_GPU) != 0;
}

/* GPUs come first, so that the first device is one if there is any. */
sfu_status sfu_opencl_start(int *count, sfu_error *error) {
    static const char *const names[] = {SFU_OPENCL_FUNCTIONS(SFU_FUNCTION_NAME)};
    SFU_TRY(sfu_load_functions(SFU_OPENCL_LIBRARY, names, SFU_COUNT(names), &sfu_cl, error));
    ocl_platform platforms[MOST_PLATFORMS];
    ocl_device ids[MOST_DEVICES];
    uint32_t platform_count = 0, total = 0;
    if (sfu_cl.clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) != 0)
        platform_count = 0;
    for (uint32_t i = 0; i < SFU_MIN(platform_count, MOST_PLATFORMS) && total < MOST_DEVICES; i++) {
        uint32_t room = MOST_DEVICES - total, found = 0;
        if (sfu_cl.clGetDeviceIDs(platforms[i], SFU_CL_DEVICE_TYPE_ALL, room, ids + total,
                                  &found) == 0)
            total += SFU_MIN(found, room);
    }
    *count = 0;
    for (int gpus = 1; gpus >= 0; gpus--)
        for (uint32_t i = 0; i < total; i++)
            if (is_gpu(ids[i]) == gpus)
                devices[(*count)++] = (sfu_opencl_device){.id = ids[i],
                                                          .building = PTHREAD_MUTEX_INITIALIZER,
                                                          .lock = PTHREAD_MUTEX_INITIALIZER};
    if (*count == 0)
        return SFU_FAIL(error, SFU_ERROR_DEVICE, "%s",
                        platform_count ? "the installed drivers find no device"
                                       : "no driver is installed (the loader lists no platform)");
    return SFU_OK;
}

/* The variable lets the tests treat any device as one without double precision. */
static bool has_double(ocl_device id) {
    return property(id, SFU_CL_DEVICE_DOUBLE_FP_CONFIG) != 0 &&
           !getenv("SFUMATO_OPENCL_WITHOUT_DOUBLE");
}

size_t sfu_opencl_most_threads(ocl_device id) {
    size_t sides[MOST_DIMENSIONS] = {0};
    sfu_cl.clGetDeviceInfo(id, SFU_CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof sides, sides, NULL);
    size_t group = (size_t)property(id, SFU_CL_DEVICE_MAX_WORK_GROUP_SIZE);
    return SFU_MIN(sides[0], group);
}

sfu_status sfu_opencl_describe(int index, sfu_gpu_properties *properties, sfu_error *error) {
    ocl_device id = devices[index].id;
    char name[512] = "", version[512] = "";
    SFU_TRY(CALL(error, clGetDeviceInfo, id, SFU_CL_DEVICE_NAME, sizeof name - 1, name, NULL));
    SFU_TRY(
        CALL(error, clGetDeviceInfo, id, SFU_CL_DEVICE_VERSION, sizeof version - 1, version, NULL));
    *properties =
        (sfu_gpu_properties){.memory = property(id, SFU_CL_DEVICE_GLOBAL_MEM_SIZE),
                             .largest_buffer = property(id, SFU_CL_DEVICE_MAX_MEM_ALLOC_SIZE),
                             .units = (int)property(id, SFU_CL_DEVICE_MAX_COMPUTE_UNITS),
                             .has_double = has_double(id)};
    snprintf(properties->description, sizeof properties->description, "%.120s, %llu MiB%s%s", name,
             (unsigned long long)properties->memory >> 20, is_gpu(id) ? "" : ", not a GPU",
             properties->has_double ? "" : ", no double precision");
    if (strncmp(version, "OpenCL 1.2", 10) < 0)
        properties->why_unusable = "its driver is older than OpenCL 1.2";
    else if (strncmp(name, "llvmpipe", 8) == 0)
        properties->why_unusable = "it cuts long loops short, which gives wrong results";
    else if (!property(id, SFU_CL_DEVICE_AVAILABLE))
        properties->why_unusable = "its driver says that it is not available";
    else if (!(property(id, SFU_CL_DEVICE_SINGLE_FP_CONFIG) & SFU_CL_FP_INF_NAN))
        properties->why_unusable = "its floats lack NaN and infinity";
    else if (!property(id, SFU_CL_DEVICE_COMPILER_AVAILABLE))
        properties->why_unusable = "its driver has no compiler";
    else if (!property(id, SFU_CL_DEVICE_ENDIAN_LITTLE))
        properties->why_unusable = "it is big-endian";
    else if (property(id, SFU_CL_DEVICE_LOCAL_MEM_SIZE) < GPU_SHARED_LIMIT ||
             sfu_opencl_most_threads(id) < GPU_LEAST_THREADS)
        properties->why_unusable = "it lacks 32 KB of local memory, or work-groups of 32";
    return SFU_OK;
}

/* Without a platform among the properties, the driver may take any that is installed. */
static sfu_status create_context(sfu_opencl_device *device, sfu_error *error) {
    ocl_platform platform = NULL;
    SFU_TRY(CALL(error, clGetDeviceInfo, device->id, SFU_CL_DEVICE_PLATFORM, sizeof(void *),
                 &platform, NULL));
    const intptr_t properties[] = {SFU_CL_CONTEXT_PLATFORM, (intptr_t)platform, 0};
    int32_t result = 0;
    device->context = sfu_cl.clCreateContext(properties, 1, &device->id, NULL, NULL, &result);
    return sfu_opencl_status(result, "clCreateContext", error);
}

sfu_status sfu_opencl_open(int index, sfu_opencl_device **opened, sfu_error *error) {
    sfu_opencl_device *device = *opened = &devices[index];
    pthread_mutex_lock(&device->building);
    sfu_status status = device->context ? SFU_OK : create_context(device, error);
    pthread_mutex_unlock(&device->building);
    return status;
}

static sfu_status explain_failure(sfu_opencl_device *device, ocl_program program, const char *name,
                                  sfu_error *error) {
    size_t size = 0;
    sfu_cl.clGetProgramBuildInfo(program, device->id, SFU_CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (!log)
        return SFU_NO_MEMORY(error);
    sfu_cl.clGetProgramBuildInfo(program, device->id, SFU_CL_PROGRAM_BUILD_LOG, size, log, NULL);
    const char *line = strstr(log, "error");
    line = line ? line : log;
    sfu_error_set(error, "the OpenCL driver could not compile the %s kernels: %.*s", name,
                  (int)strcspn(line, "\n"), line);
    free(log);
    return SFU_ERROR_DEVICE;
}

static sfu_status build(sfu_opencl_device *device, int index, sfu_error *error) {
    const sfu_gpu_program *wanted = &sfu_gpu_programs[index];
    const char *texts[] = {sfu_opencl_headers, wanted->text};
    int32_t result = 0;
    ocl_program program =
        sfu_cl.clCreateProgramWithSource(device->context, SFU_COUNT(texts), texts, NULL, &result);
    SFU_TRY(sfu_opencl_status(result, "clCreateProgramWithSource", error));

    bool rounds_well = property(device->id, SFU_CL_DEVICE_SINGLE_FP_CONFIG) &
                       SFU_CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    /* This lets the tests run a GPU's variant of the kernels on any device. */
    bool as_gpu = is_gpu(device->id) || getenv("SFUMATO_OPENCL_AS_GPU");
    char options[160];
    snprintf(options, sizeof options,
             "-cl-std=CL1.2 -w -DIS_GPU=%d -DHAS_DOUBLE=%d -DPRECISION=%s -DREAL_IS_%s%s", as_gpu,
             has_double(device->id), wanted->precision, wanted->precision,
             rounds_well ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
    result = sfu_cl.clBuildProgram(program, 1, &device->id, options, NULL, NULL);
    sfu_status status = result == SFU_CL_BUILD_PROGRAM_FAILURE
                            ? explain_failure(device, program, wanted->name, error)
                            : sfu_opencl_status(result, "clBuildProgram", error);
    if (status == SFU_OK)
        device->programs[index] = program;
    else
        sfu_cl.clReleaseProgram(program);
    return status;
}

sfu_status sfu_opencl_program(sfu_opencl_device *device, int index, ocl_program *program,
                              sfu_error *error) {
    pthread_mutex_lock(&device->building);
    sfu_status status = device->programs[index] ? SFU_OK : build(device, index, error);
    *program = device->programs[index];
    pthread_mutex_unlock(&device->building);
    return status;
}
