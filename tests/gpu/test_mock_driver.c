/* The CUDA side, where only a driver that can be watched and made to fail shows it. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cases.h"
#include "gpu/drivers/cuda_api.h"
#include "mock_driver/mock_driver.h"

enum { LAUNCH_FAILED = 719 };

static const sfu_context_params on_cuda = {sizeof on_cuda, .device = "cuda"};

static void note_reason(void *reason, const sfu_device_info *info) {
    if (strncmp(info->name, "cuda", 4) == 0 && !info->usable)
        strncpy(reason, info->description, sizeof check_error.message - 1);
}

/* A driver starts once in a process, so each of these gets its own. */
static void test_unusable(const char *variable, const char *value, const char *words) {
    pid_t child = fork();
    if (child == 0) {
        setenv(variable, value, 1);
        check_context("%s=%s", variable, value);
        sfu_context *context;
        char reason[sizeof check_error.message] = "";
        CHECK_FAILS(sfu_context_create(&on_cuda, &context, &check_error), SFU_ERROR_DEVICE, words);
        sfu_devices(note_reason, reason);
        CHECK_THAT(strstr(reason, words), "the list of devices says '%s'", reason);
        _exit(check_failures() > 0);
    }
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void test_lazy_start(void) {
    trial t = gpu_case(0, 9, 9);
    ref_picture result = trial_run(&t, NULL);
    CHECK(result.samples && mock_count().calls == 0);
    ref_picture_free(&result);
    trial_free(&t);
}

/* From opening the device to closing it. A call that fails leaves `result` without samples. */
static sfu_status open_run_close(const trial *t, uint64_t budget, ref_picture *result) {
    sfu_context_params params = on_cuda;
    params.memory_budget = budget;
    params.block_size = 64;
    buffer in = buffer_create(&t->source, (layout){0}),
           out = buffer_create(&t->source, (layout){0});
    sfu_run_params run = {sizeof run, .source = &in.image, .destination = &out.image};
    sfu_context *context = NULL;
    sfu_plan *plan = NULL;
    check_error.message[0] = 0;
    sfu_status status = sfu_context_create(&params, &context, &check_error);
    if (status == SFU_OK)
        status = trial_plan(t, context, &plan);
    if (status == SFU_OK)
        status = sfu_plan_run(plan, &run, &check_error);
    CHECK(mock_count().queued == 0);
    *result = status == SFU_OK ? image_read(&out.image) : (ref_picture){0};
    sfu_plan_destroy(plan);
    sfu_context_destroy(context);
    buffer_free(&out);
    buffer_free(&in);
    return status;
}

/* Some are overcome: lack of memory by smaller pieces, and a failed wait by waiting for all. */
static void test_every_call_failing(int index, uint64_t budget, unsigned error) {
    trial t = gpu_case(index, 12, 20);
    ref_picture wanted, got;
    CHECK_OK(open_run_close(&t, budget, &wanted));
    long before = mock_count().calls;
    CHECK_OK(open_run_close(&t, budget, &got));
    ref_picture_free(&got);
    long calls = mock_count().calls - before, refusals = 0;
    for (long call = 0; call < calls; call++) {
        check_context("%s, with call %ld failing", trial_describe(&t), call);
        mock_fail(call, error);
        sfu_status status = open_run_close(&t, budget, &got);
        refusals += status != SFU_OK;
        if (status == SFU_OK)
            check_same(got, &wanted, "after a failure that was overcome");
        else if (error == LAUNCH_FAILED)
            CHECK(status == SFU_ERROR_DEVICE && strstr(check_error.message, "a planted failure"));
        else
            CHECK(status == SFU_ERROR_MEMORY && strstr(check_error.message, "GPU memory"));
        CHECK_THAT(mock_count().objects == 0, "something was leaked");
    }
    CHECK(refusals > calls / 2);
    mock_fail(-1, 0);
    ref_picture_free(&wanted);
    trial_free(&t);
}

static void test_scarce_memory(void) {
    enum { BYTES = 30000, TABLE = 1000 };
    trial t = gpu_case(4, 100, 80);
    ref_picture wanted, got;
    CHECK_OK(open_run_close(&t, 0, &wanted));

    sfu_context_params params = on_cuda;
    params.memory_budget = BYTES;
    sfu_context *context = context_open(params);
    mock_count();
    check_same(trial_run(&t, context), &wanted, "within a budget");
    CHECK(mock_count().most_device_bytes <= BYTES + TABLE);
    sfu_context_destroy(context);

    mock_limit_memory(BYTES);
    CHECK_OK(open_run_close(&t, 0, &got));
    check_same(got, &wanted, "on a device that others have filled");
    mock_limit_memory(TABLE);
    CHECK_FAILS(open_run_close(&t, 0, &got), SFU_ERROR_MEMORY, "GPU memory");
    mock_limit_memory((size_t)1 << 30);
    ref_picture_free(&wanted);
    trial_free(&t);
}

static void test_block_size_is_used(void) {
    trial t = gpu_case(4, 9, 9);
    for (int size = 64; size <= 1024; size *= 4) {
        sfu_context_params params = on_cuda;
        params.block_size = size - 1;
        sfu_context *context = context_open(params);
        mock_count();
        ref_picture result = trial_run(&t, context);
        CHECK(mock_count().largest_block == size);
        ref_picture_free(&result);
        sfu_context_destroy(context);
    }
    trial_free(&t);
}

/* A kernel's registers allow any multiple of a warp. */
static void test_block_size_is_lowered(int index) {
    sfu_context_params params = on_cuda;
    params.block_size = 1024;
    trial t = gpu_case(index, 20, 12);
    sfu_context *usual = context_open(on_cuda);
    ref_picture wanted = trial_run(&t, usual);
    sfu_context_destroy(usual);
    mock_limit_threads(224);
    sfu_context *context = context_open(params);
    mock_count();
    check_same(trial_run(&t, context), &wanted, "in smaller blocks");
    CHECK(mock_count().largest_block == 128);
    mock_limit_threads(1024);
    sfu_context_destroy(context);
    ref_picture_free(&wanted);
    trial_free(&t);
}

static long launches_of(const trial *t) {
    sfu_context *context = context_open(on_cuda);
    sfu_plan *plan = NULL;
    CHECK_OK(trial_plan(t, context, &plan));
    long before = mock_count().launches;
    ref_picture result = trial_run_plan(t, plan);
    long launches = mock_count().launches - before;
    ref_picture_free(&result);
    sfu_plan_destroy(plan);
    sfu_context_destroy(context);
    return launches;
}

/* A run loads, transforms rows, columns and rows again, and stores. */
static void test_spectrum_is_kept(void) {
    trial t = {"bokeh",
               .params.bokeh = {.radius = SFU_SET(3),
                                .method = SFU_METHOD_FFT,
                                .border = SFU_BORDER_MIRROR},
               .source = picture_painted(SFU_U16, 20, 12, 1, PATTERN_NOISE, 1)};
    check_context("%s", trial_describe(&t));
    CHECK(launches_of(&t) == 5);
    trial_free(&t);
}

/* A depth map from the host shows which layers there are; one on the device gets them all. */
static void test_absent_layers(double farthest, double nearest) {
    trial t = {"defocus", .params.defocus.radius = SFU_SET(4),
               .source = picture_painted(SFU_F32, 14, 9, 1, PATTERN_NOISE, 1)};
    check_context("defocus with depths from %g to %g", farthest, nearest);
    ref_picture map = ref_picture_create(SFU_F32, 14, 9, 1, SFU_ALPHA_NONE), results[2];
    for (size_t i = 0; i < ref_sample_count(&map); i++)
        map.samples[i] = i % 14 < 6 ? farthest : nearest;
    sfu_context *context = context_open(on_cuda);
    buffer in = buffer_create(&t.source, (layout){0}), out = buffer_create(&t.source, (layout){0});
    buffer host = buffer_create(&map, (layout){0});
    sfu_image depths[2] = {host.image, on_device(context, &map)};
    sfu_plan *plan = NULL;
    CHECK_OK(trial_plan(&t, context, &plan));
    long launches[2];
    for (int i = 0; i < 2; i++) {
        sfu_run_params run = {sizeof run, .source = &in.image, .destination = &out.image,
                              .depth = &depths[i]};
        long before = mock_count().launches;
        CHECK_OK(sfu_plan_run(plan, &run, &check_error));
        launches[i] = mock_count().launches - before;
        results[i] = image_read(&out.image);
    }
    CHECK(3 * launches[0] < 2 * launches[1]);
    check_same(results[0], &results[1], "with fewer layers");
    sfu_plan_destroy(plan);
    sfu_image_free(context, &depths[1]);
    sfu_context_destroy(context);
    buffer_free(&host);
    buffer_free(&out);
    buffer_free(&in);
    ref_picture_free(&results[1]);
    ref_picture_free(&map);
    trial_free(&t);
}

int main(void) {
    test_lazy_start();
    test_unusable("MOCK_DRIVER_VERSION", "10020", "driver is too old: it supports CUDA 10.2");
    test_unusable("MOCK_DEVICES", "0", "finds no GPU");
    test_unusable("MOCK_INIT_ERROR", "100", "finds no GPU");
    test_unusable("MOCK_INIT_ERROR", "3", "after a fork");
    test_unusable("MOCK_INIT_ERROR", "34", "stub");
    test_unusable("MOCK_CAPABILITY", "61", "older than any GPU");
    for (int index = 0; index < GPU_CASES; index++) {
        test_every_call_failing(index, 0, LAUNCH_FAILED);
        test_block_size_is_lowered(index);
    }
    test_every_call_failing(0, 1200, LAUNCH_FAILED);
    test_every_call_failing(0, 1200, SFU_CUDA_ERROR_OUT_OF_MEMORY);
    test_every_call_failing(4, 0, SFU_CUDA_ERROR_OUT_OF_MEMORY);
    test_absent_layers(-0.7, 0.1);
    test_absent_layers(0.5, 0.5);
    test_absent_layers(NAN, 0.3);
    test_absent_layers(-INFINITY, -3);
    test_absent_layers(2, 9);
    test_spectrum_is_kept();
    test_scarce_memory();
    test_block_size_is_used();
    CHECK(mock_count().objects == 0);
    return check_summary();
}
