/* Errors, owned bytes and plain file access, for imageio and the command line. */
#ifndef IO_BYTES_H
#define IO_BYTES_H

#include <stdbool.h>
#include <stdio.h>

#include <sfumato.h>

#define IO_COUNT(array) (sizeof(array) / sizeof *(array))
#define IO_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* Sets the message, as one printable line. The arguments may point into `error`. A message that is
 * too long is shortened near its start, where the file's name is, so that the cause survives. */
void io_set_error(sfu_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* These set the message and give false. The entry points add the file's name with io_blame. */
#define io_fail(...) (io_set_error(__VA_ARGS__), false)
#define io_no_memory(error) io_fail(error, "out of memory")
#define io_truncated(error) io_fail(error, "the file is truncated")

/* Puts the name before the message. */
void io_blame(sfu_error *error, const char *name);

typedef struct io_blob {
    uint8_t *data; /* followed by a zero byte, so that text in it ends */
    size_t size;
} io_blob;

/* If `data` is NULL, the blob grows by `size` bytes and the caller fills them. */
bool io_blob_append(io_blob *blob, const void *data, size_t size, sfu_error *error);
void io_blob_free(io_blob *blob);

/* Whether `data` begins with a string literal, which may hold zeros. */
#define IO_STARTS(data, size, literal) io_starts(data, size, literal, sizeof(literal) - 1)
bool io_starts(const void *data, size_t size, const char *prefix, size_t prefix_size);

/* An unsigned number of 1 to 8 bytes, in either byte order. */
uint64_t io_get_number(const uint8_t *bytes, size_t size, bool big_endian);
void io_put_number(uint8_t *bytes, size_t size, bool big_endian, uint64_t value);

/* Reverses the bytes of each of `count` items. */
void io_swap_bytes(void *items, size_t item_size, size_t count);

/* Each transfers all of the bytes, or fails. Neither moves the descriptor's position. */
bool io_read_at(int descriptor, uint64_t offset, void *data, size_t size, sfu_error *error);
bool io_write_at(int descriptor, uint64_t offset, const void *data, size_t size, sfu_error *error);

/* A name for an open file that no library can take for options or a URL. */
typedef struct io_plain_name {
    char text[32];
} io_plain_name;

io_plain_name io_name_descriptor(int descriptor);

static inline int io_min(int a, int b) {
    return a < b ? a : b;
}

static inline int io_max(int a, int b) {
    return a > b ? a : b;
}

/* How many rows of `row_size` bytes fit in `budget` bytes: from 1 to `height`. */
static inline int io_rows_within(size_t budget, size_t row_size, int height) {
    size_t rows = budget / row_size;
    return rows < 1 ? 1 : rows > (size_t)height ? height : (int)rows;
}

#endif
