#include "media/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

bool cli_fail_errno(sfu_error *error, const char *name) {
    return io_fail(error, "%s: %s", name, strerror(errno));
}

void *cli_allocate(size_t size, sfu_error *error) {
    void *memory = calloc(1, size ? size : 1);
    if (!memory)
        io_set_error(error, "out of memory");
    return memory;
}

bool cli_buffer_reserve(cli_buffer *buffer, size_t size, sfu_error *error) {
    if (size <= buffer->size)
        return true;
    char *data = realloc(buffer->data, size);
    if (!data)
        return io_fail(error, "out of memory for %.0f MB of pixels", (double)size / 1e6);
    *buffer = (cli_buffer){data, size};
    return true;
}

size_t cli_row_bytes(const sfu_image *shape) {
    return (size_t)shape->width * (size_t)shape->channels * sfu_type_size(shape->type);
}

sfu_image cli_rows_at(void *data, const sfu_image *shape, int height) {
    sfu_image rows =
        sfu_image_packed(data, (sfu_type)shape->type, shape->width, height, shape->channels);
    rows.alpha = shape->alpha;
    return rows;
}

bool cli_rows_in(cli_buffer *buffer, const sfu_image *shape, int height, sfu_image *rows,
                 sfu_error *error) {
    if (!cli_buffer_reserve(buffer, cli_row_bytes(shape) * (size_t)height, error))
        return false;
    *rows = cli_rows_at(buffer->data, shape, height);
    return true;
}

bool cli_same_shape(const sfu_image *a, const sfu_image *b) {
    return a->type == b->type && a->width == b->width && a->height == b->height &&
           a->channels == b->channels && a->alpha == b->alpha;
}

void cli_widen_pipe(int descriptor) {
#ifdef F_SETPIPE_SZ
    fcntl(descriptor, F_SETPIPE_SZ, 1 << 20);
#else
    (void)descriptor;
#endif
}

double cli_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
