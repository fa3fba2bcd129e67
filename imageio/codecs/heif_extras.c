/* What a HEIF file holds beside its pictures: depth maps, mattes, gain maps and clips. */
#include <stdlib.h>
#include <string.h>

#include "imageio/bounds.h"
#include "imageio/codecs/heif.h"
#include "imageio/extras.h"

enum { MOST_AUXILIARIES = 64 };

/* Gives the io_extra of a picture's auxiliary images, and the id of its portrait matte or 0. */
static unsigned list_auxiliaries(const struct heif_image_handle *photo, heif_item_id *matte) {
    heif_item_id ids[MOST_AUXILIARIES];
    int count = io_heif.heif_image_handle_get_list_of_auxiliary_image_IDs(
        photo, LIBHEIF_AUX_IMAGE_FILTER_OMIT_ALPHA | LIBHEIF_AUX_IMAGE_FILTER_OMIT_DEPTH, ids,
        MOST_AUXILIARIES);
    unsigned found = 0;
    *matte = 0;
    for (int i = 0; i < count; i++) {
        struct heif_image_handle *handle = NULL;
        const char *type = NULL;
        if (!io_heif.heif_image_handle_get_auxiliary_image_handle(photo, ids[i], &handle).code &&
            !io_heif.heif_image_handle_get_auxiliary_type(handle, &type).code) {
            found |= io_extra_of_type(type);
            *matte = io_is_portrait_matte(type) ? ids[i] : *matte;
            io_heif.heif_image_handle_free_auxiliary_types(handle, &type);
        }
        io_heif.heif_image_handle_release(handle);
    }
    return found;
}

void io_heif_find_extras(io_source *source, const struct heif_image_handle *photo,
                         io_frame *frame) {
    heif_item_id matte, depth;
    bool has_depth = io_heif.heif_image_handle_get_list_of_depth_image_IDs(photo, &depth, 1) == 1;
    frame->extras |= list_auxiliaries(photo, &matte) | (has_depth ? IO_EXTRA_DEPTH : 0);
    if (frame == source->frames)
        source->loadable = (has_depth ? IO_EXTRA_DEPTH : 0) | (matte ? IO_EXTRA_MATTE : 0);
}

unsigned io_heif_box_extras(const uint8_t *box, size_t size) {
    /* ISO's gain maps have a brand. Google and Samsung each have a box for a clip. */
    if (memcmp(box + 4, "ftyp", 4) == 0 && memmem(box, size, "tmap", 4))
        return IO_EXTRA_GAIN_MAP;
    if (memcmp(box + 4, "mpvd", 4) == 0 ||
        (memcmp(box + 4, "sefd", 4) == 0 && memmem(box, size, "MotionPhoto_Data", 16)))
        return IO_EXTRA_VIDEO;
    const uint8_t *groups = memcmp(box + 4, "meta", 4) == 0 ? memmem(box, size, "grpl", 4) : NULL;
    return groups && memmem(groups, size - (size_t)(groups - box), "ster", 4) ? IO_EXTRA_PAIRING
                                                                              : 0;
}

static bool decode_grey(io_source *source, const struct heif_image_handle *handle, sfu_image *grey,
                        sfu_error *error) {
    struct heif_image *image = NULL;
    if (!io_check_size(source, (uint64_t)io_heif.heif_image_handle_get_width(handle),
                       (uint64_t)io_heif.heif_image_handle_get_height(handle), 1, error) ||
        !io_heif_check(io_heif.heif_decode_image(handle, &image, heif_colorspace_undefined,
                                                 heif_chroma_undefined, NULL),
                       error))
        return false;
    /* A grid of tiles comes as RGB, whose channels are then alike. */
    int stride;
    enum heif_channel channel =
        io_heif.heif_image_get_width(image, heif_channel_Y) > 0 ? heif_channel_Y : heif_channel_G;
    const uint8_t *plane = io_heif.heif_image_get_plane(image, channel, &stride);
    int bits = io_heif.heif_image_get_bits_per_pixel_range(image, channel);
    *grey = sfu_image_packed(NULL, bits > 8 ? SFU_U16 : SFU_U8,
                             io_heif.heif_image_get_width(image, channel),
                             io_heif.heif_image_get_height(image, channel), 1);
    grey->data = plane ? malloc((size_t)grey->row_stride * grey->height) : NULL;
    if (grey->data)
        io_copy_strided(grey->data, grey->row_stride, plane, stride, grey->height,
                        grey->row_stride);
    if (grey->data && bits > 8 && bits < 16)
        io_samples_stretch(IO_U16, grey->data, (size_t)grey->width * grey->height,
                           (1U << bits) - 1);
    io_heif.heif_image_release(image);
    return grey->data || io_fail(error, "its auxiliary image cannot be read");
}

static sfu_depth_kind kind_of(const struct heif_image_handle *map, heif_item_id id) {
    const struct heif_depth_representation_info *info = NULL;
    if (!io_heif.heif_image_handle_get_depth_image_representation_info(map, id, &info))
        return SFU_DEPTH_DISPARITY;
    bool is_z = info->depth_representation_type == heif_depth_representation_type_uniform_Z;
    io_heif.heif_depth_representation_info_free(info);
    return is_z ? SFU_DEPTH_INVERTED : SFU_DEPTH_DISPARITY;
}

bool io_heif_load_extra(io_source *source, const struct heif_image_handle *photo, io_extra extra,
                        sfu_image *image, sfu_depth_kind *kind, sfu_error *error) {
    struct heif_image_handle *map = NULL;
    heif_item_id id = 0;
    struct heif_error found;
    if (extra == IO_EXTRA_DEPTH) {
        io_heif.heif_image_handle_get_list_of_depth_image_IDs(photo, &id, 1);
        found = io_heif.heif_image_handle_get_depth_image_handle(photo, id, &map);
    } else {
        list_auxiliaries(photo, &id);
        found = io_heif.heif_image_handle_get_auxiliary_image_handle(photo, id, &map);
    }
    bool ok = io_heif_check(found, error) && decode_grey(source, map, image, error);
    if (ok && extra == IO_EXTRA_DEPTH)
        *kind = kind_of(map, id);
    io_heif.heif_image_handle_release(map);
    return ok;
}
