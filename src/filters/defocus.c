/* defocus: depth of field from a depth map. */
#include <stdlib.h>

#include "filters/aperture.h"
#include "filters/highlights.h"
#include "ops/layers.h"
#include "prepare/depth.h"

#define MAX_RADIUS 512

static const sfu_choice depth_kinds[] = {
    {"disparity", SFU_DEPTH_DISPARITY},
    {"inverted", SFU_DEPTH_INVERTED},
    {"distance", SFU_DEPTH_DISTANCE},
    {NULL, 0},
};

static const sfu_param_info rows[] = {
    SFU_ROW(sfu_defocus_params, depth_kind, SFU_PARAM_CHOICE, .name = "depth-kind",
            .help = "what the map holds: larger is nearer, larger is farther, or distances",
            .choices = depth_kinds, SFU_DEFAULT_CHOICE(SFU_DEPTH_DISPARITY, "disparity")),
    SFU_ROW(sfu_defocus_params, focus, SFU_PARAM_NUMBER, .name = "focus", .value_name = "F",
            .help = "the depth that is sharp, from 0 (far) to 1 (near)", SFU_RANGE(0, 1),
            SFU_DEFAULT_DEPENDS("on the subject")),
    SFU_ROW(sfu_defocus_params, focus_at, SFU_PARAM_PAIR, .name = "focus-at", .value_name = "X,Y",
            .help = "focus on the depth under this pixel", .whole = 1,
            SFU_RANGE(0, SFU_MAX_SIDE - 1), SFU_NO_DEFAULT),
    SFU_ROW(sfu_defocus_params, focus_range, SFU_PARAM_NUMBER, .name = "focus-range",
            .value_name = "D", .help = "depths this close to the focus stay sharp", SFU_RANGE(0, 1),
            SFU_DEFAULT_DEPENDS("the subject's depth, or 0 with focus")),
    SFU_LENS_ROWS(MAX_RADIUS, "the radius of the widest blur in pixels", "1% of the longer side"),
    SFU_LENS_COMMON_ROWS(sfu_defocus_params),
};

static const sfu_choice ramps[] = {{"tilt", SFU_RAMP_TILT}, {"radial", SFU_RAMP_RADIAL}, {NULL, 0}};

enum { DEPTH, MATTE };
static const sfu_input_info inputs[] = {
    [DEPTH] = {"depth", "depth map", "a depth map of any size, such as a depth model makes", ramps,
               .kind = SFU_INPUT_DEPTH, .channels = 1, .is_required = true, .needs_halo = true,
               .is_prepared = true},
    [MATTE] = {"matte", "matte", "the subject's share of each pixel, read as a mask is",
               .kind = SFU_INPUT_MASK, .channels = 1, .needs_halo = true, .is_prepared = true},
};

static sfu_status check(const sfu_params *params, sfu_error *error) {
    SFU_TRY(sfu_check_one_border(&sfu_filter_defocus, params, error));
    if (params->defocus.reserved_pointer)
        return SFU_INVALID(error, "the reserved pointer of the defocus parameters must be NULL");
    if (params->defocus.focus.is_set && params->defocus.focus_at.is_set)
        return SFU_INVALID(error, "give focus or focus-at, not both");
    return sfu_lens_check(params, error);
}

static double radius_for(const sfu_defocus_params *params, sfu_size size) {
    double usual = fmin(SFU_MAX(size.width, size.height) / 100.0, MAX_RADIUS);
    return params->radius.is_set ? params->radius.value : usual;
}

/* The layers' radii grow by half a pixel up to the knee, and by a tenth from there. */
#define STEP 0.5
#define RATIO 1.1
#define KNEE 5.0

/* The narrowest fill is at least this wide. */
#define LEAST_FILL_RADIUS 1.4

static double steps_to(double radius) {
    return radius <= KNEE ? radius / STEP : KNEE / STEP + log(radius / KNEE) / log(RATIO);
}

static double radius_after(double steps) {
    return steps <= KNEE / STEP ? steps * STEP : KNEE * pow(RATIO, steps - KNEE / STEP);
}

static sfu_status draw_blur(const sfu_aperture *aperture, sfu_layers *layers, sfu_blur *blur,
                            sfu_error *error) {
    if (blur->radius > 0)
        SFU_TRY(sfu_aperture_draw(aperture, blur->radius, blur->kernels, error));
    for (int k = 0; k < aperture->kernel_count; k++) {
        sfu_kernel *kernel = &blur->kernels[k];
        if (blur->radius == 0) {
            SFU_TRY(sfu_kernel_create(kernel, 1, 1, error));
            kernel->weights[0] = 1;
        }
        layers->reach = SFU_MAX(layers->reach, SFU_MAX(kernel->anchor.x, kernel->anchor.y));
        sfu_kernel_flip(kernel);
        SFU_TRY(sfu_kernel_fold(kernel, layers->border, layers->size, error));
        SFU_TRY(sfu_kernel_finish(kernel, SFU_BORDER_ZERO, error));
    }
    return SFU_OK;
}

static sfu_status draw_blurs(const sfu_aperture *aperture, sfu_layers *layers, sfu_error *error) {
    double steps = steps_to(layers->radius);
    int last = (int)ceil(steps);
    layers->kernel_count = aperture->kernel_count;
    layers->blur_count = last + 1;
    for (int i = 0; i <= last; i++) {
        sfu_blur *blur = &layers->blurs[i];
        blur->radius = i == last ? layers->radius : radius_after(steps * i / last);
        SFU_TRY(draw_blur(aperture, layers, blur, error));
    }
    return SFU_OK;
}

static void order_layers(sfu_layers *layers) {
    int focus = layers->blur_count - 1;
    layers->count = 2 * focus + 1;
    for (int i = 0; i < layers->count; i++) {
        int blur = abs(focus - i);
        float share = (float)(layers->blurs[blur].radius / layers->radius);
        sfu_layer *layer = &layers->layer[i];
        *layer = (sfu_layer){-2, i <= focus ? share : -share, 2, blur};
        if (i > 0) {
            layer->nearer = layer[-1].depth;
            layer[-1].farther = layer->depth;
        }
    }
}

/* Halves the radius from the widest blur down, and takes the first blur that is so narrow. */
static void choose_fills(sfu_layers *layers) {
    int count = 0, blurs[SFU_MAX_FILLS];
    double most = layers->radius;
    for (int i = layers->blur_count - 1; i > 0 && count < SFU_MAX_FILLS; i--) {
        double radius = layers->blurs[i].radius;
        if (radius <= most && (count == 0 || radius >= LEAST_FILL_RADIUS)) {
            blurs[count++] = i;
            most = radius / 2 * RATIO;
        }
    }
    layers->fill_count = count;
    for (int i = 0; i < count; i++)
        layers->fills[count - 1 - i] =
            (sfu_fill){(float)(layers->blurs[blurs[i]].radius / layers->radius), blurs[i]};
}

/* The rings lie closer together near the middle, so near pixels count most. */
static void place_taps(sfu_point taps[SFU_OUTLINE_TAPS]) {
    static const double radii[] = {1.2, 2.2, 3.2, 5.2, SFU_OUTLINE_REACH};
    for (int i = 0; i < SFU_OUTLINE_TAPS - 1; i++) {
        int ring = i / 8;
        double angle = M_PI / 8 * (2 * i + ring);
        taps[i + 1] = (sfu_point){(int32_t)lround(radii[ring] * cos(angle)),
                                  (int32_t)lround(radii[ring] * sin(angle))};
    }
}

static sfu_status build_layers(const sfu_params *params, double radius, sfu_operation *operation,
                               sfu_error *error) {
    operation->window.kind = SFU_WINDOW_LAYERS;
    sfu_layers *layers = operation->window.layers = calloc(1, sizeof *layers);
    if (!layers)
        return SFU_NO_MEMORY(error);
    layers->border = operation->format.border;
    layers->size = operation->format.size;
    layers->radius = radius;

    sfu_aperture aperture;
    sfu_status status = sfu_aperture_create(params, operation->format.colours, &aperture, error);
    if (status == SFU_OK)
        status = draw_blurs(&aperture, layers, error);
    sfu_aperture_free(&aperture);
    SFU_TRY(status);

    order_layers(layers);
    choose_fills(layers);
    place_taps(layers->taps);
    int32_t halo = SFU_MAX(layers->reach, SFU_OUTLINE_REACH);
    operation->window.halo = (sfu_halo){halo, halo, halo, halo};
    return SFU_OK;
}

static sfu_status build(const sfu_params *params, sfu_stages *stages, sfu_error *error) {
    double radius = radius_for(&params->defocus, stages->format.size);
    if (radius == 0)
        return SFU_OK;
    sfu_stage *stage;
    SFU_TRY(sfu_add_lens_stage(&params->bokeh, radius, SFU_COUNT(inputs), stages, &stage, error));
    return build_layers(params, radius, &stage->operation, error);
}

static sfu_status prepare(const sfu_params *params, const sfu_preparation *work, sfu_error *error) {
    sfu_size size = {work->image->width, work->image->height};
    const sfu_raw_input *depth = &work->inputs[DEPTH], *matte = &work->inputs[MATTE];
    if (!depth->image && !depth->built_in && !matte->image)
        return SFU_INVALID(error, "defocus needs a depth map, a built-in ramp or a matte");
    sfu_depth_task task = {.params = &params->defocus,
                           .radius = radius_for(&params->defocus, size),
                           .image = work->image,
                           .depth = depth->image,
                           .ramp = depth->built_in ? sfu_choice_named(ramps, depth->built_in)->value
                                                   : SFU_RAMP_NONE,
                           .matte = matte->image,
                           .shares = depth->prepared,
                           .outline = matte->prepared,
                           .used = depth->used,
                           .summary = work->summary,
                           .pool = work->pool};
    return sfu_depth_shares(&task, error);
}

const sfu_filter sfu_filter_defocus = {
    .info = {"defocus", "add depth of field from a depth map or a matte",
             sizeof(sfu_defocus_params), 1},
    .params = rows,
    .param_count = SFU_COUNT(rows),
    .reserved = offsetof(sfu_defocus_params, reserved),
    .check = check,
    .build = build,
    .inputs = inputs,
    .input_count = SFU_COUNT(inputs),
    .prepare = prepare,
};
