/* Devices, contexts, the images they allocate, and what a plan says of itself. */
#include <stdio.h>
#include <string.h>

#include "support/check.h"

static sfu_status open_device(const char *name, sfu_context **context) {
    sfu_context_params params = {sizeof params, .device = name};
    return sfu_context_create(&params, context, &check_error);
}

static void visit(void *user, const sfu_device_info *info) {
    check_context("device %s", info->name);
    CHECK(*info->description);
    sfu_context *context = NULL;
    if (!info->usable) {
        CHECK_FAILS(open_device(info->name, &context), SFU_ERROR_DEVICE, "");
    } else if (strncmp(info->name, "cpu", 3) == 0 && CHECK_OK(open_device(info->name, &context))) {
        CHECK(strncmp(sfu_context_device(context), info->name, strlen(info->name)) == 0);
        ++*(int *)user;
    }
    sfu_context_destroy(context);
}

static void test_devices(void) {
    int cpus = 0;
    sfu_devices(visit, &cpus);
    check_context("devices");
    CHECK(cpus >= 2);
    static const char *const missing[] = {"tpu", "cpu:sse1", "cpu:", "cpux", "cpu:generic:0", "%n"};
    sfu_context *context = NULL;
    for (size_t i = 0; i < COUNT_OF(missing); i++) {
        check_context("device %s", missing[i]);
        CHECK(open_device(missing[i], &context) != SFU_OK && !context);
        CHECK(strstr(check_error.message, missing[i]));
    }
    sfu_context_params params = {sizeof params, .threads = -1};
    CHECK_REFUSED(sfu_context_create(&params, &context, &check_error), "threads");
    CHECK(strncmp(sfu_context_device(NULL), "cpu:", 4) == 0);
    sfu_context_destroy(NULL);
    sfu_plan_destroy(NULL);
}

static void test_allocation(void) {
    check_context("sfu_image_alloc");
    sfu_image image = {SFU_U16, 5, 4, .channels = 3, .alpha = SFU_ALPHA_STRAIGHT};
    if (CHECK_OK(sfu_image_alloc(NULL, &image, &check_error))) {
        CHECK(image.row_stride == 30 && image.pixel_stride == 6 && image.channel_stride == 2);
        CHECK(image.alpha == SFU_ALPHA_STRAIGHT);
        memset(image.data, 1, 120);
        sfu_image_free(NULL, &image);
        CHECK(!image.data);
        sfu_image_free(NULL, &image);
    }
    image.memory = SFU_MEMORY_DEVICE;
    CHECK(sfu_image_alloc(NULL, &image, &check_error) != SFU_OK && !image.data);
    image = (sfu_image){SFU_U8, 0, 1, .channels = 1};
    CHECK_REFUSED(sfu_image_alloc(NULL, &image, &check_error), "width");
}

static bool is_rect(sfu_rect got, int x, int y, int width, int height) {
    return got.x == x && got.y == y && got.width == width && got.height == height;
}

static void test_plan_geometry(void) {
    check_context("a plan's geometry");
    sfu_image like = {SFU_U8, 100, 50, .channels = 3};
    sfu_box_params box = {sizeof box, .size = SFU_SET_XY(4, 7), .passes = SFU_SET(2)};
    sfu_plan *plan;
    if (CHECK_OK(sfu_plan_create(NULL, "box", &box, &like, 0, &plan, &check_error))) {
        CHECK(is_rect(sfu_plan_input_rect(plan, (sfu_rect){20, 20, 10, 5}), 16, 14, 16, 17));
        CHECK(is_rect(sfu_plan_input_rect(plan, (sfu_rect){0, 45, 100, 5}), 0, 39, 100, 11));
        CHECK(sfu_plan_grain(plan).width > 0 && sfu_plan_grain(plan).height > 0);
        const char *line = sfu_plan_describe(plan);
        CHECK(strstr(line, "box") && strstr(line, "cpu") && !strchr(line, '\n'));
        sfu_plan_destroy(plan);
    }
    box.border = SFU_BORDER_WRAP;
    if (CHECK_OK(sfu_plan_create(NULL, "box", &box, &like, 0, &plan, &check_error))) {
        CHECK(is_rect(sfu_plan_input_rect(plan, (sfu_rect){20, 0, 10, 5}), 16, -6, 16, 17));
        sfu_plan_destroy(plan);
    }
    sfu_convolve_params sobel = {sizeof sobel, .kernel.name = "sobel-x", .valid = 1};
    if (CHECK_OK(sfu_plan_create(NULL, "correlate", &sobel, &like, 0, &plan, &check_error))) {
        CHECK(sfu_plan_output_size(plan).width == 98 && sfu_plan_output_size(plan).height == 48);
        CHECK(is_rect(sfu_plan_input_rect(plan, (sfu_rect){0, 10, 5, 5}), 0, 10, 7, 7));
        sfu_plan_destroy(plan);
    }
}

int main(void) {
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", SFU_VERSION_MAJOR, SFU_VERSION_MINOR,
             SFU_VERSION_PATCH);
    CHECK(strcmp(sfu_version(), version) == 0);
    CHECK(sfu_type_size(SFU_U8) == 1 && sfu_type_size(SFU_U16) == 2);
    CHECK(sfu_type_size(SFU_F32) == 4 && sfu_type_size(SFU_F64) == 8 && sfu_type_size(7) == 0);
    CHECK(sfu_type_size(SFU_I16) == 2 && sfu_type_size(SFU_F16) == 2);
    test_devices();
    test_allocation();
    test_plan_geometry();
    return check_summary();
}
