#include "media/video/private_boxes.h"

#include <ctype.h>
#include <string.h>

#include "imageio/bytes.h"

/* A box starts with its size and its type. A size of 1 is followed by the real one, in 64 bits. */
enum { HEADER = 8, LONG_HEADER = 16, UUID_PREFIX = 4 };

typedef enum level { TOP, MOVIE, USER_DATA } level;

static bool is(const uint8_t *type, const char *name) {
    return memcmp(type, name, 4) == 0;
}

/* Standard types are in lower case, and manufacturers use capitals. So does QuickTime Player, for
 * its window's place and for looping. Samsung's data is in `sefd`. */
static bool is_private(const uint8_t *type, level within) {
    bool has_capitals = isupper(type[0]) && isupper(type[1]);
    return is(type, "uuid") || is(type, "sefd") ||
           (within == USER_DATA && has_capitals && !is(type, "WLOC") && !is(type, "LOOP"));
}

/* Stops at a damaged box, which is the demuxer's to complain about. */
static void scan(int descriptor, uint64_t at, uint64_t end, level within, cli_phrases *found) {
    while (end - at >= HEADER) {
        uint8_t box[LONG_HEADER + UUID_PREFIX] = {0};
        sfu_error ignored;
        if (!io_read_at(descriptor, at, box, end - at < sizeof box ? end - at : sizeof box,
                        &ignored))
            return;
        const uint8_t *type = box + 4;
        uint64_t size = io_get_number(box, 4, true), header = size == 1 ? LONG_HEADER : HEADER;
        size = size == 1 ? io_get_number(box + HEADER, 8, true) : size == 0 ? end - at : size;
        if (size < header || size > end - at)
            return;

        if (is(type, "XMP_") || (is(type, "uuid") && is(box + header, "\xbe\x7a\xcf\xcb")))
            cli_phrases_add(found, "the XMP");
        else if (is_private(type, within))
            cli_phrases_add(found, "the manufacturer's private data");
        else if ((within == TOP && is(type, "moov")) || (within == MOVIE && is(type, "udta")))
            scan(descriptor, at + header, at + size, within + 1, found);
        at += size;
    }
}

void cli_list_private_boxes(const cli_demuxer *input, cli_phrases *found) {
    int64_t size = av.avio_size(input->file);
    if (size > 0 && strstr(input->format->iformat->name, "mp4"))
        scan(input->descriptor, 0, (uint64_t)size, TOP, found);
}
