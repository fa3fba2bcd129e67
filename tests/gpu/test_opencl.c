/* What OpenCL allows a driver to do, and PoCL never does. The linker lets this test stand between
 * the library and some of the driver's functions. */
#include <string.h>

#include "cases.h"
#include "gpu/drivers/opencl_device.h"

static sfu_opencl_functions driver;

/* A buffer past this size is granted, and fails when it is first used. */
static size_t room = SIZE_MAX;
static int32_t write_error;
static ocl_memory failing;
static long failures;

/* The device's property `lacking` is 0, and its blocks are at most so wide. */
static uint32_t lacking;
static size_t widest = 128;
static const char *renamed; /* or NULL */

static int32_t get_device_info(ocl_device id, uint32_t name, size_t size, void *value,
                               size_t *used) {
    int32_t result = driver.clGetDeviceInfo(id, name, size, value, used);
    if (name == lacking)
        memset(value, 0, size);
    if (name == SFU_CL_DEVICE_NAME && renamed)
        memcpy(value, renamed, strlen(renamed) + 1);
    if (name == SFU_CL_DEVICE_MAX_WORK_ITEM_SIZES)
        *(size_t *)value = widest;
    return result;
}

static ocl_context create_context(const intptr_t *properties, uint32_t count, const ocl_device *ids,
                                  void (*notify)(const char *, const void *, size_t, void *),
                                  void *user, int32_t *result) {
    CHECK_THAT(properties && properties[0] == SFU_CL_CONTEXT_PLATFORM, "no platform is named");
    return driver.clCreateContext(properties, count, ids, notify, user, result);
}

static ocl_memory create_buffer(ocl_context context, uint64_t flags, size_t bytes, void *host,
                                int32_t *result) {
    ocl_memory memory = driver.clCreateBuffer(context, flags, bytes, host, result);
    failing = bytes > room && !(flags & SFU_CL_MEM_ALLOC_HOST_PTR) ? memory : NULL;
    return memory;
}

static int32_t write_buffer(ocl_queue queue, ocl_memory memory, uint32_t waits, size_t offset,
                            size_t bytes, const void *host, uint32_t count, const ocl_event *events,
                            ocl_event *event) {
    failures += memory == failing;
    return memory == failing ? write_error
                             : driver.clEnqueueWriteBuffer(queue, memory, waits, offset, bytes,
                                                           host, count, events, event);
}

static int32_t launch(ocl_queue queue, ocl_kernel kernel, uint32_t rank, const size_t *offset,
                      const size_t *global, const size_t *local, uint32_t count,
                      const ocl_event *events, ocl_event *event) {
    CHECK_THAT(*local <= widest, "a block of %zu threads", *local);
    return driver.clEnqueueNDRangeKernel(queue, kernel, rank, offset, global, local, count, events,
                                         event);
}

__typeof__(sfu_load_functions) __real_sfu_load_functions, __wrap_sfu_load_functions;

sfu_status __wrap_sfu_load_functions(const char *file, const char *const names[], size_t count,
                                     void *functions, sfu_error *error) {
    SFU_TRY(__real_sfu_load_functions(file, names, count, functions, error));
    driver = sfu_cl;
    sfu_cl.clGetDeviceInfo = get_device_info;
    sfu_cl.clCreateContext = create_context;
    sfu_cl.clCreateBuffer = create_buffer;
    sfu_cl.clEnqueueWriteBuffer = write_buffer;
    sfu_cl.clEnqueueNDRangeKernel = launch;
    return SFU_OK;
}

static const sfu_context_params on_opencl = {sizeof on_opencl, .device = "opencl"};

static void test_full_device(int32_t error) {
    trial t = gpu_case(0, 110, 90);
    ref_picture wanted = trial_run(&t, NULL);
    sfu_context *context = context_open(on_opencl);
    room = 9000;
    write_error = error;
    failures = 0;
    check_same(trial_run(&t, context), &wanted, "in smaller pieces");
    CHECK(failures > 0);
    room = SIZE_MAX;
    sfu_context_destroy(context);
    ref_picture_free(&wanted);
    trial_free(&t);
}

static void test_unusable(uint32_t property, size_t width, const char *words) {
    sfu_context *context;
    lacking = property;
    widest = width;
    CHECK_FAILS(sfu_context_create(&on_opencl, &context, &check_error), SFU_ERROR_DEVICE, words);
}

static void test_no_streams(void) {
    uint8_t pixels[2] = {0};
    sfu_image in = sfu_image_packed(pixels, SFU_U8, 1, 1, 1),
              out = sfu_image_packed(pixels + 1, SFU_U8, 1, 1, 1);
    sfu_run_params run = {sizeof run, .source = &in, .destination = &out, .stream = (void *)1};
    sfu_context *context = context_open(on_opencl);
    sfu_plan *plan = NULL;
    if (CHECK_OK(sfu_plan_create(context, "box", NULL, &in, 0, &plan, &check_error)))
        CHECK_REFUSED(sfu_plan_run(plan, &run, &check_error), "needs a CUDA device");
    sfu_plan_destroy(plan);
    sfu_context_destroy(context);
}

int main(void) {
    test_full_device(SFU_CL_MEM_OBJECT_ALLOCATION_FAILURE);
    test_full_device(SFU_CL_OUT_OF_RESOURCES);
    test_no_streams();
    test_unusable(0, 16, "work-groups of 32");
    test_unusable(SFU_CL_DEVICE_AVAILABLE, 128, "not available");
    test_unusable(SFU_CL_DEVICE_SINGLE_FP_CONFIG, 128, "NaN");
    test_unusable(SFU_CL_DEVICE_COMPILER_AVAILABLE, 128, "no compiler");
    /* Mesa's software device ends a thread's loops after 65,535 rounds in all. */
    renamed = "llvmpipe (LLVM 15.0.6, 256 bits)";
    test_unusable(0, 128, "cuts long loops short");
    return check_summary();
}
