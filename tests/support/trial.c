/* Describing a trial and making its plan. */
#include "support/trial.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "support/check.h"
#include "support/pictures.h"

void trial_free(trial *t) {
    ref_picture_free(&t->source);
    ref_picture_free(&t->weights);
    ref_picture_free(&t->mask);
    ref_picture_free(&t->guide);
}

static sfu_rects list_of(const sfu_rect rects[TRIAL_SHAPES]) {
    sfu_rects list = {rects, 0};
    while (list.count < TRIAL_SHAPES && rects[list.count].width > 0)
        list.count++;
    return list;
}

ref_params trial_params(const trial *t) {
    trial complete = *t;
    sfu_rects *regions = trial_field(&complete, "regions");
    if (regions) {
        *regions = list_of(t->regions);
        *(sfu_rects *)trial_field(&complete, "ellipse") = list_of(t->ellipses);
    }
    return complete.params;
}

void trial_drop_mask(trial *t) {
    ref_picture_free(&t->mask);
    *(int32_t *)trial_field(t, "invert-mask") = 0;
}

enum { DESCRIPTION_BYTES = 512 };

SFU_PRINTF(2, 3) static void append(char *description, const char *format, ...) {
    size_t length = strlen(description);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(description + length, DESCRIPTION_BYTES - length, format, arguments);
    va_end(arguments);
}

static void print_picture(char *out, const char *role, const ref_picture *picture) {
    sfu_image like = picture_like(picture);
    if (picture->samples)
        append(out, ", %s %s", role, image_describe(&like));
}

static void print_param(char *out, const sfu_param_info *info, const void *field) {
    const sfu_number *number = field;
    const sfu_pair *pair = field;
    const sfu_rect *rect = field;
    if (info->kind == SFU_PARAM_NUMBER && number->is_set)
        append(out, " --%s %g", info->name, number->value);
    if (info->kind == SFU_PARAM_PAIR && pair->is_set)
        append(out, " --%s %g,%g", info->name, pair->x, pair->y);
    sfu_rects rects = {rect, info->kind == SFU_PARAM_RECT && rect->width};
    if (info->kind == SFU_PARAM_RECTS)
        rects = *(const sfu_rects *)field;
    for (rect = rects.items; rects.count > 0; rects.count--, rect++)
        append(out, " --%s %d,%d,%d,%d", info->name, rect->x, rect->y, rect->width, rect->height);
    if (info->kind == SFU_PARAM_WEIGHTS && ((const sfu_weights *)field)->name)
        append(out, " --%s %s", info->name, ((const sfu_weights *)field)->name);
    if (info->kind == SFU_PARAM_FLAG && *(const int32_t *)field)
        append(out, " --%s", info->name);
    for (const sfu_choice *c = info->choices; info->kind == SFU_PARAM_CHOICE && c->name; c++)
        if (c->value == *(const int32_t *)field)
            append(out, " --%s %s", info->name, c->name);
}

const char *trial_describe(const trial *t) {
    static _Thread_local char out[DESCRIPTION_BYTES];
    out[0] = '\0';
    append(out, "%s", t->filter);
    ref_params params = trial_params(t);
    const sfu_param_info *info;
    for (size_t i = 0; (info = sfu_param_at(t->filter, i)); i++)
        print_param(out, info, (const char *)&params + info->offset);
    if (t->out_type)
        append(out, " --out-type %s", t->out_type == SFU_F32 ? "f32" : "f64");
    print_picture(out, "source", &t->source);
    print_picture(out, "weights", &t->weights);
    print_picture(out, "guide", &t->guide);
    print_picture(out, "mask", &t->mask);
    return out;
}

void *trial_field(trial *t, const char *name) {
    const sfu_param_info *info;
    for (size_t i = 0; (info = sfu_param_at(t->filter, i)); i++)
        if (strcmp(info->name, name) == 0)
            return (char *)&t->params + info->offset;
    return NULL;
}

int32_t *trial_method(trial *t) {
    return trial_field(t, "method");
}

sfu_status trial_plan(const trial *t, sfu_context *context, sfu_plan **plan) {
    trial complete = *t;
    const sfu_filter_info *info = sfu_filter_find(t->filter);
    complete.params = trial_params(t);
    complete.params.common.struct_size = info ? info->params_size : 0;
    buffer weights = {0};
    if (t->weights.samples) {
        rng r = {.state = ref_sample_count(&t->weights) + ref_sample_count(&t->source)};
        weights = buffer_create(&t->weights, layout_random(&r, t->weights.channels));
        sfu_weights *field = trial_field(&complete, "kernel");
        field = field ? field : trial_field(&complete, "footprint");
        (field ? field : &complete.params.bokeh.aperture)->image = &weights.image;
    }
    sfu_image like = picture_like(&t->source);
    sfu_status status = sfu_plan_create(context, t->filter, &complete.params, &like, t->out_type,
                                        plan, &check_error);
    /* A plan that kept a pointer to its weights now faults. */
    buffer_free(&weights);
    return status;
}

context_pair context_pair_open(sfu_context_params params) {
    context_pair pair;
    params.threads = 1;
    pair.first = context_open(params);
    params.threads = 3;
    if (!context_is_cpu(pair.first))
        params.block_size = params.block_size == 64 ? 128 : 64;
    pair.second = context_open(params);
    return pair;
}

void context_pair_close(context_pair *pair) {
    sfu_context_destroy(pair->first);
    sfu_context_destroy(pair->second);
}
