/* A filter: a table of parameters, and the way from them to a list of stages. */
#ifndef SFU_FILTERS_FILTER_H
#define SFU_FILTERS_FILTER_H

#include <math.h>

#include "base/error.h"
#include "base/pool.h"
#include "filters/list.h"
#include "ops/stages.h"

typedef struct sfu_common_params {
    SFU_COMMON_PARAMS;
} sfu_common_params;

typedef struct sfu_more_common_params {
    SFU_MORE_COMMON_PARAMS;
} sfu_more_common_params;

/* The resolved `nan` where only `nodata` was given: preserve, if the filter can skip. */
#define SFU_NAN_PRESERVE_IF_POSSIBLE (-1)

/* Room for any filter's parameters. */
typedef union sfu_params {
    sfu_common_params common;
#define SFU_PARAMS_MEMBER(name, family) sfu_##family##_params name;
    SFU_EACH_FILTER(SFU_PARAMS_MEMBER)
} sfu_params;

/* The arguments of sfu_inputs_prepare, checked and in host memory. Any input may have been left
 * out. The samples of a result's row lie side by side, and overlap no other image. */
typedef struct sfu_preparation {
    const sfu_image *image;
    sfu_raw_input inputs[SFU_MAX_INPUTS];
    sfu_summary *summary;
    sfu_pool *pool;
} sfu_preparation;

/* Its functions get resolved parameters: each is in its range, and holds the table's default if it
 * was left out (`is_set` still says so). */
typedef struct sfu_filter {
    sfu_filter_info info;
    const sfu_param_info *params;
    size_t param_count;
    size_t reserved; /* the offset of an int32_t that must be 0, if the struct has one */

    /* Fills in the defaults that depend on other parameters, before `check`. May be NULL. */
    void (*complete)(sfu_params *params);

    /* Rules between parameters that need no image. May be NULL. */
    sfu_status (*check)(const sfu_params *params, sfu_error *error);

    /* Adds the stages, or none if the parameters change nothing. It starts with the format and an
     * output of the image's size, and may change the border or shrink the output. */
    sfu_status (*build)(const sfu_params *params, sfu_stages *stages, sfu_error *error);

    /* The images that it reads besides the source, and their preparation if any needs one. */
    const sfu_input_info *inputs;
    int input_count;
    sfu_status (*prepare)(const sfu_params *params, const sfu_preparation *work, sfu_error *error);
} sfu_filter;

#define SFU_DECLARE_FILTER(name, family) extern const sfu_filter sfu_filter_##name;
SFU_EACH_FILTER(SFU_DECLARE_FILTER)

/* NULL, and a message, if there is none of that name. */
const sfu_filter *sfu_filter_named(const char *name, sfu_error *error);

/* The choice of that name, or else the entry that ends the list. */
const sfu_choice *sfu_choice_named(const sfu_choice *choices, const char *name);

/* Copies a caller's struct (or NULL) of any release, checks it and fills in the defaults. */
sfu_status sfu_params_resolve(const sfu_filter *filter, const void *given, sfu_params *resolved,
                              sfu_error *error);

/* Where SFU_MORE_COMMON_PARAMS lie in this filter's parameters. */
const sfu_more_common_params *sfu_more_common(const sfu_filter *filter, const sfu_params *params);

/* The borders that resolved parameters ask for. */
sfu_borders sfu_borders_of(const sfu_filter *filter, const sfu_params *params);

/* The check of a filter whose window cannot work on a padded image. */
sfu_status sfu_check_one_border(const sfu_filter *filter, const sfu_params *params,
                                sfu_error *error);

/* Rows of a parameter table. `name`, `help` and the like follow as designated initialisers. */
#define SFU_ROW(type, field, kind_, ...)                                                           \
    { .kind = (kind_), .offset = offsetof(type, field), __VA_ARGS__ }
#define SFU_RANGE(low, high) .minimum = (low), .maximum = (high)
#define SFU_DEFAULT(value) .default_value = (value), .default_text = #value
#define SFU_DEFAULT_CHOICE(value, text) .default_value = (value), .default_text = (text)
#define SFU_DEFAULT_DEPENDS(text) .default_value = NAN, .default_text = (text)
#define SFU_NO_DEFAULT .default_value = NAN

extern const sfu_choice sfu_border_choices[], sfu_light_choices[], sfu_nan_choices[];

/* The rows that end every table: the border, and then the rest. */
#define SFU_BORDER_ROW(value, text, help_)                                                         \
    SFU_ROW(sfu_common_params, border, SFU_PARAM_CHOICE, .name = "border", .help = (help_),        \
            .choices = sfu_border_choices, SFU_DEFAULT_CHOICE(value, text))
#define SFU_LAST_ROWS(type, light_value, light_text)                                               \
    SFU_ROW(type, border_y, SFU_PARAM_CHOICE, .name = "border-y",                                  \
            .help = "what lies above and below the image", .choices = sfu_border_choices,          \
            SFU_DEFAULT_DEPENDS("the border")),                                                    \
        SFU_ROW(type, border_value, SFU_PARAM_NUMBER, .name = "border-value", .value_name = "V",   \
                .help = "the value of the constant border, in sample units",                       \
                SFU_RANGE(-INFINITY, INFINITY), SFU_DEFAULT(0)),                                   \
        SFU_ROW(sfu_common_params, light, SFU_PARAM_CHOICE, .name = "light",                       \
                .help = "filter the stored numbers, or the light that they stand for",             \
                .choices = sfu_light_choices, SFU_DEFAULT_CHOICE(light_value, light_text)),        \
        SFU_ROW(sfu_common_params, nan, SFU_PARAM_CHOICE, .name = "nan",                           \
                .help = "let missing samples spread, fill them in, or keep them as holes",         \
                .choices = sfu_nan_choices, SFU_DEFAULT_CHOICE(SFU_NAN_PROPAGATE, "propagate")),   \
        SFU_ROW(sfu_common_params, region, SFU_PARAM_RECT, .name = "region",                       \
                .value_name = "X,Y,W,H", .help = "filter only this rectangle, or several",         \
                SFU_NO_DEFAULT),                                                                   \
        SFU_ROW(type, regions, SFU_PARAM_RECTS, .name = "regions", .value_name = "X,Y,W,H",        \
                .help = "the rectangles beyond the first", SFU_NO_DEFAULT),                        \
        SFU_ROW(type, ellipses, SFU_PARAM_RECTS, .name = "ellipse", .value_name = "X,Y,W,H",       \
                .help = "filter only the ellipse in this rectangle, or several", SFU_NO_DEFAULT),  \
        SFU_ROW(type, feather, SFU_PARAM_NUMBER, .name = "feather", .value_name = "N",             \
                .help = "fade out over this many pixels outside the regions and ellipses",         \
                SFU_RANGE(0, SFU_MAX_SIDE), SFU_DEFAULT(0)),                                       \
        SFU_ROW(type, invert_mask, SFU_PARAM_FLAG, .name = "invert-mask",                          \
                .help = "filter what the mask does not select"),                                   \
        SFU_ROW(type, nodata, SFU_PARAM_NUMBER, .name = "nodata", .value_name = "V",               \
                .help = "samples with this value are missing; nan then defaults to preserve",      \
                SFU_RANGE(-INFINITY, INFINITY), SFU_NO_DEFAULT)

#define SFU_COMMON_ROWS(type, border_value, border_text, light_value, light_text)                  \
    SFU_BORDER_ROW(border_value, border_text,                                                      \
                   "what lies outside the image; may differ for each axis"),                       \
        SFU_LAST_ROWS(type, light_value, light_text)

#define SFU_USUAL_ROWS(type)                                                                       \
    SFU_COMMON_ROWS(type, SFU_BORDER_RENORMALIZE, "renormalize", SFU_LIGHT_STORED, "stored")

#endif
