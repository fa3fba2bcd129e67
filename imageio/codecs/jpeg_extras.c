#include "imageio/codecs/jpeg_extras.h"

#include <stdlib.h>
#include <string.h>

#include "imageio/extras.h"

#define NS_GDEPTH IO_NS_GOOGLE "1.0/depthmap"
#define NS_GIMAGE IO_NS_GOOGLE "1.0/image"
#define NS_GAUDIO IO_NS_GOOGLE "1.0/audio"
#define NS_DYNAMIC_DEPTH IO_NS_GOOGLE "dd/1.0/depthmap"

/* Phones list about five. Each costs a search of the whole XMP. */
enum { MOST_ITEMS = 64 };

typedef struct search {
    io_source *source;
    jpeg_header header;
    jpeg_extras *extras;
    uint64_t picture_end; /* 0 until it is needed */
    uint64_t known_end;   /* of the last picture that has been accounted for */
    int items;
} search;

/* In the main packet or the extended one. Gives "" for a missing property. */
static const char *property(const jpeg_header *header, const char *uri, const char *name) {
    const char *text = io_xmp_find(&header->xmp, 0, uri, name);
    text = text ? text : io_xmp_find(&header->extended_xmp, 0, uri, name);
    return text ? text : "";
}

static uint64_t picture_end(search *s) {
    if (s->picture_end == 0)
        s->picture_end = io_jpeg_find_end(s->source, s->header.end);
    return s->picture_end;
}

/* An editor may keep a list, and drop or move what it lists. */
static bool is_picture(const io_source *source, jpeg_part part) {
    uint8_t head[4];
    return part.offset > 0 && part.offset < source->size && part.size > sizeof head &&
           part.size <= source->size - part.offset &&
           io_read_at(source->descriptor, part.offset, head, sizeof head, NULL) &&
           io_is_jpeg_or_png(head, sizeof head);
}

/* The first depth map, matte or gain map is the one that can be loaded. */
static bool take(search *s, io_extra extra, jpeg_part *slot, jpeg_part part) {
    s->extras->found |= extra;
    if (s->source->loadable & extra)
        return false;
    s->source->loadable |= extra;
    *slot = part;
    return true;
}

/* Black is near. Values are even steps of distance if `linear`, and otherwise of its inverse. */
static void set_range(jpeg_extras *extras, bool linear, const char *near, const char *far) {
    extras->near = strtod(near, NULL);
    extras->far = strtod(far, NULL);
    extras->depth_kind = linear && extras->near > 0 && extras->far > extras->near
                             ? SFU_DEPTH_DISTANCE
                             : SFU_DEPTH_INVERTED;
}

static void set_android_range(search *s, const char *uri) {
    set_range(s->extras, strcmp(property(&s->header, uri, "Format"), "RangeLinear") == 0,
              property(&s->header, uri, "Near"), property(&s->header, uri, "Far"));
}

/* Tells what an appended picture is from its own header, or else takes it for `otherwise`. */
static bool add_picture(search *s, jpeg_part part, unsigned otherwise, sfu_error *error) {
    jpeg_header own;
    jpeg_extras *extras = s->extras;
    bool ok = io_jpeg_read_header(s->source, part.offset, &own, error);
    const char *type = property(&own, IO_NS_APPLE_PIXELS, "AuxiliaryImageType");
    io_extra named = type[0] ? io_extra_of_type(type) : otherwise;
    if (own.iso_gain.data || property(&own, IO_NS_GAIN_MAP, "Version")[0]) {
        if (take(s, IO_EXTRA_GAIN_MAP, &extras->gain_map, part)) {
            extras->gain_header = own;
            return ok;
        }
    } else if (type[0] && named == IO_EXTRA_DEPTH && take(s, named, &extras->depth, part)) {
        extras->depth_kind = SFU_DEPTH_DISPARITY;
        if (strcmp(type, "depth") == 0)
            set_range(extras, true, property(&own, IO_NS_APPLE_PIXELS, "FloatMinValue"),
                      property(&own, IO_NS_APPLE_PIXELS, "FloatMaxValue"));
    } else if (io_is_portrait_matte(type)) {
        take(s, IO_EXTRA_MATTE, &extras->matte, part);
    } else {
        s->extras->found |= named;
    }
    io_jpeg_header_free(&own);
    return ok;
}

static void account_for(search *s, jpeg_part part) {
    if (part.offset + part.size > s->known_end)
        s->known_end = part.offset + part.size;
}

/* ---- The MPF index ------------------------------------------------------------------------- */

/* It is a TIFF directory, one of whose fields has 16 bytes for each picture. */
static io_blob find_entries(io_blob mpf, bool big_endian) {
    enum { ENTRIES = 0xb002, FIELD = 12 };
    uint64_t at = mpf.size >= 8 ? io_get_number(mpf.data + 4, 4, big_endian) : mpf.size;
    uint64_t count = at + 2 <= mpf.size ? io_get_number(mpf.data + at, 2, big_endian) : 0;
    for (at += 2; count > 0 && at + FIELD <= mpf.size; count--, at += FIELD) {
        uint64_t size = io_get_number(mpf.data + at + 4, 4, big_endian);
        uint64_t offset = io_get_number(mpf.data + at + 8, 4, big_endian);
        if (io_get_number(mpf.data + at, 2, big_endian) == ENTRIES && offset + size <= mpf.size)
            return (io_blob){mpf.data + offset, size};
    }
    return (io_blob){0};
}

/* `unnamed` gets the pictures of which neither the index nor their header says what they are. */
static bool read_index(search *s, unsigned unnamed, sfu_error *error) {
    enum { ENTRY = 16, PREVIEW = 1, VIEW = 2, ORIGINAL = 4, GAIN_MAP = 5 };
    bool big_endian = IO_STARTS(s->header.mpf.data, s->header.mpf.size, "MM");
    io_blob entries = find_entries(s->header.mpf, big_endian);
    for (size_t at = ENTRY; at + ENTRY <= entries.size; at += ENTRY) {
        unsigned type = io_get_number(entries.data + at, 4, big_endian) >> 16 & 0xff;
        jpeg_part part = {.offset = s->header.mpf_offset +
                                    io_get_number(entries.data + at + 8, 4, big_endian),
                          .size = io_get_number(entries.data + at + 4, 4, big_endian)};
        if (!is_picture(s->source, part))
            continue;
        account_for(s, part);
        unsigned otherwise = type == VIEW       ? IO_EXTRA_VIEW
                             : type == ORIGINAL ? IO_EXTRA_ORIGINAL
                             : type == GAIN_MAP ? IO_EXTRA_GAIN_MAP
                                                : unnamed;
        if (type != PREVIEW && !add_picture(s, part, otherwise, error))
            return false;
    }
    return true;
}

/* ---- Google's container directories -------------------------------------------------------- */

static const char *item_field(const io_xmp *xmp, int item, const char *name) {
    const char *text = io_xmp_find(xmp, item, IO_NS_GOOGLE, name);
    return text ? text : "";
}

static uint64_t item_number(const io_xmp *xmp, int item, const char *name) {
    return strtoull(item_field(xmp, item, name), NULL, 10) & UINT32_MAX;
}

/* Ultra HDR names an item by its Semantic, and Dynamic Depth by its DataURI. */
static bool add_item(search *s, const io_xmp *xmp, int item, jpeg_part part, sfu_error *error) {
    const char *semantic = item_field(xmp, item, "Semantic");
    const char *uri = item_field(xmp, item, "DataURI");
    account_for(s, part);
    if (strcmp(semantic, "Depth") == 0 ||
        (uri[0] && strcmp(uri, property(&s->header, NS_DYNAMIC_DEPTH, "DepthURI")) == 0)) {
        if (take(s, IO_EXTRA_DEPTH, &s->extras->depth, part))
            set_android_range(s, *property(&s->header, NS_DYNAMIC_DEPTH, "Format")
                                     ? NS_DYNAMIC_DEPTH
                                     : NS_GDEPTH);
        return true;
    }
    if (strcmp(semantic, "Confidence") == 0 || strstr(uri, "confidence"))
        return true; /* a part of the depth map */
    bool original = strcmp(semantic, "Original") == 0 || strstr(uri, "original");
    return add_picture(s, part, original ? IO_EXTRA_ORIGINAL : IO_EXTRA_OTHER, error);
}

/* The items follow the picture in their order, and the last one ends the file. Some phones put
 * bytes of their own before the items, and some after, so both ends are tried. */
static bool read_directory(search *s, const io_xmp *xmp, int list, sfu_error *error) {
    const io_xmp_node *nodes = xmp->nodes;
    uint64_t before = 0, after = 0;
    for (int i = list + 1; i < nodes[list].end; i = nodes[i].end)
        after += item_number(xmp, i, "Length") + item_number(xmp, i, "Padding");
    bool is_primary = true;
    for (int i = list + 1; i < nodes[list].end; i = nodes[i].end) {
        if (nodes[i].kind != IO_XMP_ELEMENT)
            continue;
        uint64_t size = item_number(xmp, i, "Length"), padding = item_number(xmp, i, "Padding");
        jpeg_part part = {.offset = picture_end(s) + before, .size = size};
        if (!is_picture(s->source, part))
            part.offset = s->source->size - after;
        if (!is_primary && is_picture(s->source, part) && s->items++ < MOST_ITEMS &&
            !add_item(s, xmp, i, part, error))
            return false;
        before += (is_primary ? 0 : size) + padding;
        after -= size + padding;
        is_primary = false;
    }
    return true;
}

static bool read_directories(search *s, const io_xmp *xmp, sfu_error *error) {
    for (int i = 1; i < xmp->count; i++)
        if (io_xmp_is(&xmp->nodes[i], IO_NS_RDF, "Seq") &&
            io_xmp_is(&xmp->nodes[xmp->nodes[i].parent], IO_NS_GOOGLE, "Directory") &&
            !read_directory(s, xmp, i, error))
            return false;
    return true;
}

/* ---- The rest ------------------------------------------------------------------------------ */

static bool read_base64_parts(search *s, sfu_error *error) {
    if (*property(&s->header, NS_GAUDIO, "Data"))
        s->extras->found |= IO_EXTRA_SOUND;
    /* Beside a depth map this is the photo before its blur, and otherwise the right eye's view. */
    const char *depth = property(&s->header, NS_GDEPTH, "Data");
    if (*property(&s->header, NS_GIMAGE, "Data"))
        s->extras->found |= depth[0] ? IO_EXTRA_ORIGINAL : IO_EXTRA_VIEW;
    if (!depth[0] || !take(s, IO_EXTRA_DEPTH, &s->extras->depth, (jpeg_part){0}))
        return true;
    set_android_range(s, NS_GDEPTH);
    return io_blob_append(&s->extras->depth.base64, depth, strlen(depth), error);
}

/* Makers each have their own way to list a clip, so it is found by the box that starts an MP4 file.
 * Samsung names each block that it appends. */
static void search_trailer(search *s) {
    enum { OVERLAP = 32 };
    const io_source *source = s->source;
    uint8_t block[1 << 16];
    if (s->known_end == 0 && io_read_at(source->descriptor, source->size - 2, block, 2, NULL) &&
        IO_STARTS(block, 2, "\xff\xd9"))
        return;
    uint64_t at = s->known_end ? s->known_end : picture_end(s);
    for (; at + OVERLAP < source->size; at += sizeof block - OVERLAP) {
        size_t size = source->size - at < sizeof block ? (size_t)(source->size - at) : sizeof block;
        if (!io_read_at(source->descriptor, at, block, size, NULL))
            return;
        const uint8_t *box = memmem(block + 4, size - 4, "ftyp", 4);
        if (box && io_get_number(box - 4, 4, true) < 256)
            s->extras->found |= IO_EXTRA_VIDEO;
        if (memmem(block, size, "DualShot_DepthMap", strlen("DualShot_DepthMap")))
            s->extras->found |= IO_EXTRA_DEPTH;
    }
}

bool io_jpeg_find_extras(io_source *source, jpeg_extras *extras, sfu_error *error) {
    search s = {.source = source, .extras = extras};
    bool ok = io_jpeg_read_header(source, 0, &s.header, error) &&
              read_directories(&s, &s.header.xmp, error) &&
              read_directories(&s, &s.header.extended_xmp, error) &&
              read_index(&s, extras->found ? 0 : IO_EXTRA_OTHER, error) &&
              read_base64_parts(&s, error) &&
              io_blob_append(&extras->iso_gain_version, s.header.iso_gain.data,
                             s.header.iso_gain.size, error);
    if (ok)
        search_trailer(&s);
    io_jpeg_header_free(&s.header);
    return ok;
}

void io_jpeg_extras_free(jpeg_extras *extras) {
    io_blob_free(&extras->depth.base64);
    io_blob_free(&extras->iso_gain_version);
    io_jpeg_header_free(&extras->gain_header);
}

/* ---- Loading ------------------------------------------------------------------------------- */

/* Line breaks and padding are skipped. */
static bool decode_base64(io_blob text, io_blob *bytes, sfu_error *error) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    if (!io_blob_append(bytes, NULL, text.size, error))
        return false;
    bytes->size = 0;
    unsigned value = 0, bits = 0;
    for (size_t i = 0; i < text.size; i++) {
        const char *digit = memchr(digits, text.data[i], sizeof digits - 1);
        if (!digit)
            continue;
        value = (value << 6 | (unsigned)(digit - digits)) & 0xffff;
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            bytes->data[bytes->size++] = (uint8_t)(value >> bits);
        }
    }
    return true;
}

bool io_jpeg_read_extra(io_source *source, io_extra extra, sfu_image *image, sfu_depth_kind *kind,
                        sfu_error *error) {
    const jpeg_extras *extras = io_jpeg_extras_of(source);
    const jpeg_part *part = extra == IO_EXTRA_DEPTH   ? &extras->depth
                            : extra == IO_EXTRA_MATTE ? &extras->matte
                                                      : &extras->gain_map;
    io_blob file = {0};
    bool ok = part->base64.data
                  ? decode_base64(part->base64, &file, error)
                  : io_blob_append(&file, NULL, part->size, error) &&
                        io_read_at(source->descriptor, part->offset, file.data, file.size, error);
    ok = ok && io_load_embedded(source, file, extra, image, error);
    io_blob_free(&file);
    *kind = extras->depth_kind;
    return ok && (extra != IO_EXTRA_DEPTH || *kind != SFU_DEPTH_DISTANCE ||
                  io_scale_distances(image, extras->near, extras->far, error));
}
