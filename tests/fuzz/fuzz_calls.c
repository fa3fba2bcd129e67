/* Any parameters, samples and origins through the C API. A call must work or be refused in a line.
 */
#include <float.h>
#include <string.h>

#include "fuzz/target.h"
#include "support/pictures.h"
#include "support/trial.h"

static double wild_number(rng *r) {
    static const double edges[] = {0,         -0.0,         1,         -1,        0.5,    1e-9,
                                   1e-300,    DBL_TRUE_MIN, 1 - 1e-16, 0.4999999, 1e9,    1e30,
                                   1e39,      1e300,        DBL_MAX,   -DBL_MAX,  0x1p31, INFINITY,
                                   -INFINITY, NAN,          90,        45};
    if (random_one_in(r, 3))
        return RANDOM_PICK(r, edges);
    return random_one_in(r, 2) ? random_int(r, 0, 9) : random_real(r, 0, 3);
}

static int32_t wild_int(rng *r) {
    static const int32_t edges[] = {-1, INT32_MAX, INT32_MIN, INT32_MAX - 3, SFU_MAX_SIDE, -7};
    return random_one_in(r, 5) ? RANDOM_PICK(r, edges) : random_int(r, 0, 9);
}

static sfu_point wild_point(rng *r) {
    sfu_point point = {.x = wild_int(r)};
    point.y = wild_int(r);
    return point;
}

static sfu_rect wild_rect(rng *r) {
    sfu_point corner = wild_point(r), size = wild_point(r);
    return (sfu_rect){corner.x, corner.y, size.x, size.y};
}

/* Alpha too may hold anything, and premultiplied colours may exceed it. */
static buffer wild_image(rng *r, int most_channels) {
    sfu_type type = random_int(r, SFU_U8, SFU_F64);
    int width = random_size(r, 1, 12), height = random_size(r, 1, 12);
    int channels = random_int(r, 1, most_channels);
    pattern kind = random_int(r, 0, PATTERN_COUNT - 1);
    ref_picture picture = picture_painted(type, width, height, channels, kind, random_bits(r));
    for (int count = random_int(r, 0, 3); count > 0; count--) {
        double value = wild_number(r);
        picture_sprinkle(&picture, fabs(value) > FLT_MAX && type == SFU_F32 ? INFINITY : value, 1,
                         r);
    }
    picture.alpha = channels > 1 ? random_int(r, 0, SFU_ALPHA_PREMULTIPLIED) : SFU_ALPHA_NONE;
    buffer b = buffer_create(&picture, layout_random(r, channels));
    ref_picture_free(&picture);
    return b;
}

/* Sizes that are legal but slow are left to the tests of limits. */
static double wild_value(const sfu_param_info *param, rng *r) {
    double value = wild_number(r);
    bool is_slow = value > 9 && value <= param->maximum && param->maximum > 9 &&
                   param->maximum < 1e5 && strcmp(param->name, "rotation") != 0;
    return is_slow ? 9 : value;
}

static void wild_param(const sfu_param_info *param, void *field, const sfu_image *picture, rng *r) {
    int choices = 0;
    while (param->choices && param->choices[choices].name)
        choices++;
    if (param->kind == SFU_PARAM_NUMBER) {
        *(sfu_number *)field = (sfu_number)SFU_SET(wild_value(param, r));
    } else if (param->kind == SFU_PARAM_PAIR) {
        double x = wild_value(param, r), y = wild_value(param, r);
        *(sfu_pair *)field = (sfu_pair)SFU_SET_XY(x, y);
    } else if (param->kind == SFU_PARAM_RECT) {
        *(sfu_rect *)field = wild_rect(r);
    } else if (param->kind == SFU_PARAM_RECTS) {
        static sfu_rect rects[3];
        for (size_t i = 0; i < COUNT_OF(rects); i++)
            rects[i] = wild_rect(r);
        *(sfu_rects *)field = (sfu_rects){rects, random_int(r, 0, COUNT_OF(rects))};
    } else if (param->kind != SFU_PARAM_WEIGHTS) {
        *(int32_t *)field = random_int(r, 0, choices + 1);
    } else if (choices > 0 && random_one_in(r, 3)) {
        ((sfu_weights *)field)->name = param->choices[random_int(r, 0, choices - 1)].name;
    } else {
        ((sfu_weights *)field)->image = picture;
    }
}

static bool works(sfu_status status) {
    if (CHECK_THAT(status == SFU_OK || status == SFU_ERROR_INVALID, "status %d: %s", status,
                   check_error.message) &&
        status != SFU_OK)
        check_one_line(check_error.message);
    check_error.message[0] = 0;
    return status == SFU_OK;
}

static void run_plan(const sfu_plan *plan, sfu_run_params run, sfu_type out_type, rng *r) {
    sfu_size size = sfu_plan_output_size(plan);
    sfu_plan_input_rect(plan, wild_rect(r));
    ref_picture shape = {out_type,    run.source->alpha,    size.width,
                         size.height, run.source->channels, NULL};
    if (random_one_in(r, 3)) {
        shape.width = random_int(r, 1, size.width);
        shape.height = random_int(r, 1, size.height);
        sfu_point *origins[] = {&run.source_origin, &run.destination_origin, &run.mask_origin,
                                &run.depth_origin};
        sfu_point *origin = RANDOM_PICK(r, origins);
        *origin = wild_point(r);
    }
    buffer destination = buffer_create(&shape, layout_random(r, shape.channels));
    run.destination = &destination.image;
    works(sfu_plan_run(plan, &run, &check_error));
    buffer_free(&destination);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    rng r = {.state = size, data, size};
    size_t filters = 0;
    while (sfu_filter_at(filters))
        filters++;
    const sfu_filter_info *filter = sfu_filter_at(random_int(&r, 0, filters - 1));
    buffer source = wild_image(&r, 6), map = wild_image(&r, 1);
    buffer weights = wild_image(&r, random_one_in(&r, 3) ? 4 : 1);

    ref_params params;
    memset(&params, 0, sizeof params);
    params.common.struct_size = filter->params_size;
    const sfu_param_info *param;
    for (size_t i = 0; (param = sfu_param_at(filter->name, i)); i++)
        if (random_one_in(&r, strcmp(param->name, "kernel") == 0 ? 1 : 4))
            wild_param(param, (char *)&params + param->offset, &weights.image, &r);

    /* It serves as a mask, a prepared depth map, or both. */
    ref_picture shape = {SFU_F32, 0, source.image.width, source.image.height, 1, NULL};
    buffer plane = buffer_create(&shape, layout_random(&r, 1));
    if (filter->needs_depth && !random_one_in(&r, 3))
        works(sfu_depth_prepare(NULL, &params.defocus, &source.image, &map.image, &plane.image,
                                &check_error));
    else
        works(sfu_mask_resize(&map.image, (sfu_size){shape.width, shape.height},
                              random_one_in(&r, 8) ? wild_point(&r) : (sfu_point){0, 0},
                              &plane.image, &check_error));

    sfu_type out_type = random_one_in(&r, 4) ? random_int(&r, SFU_U8, SFU_F64) : source.image.type;
    sfu_run_params run = {sizeof run, .source = &source.image,
                          .mask = random_one_in(&r, 4) ? &plane.image : NULL,
                          .depth = filter->needs_depth ? &plane.image : NULL};
    sfu_plan *plan = NULL;
    if (works(sfu_plan_create(NULL, filter->name, &params, &source.image, out_type, &plan,
                              &check_error)))
        run_plan(plan, run, out_type, &r);
    sfu_plan_destroy(plan);
    buffer_free(&plane);
    buffer_free(&weights);
    buffer_free(&map);
    buffer_free(&source);
    return fuzz_verdict();
}
