#include "filters/footprint.h"

#include <string.h>

/* A cube of 512. Only a footprint with depth can exceed it. */
#define MOST_PIXELS (1 << 27)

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

static sfu_volume as_volume(const sfu_image *image) {
    return (sfu_volume){sizeof(sfu_volume), .slices = 1, .slice = *image};
}

/* The footprint's samples. They have no slices if it is given by name. */
static sfu_volume samples_of(const sfu_params *params, const sfu_z_window *z) {
    const sfu_image *picture = first_members(params).footprint.image;
    return z->footprint ? *z->footprint : picture ? as_volume(picture) : (sfu_volume){0};
}

static int64_t count_selected(const sfu_volume *samples) {
    int64_t count = 0;
    for (int32_t z = 0; z < samples->slices; z++) {
        sfu_view view = sfu_volume_slice(samples, z);
        for (int32_t y = 0; y < view.image.height; y++)
            for (int32_t x = 0; x < view.image.width; x++)
                count += sfu_view_get(&view, x, y, 0) != 0;
    }
    return count;
}

static sfu_status check_no_nan(const sfu_view *view, sfu_error *error) {
    for (int32_t y = 0; y < view->image.height; y++)
        for (int32_t x = 0; x < view->image.width; x++)
            if (isnan(sfu_view_get(view, x, y, 0)))
                return SFU_INVALID(error, "the footprint has NaN in row %d, column %d", y + 1,
                                   x + 1);
    return SFU_OK;
}

static sfu_status check_pixel_count(sfu_sides sides, sfu_error *error) {
    if ((int64_t)sides.width * sides.height * sides.depth <= MOST_PIXELS)
        return SFU_OK;
    return SFU_INVALID(error, "the footprint is %dx%dx%d; the limit is %d voxels within its sides",
                       sides.width, sides.height, sides.depth, MOST_PIXELS);
}

static sfu_status check_samples(footprint_params given, const sfu_volume *samples,
                                int32_t max_radius, sfu_error *error) {
    const sfu_image *image = &samples->slice;
    int32_t max_side = 2 * max_radius + 1;
    if (given.radius.is_set || given.size.is_set)
        return SFU_INVALID(error, "this footprint has a size of its own, so leave out the %s",
                           given.size.is_set ? "size" : "radius");
    if (image->channels != 1)
        return SFU_INVALID(error, "the footprint has %d channels; it must have one",
                           image->channels);
    if (image->width > max_side || image->height > max_side)
        return SFU_INVALID(error, "the footprint is %dx%d; the limit of each side is %d",
                           image->width, image->height, max_side);
    if (samples->slices > max_side)
        return SFU_INVALID(error, "the footprint has %d slices; the limit is %d", samples->slices,
                           max_side);
    SFU_TRY(check_pixel_count((sfu_sides){image->width, image->height, samples->slices}, error));
    for (int32_t z = 0; z < samples->slices; z++) {
        sfu_view slice = sfu_volume_slice(samples, z);
        SFU_TRY(check_no_nan(&slice, error));
    }
    if (count_selected(samples) == 0)
        return SFU_INVALID(error, "the footprint is empty: it is 0 everywhere");
    return SFU_OK;
}

sfu_status sfu_footprint_check(const sfu_params *params, int32_t max_radius, sfu_error *error) {
    footprint_params given = first_members(params);
    if (given.radius.is_set && given.size.is_set)
        return SFU_INVALID(error, "give a radius or a size, not both");
    if (!given.footprint.image)
        return SFU_OK;
    sfu_volume samples = as_volume(given.footprint.image);
    return check_samples(given, &samples, max_radius, error);
}

sfu_status sfu_footprint_check_volume(const sfu_params *params, const sfu_volume *samples,
                                      int32_t max_radius, sfu_error *error) {
    footprint_params given = first_members(params);
    if (given.footprint.image || (samples && given.footprint.name))
        return SFU_INVALID(error, "a volume takes a footprint by name, or else one of three axes");
    return samples ? check_samples(given, samples, max_radius, error) : SFU_OK;
}

sfu_sides sfu_footprint_sides(const sfu_params *params, const sfu_z_window *z) {
    sfu_volume samples = samples_of(params, z);
    if (samples.slices)
        return (sfu_sides){samples.slice.width, samples.slice.height, samples.slices};
    footprint_params given = first_members(params);
    double side = 2 * given.radius.value + 1;
    sfu_pair size = given.size.is_set ? given.size : (sfu_pair)SFU_SET_XY(side, side);
    return (sfu_sides){(int32_t)size.x, (int32_t)size.y, SFU_MAX(z->size, 1)};
}

static bool is_disc(const sfu_params *params) {
    const char *name = first_members(params).footprint.name;
    return name && strcmp(name, "disc") == 0;
}

bool sfu_footprint_is_box(const sfu_params *params, const sfu_z_window *z) {
    sfu_volume samples = samples_of(params, z);
    int64_t all = (int64_t)samples.slice.width * samples.slice.height * samples.slices;
    return !is_disc(params) && count_selected(&samples) == all;
}

sfu_status sfu_footprint_create(const sfu_params *params, const sfu_z_window *z,
                                sfu_footprint *footprint, sfu_error *error) {
    sfu_volume samples = samples_of(params, z);
    sfu_sides sides = sfu_footprint_sides(params, z);
    SFU_TRY(check_pixel_count(sides, error));
    SFU_TRY(samples.slices    ? sfu_footprint_of_samples(footprint, &samples, error)
            : is_disc(params) ? sfu_footprint_ellipse(footprint, sides, error)
                              : sfu_footprint_rectangle(footprint, sides, error));
    footprint->may_lack_slices = sides.depth > 1 && z->axis.border == SFU_BORDER_RENORMALIZE;
    return SFU_OK;
}
