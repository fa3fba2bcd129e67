#include "filters/footprint.h"

#include <string.h>

const sfu_choice sfu_footprint_names[] = {{"square", 0}, {"disc", 0}, {0}};

typedef struct footprint_params {
    SFU_COMMON_PARAMS;
    SFU_FOOTPRINT_PARAMS;
} footprint_params;

static footprint_params first_members(const sfu_params *params) {
    footprint_params given;
    memcpy(&given, params, sizeof given);
    return given;
}

static sfu_status check_picture(const sfu_image *image, int32_t max_side, sfu_error *error) {
    if (image->channels != 1)
        return SFU_INVALID(error, "the footprint has %d channels; it must have one",
                           image->channels);
    if (image->width > max_side || image->height > max_side)
        return SFU_INVALID(error, "the footprint is %dx%d; the limit of each side is %d",
                           image->width, image->height, max_side);
    sfu_view view = {.image = *image};
    bool is_empty = true;
    for (int32_t y = 0; y < image->height; y++)
        for (int32_t x = 0; x < image->width; x++) {
            double sample = sfu_view_get(&view, x, y, 0);
            if (isnan(sample))
                return SFU_INVALID(error, "the footprint has NaN in row %d, column %d", y + 1,
                                   x + 1);
            is_empty &= sample == 0;
        }
    return is_empty ? SFU_INVALID(error, "the footprint is empty: it is 0 everywhere") : SFU_OK;
}

sfu_status sfu_footprint_check(const sfu_params *params, int32_t max_radius, sfu_error *error) {
    footprint_params given = first_members(params);
    if (given.radius.is_set && given.size.is_set)
        return SFU_INVALID(error, "give a radius or a size, not both");
    if (!given.footprint.image)
        return SFU_OK;
    if (given.radius.is_set || given.size.is_set)
        return SFU_INVALID(error, "this footprint has a size of its own, so leave out the %s",
                           given.size.is_set ? "size" : "radius");
    return check_picture(given.footprint.image, 2 * max_radius + 1, error);
}

sfu_status sfu_footprint_create(const sfu_params *params, sfu_footprint *footprint,
                                sfu_error *error) {
    footprint_params given = first_members(params);
    if (given.footprint.image)
        return sfu_footprint_of_image(footprint, given.footprint.image, error);
    int32_t side = 2 * (int32_t)given.radius.value + 1;
    sfu_size size = given.size.is_set ? (sfu_size){(int32_t)given.size.x, (int32_t)given.size.y}
                                      : (sfu_size){side, side};
    bool is_disc = given.footprint.name && strcmp(given.footprint.name, "disc") == 0;
    return (is_disc ? sfu_footprint_ellipse : sfu_footprint_rectangle)(footprint, size, error);
}
