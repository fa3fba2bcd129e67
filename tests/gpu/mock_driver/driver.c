/* The mock driver's side of CUDA's driver API. See mock_driver.h. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gpu/drivers/cuda_api.h"
#include "mock_driver.h"
#include "work.h"

#define DECLARE(result, name, parameters) MOCK_API result name parameters;
SFU_CUDA_FUNCTIONS(DECLARE)

enum { INVALID_VALUE = 1, INVALID_DEVICE = 101, INVALID_IMAGE = 200, NOT_FOUND = 500 };
enum { MOST_DEVICES = 4, MOST_FUNCTIONS = 32, MOST_SHARED = 48 << 10, MOST_PARAMETER_BYTES = 4096 };

/* Device addresses are host addresses with this bit set, so the host faults on them. */
#define DEVICE_BIT (1ull << 55)

typedef enum kind { DEVICE_MEMORY, PINNED_MEMORY, MODULE, STREAM, EVENT } kind;

/* A handle is its object's address. */
typedef struct object {
    struct object *next;
    kind kind;
    int device;
    char *memory;
    size_t size;
    long value; /* an event's mark in the work, a stream's flags, or a module's functions so far */
} object;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t process;
static struct CUctx_st { int references; } contexts[MOST_DEVICES];
static _Thread_local cuda_context current, below;
static object *objects;
static cuda_stream capturing;
static unsigned thread_limit = MOCK_MOST_THREADS;
static long failing_call = -1;
static unsigned failure;
static size_t memory_limit = (size_t)1 << 30;
static mock_counts counts;

#define REQUIRE(condition, text) ((condition) ? (void)0 : mock_abort("%s: %s", __func__, text))

static void unlock(const int *unused) {
    (void)unused;
    pthread_mutex_unlock(&lock);
}

#define LOCKED __attribute__((cleanup(unlock))) const int held = pthread_mutex_lock(&lock)
#define STARTED                                                                                    \
    LOCKED;                                                                                        \
    REQUIRE(process == getpid(), "called before cuInit, or after a fork")
#define IN_CONTEXT                                                                                 \
    STARTED;                                                                                       \
    REQUIRE(current && current->references > 0, "no context is current")

/* Calls that free or restore something are never made to fail, since the caller could only leak. */
#define MAY_FAIL                                                                                   \
    if (counts.calls++ == failing_call)                                                            \
    return failure

static int setting(const char *name, int usual) {
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : usual;
}

/* ---- Objects and queued work ---- */

static object *create(kind what, size_t size) {
    object *made = mock_allocate(sizeof *made);
    *made = (object){objects, what, (int)(current - contexts), size ? mock_allocate(size) : NULL,
                     size,    0};
    counts.objects++;
    return objects = made;
}

/* Memory is found by any address within it. */
static object **link_to(kind what, const void *handle) {
    object **link = &objects;
    for (; *link; link = &(*link)->next)
        if ((*link)->kind == what &&
            (*link == handle || (uintptr_t)handle - (uintptr_t)(*link)->memory < (*link)->size))
            break;
    return link;
}

static object *require(kind what, const void *handle) {
    object *found = *link_to(what, handle);
    REQUIRE(found && found->device == current - contexts, "not an object of the current context");
    return found;
}

static unsigned destroy(kind what, const void *handle) {
    object *found = require(what, handle);
    REQUIRE(handle == found || handle == found->memory, "not the start of an allocation");
    REQUIRE(!work_uses(found->memory, found->size), "queued work still uses it");
    *link_to(what, handle) = found->next;
    counts.objects--;
    free(found->memory);
    free(found);
    return 0;
}

static char *on_host(cuda_address address, size_t bytes) {
    char *pointer = (char *)(uintptr_t)(address ^ DEVICE_BIT);
    object *found = require(DEVICE_MEMORY, pointer);
    REQUIRE(bytes <= found->size - (size_t)(pointer - found->memory), "past an allocation's end");
    return pointer;
}

/* Streams 0 and 1 are the legacy default stream, and 2 is the thread's own. */
static stream_id identify(cuda_stream stream) {
    static _Thread_local char per_thread;
    int device = (int)(current - contexts);
    if ((uintptr_t)stream <= 2)
        return (uintptr_t)stream == 2 ? (stream_id){&per_thread, BLOCKING_STREAM, device}
                                      : (stream_id){NULL, LEGACY_STREAM, device};
    return (stream_id){
        stream, require(STREAM, stream)->value ? NON_BLOCKING_STREAM : BLOCKING_STREAM, device};
}

static long enqueue(cuda_stream stream, work what) {
    REQUIRE(!stream || stream != capturing, "it would become part of a graph");
    what.stream = identify(stream);
    return work_queue(what);
}

/* ---- For tests ---- */

mock_counts mock_count(void) {
    LOCKED;
    counts.queued = work_pending();
    mock_counts result = counts;
    counts.most_device_bytes = counts.device_bytes;
    counts.largest_block = 0;
    return result;
}

void mock_fail(long calls_ahead, unsigned error) {
    LOCKED;
    failing_call = calls_ahead < 0 ? -1 : counts.calls + calls_ahead;
    failure = error;
}

void mock_limit_memory(size_t bytes) {
    LOCKED;
    memory_limit = bytes;
}

void mock_limit_threads(unsigned threads) {
    LOCKED;
    thread_limit = threads;
}

void mock_capture(void *stream) {
    LOCKED;
    capturing = stream;
}

/* ---- Devices and contexts ---- */

unsigned cuDriverGetVersion(int *version) {
    *version = setting("MOCK_DRIVER_VERSION", 99000);
    return 0;
}

unsigned cuGetErrorString(unsigned error, const char **text) {
    *text = error == failure ? "a planted failure" : "refused by the mock driver";
    return 0;
}

unsigned cuInit(unsigned flags) {
    LOCKED;
    REQUIRE(flags == 0 && (!process || process == getpid()), "bad flags, or after a fork");
    MAY_FAIL;
    process = getpid();
    return (unsigned)setting("MOCK_INIT_ERROR", 0);
}

unsigned cuDeviceGetCount(int *count) {
    STARTED;
    MAY_FAIL;
    *count = setting("MOCK_DEVICES", 2);
    return 0;
}

unsigned cuDeviceGet(int *device, int index) {
    STARTED;
    MAY_FAIL;
    *device = index;
    return index >= 0 && index < setting("MOCK_DEVICES", 2) ? 0 : INVALID_DEVICE;
}

unsigned cuDeviceGetName(char *name, int size, int device) {
    STARTED;
    MAY_FAIL;
    snprintf(name, (size_t)size, "mock %d, not a GPU", device);
    return 0;
}

unsigned cuDeviceGetAttribute(int *value, unsigned attribute, int device) {
    STARTED;
    MAY_FAIL;
    int capability = setting("MOCK_CAPABILITY", 90);
    *value = attribute == SFU_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? capability / 10
             : attribute == SFU_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? capability % 10
                                                                             : 4 + device;
    return 0;
}

unsigned cuDeviceTotalMem_v2(size_t *bytes, int device) {
    STARTED;
    MAY_FAIL;
    *bytes = (size_t)(1 + device) << 30;
    return 0;
}

unsigned cuDevicePrimaryCtxRetain(cuda_context *context, int device) {
    STARTED;
    MAY_FAIL;
    *context = &contexts[device];
    contexts[device].references++;
    counts.objects++;
    return 0;
}

unsigned cuDevicePrimaryCtxRelease_v2(int device) {
    STARTED;
    REQUIRE(contexts[device].references-- > 0, "released once too often");
    counts.objects--;
    return 0;
}

/* The stack is short, so contexts that are never popped are soon noticed. */
unsigned cuCtxPushCurrent_v2(cuda_context context) {
    STARTED;
    REQUIRE(!below && context->references > 0, "a context was left current, or was released");
    below = current;
    current = context;
    return 0;
}

unsigned cuCtxPopCurrent_v2(cuda_context *context) {
    IN_CONTEXT;
    *context = current;
    current = below;
    below = NULL;
    return 0;
}

unsigned cuCtxSynchronize(void) {
    IN_CONTEXT;
    work_finish_device((int)(current - contexts));
    return 0;
}

/* ---- Memory ---- */

unsigned cuMemAlloc_v2(cuda_address *address, size_t bytes) {
    IN_CONTEXT;
    MAY_FAIL;
    if (bytes == 0 || counts.device_bytes + bytes > memory_limit)
        return bytes ? SFU_CUDA_ERROR_OUT_OF_MEMORY : INVALID_VALUE;
    *address = (uintptr_t)create(DEVICE_MEMORY, bytes)->memory ^ DEVICE_BIT;
    counts.device_bytes += bytes;
    if (counts.device_bytes > counts.most_device_bytes)
        counts.most_device_bytes = counts.device_bytes;
    return 0;
}

unsigned cuMemFree_v2(cuda_address address) {
    IN_CONTEXT;
    object *found = require(DEVICE_MEMORY, on_host(address, 0));
    counts.device_bytes -= found->size;
    return destroy(DEVICE_MEMORY, on_host(address, 0));
}

unsigned cuMemAllocHost_v2(void **address, size_t bytes) {
    IN_CONTEXT;
    MAY_FAIL;
    *address = create(PINNED_MEMORY, bytes)->memory;
    return 0;
}

unsigned cuMemFreeHost(void *address) {
    IN_CONTEXT;
    return destroy(PINNED_MEMORY, address);
}

unsigned cuPointerGetAttribute(void *value, unsigned attribute, cuda_address address) {
    STARTED;
    REQUIRE(attribute == SFU_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, "an unknown attribute");
    const object *found = *link_to(DEVICE_MEMORY, (void *)(uintptr_t)(address ^ DEVICE_BIT));
    if (found)
        *(int *)value = found->device;
    return found ? 0 : INVALID_VALUE;
}

unsigned cuMemcpyHtoDAsync_v2(cuda_address to, const void *from, size_t bytes, cuda_stream stream) {
    IN_CONTEXT;
    MAY_FAIL;
    counts.copies++;
    enqueue(stream, (work){.to = on_host(to, bytes), .from = from, .bytes = bytes});
    return 0;
}

unsigned cuMemcpyDtoHAsync_v2(void *to, cuda_address from, size_t bytes, cuda_stream stream) {
    IN_CONTEXT;
    MAY_FAIL;
    counts.copies++;
    enqueue(stream, (work){.to = to, .from = on_host(from, bytes), .bytes = bytes});
    return 0;
}

/* ---- Streams and events ---- */

unsigned cuStreamCreate(cuda_stream *stream, unsigned flags) {
    IN_CONTEXT;
    MAY_FAIL;
    object *made = create(STREAM, 0);
    made->value = flags;
    *stream = (cuda_stream)made;
    return flags <= 1 ? 0 : INVALID_VALUE;
}

unsigned cuStreamDestroy_v2(cuda_stream stream) {
    IN_CONTEXT;
    return destroy(STREAM, stream);
}

unsigned cuStreamIsCapturing(cuda_stream stream, unsigned *status) {
    IN_CONTEXT;
    MAY_FAIL;
    *status = capturing && identify(stream).handle == capturing;
    return 0;
}

unsigned cuStreamWaitEvent(cuda_stream stream, cuda_event event, unsigned flags) {
    IN_CONTEXT;
    MAY_FAIL;
    enqueue(stream, (work){.awaited = require(EVENT, event)->value});
    return flags == 0 ? 0 : INVALID_VALUE;
}

unsigned cuEventCreate(cuda_event *event, unsigned flags) {
    IN_CONTEXT;
    MAY_FAIL;
    *event = (cuda_event)create(EVENT, 0);
    return flags < 8 ? 0 : INVALID_VALUE;
}

unsigned cuEventDestroy_v2(cuda_event event) {
    IN_CONTEXT;
    return destroy(EVENT, event);
}

unsigned cuEventRecord(cuda_event event, cuda_stream stream) {
    IN_CONTEXT;
    MAY_FAIL;
    require(EVENT, event)->value = enqueue(stream, (work){0});
    return 0;
}

unsigned cuEventSynchronize(cuda_event event) {
    IN_CONTEXT;
    MAY_FAIL;
    work_finish(require(EVENT, event)->value);
    return 0;
}

/* ---- Modules and launches ---- */

unsigned cuModuleLoadData(cuda_module *module, const void *image) {
    IN_CONTEXT;
    MAY_FAIL;
    const uint32_t fatbin_magic = 0xBA55ED50;
    if ((uintptr_t)image % 8 != 0 || memcmp(image, &fatbin_magic, sizeof fatbin_magic) != 0)
        return INVALID_IMAGE;
    *module = (cuda_module)create(MODULE, MOST_FUNCTIONS * sizeof(void *));
    return 0;
}

unsigned cuModuleUnload(cuda_module module) {
    IN_CONTEXT;
    return destroy(MODULE, module);
}

/* A function's handle lies in its module's memory, and leads to its kernel. */
unsigned cuModuleGetFunction(cuda_function *function, cuda_module module, const char *name) {
    IN_CONTEXT;
    MAY_FAIL;
    object *owner = require(MODULE, module);
    REQUIRE(owner->value < MOST_FUNCTIONS, "functions are looked up over and over");
    void **handle = (void **)owner->memory + owner->value++;
    char symbol[96];
    snprintf(symbol, sizeof symbol, "mock_%s", name);
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    *handle = dlsym(library, symbol);
    dlclose(library);
    *function = (cuda_function)handle;
    return *handle ? 0 : NOT_FOUND;
}

static unsigned most_threads(cuda_function function) {
    const mock_kernel *kernel = *(void **)function;
    return kernel->most_threads < thread_limit ? kernel->most_threads : thread_limit;
}

unsigned cuFuncGetAttribute(int *value, unsigned attribute, cuda_function function) {
    IN_CONTEXT;
    MAY_FAIL;
    require(MODULE, function);
    *value = (int)most_threads(function);
    return attribute == SFU_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 0 : INVALID_VALUE;
}

unsigned cuLaunchKernel(cuda_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_size,
                        cuda_stream stream, void **parameters, void **extra) {
    IN_CONTEXT;
    MAY_FAIL;
    require(MODULE, function);
    mock_grid grid = {*(void **)function, grid_x, block_x, shared_size, {0}, NULL};
    size_t size = grid.kernel->arguments_size;
    REQUIRE(grid_x >= 1 && grid_x <= INT32_MAX && grid_y == 1 && grid_z == 1, "a bad grid");
    REQUIRE(block_x >= 1 && block_x <= most_threads(function) && block_y == 1 && block_z == 1,
            "a bad block");
    REQUIRE(shared_size <= MOST_SHARED, "more shared memory than a kernel gets without asking");
    REQUIRE(!extra && size + sizeof grid.buffers <= MOST_PARAMETER_BYTES, "bad parameters");
    for (int i = 0; i < 6; i++) {
        cuda_address address;
        memcpy(&address, parameters[i], sizeof address);
        grid.buffers[i] = address ? on_host(address, 1) : NULL;
    }
    grid.arguments = memcpy(mock_allocate(size), parameters[6], size);
    counts.launches++;
    if ((int)block_x > counts.largest_block)
        counts.largest_block = (int)block_x;
    enqueue(stream, (work){.from = function, .grid = grid});
    return 0;
}
