#include "imageio/bytes.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Where the UTF-8 character that holds `at` starts. */
static const char *character_start(const char *at) {
    for (int back = 0; back < 3 && (*at & 0xc0) == 0x80; back++)
        at--;
    return at;
}

void io_set_error(sfu_error *error, const char *format, ...) {
    if (!error)
        return;
    char text[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    size_t length = strlen(text);
    while (length > 0 && (text[length - 1] == ' ' || text[length - 1] == '\n'))
        text[--length] = '\0';
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)text[i] < ' ' || text[i] == 0x7f)
            text[i] = '?';

    enum { HEAD = sizeof error->message / 4, TAIL = sizeof error->message - HEAD - 8 };
    if (length < sizeof error->message)
        memcpy(error->message, text, length + 1);
    else
        snprintf(error->message, sizeof error->message, "%.*s...%.*s",
                 (int)(character_start(text + HEAD) - text), text, TAIL + 3,
                 character_start(text + length - TAIL));
}

void io_blame(sfu_error *error, const char *name) {
    if (error)
        io_set_error(error, "%.*s: %s", PATH_MAX, name, error->message);
}

bool io_blob_append(io_blob *blob, const void *data, size_t size, sfu_error *error) {
    uint8_t *grown = realloc(blob->data, blob->size + size + 1);
    if (!grown)
        return io_no_memory(error);
    if (data)
        memcpy(grown + blob->size, data, size);
    blob->data = grown;
    blob->size += size;
    grown[blob->size] = 0;
    return true;
}

void io_blob_free(io_blob *blob) {
    free(blob->data);
    *blob = (io_blob){0};
}

bool io_starts(const void *data, size_t size, const char *prefix, size_t prefix_size) {
    return size >= prefix_size && memcmp(data, prefix, prefix_size) == 0;
}

uint64_t io_get_number(const uint8_t *bytes, size_t size, bool big_endian) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[big_endian ? i : size - 1 - i];
    return value;
}

void io_put_number(uint8_t *bytes, size_t size, bool big_endian, uint64_t value) {
    for (size_t i = 0; i < size; i++, value >>= 8)
        bytes[big_endian ? size - 1 - i : i] = (uint8_t)value;
}

#define SWAP_EACH(bits)                                                                            \
    for (size_t i = 0; i < count; i++) {                                                           \
        uint##bits##_t item;                                                                       \
        memcpy(&item, bytes + i * sizeof item, sizeof item);                                       \
        item = __builtin_bswap##bits(item);                                                        \
        memcpy(bytes + i * sizeof item, &item, sizeof item);                                       \
    }

void io_swap_bytes(void *items, size_t item_size, size_t count) {
    uint8_t *bytes = items;
    if (item_size == 2) {
        SWAP_EACH(16)
    } else if (item_size == 4) {
        SWAP_EACH(32)
    } else if (item_size == 8) {
        SWAP_EACH(64)
    }
}

bool io_read_at(int descriptor, uint64_t offset, void *data, size_t size, sfu_error *error) {
    if (offset > (uint64_t)INT64_MAX - size)
        return io_truncated(error);
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(descriptor, (char *)data + done, size - done, (off_t)(offset + done));
        if (got == 0)
            return io_truncated(error);
        if (got < 0 && errno != EINTR)
            return io_fail(error, "cannot read: %s", strerror(errno));
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

bool io_write_at(int descriptor, uint64_t offset, const void *data, size_t size, sfu_error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t put =
            pwrite(descriptor, (const char *)data + done, size - done, (off_t)(offset + done));
        if (put < 0 && errno != EINTR)
            return io_fail(error, "cannot write: %s", strerror(errno));
        done += put > 0 ? (size_t)put : 0;
    }
    return true;
}

io_plain_name io_name_descriptor(int descriptor) {
    io_plain_name name;
    snprintf(name.text, sizeof name.text, "/dev/fd/%d", descriptor);
    return name;
}
