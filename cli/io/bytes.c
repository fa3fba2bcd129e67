#include "io/bytes.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void io_set_error(sfu_error *error, const char *format, ...) {
    if (!error)
        return;
    sfu_error line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.message, sizeof line.message, format, arguments);
    va_end(arguments);
    size_t length = strlen(line.message);
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)line.message[i] < ' ' || line.message[i] == 0x7f)
            line.message[i] = ' ';
    while (length > 0 && line.message[length - 1] == ' ')
        line.message[--length] = '\0';
    *error = line;
}

void io_blame(sfu_error *error, const char *name) {
    enum { LONGEST_NAME = 280 };
    if (!error)
        return;
    size_t length = strlen(name);
    const char *shown = length > LONGEST_NAME ? name + length - LONGEST_NAME : name;
    while (shown != name && (*shown & 0xc0) == 0x80)
        shown++;
    io_set_error(error, "%s%s: %s", shown == name ? "" : "...", shown, error->message);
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

/* After a failed call: whether to try again. A parent may have left a pipe non-blocking. */
static bool wait_to_retry(int descriptor, short event) {
    if (errno != EAGAIN)
        return errno == EINTR;
    struct pollfd ready = {.fd = descriptor, .events = event};
    return poll(&ready, 1, -1) >= 0 || errno == EINTR;
}

bool io_copy_stream(int from, int to, sfu_error *error) {
    char buffer[1 << 16];
    for (;;) {
        ssize_t got = read(from, buffer, sizeof buffer);
        if (got == 0)
            return true;
        if (got < 0 && !wait_to_retry(from, POLLIN))
            return io_fail(error, "cannot read: %s", strerror(errno));
        for (ssize_t done = 0; done < got;) {
            ssize_t put = write(to, buffer + done, (size_t)(got - done));
            if (put < 0 && !wait_to_retry(to, POLLOUT))
                return io_fail(error, "cannot write: %s", strerror(errno));
            done += put > 0 ? put : 0;
        }
    }
}

io_plain_name io_name_descriptor(int descriptor) {
    io_plain_name name;
    snprintf(name.text, sizeof name.text, "/dev/fd/%d", descriptor);
    return name;
}
