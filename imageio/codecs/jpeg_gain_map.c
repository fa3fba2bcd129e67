/* The parts that make a JPEG an Ultra HDR one: the gain map as a second JPEG file, the XMP that
 * announces it, and the MPF index that says where it lies. */
#include <stdlib.h>
#include <string.h>

#include "imageio/codecs/jpeg.h"
#include "imageio/codecs/jpeg_extras.h"
#include "imageio/topics.h"

typedef struct encoder {
    struct jpeg_compress_struct jpeg;
    jpeg_errors errors;
    unsigned char *bytes;
    unsigned long size;
} encoder;

static void write_segment(j_compress_ptr jpeg, int marker, io_blob content) {
    if (content.size > 0)
        jpeg_write_marker(jpeg, marker, content.data, (unsigned)content.size);
}

static bool encode(encoder *state, const io_sink *sink, io_blob xmp) {
    const jpeg_header *header = &io_jpeg_extras_of(sink->source)->gain_header;
    const sfu_image *map = sink->gain_map;
    j_compress_ptr jpeg = &state->jpeg;
    if (setjmp(state->errors.escape))
        return false;
    jpeg_create_compress(jpeg);
    jpeg_mem_dest(jpeg, &state->bytes, &state->size);
    io_jpeg_set_picture(jpeg, map->width, map->height, map->channels, sink->quality);
    jpeg_start_compress(jpeg, TRUE);
    write_segment(jpeg, JPEG_APP0 + 1, xmp);
    write_segment(jpeg, JPEG_APP0 + 2, header->iso_gain);
    write_segment(jpeg, JPEG_APP0 + 2, header->icc);
    for (int y = 0; y < map->height; y++)
        jpeg_write_scanlines(jpeg, &(JSAMPROW){(uint8_t *)map->data + y * map->row_stride}, 1);
    jpeg_finish_compress(jpeg);
    return true;
}

bool io_jpeg_encode_gain_map(const io_sink *sink, io_blob *file, sfu_error *error) {
    enum { PREFIX = sizeof JPEG_XMP_PREFIX - 1 };
    encoder state = {.errors.error = error};
    state.jpeg.err = io_jpeg_errors(&state.errors);
    io_blob xmp = {0};
    unsigned left_out = 0;
    bool ok = io_blob_append(&xmp, JPEG_XMP_PREFIX, PREFIX, error) &&
              io_xmp_write(&io_jpeg_extras_of(sink->source)->gain_header.xmp, IO_TOPIC_GAIN_MAP,
                           NULL, &xmp, &left_out, error) &&
              encode(&state, sink, xmp.size > PREFIX ? xmp : (io_blob){0}) &&
              io_blob_append(file, state.bytes, state.size, error);
    /* After an error, libjpeg has not yet said where its buffer has moved to. */
    if (!ok && state.jpeg.dest)
        state.jpeg.dest->term_destination(&state.jpeg);
    jpeg_destroy_compress(&state.jpeg);
    free(state.bytes);
    io_blob_free(&xmp);
    return ok;
}

bool io_jpeg_announce_gain_map(const io_sink *sink, io_blob xmp, size_t size, io_blob *packet,
                               sfu_error *error) {
    static const char empty[] = "<x:xmpmeta xmlns:x='adobe:ns:meta/'>"
                                "<rdf:RDF xmlns:rdf='" IO_NS_RDF "'/></x:xmpmeta>";
    if (!io_xmp_find(&io_jpeg_extras_of(sink->source)->gain_header.xmp, 0, IO_NS_GAIN_MAP,
                     "Version"))
        return io_blob_append(packet, xmp.data, xmp.size, error); /* ISO's kind needs no XMP */
    char description[1024];
    snprintf(description, sizeof description,
             "<rdf:Description xmlns:rdf=\"" IO_NS_RDF "\" xmlns:hdrgm=\"" IO_NS_GAIN_MAP "\""
             " xmlns:Container=\"" IO_NS_GOOGLE "1.0/container/\""
             " xmlns:Item=\"" IO_NS_GOOGLE "1.0/container/item/\""
             " rdf:about=\"\" hdrgm:Version=\"1.0\"><Container:Directory><rdf:Seq>"
             "<rdf:li rdf:parseType=\"Resource\">"
             "<Container:Item Item:Semantic=\"Primary\" Item:Mime=\"image/jpeg\"/></rdf:li>"
             "<rdf:li rdf:parseType=\"Resource\">"
             "<Container:Item Item:Semantic=\"GainMap\" Item:Mime=\"image/jpeg\""
             " Item:Length=\"%zu\"/></rdf:li></rdf:Seq></Container:Directory></rdf:Description>",
             size);
    io_xmp parsed;
    unsigned left_out = 0;
    bool ok = (xmp.size ? io_xmp_parse(xmp.data, xmp.size, &parsed, error)
                        : io_xmp_parse(empty, sizeof empty - 1, &parsed, error)) &&
              io_xmp_write(&parsed, IO_TOPICS_COPIED, description, packet, &left_out, error);
    io_xmp_free(&parsed);
    return ok;
}

jpeg_index io_jpeg_make_index(uint64_t offset, uint64_t picture_size, uint64_t gain_map_size) {
    enum { PREFIX = sizeof JPEG_MPF_PREFIX - 1, ENTRIES = PREFIX + 50, ENTRY = 16 };
    static const char directory[] =
        JPEG_MPF_PREFIX "MM\0*\0\0\0\x08\0\3" /* a TIFF header, and three fields: */
                        "\xb0\0\0\7\0\0\0\4"
                        "0100"                           /* the version, */
                        "\xb0\1\0\4\0\0\0\1\0\0\0\2"     /* two pictures, */
                        "\xb0\2\0\7\0\0\0\x20\0\0\0\x32" /* and their entries */
                        "\0\0\0\0"
                        "\0\3\0"; /* The first is the primary picture. */
    jpeg_index index = {0};
    memcpy(index.bytes, directory, sizeof directory);
    io_put_number(index.bytes + ENTRIES + 4, 4, true, picture_size);
    io_put_number(index.bytes + ENTRIES + ENTRY + 4, 4, true, gain_map_size);
    io_put_number(index.bytes + ENTRIES + ENTRY + 8, 4, true, picture_size - offset - PREFIX);
    return index;
}
