/* Each wrong call is refused with a line that names the cause, and writes nothing. */
#include <math.h>
#include <string.h>

#include "support/check.h"

enum { WIDTH = 6, HEIGHT = 5, CHANNELS = 2, SAMPLES = WIDTH * HEIGHT * CHANNELS };

static uint16_t pixels[SAMPLES] = {1, 2, 3}, result[4 * SAMPLES];
static sfu_image source, destination;

static void check_bad_image(const sfu_image *from, const sfu_image *to, const char *role,
                            const char *cause) {
    check_context("a %s with a wrong %s", role, cause);
    CHECK_REFUSED(sfu_box(NULL, NULL, from, to, &check_error), role);
    CHECK_REFUSED(sfu_box(NULL, NULL, from, to, &check_error), cause);
    CHECK_REFUSED(sfu_convert(NULL, from, to, &check_error), cause);
    CHECK(sfu_gaussian(NULL, NULL, from, to, NULL) == SFU_ERROR_INVALID);
}

#define SPOIL(field, value, cause)                                                                 \
    do {                                                                                           \
        sfu_image from = source, to = destination;                                                 \
        from.field = to.field = (value);                                                           \
        check_bad_image(&from, &destination, "source", cause);                                     \
        check_bad_image(&source, &to, "destination", cause);                                       \
    } while (0)

static void test_images(void) {
    SPOIL(type, 0, "type");
    SPOIL(type, 7, "type");
    SPOIL(width, 0, "width");
    SPOIL(width, SFU_MAX_SIDE + 1, "1000000");
    SPOIL(height, -1, "height");
    SPOIL(channels, 0, "channels");
    SPOIL(channels, INT32_MAX, "channels");
    SPOIL(alpha, 3, "alpha");
    SPOIL(order, 4, "order");
    SPOIL(order, SFU_ORDER_BGRA, "order");
    SPOIL(memory, 2, "memory");
    SPOIL(memory, SFU_MEMORY_DEVICE, "memory");
    SPOIL(reserved, 1, "reserved");
    SPOIL(data, NULL, "data");
    SPOIL(data, (char *)result + 1, "aligned");
    SPOIL(row_stride, 25, "stride");
    SPOIL(row_stride, INT64_MAX - 1, "stride");
    SPOIL(pixel_stride, INT64_MIN, "stride");
    check_bad_image(NULL, &destination, "source", "missing");
    check_bad_image(&source, NULL, "destination", "missing");

    sfu_image wrong = destination;
    wrong.row_stride = 0;
    check_bad_image(&source, &wrong, "destination", "stride");
    wrong = sfu_image_packed(result, SFU_U16, WIDTH - 1, HEIGHT, CHANNELS);
    check_bad_image(&source, &wrong, "destination", "5x5");
    wrong = sfu_image_packed(result, SFU_U16, WIDTH, HEIGHT, 1);
    check_bad_image(&source, &wrong, "destination", "channel");

    /* Alpha would lie between the two colours, or stand for blue. */
    wrong = sfu_image_packed(result, SFU_U16, 1, 1, 3);
    wrong.order = SFU_ORDER_ABGR;
    CHECK_REFUSED(sfu_convert(NULL, &wrong, &wrong, &check_error), "ABGR needs 4");
    wrong.order = SFU_ORDER_BGRA;
    wrong.alpha = SFU_ALPHA_STRAIGHT;
    CHECK_REFUSED(sfu_convert(NULL, &wrong, &wrong, &check_error), "3 without alpha");

    check_context("a destination of another kind");
    wrong = sfu_image_packed(result, SFU_U8, WIDTH, HEIGHT, CHANNELS);
    CHECK_REFUSED(sfu_box(NULL, NULL, &source, &wrong, &check_error), "type");
    wrong = destination;
    wrong.alpha = SFU_ALPHA_STRAIGHT;
    CHECK_REFUSED(sfu_box(NULL, NULL, &source, &wrong, &check_error), "alpha");
}

#define REFUSES(filter, type, cause, ...)                                                          \
    CHECK_REFUSED(sfu_##filter(NULL,                                                               \
                               &(sfu_##type##_params){sizeof(sfu_##type##_params), __VA_ARGS__},   \
                               &source, &destination, &check_error),                               \
                  cause)

static void test_parameters(void) {
    check_context("parameters that do not go together");
    REFUSES(box, box, "size", .radius = SFU_SET(1), .size = SFU_SET_XY(3, 3));
    REFUSES(box, box, "rounding", .rounding = SFU_ROUNDING_DOWN, .light = SFU_LIGHT_LINEAR);
    REFUSES(box, box, "region", .region = {1, 1, -2, 2});
    REFUSES(gaussian, gaussian, "resample", .sigma = SFU_SET_XY(20, 20),
            .method = SFU_METHOD_RESAMPLE);
    REFUSES(kuwahara, kuwahara, "size", .radius = SFU_SET(1), .size = SFU_SET(3),
            .style = SFU_STYLE_DISJOINT);
    REFUSES(bokeh, bokeh, "blades", .blades = SFU_SET(5), .aperture.name = "star");

    double weights[49] = {1, -1, 2, -2};
    sfu_image kernel = sfu_image_packed(weights, SFU_F64, 2, 2, 1);
    CHECK_REFUSED(sfu_convolve(NULL, NULL, &source, &destination, &check_error), "kernel");
    REFUSES(convolve, convolve, "negative", .kernel = {&kernel}, .border = SFU_BORDER_RENORMALIZE);
    REFUSES(convolve, convolve, "negative", .kernel = {&kernel}, .nan = SFU_NAN_SKIP);
    REFUSES(convolve, convolve, "sum", .kernel = {&kernel}, .normalize = 1);
    REFUSES(convolve, convolve, "anchor", .kernel = {&kernel}, .anchor = SFU_SET_XY(2, 0));
    REFUSES(convolve, convolve, "kernel", .kernel = {&kernel, "sobel-x"});
    REFUSES(bokeh, bokeh, "negative", .aperture = {&kernel});
    weights[3] = 7;
    REFUSES(correlate, convolve, "separable", .kernel = {&kernel}, .method = SFU_METHOD_SEPARABLE);
    kernel = sfu_image_packed(weights, SFU_F64, 7, 7, 1);
    REFUSES(correlate, convolve, "valid", .kernel = {&kernel}, .valid = 1);
    kernel = sfu_image_packed(weights, SFU_F64, 2, 2, 2);
    REFUSES(correlate, convolve, "channel", .kernel = {&kernel});
    kernel = sfu_image_packed(weights + 4, SFU_F64, 2, 2, 1);
    REFUSES(bokeh, bokeh, "zero", .aperture = {&kernel});
    weights[5] = NAN;
    REFUSES(correlate, convolve, "kernel", .kernel = {&kernel});
    REFUSES(bokeh, bokeh, "aperture", .aperture = {&kernel});
    CHECK_REFUSED(sfu_defocus(NULL, NULL, &source, NULL, &destination, &check_error), "depth");

    source.alpha = destination.alpha = SFU_ALPHA_STRAIGHT;
    REFUSES(box, box, "alpha", .rounding = SFU_ROUNDING_DOWN);
    source.alpha = destination.alpha = SFU_ALPHA_NONE;
}

#define REFUSES_RUN(cause, ...)                                                                    \
    CHECK_REFUSED(                                                                                 \
        sfu_plan_run(plan, &(sfu_run_params){sizeof(sfu_run_params), __VA_ARGS__}, &check_error),  \
        cause)

static void test_runs(void) {
    check_context("runs");
    sfu_plan *plan = NULL;
    CHECK_REFUSED(sfu_plan_create(NULL, "blur", NULL, &source, 0, &plan, &check_error), "blur");
    CHECK_REFUSED(sfu_plan_create(NULL, "box", NULL, &source, 9, &plan, &check_error), "type");
    CHECK_REFUSED(sfu_plan_create(NULL, "box", NULL, NULL, 0, &plan, &check_error), "missing");
    CHECK_REFUSED(sfu_plan_create(NULL, "box", NULL, &source, 0, NULL, &check_error), "plan");
    CHECK(plan == NULL);
    REFUSES_RUN("plan", .source = &source, .destination = &destination);
    if (!CHECK_OK(sfu_plan_create(NULL, "box", NULL, &source, 0, &plan, &check_error)))
        return;
    CHECK_REFUSED(sfu_plan_run(plan, NULL, &check_error), "");

    sfu_image strip = sfu_image_crop(&destination, (sfu_rect){0, 0, WIDTH, 2});
    sfu_image no_halo = sfu_image_crop(&source, (sfu_rect){0, 0, WIDTH, 2});
    sfu_image mask = sfu_image_packed(pixels, SFU_U16, WIDTH, HEIGHT - 1, 1);
    sfu_image floats = sfu_image_packed(result, SFU_F32, WIDTH, HEIGHT, CHANNELS);
    REFUSES_RUN("source", .source = &no_halo, .destination = &strip);
    REFUSES_RUN("source", .source = &floats, .destination = &destination);
    REFUSES_RUN("destination", .source = &source, .destination = &floats);
    REFUSES_RUN("mask", .source = &source, .destination = &destination, .mask = &mask);
    REFUSES_RUN("mask", .source = &source, .destination = &destination, .mask = &source);
    REFUSES_RUN("reserved", .reserved = 1, .source = &source, .destination = &destination);
    static const sfu_point far[] = {
        {0, HEIGHT - 1}, {-1, 0}, {INT32_MAX, INT32_MAX}, {0, INT32_MIN}};
    for (size_t i = 0; i < COUNT_OF(far); i++) {
        REFUSES_RUN("destination", .destination_origin = far[i], .source = &source,
                    .destination = &strip);
        REFUSES_RUN("source", .source_origin = far[i], .source = &source, .destination = &strip);
        REFUSES_RUN("mask", .mask_origin = far[i], .source = &source, .destination = &strip,
                    .mask = &mask);
    }
    sfu_plan_destroy(plan);

    if (CHECK_OK(sfu_plan_create(NULL, "defocus", NULL, &source, 0, &plan, &check_error))) {
        REFUSES_RUN("depth", .source = &source, .destination = &destination);
        REFUSES_RUN("depth", .source = &source, .destination = &destination, .depth = &mask);
        sfu_plan_destroy(plan);
    }
}

int main(void) {
    source = sfu_image_packed(pixels, SFU_U16, WIDTH, HEIGHT, CHANNELS);
    destination = sfu_image_packed(result, SFU_U16, WIDTH, HEIGHT, CHANNELS);
    test_images();
    test_parameters();
    test_runs();
    static const uint16_t untouched[COUNT_OF(result)];
    CHECK(memcmp(result, untouched, sizeof result) == 0);
    return check_summary();
}
