#include "imageio/metadata.h"

#include <stdlib.h>
#include <string.h>

#include "imageio/xmp.h"

/* Appends the part of a packet that has these topics. */
static bool choose_xmp(const void *data, size_t size, unsigned topics, io_blob *chosen,
                       unsigned *left_out, sfu_error *error) {
    io_xmp xmp;
    bool ok = io_xmp_parse(data, size, &xmp, error) &&
              io_xmp_write(&xmp, topics, NULL, chosen, left_out, error);
    if (size > 0 && xmp.count == 0)
        *left_out |= IO_TOPIC_DAMAGED;
    io_xmp_free(&xmp);
    return ok;
}

bool io_read_xmp(io_metadata *metadata, const void *data, size_t size, sfu_error *error) {
    metadata->bytes_parsed += size;
    return metadata->xmp.data || size == 0 ||
           choose_xmp(data, size, IO_TOPICS_COPIED, &metadata->xmp, &metadata->left_out, error);
}

/* Each dataset is 0x1C, a record's number, its own number, a size and the bytes. A size with its
 * top bit set tells how many bytes the true size takes. */
static bool choose_iptc(const uint8_t *data, size_t size, unsigned topics, io_blob *chosen,
                        unsigned *left_out, sfu_error *error) {
    enum { MARKER = 0x1c, HEAD = 5, EXTENDED = 0x8000 };
    for (size_t at = 0; size - at >= HEAD && data[at] == MARKER;) {
        size_t body = at + HEAD, length = io_get_number(data + at + 3, 2, true);
        if (length >= EXTENDED) {
            size_t digits = length - EXTENDED;
            if (digits > 4 || digits > size - body)
                break;
            length = io_get_number(data + body, digits, true);
            body += digits;
        }
        if (length > size - body)
            break;
        unsigned topic = io_holds_picture(data + body, length)
                             ? IO_TOPIC_NONE
                             : io_iptc_topic(data[at + 1], data[at + 2]);
        *left_out |= topic & ~topics;
        if (topic & topics && !io_blob_append(chosen, data + at, body + length - at, error))
            return false;
        at = body + length;
    }
    return true;
}

bool io_read_iptc(io_metadata *metadata, const void *data, size_t size, sfu_error *error) {
    metadata->bytes_parsed += size;
    return metadata->iptc.data ||
           choose_iptc(data, size, IO_TOPICS_COPIED, &metadata->iptc, &metadata->left_out, error);
}

bool io_read_photoshop(io_metadata *metadata, const uint8_t *data, size_t size, sfu_error *error) {
    enum { IPTC = 0x0404 };
    /* Each is "8BIM", a number, a name with its length, a size and the bytes, padded to be even. */
    for (size_t at = 0; at + 12 <= size && memcmp(data + at, "8BIM", 4) == 0;) {
        size_t body = at + 6 + (data[at + 6] / 2 + 1) * 2 + 4;
        if (body > size)
            break;
        size_t length = io_get_number(data + body - 4, 4, true);
        if (length > size - body)
            break;
        if (io_get_number(data + at + 4, 2, true) == IPTC)
            return io_read_iptc(metadata, data + body, length, error);
        at = body + length + length % 2;
    }
    return true;
}

static void drop_tags(io_metadata *metadata, unsigned topics) {
    size_t kept = 0;
    for (size_t i = 0; i < metadata->tag_count; i++) {
        io_tag *tag = &metadata->tags[i];
        unsigned topic = tag->directory == IO_MAIN_TAGS && io_tag_is_layout(tag)
                             ? IO_TOPIC_PUBLIC
                             : io_exif_topic(tag->directory, tag->id);
        metadata->left_out |= topic & topics;
        if (topic & topics)
            io_blob_free(&tag->value);
        else
            metadata->tags[kept++] = *tag;
    }
    metadata->tag_count = kept;
}

bool io_metadata_drop(io_metadata *metadata, unsigned topics, sfu_error *error) {
    io_blob xmp = metadata->xmp, iptc = metadata->iptc;
    metadata->xmp = metadata->iptc = (io_blob){0};
    drop_tags(metadata, topics);
    unsigned kept = IO_TOPICS_COPIED & ~topics, *left_out = &metadata->left_out;
    bool ok =
        (!xmp.size || choose_xmp(xmp.data, xmp.size, kept, &metadata->xmp, left_out, error)) &&
        choose_iptc(iptc.data, iptc.size, kept, &metadata->iptc, left_out, error);
    io_blob_free(&xmp);
    io_blob_free(&iptc);
    return ok;
}

uint64_t io_metadata_size(const io_metadata *metadata) {
    uint64_t size = metadata->bytes_parsed + metadata->icc.size + metadata->own.size;
    for (size_t i = 0; i < metadata->tag_count; i++)
        size += metadata->tags[i].value.size;
    return size;
}

void io_metadata_free(io_metadata *metadata) {
    io_blob_free(&metadata->icc);
    io_blob_free(&metadata->colour_chunks);
    io_blob_free(&metadata->xmp);
    io_blob_free(&metadata->iptc);
    io_blob_free(&metadata->own);
    for (size_t i = 0; i < metadata->tag_count; i++)
        io_blob_free(&metadata->tags[i].value);
    free(metadata->tags);
    *metadata = (io_metadata){0};
}
