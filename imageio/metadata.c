#include "imageio/metadata.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Thumbnails, the originals and depth maps of portrait modes, the lists of gain maps and video
 * clips appended to a JPEG, and what turning the picture makes untrue. A name that ends in a colon
 * stands for its whole namespace. */
static const char *const unwanted_properties[] = {"xmp:Thumbnails",
                                                  "xap:Thumbnails",
                                                  "xmpGImg:",
                                                  "xapGImg:",
                                                  "GImage:",
                                                  "GDepth:",
                                                  "GCamera:",
                                                  "Container:",
                                                  "GContainer:",
                                                  "Item:",
                                                  "GContainerItem:",
                                                  "hdrgm:",
                                                  "HDRGainMap:",
                                                  "xmpNote:",
                                                  "tiff:Orientation",
                                                  "tiff:ImageWidth",
                                                  "tiff:ImageLength",
                                                  "exif:PixelXDimension",
                                                  "exif:PixelYDimension"};

static size_t name_length(const char *text) {
    return strcspn(text, " \t\r\n=/<>\"'");
}

static bool is_unwanted(const char *name) {
    bool declaration = strncmp(name, "xmlns:", 6) == 0;
    name += declaration ? 6 : 0;
    size_t length = name_length(name);
    for (size_t i = 0; i < IO_COUNT(unwanted_properties); i++) {
        const char *unwanted = unwanted_properties[i];
        size_t size = strlen(unwanted);
        bool whole_namespace = unwanted[size - 1] == ':';
        if (declaration ? whole_namespace && length == size - 1 && !strncmp(name, unwanted, length)
                        : (whole_namespace || length == size) && !strncmp(name, unwanted, size))
            return true;
    }
    return false;
}

/* Each of these gives the text after what starts at `text`, or NULL if it never ends. */

static const char *after_attribute(const char *text) {
    const char *quote = strpbrk(text, "\"'");
    const char *end = quote ? strchr(quote + 1, *quote) : NULL;
    return end ? end + 1 : NULL;
}

static const char *after_element(const char *text) {
    int depth = 0;
    do {
        text = strchr(text, '<');
        const char *end = text ? strchr(text, '>') : NULL;
        if (!end)
            return NULL;
        if (text[1] != '!' && text[1] != '?')
            depth += text[1] == '/' ? -1 : end[-1] != '/';
        text = end + 1;
    } while (depth > 0);
    return text;
}

/* Gives false for a packet too broken to be sure of. */
static bool remove_unwanted(io_blob *xmp) {
    char *to = (char *)xmp->data;
    bool in_tag = false;
    for (const char *from = to; *from;) {
        bool attribute = in_tag && isspace((unsigned char)from[0]) && name_length(from + 1) > 0 &&
                         from[1 + name_length(from + 1)] == '=';
        const char *next = attribute ? after_attribute(from) : from + 1;
        if ((attribute || *from == '<') && is_unwanted(from + 1)) {
            next = attribute ? next : after_element(from);
        } else if (next) {
            in_tag = *from == '<' || (in_tag && *from != '>');
            memmove(to, from, (size_t)(next - from));
            to += next - from;
        }
        if (!next)
            return false;
        from = next;
    }
    *to = '\0';
    xmp->size = (size_t)(to - (char *)xmp->data);
    return true;
}

bool io_read_xmp(io_metadata *metadata, const void *data, size_t size, sfu_error *error) {
    if (metadata->xmp.data)
        return true;
    if (!io_blob_append(&metadata->xmp, data, size, error))
        return false;
    if (!remove_unwanted(&metadata->xmp) || !strchr((char *)metadata->xmp.data, '<'))
        io_blob_free(&metadata->xmp);
    return true;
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
        if (io_get_number(data + at + 4, 2, true) == IPTC && !metadata->iptc.data)
            return io_blob_append(&metadata->iptc, data + body, length, error);
        at = body + length + length % 2;
    }
    return true;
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
