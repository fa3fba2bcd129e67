/* Sharing the mock driver's GPU with a caller that uses CUDA itself, as PyTorch does: its memory,
 * its streams and its current context. */
#include <string.h>

#include "cases.h"
#include "gpu/drivers/cuda_api.h"
#include "mock_driver/mock_driver.h"

#define DECLARE(result, name, parameters) result name parameters;
SFU_CUDA_FUNCTIONS(DECLARE)

#define LEGACY ((cuda_stream)1)
#define PER_THREAD ((cuda_stream)2)

enum { NON_BLOCKING = 1 };

static cuda_context primary;
static cuda_stream first, second;

/* Makes a CUDA call as the caller would. */
#define ON_FIRST_GPU(call)                                                                         \
    do {                                                                                           \
        cuCtxPushCurrent_v2(primary);                                                              \
        CHECK((call) == 0);                                                                        \
        cuCtxPopCurrent_v2(&primary);                                                              \
    } while (0)

/* A plan, and the caller's images for it. The source is not yet filled. */
typedef struct setup {
    trial t;
    sfu_context *context;
    sfu_plan *plan;
    buffer host;
    sfu_image source, destination;
    ref_picture wanted;
} setup;

static size_t bytes_of(const sfu_image *image) {
    return (size_t)image->row_stride * (size_t)image->height;
}

static sfu_image callers_image(sfu_image like) {
    cuda_address address = 0;
    ON_FIRST_GPU(cuMemAlloc_v2(&address, bytes_of(&like)));
    like.memory = SFU_MEMORY_DEVICE;
    like.data = (void *)(uintptr_t)address;
    return like;
}

static setup set_up(int index) {
    setup s = {gpu_case(index, 24, 18),
               .context = context_open((sfu_context_params){.device = "cuda"})};
    ref_picture_free(&s.t.mask);
    if (strcmp(s.t.filter, "box") == 0)
        s.t.params.box.passes.is_set = false; /* freeing the picture between passes waits */
    /* In another context, so that this one starts without scratch memory to wait for. */
    sfu_context *other = context_open((sfu_context_params){.device = "cuda"});
    s.wanted = trial_run(&s.t, other);
    sfu_context_destroy(other);
    CHECK_OK(trial_plan(&s.t, s.context, &s.plan));
    s.host = buffer_create(&s.t.source, (layout){0});
    s.source = callers_image(s.host.image);
    s.destination = callers_image(s.host.image);
    return s;
}

/* Whatever is still queued must not outlive the plan's weights or the context's kernels. */
static void tear_down(setup *s) {
    sfu_plan_destroy(s->plan);
    sfu_context_destroy(s->context);
    CHECK(mock_count().queued == 0);
    ON_FIRST_GPU(cuMemFree_v2((uintptr_t)s->source.data));
    ON_FIRST_GPU(cuMemFree_v2((uintptr_t)s->destination.data));
    buffer_free(&s->host);
    ref_picture_free(&s->wanted);
    trial_free(&s->t);
}

static void upload(const setup *s, cuda_stream stream) {
    ON_FIRST_GPU(cuMemcpyHtoDAsync_v2((uintptr_t)s->source.data, s->host.image.data,
                                      bytes_of(&s->source), stream));
}

static sfu_status run_on(const setup *s, cuda_stream stream) {
    sfu_run_params run = {sizeof run, .source = &s->source, .destination = &s->destination,
                          .stream = stream};
    return sfu_plan_run(s->plan, &run, &check_error);
}

/* Fetches the result behind this stream's work, and waits for no other. */
static void check_result(const setup *s, cuda_stream stream, const char *what) {
    cuda_event event;
    ON_FIRST_GPU(cuMemcpyDtoHAsync_v2(s->host.image.data, (uintptr_t)s->destination.data,
                                      bytes_of(&s->source), stream));
    ON_FIRST_GPU(cuEventCreate(&event, 0));
    ON_FIRST_GPU(cuEventRecord(event, stream));
    ON_FIRST_GPU(cuEventSynchronize(event));
    ON_FIRST_GPU(cuEventDestroy_v2(event));
    check_same(image_read(&s->host.image), &s->wanted, what);
}

static void test_without_a_stream(int index) {
    setup s = set_up(index);
    upload(&s, LEGACY);
    CHECK_OK(run_on(&s, NULL));
    CHECK_THAT(mock_count().queued == 0, "the run returned early");
    check_result(&s, first, "after the default stream's work");
    tear_down(&s);
}

static void test_on_a_stream(int index, cuda_stream stream) {
    setup s = set_up(index);
    upload(&s, stream);
    mock_counts before = mock_count();
    CHECK_OK(run_on(&s, stream));
    mock_counts after = mock_count();
    CHECK_THAT(after.queued > before.queued, "the run waited");
    CHECK_THAT(after.copies == before.copies, "pixels went through the host");
    check_result(&s, stream, "on the caller's stream");
    CHECK_OK(run_on(&s, stream));
    tear_down(&s);
}

/* The two runs get the same scratch memory, so the second must follow the first. */
static void test_two_streams(int index) {
    setup s = set_up(index);
    upload(&s, first);
    CHECK_OK(run_on(&s, first));
    CHECK_OK(run_on(&s, second));
    check_result(&s, second, "on a second stream");
    CHECK(mock_count().queued == 0);
    tear_down(&s);
}

static void test_refusals(void) {
    setup s = set_up(2);
    mock_capture(first);
    CHECK_REFUSED(run_on(&s, first), "CUDA graph");
    mock_capture(NULL);
    sfu_context *other = context_open((sfu_context_params){.device = "cuda:1"});
    CHECK_REFUSED(sfu_convert(other, &s.source, &s.destination, &check_error), "memory of cuda:1");
    sfu_context_destroy(other);
    tear_down(&s);
}

int main(void) {
    /* Throughout, the current context is another GPU's. */
    cuda_context other, popped = NULL;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&primary, 0);
    cuDevicePrimaryCtxRetain(&other, 1);
    cuCtxPushCurrent_v2(other);
    ON_FIRST_GPU(cuStreamCreate(&first, NON_BLOCKING));
    ON_FIRST_GPU(cuStreamCreate(&second, NON_BLOCKING));
    long objects = mock_count().objects;
    for (int index = 0; index < GPU_CASES; index++) {
        test_without_a_stream(index);
        test_on_a_stream(index, first);
        test_on_a_stream(index, index % 2 ? LEGACY : PER_THREAD);
        test_two_streams(index);
    }
    test_refusals();
    cuCtxPopCurrent_v2(&popped);
    CHECK(popped == other && mock_count().objects == objects);
    return check_summary();
}
