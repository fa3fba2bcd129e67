#include "support/scenes.h"

#include <string.h>

#include "support/check.h"
#include "support/pictures.h"

static const struct script {
    const char *filter;
    ref_params params;
    sfu_type type;
    int channels; /* two and four have alpha */
    int weights_side, weights_channels;
    bool masked, in_place;
} scripts[] = {
    {"box", {.box = {.radius = SFU_SET(3)}}, SFU_U8, .channels = 3},
    {"box", {.box = {.radius = SFU_SET(0)}}, SFU_U8, .channels = 3},
    {"box",
     {.box = {.border = SFU_BORDER_WRAP, .passes = SFU_SET(3)}},
     SFU_F32,
     .channels = 1,
     .masked = true,
     .in_place = true},
    {"box", {.box = {.region = {5, 5, 20, 20}}}, SFU_U16, .channels = 2},
    {"gaussian", {.gaussian = {.sigma = SFU_SET_XY(1, 1)}}, SFU_U8, .channels = 3},
    {"gaussian", {.gaussian = {.sigma = SFU_SET_XY(16, 16)}}, SFU_U8, .channels = 1},
    {"gaussian",
     {.gaussian = {.sigma = SFU_SET_XY(3, 3), .method = SFU_METHOD_FFT}},
     SFU_F32,
     .channels = 1},
    {"sharpen", {.sharpen = {.amount = SFU_SET(2)}}, SFU_U8, .channels = 4, .in_place = true},
    {"convolve", {.convolve = {.kernel.name = "sobel-x", .valid = 1}}, SFU_F32, .channels = 1},
    {"correlate",
     {.convolve = {.method = SFU_METHOD_DIRECT}},
     SFU_F32,
     1,
     5,
     .weights_channels = 1},
    {"correlate",
     {.convolve = {.nan = SFU_NAN_SKIP, .method = SFU_METHOD_FFT}},
     SFU_F64,
     2,
     9,
     .weights_channels = 1},
    {"bokeh",
     {.bokeh = {.radius = SFU_SET(7), .aperture.name = "star", .highlights = SFU_SET(4)}},
     SFU_U8,
     .channels = 1},
    {"bokeh",
     {.bokeh = {.radius = SFU_SET(3), .rotation = SFU_SET(30)}},
     SFU_U8,
     3,
     6,
     .weights_channels = 3},
    {"kuwahara", {.kuwahara = {.radius = SFU_SET(3)}}, SFU_U8, .channels = 3, .masked = true},
    {"kuwahara", {.kuwahara = {.style = SFU_STYLE_DISJOINT}}, SFU_F32, .channels = 1},
    {"kuwahara",
     {.kuwahara = {.radius = SFU_SET(2), .style = SFU_STYLE_GENERALIZED}},
     SFU_U8,
     .channels = 1},
    {"kuwahara",
     {.kuwahara = {.radius = SFU_SET(2), .style = SFU_STYLE_ANISOTROPIC}},
     SFU_U8,
     .channels = 1},
    {"defocus", {.defocus = {.radius = SFU_SET(3)}}, SFU_U8, .channels = 1},
};

bool scene_create(scene *s, size_t index, sfu_size size) {
    if (index >= COUNT_OF(scripts))
        return false;
    const struct script *script = &scripts[index];
    rng r = {.state = index};
    *s =
        (scene){{.filter = script->filter, .params = script->params}, .in_place = script->in_place};
    ref_picture *source = &s->t.source;
    *source = ref_picture_create(script->type, size.width, size.height, script->channels,
                                 script->channels % 2 ? SFU_ALPHA_NONE : SFU_ALPHA_STRAIGHT);
    picture_paint(source, PATTERN_PHOTO, &r);
    if (ref_is_float(script->type)) {
        picture_sprinkle(source, NAN, 3, &r);
        picture_sprinkle(source, 1e9, 1, &r);
    }
    s->source = buffer_create(source, (layout){0});
    s->destination = buffer_create(source, (layout){0});
    if (script->weights_side)
        s->t.weights = picture_painted(SFU_F32, script->weights_side, script->weights_side,
                                       script->weights_channels, PATTERN_NOISE, index);
    if (script->masked) {
        s->t.mask = picture_painted(SFU_U8, size.width, size.height, 1, PATTERN_PATCHES, index);
        s->mask = buffer_create(&s->t.mask, (layout){0});
    }
    if (strcmp(script->filter, "defocus") == 0) {
        ref_picture depth = picture_painted(SFU_F32, 16, 16, 1, PATTERN_PHOTO, index);
        picture_sprinkle(&depth, NAN, 5, &r);
        s->depth = buffer_create(&depth, (layout){0});
        ref_picture_free(&depth);
    }
    check_context("%s", trial_describe(&s->t));
    return true;
}

void scene_free(scene *s) {
    buffer_free(&s->source);
    buffer_free(&s->destination);
    buffer_free(&s->mask);
    buffer_free(&s->depth);
    trial_free(&s->t);
}

static sfu_status prepare_depth(scene *s, sfu_context *context, sfu_image *prepared) {
    sfu_defocus_params params = s->t.params.defocus;
    params.struct_size = sizeof params;
    sfu_status status = sfu_image_alloc(context, prepared, &check_error);
    return status != SFU_OK ? status
                            : sfu_depth_prepare(context, &params, &s->source.image, &s->depth.image,
                                                prepared, &check_error);
}

sfu_status scene_play(scene *s, sfu_context *context, sfu_progress progress, void *user) {
    sfu_plan *plan = NULL;
    sfu_image depth = {SFU_F32, s->t.source.width, s->t.source.height, .channels = 1};
    sfu_status status = trial_plan(&s->t, context, &plan);
    if (status == SFU_OK && s->depth.image.data)
        status = prepare_depth(s, context, &depth);
    if (status == SFU_OK) {
        /* A result that an earlier play left behind must not pass for this one's. */
        memcpy(s->destination.memory.data, s->source.memory.data, s->source.memory.size);
        sfu_size size = sfu_plan_output_size(plan);
        sfu_image destination =
            sfu_image_crop(&s->destination.image, (sfu_rect){0, 0, size.width, size.height});
        sfu_run_params run = {sizeof run,
                              .source = s->in_place ? &destination : &s->source.image,
                              .destination = &destination,
                              .mask = s->mask.image.data ? &s->mask.image : NULL,
                              .depth = depth.data ? &depth : NULL,
                              .progress = progress,
                              .user = user};
        status = sfu_plan_run(plan, &run, &check_error);
    }
    sfu_image_free(context, &depth);
    sfu_plan_destroy(plan);
    return status;
}

ref_picture scene_result(const scene *s) {
    return image_read(&s->destination.image);
}
