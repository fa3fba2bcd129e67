/* The parameters that the median and morphology share, and the footprint that they describe. */
#ifndef SFU_FILTERS_FOOTPRINT_H
#define SFU_FILTERS_FOOTPRINT_H

#include "filters/filter.h"

extern const sfu_choice sfu_footprint_names[];

/* The rows that start such a filter's table, and those that end it. */
#define SFU_FOOTPRINT_ROWS(type, max_radius)                                                       \
    SFU_ROW(type, radius, SFU_PARAM_NUMBER, .name = "radius", .short_name = 'r',                   \
            .value_name = "R", .help = "the window is 2R+1 pixels across", .whole = 1,             \
            SFU_RANGE(0, max_radius), SFU_DEFAULT(1)),                                             \
        SFU_ROW(type, size, SFU_PARAM_PAIR, .name = "size", .value_name = "WxH",                   \
                .help = "the window's width and height, in place of a radius", .whole = 1,         \
                SFU_RANGE(1, 2 * (max_radius) + 1), SFU_NO_DEFAULT),                               \
        SFU_ROW(type, footprint, SFU_PARAM_WEIGHTS, .name = "footprint", .value_name = "SHAPE",    \
                .help = "the window's shape: a name, or all that is not 0 in a picture or matrix", \
                .choices = sfu_footprint_names, SFU_DEFAULT_DEPENDS("square"))
#define SFU_FOOTPRINT_LAST_ROWS(type)                                                              \
    SFU_COMMON_ROWS(type, SFU_BORDER_REFLECT, "reflect", SFU_LIGHT_STORED, "stored")

/* These take the parameters of any filter whose struct starts with SFU_COMMON_PARAMS and then
 * SFU_FOOTPRINT_PARAMS. `max_radius` limits a footprint's picture. */
sfu_status sfu_footprint_check(const sfu_params *params, int32_t max_radius, sfu_error *error);

/* The same for a volume, whose footprint is `samples` unless that is NULL. */
sfu_status sfu_footprint_check_volume(const sfu_params *params, const sfu_volume *samples,
                                      int32_t max_radius, sfu_error *error);

sfu_sides sfu_footprint_sides(const sfu_params *params, const sfu_z_window *z);

/* Whether it has every pixel within its sides. */
bool sfu_footprint_is_box(const sfu_params *params, const sfu_z_window *z);

sfu_status sfu_footprint_create(const sfu_params *params, const sfu_z_window *z,
                                sfu_footprint *footprint, sfu_error *error);

#endif
