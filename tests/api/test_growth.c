/* Callers that were compiled against a shorter or a longer version of a struct. */
#include <string.h>

#include "support/check.h"
#include "support/guarded.h"

static uint8_t pixels[7] = {[3] = 210}, result[7];
static sfu_image source, destination;

/* The struct at another size, with zeros after it, ending at a page that faults. */
static guarded resized(const void *params, size_t own_size, uint32_t size) {
    guarded memory = guarded_create(size, true);
    memset(memory.data, 0, size);
    memcpy(memory.data, params, size < own_size ? size : own_size);
    memcpy(memory.data, &size, sizeof size);
    return memory;
}

static sfu_status call_box(const void *params) {
    return sfu_box(NULL, params, &source, &destination, &check_error);
}

static sfu_status call_context(const void *params) {
    sfu_context *context = NULL;
    sfu_status status = sfu_context_create(params, &context, &check_error);
    if (status == SFU_OK)
        status = sfu_box(context, NULL, &source, &destination, &check_error);
    sfu_context_destroy(context);
    return status;
}

static sfu_status call_run(const void *params) {
    sfu_plan *plan = NULL;
    sfu_status status = sfu_plan_create(NULL, "box", NULL, &source, 0, &plan, &check_error);
    if (status == SFU_OK)
        status = sfu_plan_run(plan, params, &check_error);
    sfu_plan_destroy(plan);
    return status;
}

/* Cut to `short_size`, the struct leaves a box of the default radius. */
static void check_sizes(sfu_status (*call)(const void *), const void *params, size_t size,
                        size_t short_size, int centre) {
    guarded shorter = resized(params, size, short_size), longer = resized(params, size, size + 24);
    memset(result, 0, sizeof result);
    CHECK_OK(call(shorter.data));
    CHECK(result[3] == 70);
    memset(result, 0, sizeof result);
    CHECK_OK(call(longer.data));
    CHECK(result[3] == centre);

    /* A later release's option must not be ignored. */
    ((char *)longer.data)[size + 23] = 1;
    CHECK_REFUSED(call(longer.data), "");
    *(uint32_t *)longer.data = 0;
    CHECK_REFUSED(call(longer.data), "struct_size");
    *(uint32_t *)longer.data = UINT32_MAX;
    CHECK_REFUSED(call(longer.data), "struct_size");
    guarded_free(&longer);
    guarded_free(&shorter);
}

int main(void) {
    source = sfu_image_packed(pixels, SFU_U8, 7, 1, 1);
    destination = sfu_image_packed(result, SFU_U8, 7, 1, 1);

    check_context("sfu_box_params");
    sfu_box_params box = {.radius = SFU_SET(2)};
    check_sizes(call_box, &box, sizeof box, offsetof(sfu_box_params, radius), 42);

    check_context("sfu_context_params");
    sfu_context_params context = {.threads = 2, .device = "cpu:generic"};
    check_sizes(call_context, &context, sizeof context, offsetof(sfu_context_params, block_size),
                70);

    check_context("sfu_run_params");
    sfu_run_params run = {.source = &source, .destination = &destination};
    check_sizes(call_run, &run, sizeof run, offsetof(sfu_run_params, mask), 70);
    return check_summary();
}
