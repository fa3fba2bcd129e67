/* Walks a JPEG file's segments without decoding it. libjpeg does not tell where they lie. */
#include <string.h>

#include "imageio/bounds.h"
#include "imageio/codecs/jpeg.h"
#include "imageio/codecs/jpeg_extras.h"

#define EXTENDED_XMP_PREFIX "http://ns.adobe.com/xmp/extension/\0"

/* libjpeg's time grows with the square of their number. */
enum { MOST_SEGMENTS = 10000 };

enum { START_OF_SCAN = 0xda, TEMPORARY = 0x01 };

/* Reads a file through a buffer. Past the end, and after an error, each byte is -1. */
typedef struct cursor {
    const io_source *source;
    uint64_t offset, start; /* of the next byte, and of the buffer */
    size_t held;
    uint8_t buffer[1 << 14];
} cursor;

static bool fill(cursor *at) {
    if (at->offset - at->start < at->held)
        return true;
    uint64_t left = at->offset < at->source->size ? at->source->size - at->offset : 0;
    at->start = at->offset;
    at->held = left < sizeof at->buffer ? (size_t)left : sizeof at->buffer;
    if (!io_read_at(at->source->descriptor, at->start, at->buffer, at->held, NULL))
        at->held = 0;
    return at->held > 0;
}

static int next_byte(cursor *at) {
    return fill(at) ? at->buffer[at->offset++ - at->start] : -1;
}

/* Skips padding, coded data and markers without content. Gives the marker, or -1, and leaves the
 * cursor at its content. */
static int next_segment(cursor *at, size_t *size) {
    while (fill(at)) {
        size_t used = (size_t)(at->offset - at->start);
        const uint8_t *found = memchr(at->buffer + used, 0xff, at->held - used);
        at->offset = at->start + (found ? (size_t)(found - at->buffer) : at->held);
        int marker = found ? next_byte(at) : 0;
        while (marker == 0xff)
            marker = next_byte(at);
        if (marker == JPEG_EOI)
            return marker;
        if (marker <= TEMPORARY || (marker >= JPEG_RST0 && marker < JPEG_EOI))
            continue;
        int high = next_byte(at), low = next_byte(at);
        *size = (size_t)io_max(high * 256 + low - 2, 0);
        return at->offset + *size <= at->source->size ? marker : -1;
    }
    return -1;
}

uint64_t io_jpeg_find_end(const io_source *source, uint64_t offset) {
    cursor at = {.source = source, .offset = offset};
    size_t size;
    for (int marker; (marker = next_segment(&at, &size)) >= 0; at.offset += size)
        if (marker == JPEG_EOI)
            return at.offset;
    return source->size;
}

/* Each piece has the packet's digest, its whole size and the piece's place in it. */
static bool add_extended_xmp(const io_source *source, io_blob piece, io_blob *packet,
                             sfu_error *error) {
    enum { SIZE = sizeof EXTENDED_XMP_PREFIX - 1 + 32, PLACE = SIZE + 4, DATA = PLACE + 4 };
    if (piece.size <= DATA)
        return true;
    size_t whole = io_get_number(piece.data + SIZE, 4, true), size = piece.size - DATA;
    size_t place = io_get_number(piece.data + PLACE, 4, true);
    if (!packet->data && whole <= source->size) {
        if (!io_blob_append(packet, NULL, whole, error))
            return false;
        memset(packet->data, 0, whole);
    }
    if (packet->data && whole == packet->size && place <= whole && size <= whole - place)
        memcpy(packet->data + place, piece.data + DATA, size);
    return true;
}

static bool take_segment(const io_source *source, uint64_t offset, io_blob content,
                         jpeg_header *header, io_blob *extended, sfu_error *error) {
    enum { XMP = sizeof JPEG_XMP_PREFIX - 1, MPF = sizeof JPEG_MPF_PREFIX - 1 };
    const uint8_t *data = content.data;
    size_t size = content.size;
    if (IO_STARTS(data, size, JPEG_XMP_PREFIX) && header->xmp.count == 0)
        return io_xmp_parse(data + XMP, size - XMP, &header->xmp, error);
    if (IO_STARTS(data, size, EXTENDED_XMP_PREFIX))
        return add_extended_xmp(source, content, extended, error);
    if (IO_STARTS(data, size, JPEG_ISO_GAIN_PREFIX) && !header->iso_gain.data)
        return io_blob_append(&header->iso_gain, data, size, error);
    if (IO_STARTS(data, size, "ICC_PROFILE\0\1\1") && !header->icc.data)
        return io_blob_append(&header->icc, data, size, error);
    if (IO_STARTS(data, size, JPEG_MPF_PREFIX) && !header->mpf.data) {
        header->mpf_offset = offset + MPF;
        return io_blob_append(&header->mpf, data + MPF, size - MPF, error);
    }
    return true;
}

bool io_jpeg_read_header(io_source *source, uint64_t offset, jpeg_header *header,
                         sfu_error *error) {
    *header = (jpeg_header){.end = offset};
    cursor at = {.source = source, .offset = offset};
    io_blob content = {0}, extended = {0};
    bool ok = true;
    size_t size;
    for (int count = 0, marker; ok && (marker = next_segment(&at, &size)) >= 0; count++) {
        if (marker == START_OF_SCAN || marker == JPEG_EOI)
            break;
        content.size = 0;
        if (count == MOST_SEGMENTS)
            ok = io_fail(error, "its header is past the limit of %d segments", MOST_SEGMENTS);
        else if (marker == JPEG_APP0 + 1 || marker == JPEG_APP0 + 2)
            ok = io_blob_append(&content, NULL, size, error) &&
                 io_read_at(source->descriptor, at.offset, content.data, size, error) &&
                 take_segment(source, at.offset, content, header, &extended, error);
        header->end = at.offset += size;
    }
    /* An index may list one picture many times, and so have its header read again and again. */
    ok = ok && (offset == 0 || io_count_metadata(source, at.offset - offset, error)) &&
         io_xmp_parse(extended.data, extended.size, &header->extended_xmp, error);
    io_blob_free(&content);
    io_blob_free(&extended);
    return ok;
}

void io_jpeg_header_free(jpeg_header *header) {
    io_xmp_free(&header->xmp);
    io_xmp_free(&header->extended_xmp);
    io_blob_free(&header->mpf);
    io_blob_free(&header->iso_gain);
    io_blob_free(&header->icc);
}
