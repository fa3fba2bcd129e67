#include "media/raw_layout.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "raw samples are little-endian");

static bool has_alpha(const cli_raw_format *format) {
    return strchr(format->samples, 'a');
}

static const char *packed_samples(const cli_raw_format *format) {
    if (strchr(format->samples, 'y'))
        return has_alpha(format) ? "ya" : "y";
    return has_alpha(format) ? "rgba" : "rgb";
}

sfu_image cli_raw_shape(const cli_raw_format *format, sfu_size size) {
    sfu_image shape = sfu_image_packed(NULL, format->type, size.width, size.height,
                                       (int32_t)strlen(packed_samples(format)));
    shape.alpha = has_alpha(format) ? SFU_ALPHA_STRAIGHT : SFU_ALPHA_NONE;
    return shape;
}

size_t cli_raw_pixel_bytes(const cli_raw_format *format) {
    return strlen(format->samples) * sfu_type_size(format->type);
}

bool cli_raw_matches(const cli_raw_format *format, const sfu_image *rows) {
    return !format->planar && strcmp(format->samples, packed_samples(format)) == 0 &&
           (size_t)rows->channels == strlen(format->samples);
}

static size_t held_bytes(const cli_raw_store *store) {
    return (size_t)store->size.width * (size_t)store->size.height *
           cli_raw_pixel_bytes(store->format);
}

bool cli_raw_store_reserve(cli_raw_store *store, const sfu_image *rows, int height,
                           sfu_error *error) {
    store->size = (sfu_size){rows->width, store->format->planar ? height : rows->height};
    if (held_bytes(store) <= store->memory.size)
        return true;
    if (!cli_buffer_reserve(&store->memory, held_bytes(store), error))
        return false;
    memset(store->memory.data, has_alpha(store->format) ? 0xFF : 0, store->memory.size);
    return true;
}

char *cli_raw_store_part(const cli_raw_store *store, size_t index, size_t *size) {
    const cli_raw_format *format = store->format;
    size_t parts = format->planar ? strlen(format->samples) : 1;
    *size = held_bytes(store) / parts;
    if (index >= parts)
        return NULL;
    /* Strides cannot say G, B, R, so planes lie in memory as R, G, B. */
    size_t place = format->planar ? strcspn("rgba", (char[]){format->samples[index], '\0'}) : 0;
    return store->memory.data + place * *size;
}

/* Views of the channels that the store and `rows` share. */
static void view_both(const cli_raw_store *store, int y, const sfu_image *rows, sfu_image *stored,
                      sfu_image *packed) {
    const cli_raw_format *format = store->format;
    bool with_alpha = has_alpha(format) && rows->channels % 2 == 0;
    int32_t samples = (int32_t)strlen(format->samples);
    *stored = (format->planar ? sfu_image_planar : sfu_image_packed)(
        store->memory.data, format->type, store->size.width, store->size.height, samples);
    *stored =
        sfu_image_crop(stored, (sfu_rect){0, format->planar ? y : 0, rows->width, rows->height});

    bool blue_first = strstr(format->samples, "bgr");
    stored->order = blue_first ? SFU_ORDER_BGRA : SFU_ORDER_RGBA;
    if (format->samples[0] == 'a' && with_alpha)
        stored->order = blue_first ? SFU_ORDER_ABGR : SFU_ORDER_ARGB;
    else if (strchr("a0", format->samples[0]))
        stored->data = (char *)stored->data + stored->channel_stride;

    *packed = *rows;
    stored->channels = packed->channels = (rows->channels < 3 ? 1 : 3) + with_alpha;
    stored->alpha = packed->alpha = with_alpha ? SFU_ALPHA_STRAIGHT : SFU_ALPHA_NONE;
}

bool cli_raw_store_get(cli_raw_store *store, int y, const sfu_image *rows, sfu_error *error) {
    sfu_image stored, packed;
    view_both(store, y, rows, &stored, &packed);
    return sfu_convert(store->context, &stored, &packed, error) == SFU_OK;
}

bool cli_raw_store_put(cli_raw_store *store, int y, const sfu_image *rows, sfu_error *error) {
    sfu_image stored, packed;
    view_both(store, y, rows, &stored, &packed);
    return sfu_convert(store->context, &packed, &stored, error) == SFU_OK;
}
