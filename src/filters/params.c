/* Checking parameters against their tables. */
#include <stdio.h>
#include <string.h>

#include "base/growable.h"
#include "filters/filter.h"

#define MAX_RECTS 4096

const sfu_choice sfu_border_choices[] = {{"renormalize", SFU_BORDER_RENORMALIZE},
                                         {"reflect", SFU_BORDER_REFLECT},
                                         {"mirror", SFU_BORDER_MIRROR},
                                         {"nearest", SFU_BORDER_NEAREST},
                                         {"wrap", SFU_BORDER_WRAP},
                                         {"zero", SFU_BORDER_ZERO},
                                         {"constant", SFU_BORDER_CONSTANT},
                                         {0}};
const sfu_choice sfu_light_choices[] = {
    {"stored", SFU_LIGHT_STORED}, {"linear", SFU_LIGHT_LINEAR}, {0}};
const sfu_choice sfu_nan_choices[] = {
    {"propagate", SFU_NAN_PROPAGATE}, {"skip", SFU_NAN_SKIP}, {"preserve", SFU_NAN_PRESERVE}, {0}};

const sfu_choice *sfu_choice_named(const sfu_choice *choices, const char *name) {
    while (choices->name && strcmp(choices->name, name) != 0)
        choices++;
    return choices;
}

static sfu_status resolve_value(const sfu_param_info *param, bool is_set, double *value,
                                sfu_error *error) {
    if (!is_set) {
        *value = param->default_value;
        return SFU_OK;
    }
    if (isinf(param->minimum) && isinf(param->maximum))
        return SFU_OK; /* any value will do, NaN too */
    if (!(*value >= param->minimum && *value <= param->maximum) || isinf(*value))
        return SFU_INVALID(error, "%s %.15g is out of range: it must be from %.15g to %.15g",
                           param->name, *value, param->minimum, param->maximum);
    if (param->whole && *value != floor(*value))
        return SFU_INVALID(error, "%s %.15g must be a whole number", param->name, *value);
    return SFU_OK;
}

static sfu_status no_such_choice(const sfu_param_info *param, const char *given, sfu_error *error) {
    char names[320] = "";
    size_t length = 0;
    for (const sfu_choice *choice = param->choices; choice->name && length < sizeof names; choice++)
        length += (size_t)snprintf(names + length, sizeof names - length, "%s%s",
                                   length ? ", " : "", choice->name);
    return SFU_INVALID(error, "%s '%.80s' is none of: %s", param->name, given, names);
}

static sfu_status resolve_choice(const sfu_param_info *param, int32_t *value, sfu_error *error) {
    if (*value == 0) {
        *value = isnan(param->default_value) ? 0 : (int32_t)param->default_value;
        return SFU_OK;
    }
    for (const sfu_choice *choice = param->choices; choice->name; choice++)
        if (choice->value == *value)
            return SFU_OK;
    char given[16];
    snprintf(given, sizeof given, "%d", *value);
    return no_such_choice(param, given, error);
}

static sfu_status check_weights(const sfu_param_info *param, const sfu_weights *weights,
                                sfu_error *error) {
    const sfu_image *image = weights->image;
    if (image && weights->name)
        return SFU_INVALID(error, "give the %s as an image or by name, not both", param->name);
    if (weights->name && !sfu_choice_named(param->choices, weights->name)->name)
        return no_such_choice(param, weights->name, error);
    if (!image)
        return SFU_OK;
    SFU_TRY(sfu_image_check(image, param->name, error));
    if (image->memory != SFU_MEMORY_HOST)
        return SFU_INVALID(error, "the %s must be in host memory", param->name);
    return SFU_OK;
}

static sfu_status check_rect(const sfu_param_info *param, const sfu_rect *rect, sfu_error *error) {
    bool is_left_out = !rect->x && !rect->y && !rect->width && !rect->height;
    if (sfu_rect_is_empty(*rect) && !(is_left_out && param->kind == SFU_PARAM_RECT))
        return SFU_INVALID(error, "%s %d,%d,%d,%d needs a width and a height of at least 1",
                           param->name, rect->x, rect->y, rect->width, rect->height);
    return SFU_OK;
}

static sfu_status check_rects(const sfu_param_info *param, const sfu_rects *rects,
                              sfu_error *error) {
    if (rects->count > MAX_RECTS)
        return SFU_INVALID(error, "%s has %zu rectangles; the limit is %d", param->name,
                           rects->count, MAX_RECTS);
    if (rects->count && !rects->items)
        return SFU_INVALID(error, "%s has a count but no items", param->name);
    for (size_t i = 0; i < rects->count; i++)
        SFU_TRY(check_rect(param, &rects->items[i], error));
    return SFU_OK;
}

static sfu_status resolve(const sfu_param_info *param, void *field, sfu_error *error) {
    sfu_number *number = field;
    sfu_pair *pair = field;
    switch (param->kind) {
    case SFU_PARAM_NUMBER:
        return resolve_value(param, number->is_set, &number->value, error);
    case SFU_PARAM_PAIR:
        SFU_TRY(resolve_value(param, pair->is_set, &pair->x, error));
        return resolve_value(param, pair->is_set, &pair->y, error);
    case SFU_PARAM_CHOICE:
        return resolve_choice(param, field, error);
    case SFU_PARAM_WEIGHTS:
        return check_weights(param, field, error);
    case SFU_PARAM_RECT:
        return check_rect(param, field, error);
    case SFU_PARAM_RECTS:
        return check_rects(param, field, error);
    default:
        return SFU_OK;
    }
}

const sfu_more_common_params *sfu_more_common(const sfu_filter *filter, const sfu_params *params) {
    const sfu_param_info *first = filter->params + filter->param_count - 1;
    while (strcmp(first->name, "nodata") != 0)
        first--;
    return (const void *)((const char *)params + first->offset);
}

sfu_borders sfu_borders_of(const sfu_filter *filter, const sfu_params *params) {
    const sfu_more_common_params *more = sfu_more_common(filter, params);
    sfu_border x = (sfu_border)params->common.border;
    return (sfu_borders){x, more->border_y ? (sfu_border)more->border_y : x,
                         more->border_value.value};
}

sfu_status sfu_check_one_border(const sfu_filter *filter, const sfu_params *params,
                                sfu_error *error) {
    sfu_borders borders = sfu_borders_of(filter, params);
    if (borders.x != borders.y || borders.x == SFU_BORDER_CONSTANT)
        return SFU_INVALID(error, "%s takes one border for both axes, and not a constant one",
                           filter->info.name);
    return SFU_OK;
}

sfu_status sfu_params_resolve(const sfu_filter *filter, const void *given, sfu_params *resolved,
                              sfu_error *error) {
    SFU_TRY(sfu_growable_copy(resolved, filter->info.params_size, given, filter->info.name, error));
    const sfu_more_common_params *more = sfu_more_common(filter, resolved);
    if (filter->reserved && *(const int32_t *)((const char *)resolved + filter->reserved))
        return SFU_INVALID(error, "the reserved field of the %s parameters must be 0",
                           filter->info.name);
    bool nan_follows_nodata = !resolved->common.nan && more->nodata.is_set;
    for (size_t i = 0; i < filter->param_count; i++)
        SFU_TRY(resolve(&filter->params[i], (char *)resolved + filter->params[i].offset, error));
    if (more->feather.value > 0 && !resolved->common.region.width && !more->regions.count &&
        !more->ellipses.count)
        return SFU_INVALID(error, "feather needs a region or an ellipse; a mask has its own edges");
    if (nan_follows_nodata)
        resolved->common.nan = SFU_NAN_PRESERVE_IF_POSSIBLE;
    if (filter->complete)
        filter->complete(resolved);
    return filter->check ? filter->check(resolved, error) : SFU_OK;
}
