#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "imageio/metadata.h"

enum { MOST_MADE = 7 };

/* One directory's fields: the frame's own, and some that are made here. */
typedef struct field_list {
    io_tag *fields;
    size_t count, made;
    union {
        uint16_t word;
        uint32_t longs[2];
    } values[MOST_MADE];
} field_list;

static void add_number(field_list *list, unsigned id, unsigned type, double value) {
    void *bytes = &list->values[list->made];
    if (type == IO_TYPE_SHORT) {
        list->values[list->made].word = (uint16_t)value;
    } else {
        uint32_t divisor = value == floor(value) || value > 4e5 ? 1 : 10000;
        list->values[list->made].longs[0] = (uint32_t)fmin(round(value * divisor), UINT32_MAX);
        list->values[list->made].longs[1] = divisor;
    }
    list->made++;
    list->fields[list->count++] = (io_tag){.id = (uint16_t)id,
                                           .type = (uint16_t)type,
                                           .count = 1,
                                           .value = {bytes, io_tag_type_size(type)}};
}

static bool add_pointer(field_list *list, unsigned id, const io_frame *frame,
                        io_directory directory, io_tiff_bytes *out, sfu_error *error) {
    uint64_t offset;
    if (!io_write_directory(frame, directory, out, &offset, error))
        return false;
    if (offset != 0 && offset <= UINT32_MAX)
        add_number(list, id, IO_TYPE_LONG, (double)offset);
    return true;
}

static bool collect(field_list *list, const io_frame *frame, io_directory directory,
                    io_tiff_bytes *out, sfu_error *error) {
    enum { WIDTH = 40962, HEIGHT = 40963 };
    const io_metadata *metadata = &frame->metadata;
    for (size_t i = 0; i < metadata->tag_count; i++) {
        const io_tag *tag = &metadata->tags[i];
        if (tag->directory != directory || (directory == IO_MAIN_TAGS && io_tag_is_layout(tag)))
            continue;
        if (tag->id == WIDTH || tag->id == HEIGHT)
            add_number(list, tag->id, IO_TYPE_LONG,
                       tag->id == WIDTH ? frame->width : frame->height);
        else
            list->fields[list->count++] = *tag;
    }
    if (directory == IO_EXIF_TAGS)
        return add_pointer(list, 40965, frame, IO_INTEROP_TAGS, out, error);
    if (directory != IO_MAIN_TAGS)
        return true;
    if (!add_pointer(list, 34665, frame, IO_EXIF_TAGS, out, error) ||
        !add_pointer(list, 34853, frame, IO_GPS_TAGS, out, error))
        return false;
    if (list->count > 0 && metadata->resolution.x > 0) {
        add_number(list, 282, IO_TYPE_RATIONAL, metadata->resolution.x);
        add_number(list, 283, IO_TYPE_RATIONAL, metadata->resolution.y);
        add_number(list, 296, IO_TYPE_SHORT, metadata->resolution.unit);
    }
    return true;
}

static int by_id(const void *a, const void *b) {
    return ((const io_tag *)a)->id - ((const io_tag *)b)->id;
}

static void copy_value(const io_tag *tag, uint8_t *to, bool big_endian) {
    size_t word = io_tag_word_size(tag->type);
    memcpy(to, tag->value.data, tag->value.size);
    if (big_endian != IO_BIG_ENDIAN && word > 1)
        io_swap_bytes(to, word, tag->value.size / word);
}

/* The entries, a zero for "no next directory", then the values that did not fit in an entry. */
static bool lay_out(const field_list *list, io_tiff_bytes *out, sfu_error *error) {
    size_t count_size = out->big_tiff ? 8 : 2, field_size = out->big_tiff ? 8 : 4;
    size_t entry_size = 4 + 2 * field_size;
    size_t size = count_size + list->count * entry_size + field_size, room = size;
    for (size_t i = 0; i < list->count; i++)
        room += list->fields[i].value.size + 1;
    uint8_t *bytes = calloc(room, 1);
    if (!bytes)
        return io_no_memory(error);
    io_put_number(bytes, count_size, out->big_endian, list->count);
    for (size_t i = 0; i < list->count; i++) {
        const io_tag *tag = &list->fields[i];
        uint8_t *entry = bytes + count_size + i * entry_size, *field = entry + 4 + field_size;
        io_put_number(entry, 2, out->big_endian, tag->id);
        io_put_number(entry + 2, 2, out->big_endian, tag->type);
        io_put_number(entry + 4, field_size, out->big_endian, tag->count);
        if (tag->value.size <= field_size) {
            copy_value(tag, field, out->big_endian);
            continue;
        }
        io_put_number(field, field_size, out->big_endian, out->start + out->bytes.size + size);
        copy_value(tag, bytes + size, out->big_endian);
        size += tag->value.size + tag->value.size % 2;
    }
    bool ok = io_blob_append(&out->bytes, bytes, size, error);
    free(bytes);
    return ok;
}

bool io_write_directory(const io_frame *frame, io_directory directory, io_tiff_bytes *out,
                        uint64_t *offset, sfu_error *error) {
    field_list list = {.fields = malloc((frame->metadata.tag_count + MOST_MADE) * sizeof(io_tag))};
    bool ok = list.fields ? collect(&list, frame, directory, out, error) : io_no_memory(error);
    *offset = 0;
    if (ok && list.count > 0) {
        qsort(list.fields, list.count, sizeof *list.fields, by_id);
        *offset = out->start + out->bytes.size;
        ok = lay_out(&list, out, error);
    }
    free(list.fields);
    return ok;
}

bool io_write_exif(const io_frame *frame, const char *prefix, size_t prefix_size, io_blob *block,
                   sfu_error *error) {
    uint8_t header[8] = {'M', 'M', 0, 42};
    io_tiff_bytes out = {.start = sizeof header, .big_endian = true};
    uint64_t offset;
    bool ok = io_write_directory(frame, IO_MAIN_TAGS, &out, &offset, error);
    if (ok && offset != 0) {
        io_put_number(header + 4, 4, true, offset);
        ok = io_blob_append(block, prefix, prefix_size, error) &&
             io_blob_append(block, header, sizeof header, error) &&
             io_blob_append(block, out.bytes.data, out.bytes.size, error);
    }
    io_blob_free(&out.bytes);
    return ok;
}
