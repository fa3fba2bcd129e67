/* One call for each way in which a GPU filters, for the tests of what all of them share. */
#ifndef TESTS_GPU_CASES_H
#define TESTS_GPU_CASES_H

#include "support/check.h"
#include "support/compare.h"
#include "support/pictures.h"
#include "support/trial.h"

enum { GPU_CASES = 9 };

static inline trial gpu_case(int index, int width, int height) {
    static const struct {
        const char *filter;
        sfu_type type;
        ref_params params;
    } cases[GPU_CASES] = {
        {"box", SFU_U8, {.box = {.radius = SFU_SET(4), .border = SFU_BORDER_WRAP}}},
        {"box", SFU_F32, {.box = {.radius = SFU_SET(3), .passes = SFU_SET(2)}}},
        {"gaussian", SFU_U8, {.gaussian = {.sigma = SFU_SET_XY(1, 1)}}},
        {"gaussian", SFU_U8, {.gaussian.sigma = SFU_SET_XY(1, 3)}},
        {"sharpen", SFU_U16, {.sharpen = {.border = SFU_BORDER_MIRROR}}},
        {"bokeh", SFU_F32, {.bokeh = {.radius = SFU_SET(2), .method = SFU_METHOD_FFT}}},
        {"kuwahara", SFU_U8, {.kuwahara = {.radius = SFU_SET(3)}}},
        {"kuwahara", SFU_U16, {.kuwahara = {.radius = SFU_SET(2)}}},
        {"kuwahara", SFU_U8, {.kuwahara = {.radius = SFU_SET(2), .style = SFU_STYLE_ANISOTROPIC}}},
    };
    trial t = {cases[index].filter, cases[index].params,
               .source =
                   picture_painted(cases[index].type, width, height, 3, PATTERN_PHOTO, index)};
    if (index % 4 == 2)
        t.mask = picture_painted(SFU_U8, width, height, 1, PATTERN_NOISE, index);
    check_context("%s", trial_describe(&t));
    return t;
}

/* Frees `got`. */
static inline void check_same(ref_picture got, const ref_picture *wanted, const char *what) {
    if (CHECK(got.samples && wanted->samples))
        check_identical(&got, wanted, what);
    ref_picture_free(&got);
}

/* A copy in the context's device memory. It has no data if that failed. */
static inline sfu_image on_device(sfu_context *context, const ref_picture *picture) {
    buffer host = buffer_create(picture, (layout){0});
    sfu_image image = host.image;
    image.memory = SFU_MEMORY_DEVICE;
    image.data = NULL;
    if (CHECK_OK(sfu_image_alloc(context, &image, &check_error)))
        CHECK_OK(sfu_convert(context, &host.image, &image, &check_error));
    buffer_free(&host);
    return image;
}

static inline ref_picture from_device(sfu_context *context, const sfu_image *image) {
    ref_picture shape = {image->type,   image->alpha,    image->width,
                         image->height, image->channels, 0};
    buffer host = buffer_create(&shape, (layout){0});
    if (CHECK_OK(sfu_convert(context, image, &host.image, &check_error)))
        shape = image_read(&host.image);
    buffer_free(&host);
    return shape;
}

#endif
