/* What any GPU device promises beyond the filters' results: strips, device memory, block sizes,
 * refusals and fork. */
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cases.h"
#include "gpu/runtime/device.h"

/* The C of docs/gpus.md. */
#include "example.inc"

static options given;
static sfu_context *context;

static sfu_context *open_with(int block_size, uint64_t budget) {
    return context_open((sfu_context_params){
        .device = given.context.device, .block_size = block_size, .memory_budget = budget});
}

static void test_block_sizes(int index) {
    static const int sizes[] = {1, 100, 1024};
    trial t = gpu_case(index, 75, 70);
    ref_picture wanted = trial_run(&t, context);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        sfu_context *other = open_with(sizes[i], 0);
        check_same(trial_run(&t, other), &wanted, "with another block size");
        sfu_context_destroy(other);
    }
    ref_picture_free(&wanted);
    trial_free(&t);
}

/* The budget is less than the picture. The FFT's tiles follow it, so there only the bounds hold. */
static void test_strips(int index) {
    trial t = gpu_case(index, 110, 90);
    context_pair tight = {open_with(0, 28000), open_with(64, 28000)};
    ref_picture wanted = trial_run(&t, context);
    if (strcmp(t.filter, "bokeh") == 0)
        t.params.bokeh.border = SFU_BORDER_WRAP;
    else
        check_same(trial_run(&t, tight.first), &wanted, "in strips");
    trial_verify(&t, tight, &(rng){.state = index});
    ref_picture_free(&wanted);
    context_pair_close(&tight);
    trial_free(&t);
}

/* The middle of a picture, upside down and with its channels reversed. */
static sfu_image awkward_part(const sfu_image *whole) {
    sfu_image part = sfu_image_crop(whole, (sfu_rect){3, 1, whole->width - 5, whole->height - 3});
    part.data = (char *)part.data + (part.height - 1) * part.row_stride +
                (part.channels - 1) * part.channel_stride;
    part.row_stride = -part.row_stride;
    part.channel_stride = -part.channel_stride;
    return part;
}

/* Bit i of `placement` puts the source, the destination or the mask in device memory. */
static ref_picture run_placed(const trial *t, const sfu_plan *plan, int placement) {
    const ref_picture *pictures[3] = {&t->source, &t->source, &t->mask};
    buffer host[3];
    sfu_image whole[3], parts[3];
    for (int i = 0; i < 3; i++) {
        host[i] = buffer_create(pictures[i], (layout){0});
        whole[i] = placement >> i & 1 ? on_device(context, pictures[i]) : host[i].image;
        parts[i] = awkward_part(&whole[i]);
    }
    sfu_run_params run = {sizeof run, .source = parts, .destination = parts + 1, .mask = parts + 2};
    CHECK_OK(sfu_plan_run(plan, &run, &check_error));
    ref_picture result = from_device(context, &whole[1]);
    for (int i = 0; i < 3; i++) {
        if (placement >> i & 1)
            sfu_image_free(context, &whole[i]);
        buffer_free(&host[i]);
    }
    return result;
}

static void test_placements(int index) {
    trial t = gpu_case(index, 29, 19), inner = t;
    ref_picture_free(&t.mask);
    t.mask = picture_painted(SFU_U16, 29, 19, 1, PATTERN_PHOTO, 1);
    inner.source.width -= 5;
    inner.source.height -= 3;
    sfu_plan *plan;
    if (CHECK_OK(trial_plan(&inner, context, &plan))) {
        ref_picture wanted = run_placed(&t, plan, 0);
        for (int placement = 1; placement < 8; placement++)
            check_same(run_placed(&t, plan, placement), &wanted, "in device memory");
        ref_picture_free(&wanted);
        sfu_plan_destroy(plan);
    }
    trial_free(&t);
}

/* Large enough to go from the host in several pieces, whatever the budget. */
static void test_same_bits_as_the_cpu(int index) {
    trial t = given.scale == SCALE_FULL ? gpu_case(index, 3001, 1200) : gpu_case(index, 301, 120);
    ref_picture_free(&t.mask);
    ref_picture wanted = trial_run(&t, NULL);
    check_same(trial_run(&t, context), &wanted, "on the GPU");
    ref_picture_free(&wanted);
    trial_free(&t);
}

/* Large enough that several threads pack and unpack it. */
static void test_staging_on_threads(void) {
    sfu_context *threaded =
        context_open((sfu_context_params){.device = given.context.device, .threads = 3});
    trial t = gpu_case(0, 700, 390);
    ref_picture wanted = trial_run(&t, NULL);
    check_same(trial_run(&t, threaded), &wanted, "staged on three threads");
    ref_picture_free(&wanted);
    trial_free(&t);
    sfu_context_destroy(threaded);
}

static void test_example(void) {
    check_context("the example");
    trial paint = {"kuwahara", .source = picture_painted(SFU_U8, 40, 30, 3, PATTERN_PHOTO, 1)};
    trial sharpen = {"sharpen", .source = trial_run(&paint, context)};
    ref_picture wanted = trial_run(&sharpen, context);
    buffer photo = buffer_create(&paint.source, (layout){0}),
           result = buffer_create(&paint.source, (layout){0});
    CHECK_OK(paint_and_sharpen(context, &photo.image, &result.image, &check_error));
    check_same(image_read(&result.image), &wanted, "without leaving the device");
    buffer_free(&photo);
    buffer_free(&result);
    ref_picture_free(&wanted);
    trial_free(&paint);
    trial_free(&sharpen);
}

static int cancel_midway(void *calls, double fraction) {
    ++*(int *)calls;
    return fraction > 0.4;
}

static void test_refusals(void) {
    static uint8_t in[200 * 200], out[200 * 200];
    sfu_image source = sfu_image_packed(in, SFU_U8, 200, 200, 1), stray = source;
    sfu_image destination = sfu_image_packed(out, SFU_U8, 200, 200, 1);
    sfu_box_params box = {sizeof box, .radius = SFU_SET(40)};
    check_context("refusals");
    stray.memory = SFU_MEMORY_DEVICE;
    CHECK_REFUSED(sfu_box(context, &box, &stray, &destination, &check_error), "the memory of");
    sfu_image vast = {SFU_F64, SFU_MAX_SIDE, SFU_MAX_SIDE, 1, .memory = SFU_MEMORY_DEVICE};
    CHECK_FAILS(sfu_image_alloc(context, &vast, &check_error), SFU_ERROR_MEMORY, "GPU memory");

    sfu_context *tight = open_with(0, 1500), *none = NULL;
    CHECK_FAILS(sfu_box(tight, &box, &source, &destination, &check_error), SFU_ERROR_MEMORY,
                "memory budget");
    sfu_plan *plan;
    int calls = 0;
    if (CHECK_OK(sfu_plan_create(tight, "box", NULL, &source, 0, &plan, &check_error))) {
        sfu_run_params run = {sizeof run, .source = &source, .destination = &destination,
                              .progress = cancel_midway, .user = &calls};
        CHECK_FAILS(sfu_plan_run(plan, &run, &check_error), SFU_ERROR_CANCELLED, "cancelled");
        CHECK(calls > 2);
        sfu_plan_destroy(plan);
    }
    sfu_context_destroy(tight);

    static const char *const numbers[] = {"99", "first", "", "0x", "-1"};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        char name[32];
        snprintf(name, sizeof name, "%.*s:%s", (int)strcspn(given.context.device, ":"),
                 given.context.device, numbers[i]);
        sfu_context_params params = {sizeof params, .device = name};
        CHECK_FAILS(sfu_context_create(&params, &none, &check_error), SFU_ERROR_DEVICE, name);
    }
}

static void test_without_double_precision(void) {
    sfu_context *limited = open_with(0, 0);
    ((sfu_gpu *)limited)->properties.has_double = false; /* a context is its device */
    for (int index = 0; index < GPU_CASES; index++) {
        trial t = gpu_case(index, 12, 9);
        ref_picture wanted = trial_run(&t, context);
        check_same(trial_run(&t, limited), &wanted, "without fp64");
        sfu_plan *plan;
        if (strcmp(t.filter, "kuwahara") == 0 && !t.params.kuwahara.style)
            t.source.type = SFU_F32;
        else
            t.out_type = SFU_F64;
        CHECK_FAILS(trial_plan(&t, limited, &plan), SFU_ERROR_DEVICE, "fp64");
        ref_picture_free(&wanted);
        trial_free(&t);
    }
    sfu_context_destroy(limited);
}

static void test_fork(void) {
    trial t = gpu_case(2, 20, 10);
    sfu_image pixels = on_device(context, &t.source), more = pixels;
    sfu_plan *plan;
    if (!CHECK_OK(trial_plan(&t, context, &plan)))
        return;
    ref_picture wanted = trial_run_plan(&t, plan);
    pid_t child = fork();
    if (child == 0) {
        alarm(120);
        sfu_context *fresh;
        sfu_plan *other;
        sfu_run_params run = {sizeof run, .source = &pixels, .destination = &pixels};
        CHECK_FAILS(sfu_plan_run(plan, &run, &check_error), SFU_ERROR_DEVICE, "fork");
        CHECK_FAILS(trial_plan(&t, context, &other), SFU_ERROR_DEVICE, "fork");
        CHECK_FAILS(sfu_image_alloc(context, &more, &check_error), SFU_ERROR_DEVICE, "fork");
        CHECK_FAILS(sfu_context_create(&given.context, &fresh, &check_error), SFU_ERROR_DEVICE,
                    "fork");
        sfu_image_free(context, &pixels);
        sfu_plan_destroy(plan);
        sfu_context_destroy(context);
        CHECK(trial_run(&t, NULL).samples);
        _exit(check_failures() > 0);
    }
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    check_same(trial_run_plan(&t, plan), &wanted, "after the fork");
    ref_picture_free(&wanted);
    sfu_plan_destroy(plan);
    sfu_image_free(context, &pixels);
    trial_free(&t);
}

int main(int count, char **arguments) {
    given = options_parse(count, arguments);
    context = context_open(given.context);
    for (int index = 0; index < GPU_CASES; index++) {
        test_block_sizes(index);
        test_strips(index);
        test_placements(index);
    }
    static const int exact_cases[] = {0, 6, 7};
    for (size_t i = 0; i < COUNT_OF(exact_cases); i++)
        test_same_bits_as_the_cpu(exact_cases[i]);
    test_staging_on_threads();
    test_example();
    test_refusals();
    test_without_double_precision();
    test_fork();
    sfu_context_destroy(context);
    return check_summary();
}
