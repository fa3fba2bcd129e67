/* Volumes on a GPU, in host and in device memory, against the CPU. tests/python/test_volumes.py
 * holds the CPU's results to SciPy's. */
#include <string.h>

#include "cases.h"

/* A volume is a picture with its slices one below the other. */
enum { WIDTH = 37, HEIGHT = 19, SLICES = 11, KERNEL_SIDE = 3 };

typedef struct volume_case {
    const char *filter;
    sfu_type type;
    int channels;
    double bound; /* the sum of both devices' */
    ref_params params;
} volume_case;

/* clang-format off */
static const volume_case cases[] = {
    {"gaussian", SFU_F32, 1, 2e-5, {.gaussian = {.sigma = SFU_SET_XY(2, 2)}}},
    {"gaussian", SFU_U8, 3, 2, {.gaussian = {.sigma = SFU_SET_XY(1, 1), .border = SFU_BORDER_WRAP}}},
    {"box", SFU_F32, 2, 2e-5, {.box = {.radius = SFU_SET(2), .border = SFU_BORDER_MIRROR}}},
    {"box", SFU_U16, 1, 4, {.box = {.radius = SFU_SET(1), .nodata = SFU_SET(0)}}},
    {"sharpen", SFU_F32, 1, 6e-5, {.sharpen = {.sigma = SFU_SET_XY(1, 1)}}},
    {"correlate", SFU_F32, 1, 2e-5, {.convolve = {.normalize = 1}}},
    {"median", SFU_U16, 1, 0, {.median = {.radius = SFU_SET(1)}}},
    {"median", SFU_U8, 2, 0, {.median = {.radius = SFU_SET(2)}}},
    {"erode", SFU_F32, 1, 0, {.morphology = {.radius = SFU_SET(2)}}},
    {"opening", SFU_U8, 1, 0, {.morphology = {.radius = SFU_SET(2), .footprint.name = "disc"}}},
};
/* clang-format on */

static sfu_volume volume_in(sfu_image image, int32_t slices) {
    image.height /= slices;
    return (sfu_volume){sizeof(sfu_volume), slices, image.height * image.row_stride, image};
}

static void run(sfu_context *context, const volume_case *at, sfu_image from, sfu_image to) {
    ref_params params = at->params;
    params.common.struct_size = sfu_filter_find(at->filter)->params_size;
    float weights[KERNEL_SIDE * KERNEL_SIDE * KERNEL_SIDE];
    for (size_t i = 0; i < COUNT_OF(weights); i++)
        weights[i] = (float)(i * i % 7);
    sfu_volume kernel = volume_in(
        sfu_image_packed(weights, SFU_F32, KERNEL_SIDE, KERNEL_SIDE * KERNEL_SIDE, 1), KERNEL_SIDE);
    sfu_z_params z = {sizeof z, .kernel = strcmp(at->filter, "correlate") == 0 ? &kernel : NULL};
    sfu_volume source = volume_in(from, SLICES), destination = volume_in(to, SLICES);
    sfu_volume_run_params how = {sizeof how, .source = &source, .destination = &destination};
    sfu_volume_plan *plan = NULL;
    if (CHECK_OK(sfu_volume_plan_create(context, at->filter, &params, &z, &source, 0, &plan,
                                        &check_error)))
        CHECK_OK(sfu_volume_plan_run(plan, &how, &check_error));
    sfu_volume_plan_destroy(plan);
}

static ref_picture from_host_memory(sfu_context *context, const volume_case *at,
                                    const ref_picture *voxels) {
    buffer in = buffer_create(voxels, (layout){0}), out = buffer_create(voxels, (layout){0});
    run(context, at, in.image, out.image);
    ref_picture result = image_read(&out.image);
    buffer_free(&in);
    buffer_free(&out);
    return result;
}

static ref_picture from_device_memory(sfu_context *context, const volume_case *at,
                                      const ref_picture *voxels) {
    sfu_image in = on_device(context, voxels), out = on_device(context, voxels);
    run(context, at, in, out);
    ref_picture result = from_device(context, &out);
    sfu_image_free(context, &in);
    sfu_image_free(context, &out);
    return result;
}

static void check_case(sfu_context *context, const volume_case *at) {
    ref_picture voxels =
        picture_painted(at->type, WIDTH, HEIGHT * SLICES, at->channels, PATTERN_NOISE, 1);
    picture_sprinkle(&voxels, 0, 20, &(rng){.state = 1});
    ref_picture wanted = from_host_memory(NULL, at, &voxels);
    ref_picture got = from_host_memory(context, at, &voxels);
    size_t wrong = 0;
    for (size_t i = 0; i < ref_sample_count(&got); i++)
        wrong += !is_near(got.samples[i], wanted.samples[i], at->bound);
    CHECK_THAT(wrong == 0, "%zu samples are not the CPU's", wrong);
    check_same(from_device_memory(context, at, &voxels), &got, "in device memory");
    ref_picture_free(&got);
    ref_picture_free(&wanted);
    ref_picture_free(&voxels);
}

int main(int count, char **arguments) {
    options given = options_parse(count, arguments);
    sfu_context *context = context_open(given.context);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        check_context("case %zu, %s of a volume", i, cases[i].filter);
        check_case(context, &cases[i]);
    }
    sfu_context_destroy(context);
    return check_summary();
}
