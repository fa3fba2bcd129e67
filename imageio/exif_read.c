/* libexif reads no BigTIFF and nothing past 64 kB, so it cannot serve TIFF files as well. */
#include <stdlib.h>
#include <string.h>

#include "imageio/metadata.h"

enum { MOST_ENTRIES = 1024, MOST_BYTES = 64 << 20, EXTRA_SAMPLES = 338, PHOTOSHOP_LAYERS = 37724 };

/* A TIFF structure, in memory or in a file. */
typedef struct structure {
    const uint8_t *memory;
    int descriptor;
    uint64_t size;
    bool big_endian, big_tiff;
    bool names_extra_samples;
    size_t budget; /* bytes of values still to be taken; many fields may claim the same ones */
    io_resolution resolution;
    uint64_t offsets[IO_INTEROP_TAGS + 1]; /* of each directory, or 0 */
} structure;

size_t io_tag_type_size(unsigned type) {
    static const uint8_t sizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8};
    return type < IO_COUNT(sizes) ? sizes[type] : 0;
}

size_t io_tag_word_size(unsigned type) {
    return type == IO_TYPE_RATIONAL || type == IO_TYPE_SIGNED_RATIONAL ? 4 : io_tag_type_size(type);
}

static bool is_among(unsigned id, const uint16_t *ids, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (ids[i] == id)
            return true;
    return false;
}

/* GeoTIFF's, GDAL's and ImageJ's. */
static const uint16_t layout_ids[] = {
    33550, 33922, 34264, 34735, 34736, 34737, 42112, 42113, 50838, 50844, IO_TAG_IMAGEJ_DATA};

bool io_tag_is_layout(const io_tag *tag) {
    if (tag->id != IO_TAG_DESCRIPTION)
        return is_among(tag->id, layout_ids, IO_COUNT(layout_ids));
    const char *text = (const char *)tag->value.data;
    return strstr(text, "<OME") || strstr(text, ":OME ") || strstr(text, "ImageJ=") == text ||
           strstr(text, "{\"shape\"") == text;
}

static bool is_kept(io_directory directory, unsigned id) {
    return io_exif_topic(directory, id) != IO_TOPIC_NONE ||
           (directory == IO_MAIN_TAGS && is_among(id, layout_ids, IO_COUNT(layout_ids)));
}

static bool fetch(const structure *tiff, uint64_t offset, void *data, size_t size) {
    if (offset > tiff->size || size > tiff->size - offset)
        return false;
    if (!tiff->memory)
        return io_read_at(tiff->descriptor, offset, data, size, NULL);
    memcpy(data, tiff->memory + offset, size);
    return true;
}

/* `field` holds the value if it fits there, and otherwise its offset. */
static bool fetch_value(const structure *tiff, const uint8_t *field, void *value, size_t size) {
    size_t field_size = tiff->big_tiff ? 8 : 4;
    if (size > field_size)
        return fetch(tiff, io_get_number(field, field_size, tiff->big_endian), value, size);
    memcpy(value, field, size);
    return true;
}

static double first_number(const structure *tiff, unsigned type, const uint8_t *field) {
    enum { DIRECTORY = 13, LONG8 = 16, DIRECTORY8 = 18 };
    size_t size = type == DIRECTORY                     ? 4
                  : type == LONG8 || type == DIRECTORY8 ? 8
                                                        : io_tag_type_size(type);
    uint8_t bytes[8];
    if (!fetch_value(tiff, field, bytes, size))
        return 0;
    if (type != IO_TYPE_RATIONAL)
        return (double)(io_get_number(bytes, size, tiff->big_endian) & INT64_MAX);
    double divisor = (double)io_get_number(bytes + 4, 4, tiff->big_endian);
    return divisor > 0 ? (double)io_get_number(bytes, 4, tiff->big_endian) / divisor : 0;
}

/* Takes in a field that is understood and not copied. Gives false for any other. */
static bool interpret(structure *tiff, io_frame *frame, const io_tag *tag, const uint8_t *field) {
    static const uint16_t ids[] = {274, 282, 283, 296, 34665, 34853, 40965};
    if (!is_among(tag->id, ids, IO_COUNT(ids)))
        return false;
    double value = first_number(tiff, tag->type, field);
    if (tag->id == 274 && tag->directory == IO_MAIN_TAGS && value <= 8)
        frame->orientation = (int)value;
    else if (tag->id == 282)
        tiff->resolution.x = value;
    else if (tag->id == 283)
        tiff->resolution.y = value;
    else if (tag->id == 296 && value >= IO_UNIT_NONE && value <= IO_UNIT_CM)
        tiff->resolution.unit = (io_unit)value;
    else if (tag->id == 34665)
        tiff->offsets[IO_EXIF_TAGS] = (uint64_t)value;
    else if (tag->id == 34853)
        tiff->offsets[IO_GPS_TAGS] = (uint64_t)value;
    else if (tag->id == 40965)
        tiff->offsets[IO_INTEROP_TAGS] = (uint64_t)value;
    return true;
}

static bool keep(structure *tiff, io_metadata *metadata, io_tag tag, const uint8_t *field,
                 sfu_error *error) {
    uint64_t size = (uint64_t)io_tag_type_size(tag.type) * tag.count;
    if (size == 0 || size > tiff->budget || io_find_tag(metadata, tag.directory, tag.id))
        return true;
    tiff->budget -= size;
    io_tag *tags = realloc(metadata->tags, (metadata->tag_count + 1) * sizeof *tags);
    if (!tags)
        return io_no_memory(error);
    metadata->tags = tags;
    tag.value = (io_blob){calloc(size + 1, 1), size};
    if (!tag.value.data)
        return io_no_memory(error);
    if (!fetch_value(tiff, field, tag.value.data, size) ||
        (io_exif_topic(tag.directory, tag.id) == IO_TOPIC_COMMENTS && !io_tag_is_layout(&tag) &&
         io_holds_picture(tag.value.data, size))) {
        free(tag.value.data);
        return true;
    }
    size_t word = io_tag_word_size(tag.type);
    if (tiff->big_endian != IO_BIG_ENDIAN && word > 1)
        io_swap_bytes(tag.value.data, word, size / word);
    tags[metadata->tag_count++] = tag;
    return true;
}

static bool read_directory(structure *tiff, io_frame *frame, io_directory directory,
                           sfu_error *error) {
    size_t count_size = tiff->big_tiff ? 8 : 2, field_size = tiff->big_tiff ? 8 : 4;
    size_t entry_size = 4 + 2 * field_size;
    uint64_t offset = tiff->offsets[directory];
    uint8_t entry[20];
    if (offset == 0 || !fetch(tiff, offset, entry, count_size))
        return true;
    uint64_t entries = io_get_number(entry, count_size, tiff->big_endian);
    for (uint64_t i = 0; i < entries && i < MOST_ENTRIES; i++) {
        if (!fetch(tiff, offset + count_size + i * entry_size, entry, entry_size))
            break;
        io_tag tag = {.directory = directory,
                      .id = (uint16_t)io_get_number(entry, 2, tiff->big_endian),
                      .type = (uint16_t)io_get_number(entry + 2, 2, tiff->big_endian),
                      .count = (uint32_t)io_get_number(entry + 4, field_size, tiff->big_endian)};
        const uint8_t *field = entry + 4 + field_size;
        tiff->names_extra_samples |= directory == IO_MAIN_TAGS && tag.id == EXTRA_SAMPLES;
        if (!tiff->memory && tag.id == PHOTOSHOP_LAYERS)
            frame->extras |= IO_EXTRA_LAYERS;
        if (!interpret(tiff, frame, &tag, field) && is_kept(directory, tag.id) &&
            !keep(tiff, &frame->metadata, tag, field, error))
            return false;
    }
    return true;
}

/* The directory that follows the main one is the thumbnail's, and is never visited. */
static bool read_structure(structure *tiff, io_frame *frame, uint64_t offset, sfu_error *error) {
    uint8_t header[8];
    if (!fetch(tiff, 0, header, sizeof header) || header[0] != header[1] ||
        (header[0] != 'I' && header[0] != 'M'))
        return true;
    tiff->big_endian = header[0] == 'M';
    tiff->big_tiff = io_get_number(header + 2, 2, tiff->big_endian) == 43;
    tiff->budget = tiff->size < MOST_BYTES ? (size_t)tiff->size : MOST_BYTES;
    tiff->resolution.unit = IO_UNIT_INCH;
    tiff->offsets[IO_MAIN_TAGS] = offset ? offset : io_get_number(header + 4, 4, tiff->big_endian);
    for (io_directory directory = IO_MAIN_TAGS; directory <= IO_INTEROP_TAGS; directory++)
        if (!read_directory(tiff, frame, directory, error))
            return false;
    if (frame->metadata.resolution.x == 0 && tiff->resolution.x > 0 && tiff->resolution.y > 0)
        frame->metadata.resolution = tiff->resolution;
    return true;
}

bool io_read_exif(io_frame *frame, const uint8_t *data, size_t size, sfu_error *error) {
    size_t prefix = IO_STARTS(data, size, "Exif\0") ? 6 : 0;
    if (size <= prefix)
        return true;
    structure tiff = {.memory = data + prefix, .size = size - prefix};
    return read_structure(&tiff, frame, 0, error);
}

bool io_read_boxed_exif(io_frame *frame, io_blob box, sfu_error *error) {
    uint64_t start = 4 + (box.size > 4 ? io_get_number(box.data, 4, true) : 0);
    bool ok = start >= box.size || io_read_exif(frame, box.data + start, box.size - start, error);
    frame->orientation = 0;
    return ok;
}

bool io_read_tiff_tags(io_frame *frame, int descriptor, uint64_t file_size, uint64_t offset,
                       bool *names_extra_samples, sfu_error *error) {
    structure tiff = {.descriptor = descriptor, .size = file_size};
    bool ok = read_structure(&tiff, frame, offset, error);
    *names_extra_samples = tiff.names_extra_samples;
    return ok;
}

const io_tag *io_find_tag(const io_metadata *metadata, io_directory directory, unsigned id) {
    for (size_t i = 0; i < metadata->tag_count; i++)
        if (metadata->tags[i].directory == directory && metadata->tags[i].id == id)
            return &metadata->tags[i];
    return NULL;
}
