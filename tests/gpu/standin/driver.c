/* The stand-in's side of CUDA's driver API. See standin.h. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "blocks.h"
#include "gpu/drivers/cuda_api.h"
#include "standin.h"

#define DECLARE(result, name, parameters) STANDIN_API result name parameters;
SFU_CUDA_FUNCTIONS(DECLARE)

enum { INVALID_VALUE = 1, INVALID_DEVICE = 101, INVALID_IMAGE = 200, NOT_FOUND = 500 };
enum { MOST_DEVICES = 4, MOST_SHARED = 48 << 10, MOST_PARAMETER_BYTES = 4096 };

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
    long position; /* of an event: how much work was queued before it */
} object;

/* A copy, or else a launch. */
typedef struct work {
    struct work *next;
    void *to;
    const void *from;
    size_t bytes;
    standin_grid grid;
    void *owned;
} work;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t process;
static struct CUctx_st { int references; } contexts[MOST_DEVICES];
static _Thread_local cuda_context current;
static object *objects;
static work *first_work, **last_link = &first_work;
static long work_done, failing_call = -1;
static unsigned failure;
static size_t memory_limit = (size_t)1 << 30;
static standin_counts counts;

#define REQUIRE(condition, text) ((condition) ? (void)0 : standin_abort("%s: %s", __func__, text))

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

/* Calls that free or restore something do not fail on purpose: a leak would be the only answer. */
#define MAY_FAIL                                                                                   \
    if (counts.calls++ == failing_call)                                                            \
    return failure

static int setting(const char *name, int usual) {
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : usual;
}

/* ---- Objects and queued work ---- */

static object *create(kind what, size_t size) {
    object *made = standin_allocate(sizeof *made);
    *made = (object){objects, what, (int)(current - contexts), size ? standin_allocate(size) : NULL,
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

/* Streams 0, 1 and 2 are the default ones. */
static void check_stream(cuda_stream stream) {
    if ((uintptr_t)stream > 2)
        require(STREAM, stream);
}

static unsigned enqueue(cuda_stream stream, work what) {
    check_stream(stream);
    *last_link = memcpy(standin_allocate(sizeof what), &what, sizeof what);
    last_link = &(*last_link)->next;
    counts.queued++;
    return 0;
}

static unsigned run_until(long position) {
    for (; first_work && work_done < position; work_done++, counts.queued--) {
        work *next = first_work;
        if (next->grid.kernel)
            standin_run_grid(&next->grid);
        else
            memcpy(next->to, next->from, next->bytes);
        first_work = next->next;
        if (!first_work)
            last_link = &first_work;
        free(next->owned);
        free(next);
    }
    return 0;
}

static bool is_in_use(const object *memory) {
    bool found = false;
    for (const work *w = first_work; w; w = w->next) {
        const void *used[8] = {w->to, w->from};
        memcpy(used + 2, w->grid.buffers, sizeof w->grid.buffers);
        for (int i = 0; i < 8; i++)
            found |= (uintptr_t)used[i] - (uintptr_t)memory->memory < memory->size;
    }
    return found;
}

/* ---- For tests ---- */

standin_counts standin_count(void) {
    LOCKED;
    standin_counts result = counts;
    counts.most_device_bytes = counts.device_bytes;
    counts.largest_block = 0;
    return result;
}

void standin_fail(long calls_ahead, unsigned error) {
    LOCKED;
    failing_call = calls_ahead < 0 ? -1 : counts.calls + calls_ahead;
    failure = error;
}

void standin_limit_memory(size_t bytes) {
    LOCKED;
    memory_limit = bytes;
}

/* ---- Devices and contexts ---- */

unsigned cuDriverGetVersion(int *version) {
    *version = setting("STANDIN_DRIVER_VERSION", 99000);
    return 0;
}

unsigned cuGetErrorString(unsigned error, const char **text) {
    *text = error == failure ? "a planted failure" : "refused by the stand-in";
    return 0;
}

unsigned cuInit(unsigned flags) {
    LOCKED;
    REQUIRE(flags == 0 && (!process || process == getpid()), "bad flags, or after a fork");
    MAY_FAIL;
    process = getpid();
    return setting("STANDIN_DEVICES", 2) > 0 ? 0 : SFU_CUDA_ERROR_NO_DEVICE;
}

unsigned cuDeviceGetCount(int *count) {
    STARTED;
    MAY_FAIL;
    *count = setting("STANDIN_DEVICES", 2);
    return 0;
}

unsigned cuDeviceGet(int *device, int index) {
    STARTED;
    MAY_FAIL;
    *device = index;
    return index >= 0 && index < setting("STANDIN_DEVICES", 2) ? 0 : INVALID_DEVICE;
}

unsigned cuDeviceGetName(char *name, int size, int device) {
    STARTED;
    MAY_FAIL;
    snprintf(name, (size_t)size, "stand-in %d, not a GPU", device);
    return 0;
}

unsigned cuDeviceGetAttribute(int *value, unsigned attribute, int device) {
    STARTED;
    MAY_FAIL;
    int capability = setting("STANDIN_CAPABILITY", 90);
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

/* The stack holds one context, so one that is never popped is noticed at the next push. */
unsigned cuCtxPushCurrent_v2(cuda_context context) {
    STARTED;
    REQUIRE(!current && context->references > 0, "a context was left current, or was released");
    current = context;
    return 0;
}

unsigned cuCtxPopCurrent_v2(cuda_context *context) {
    IN_CONTEXT;
    *context = current;
    current = NULL;
    return 0;
}

unsigned cuCtxSynchronize(void) {
    IN_CONTEXT;
    return run_until(work_done + counts.queued);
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
    REQUIRE(!is_in_use(found), "queued work still uses it");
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
    REQUIRE(!is_in_use(require(PINNED_MEMORY, address)), "queued work still uses it");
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
    return enqueue(stream, (work){.to = on_host(to, bytes), .from = from, .bytes = bytes});
}

unsigned cuMemcpyDtoHAsync_v2(void *to, cuda_address from, size_t bytes, cuda_stream stream) {
    IN_CONTEXT;
    MAY_FAIL;
    counts.copies++;
    return enqueue(stream, (work){.to = to, .from = on_host(from, bytes), .bytes = bytes});
}

/* ---- Streams and events. All streams share one queue, which keeps every order asked for. ---- */

unsigned cuStreamCreate(cuda_stream *stream, unsigned flags) {
    IN_CONTEXT;
    MAY_FAIL;
    *stream = (cuda_stream)create(STREAM, 0);
    return flags <= 1 ? 0 : INVALID_VALUE;
}

unsigned cuStreamDestroy_v2(cuda_stream stream) {
    IN_CONTEXT;
    return destroy(STREAM, stream);
}

unsigned cuStreamWaitEvent(cuda_stream stream, cuda_event event, unsigned flags) {
    IN_CONTEXT;
    MAY_FAIL;
    check_stream(stream);
    require(EVENT, event);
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
    check_stream(stream);
    require(EVENT, event)->position = work_done + counts.queued;
    return 0;
}

unsigned cuEventSynchronize(cuda_event event) {
    IN_CONTEXT;
    MAY_FAIL;
    return run_until(require(EVENT, event)->position);
}

/* ---- Modules and launches ---- */

unsigned cuModuleLoadData(cuda_module *module, const void *image) {
    IN_CONTEXT;
    MAY_FAIL;
    const uint32_t fatbin_magic = 0xBA55ED50;
    if ((uintptr_t)image % 8 != 0 || memcmp(image, &fatbin_magic, sizeof fatbin_magic) != 0)
        return INVALID_IMAGE;
    *module = (cuda_module)create(MODULE, 0);
    return 0;
}

unsigned cuModuleUnload(cuda_module module) {
    IN_CONTEXT;
    return destroy(MODULE, module);
}

unsigned cuModuleGetFunction(cuda_function *function, cuda_module module, const char *name) {
    IN_CONTEXT;
    MAY_FAIL;
    require(MODULE, module);
    char symbol[96];
    snprintf(symbol, sizeof symbol, "standin_%s", name);
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    *function = dlsym(library, symbol);
    dlclose(library);
    return *function ? 0 : NOT_FOUND;
}

unsigned cuFuncGetAttribute(int *value, unsigned attribute, cuda_function function) {
    IN_CONTEXT;
    MAY_FAIL;
    *value = STANDIN_MOST_THREADS;
    return function && attribute == SFU_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 0 : INVALID_VALUE;
}

unsigned cuLaunchKernel(cuda_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_size,
                        cuda_stream stream, void **parameters, void **extra) {
    IN_CONTEXT;
    MAY_FAIL;
    standin_grid grid = {(const standin_kernel *)function, grid_x, block_x, shared_size, {0}, NULL};
    size_t size = grid.kernel->arguments_size;
    REQUIRE(grid_x >= 1 && grid_x <= INT32_MAX && grid_y == 1 && grid_z == 1, "a bad grid");
    REQUIRE(block_x >= 1 && block_x <= STANDIN_MOST_THREADS && block_y == 1 && block_z == 1,
            "a bad block");
    REQUIRE(shared_size <= MOST_SHARED, "more shared memory than a kernel gets without asking");
    REQUIRE(!extra && size + sizeof grid.buffers <= MOST_PARAMETER_BYTES, "bad parameters");
    for (int i = 0; i < 6; i++) {
        cuda_address address;
        memcpy(&address, parameters[i], sizeof address);
        grid.buffers[i] = address ? on_host(address, 1) : NULL;
    }
    grid.arguments = memcpy(standin_allocate(size), parameters[6], size);
    counts.launches++;
    if ((int)block_x > counts.largest_block)
        counts.largest_block = (int)block_x;
    return enqueue(stream, (work){.grid = grid, .owned = grid.arguments});
}
