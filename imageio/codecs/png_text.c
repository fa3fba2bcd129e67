/* PNG's tEXt, zTXt and iTXt chunks. libpng would keep all of their text unpacked in memory, so they
 * are read here, one at a time. */
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

#include "imageio/bounds.h"
#include "imageio/codecs/png_chunks.h"
#include "imageio/metadata.h"

/* Damaged data gives no text. */
static bool unpack(io_source *source, const uint8_t *data, size_t size, io_blob *text,
                   sfu_error *error) {
    z_stream stream = {.next_in = data, .avail_in = (uInt)size};
    if (inflateInit(&stream) != Z_OK)
        return io_no_memory(error);
    int status = Z_OK;
    bool ok = true;
    while (ok && status == Z_OK) {
        uint8_t block[1 << 16];
        stream.next_out = block;
        stream.avail_out = sizeof block;
        status = inflate(&stream, Z_NO_FLUSH);
        size_t got = sizeof block - stream.avail_out;
        ok = io_count_metadata(source, got, error) && io_blob_append(text, block, got, error);
    }
    inflateEnd(&stream);
    if (status != Z_STREAM_END)
        io_blob_free(text);
    return ok;
}

/* A keyword comes first. In zTXt a method follows; in iTXt a flag, a method, a language and the
 * keyword's translation. Gives where the text starts, or 0 if the chunk ends before that. */
static size_t find_text(const uint8_t *type, const uint8_t *data, size_t size, bool *packed) {
    size_t at = strnlen((const char *)data, size) + 1;
    *packed = type[0] == 'z' || (type[0] == 'i' && at < size && data[at]);
    at += type[0] == 'z' ? 1 : type[0] == 'i' ? 2 : 0;
    for (int i = 0; type[0] == 'i' && i < 2 && at <= size; i++)
        at += strnlen((const char *)data + at, size - at) + 1;
    return at <= size ? at : 0;
}

bool io_png_read_text(io_source *source, io_blob chunk, sfu_error *error) {
    io_metadata *metadata = &source->frames->metadata;
    uint8_t *data = chunk.data + CHUNK_HEAD;
    size_t size = chunk.size - CHUNK_HEAD - CHUNK_TAIL;
    bool packed;
    size_t start = find_text(chunk.data + 4, data, size, &packed);
    if (start == 0)
        return true;
    bool is_xmp = strcmp((const char *)data, PNG_XMP_KEYWORD) == 0;
    if (!is_xmp && !io_keeps_topic(source, metadata, io_png_text_topic((const char *)data)))
        return true;

    io_blob unpacked = {0};
    bool ok = !packed || unpack(source, data + start, size - start, &unpacked, error);
    io_blob text = packed ? unpacked : (io_blob){data + start, size - start};
    if (ok && is_xmp)
        ok = io_read_xmp(metadata, text.data, text.size, error);
    else if (ok && text.data && !io_holds_picture(text.data, text.size))
        ok = io_blob_append(&metadata->own, chunk.data, chunk.size, error);
    io_blob_free(&unpacked);
    return ok;
}
