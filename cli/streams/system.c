#include "streams/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

bool cli_fail(sfu_error *error, const char *format, ...) {
    char text[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    /* The cause comes last, so a long name loses its middle. */
    const int half = (int)sizeof error->message / 2 - 2;
    size_t length = strlen(text);
    if (length < sizeof error->message)
        memcpy(error->message, text, length + 1);
    else
        snprintf(error->message, sizeof error->message, "%.*s...%.*s", half, text, half,
                 text + length - half);
    return false;
}

bool cli_fail_errno(sfu_error *error, const char *name) {
    return cli_fail(error, "%s: %s", name, strerror(errno));
}

void *cli_allocate(size_t size, sfu_error *error) {
    void *memory = calloc(1, size ? size : 1);
    if (!memory)
        cli_fail(error, "out of memory");
    return memory;
}

const char *cli_input_name(const char *name) {
    return strcmp(name, "-") == 0 ? "standard input" : name;
}

const char *cli_output_name(const char *name) {
    return strcmp(name, "-") == 0 ? "standard output" : name;
}

bool cli_buffer_reserve(cli_buffer *buffer, size_t size, sfu_error *error) {
    if (size <= buffer->size)
        return true;
    char *data = realloc(buffer->data, size);
    if (!data)
        return cli_fail(error, "out of memory for %.0f MB of pixels", (double)size / 1e6);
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

int cli_open_input(const char *name, sfu_error *error) {
    int descriptor = strcmp(name, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                            : open(name, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        cli_fail_errno(error, cli_input_name(name));
    return descriptor;
}

ssize_t cli_read_fully(int descriptor, void *data, size_t size, const atomic_bool *stopping) {
    size_t done = 0;
    while (done < size) {
        if (stopping && atomic_load(stopping)) {
            errno = ECANCELED;
            return -1;
        }
        if (poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, 100) == 0)
            continue;
        ssize_t count = read(descriptor, (char *)data + done, size - done);
        if (count == 0)
            break;
        if (count > 0)
            done += (size_t)count;
        else if (errno != EINTR && errno != EAGAIN)
            return -1;
    }
    return (ssize_t)done;
}

bool cli_write_fully(int descriptor, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = write(descriptor, (const char *)data + done, size - done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

int cli_scratch_file(sfu_error *error) {
    const char *folder = getenv("TMPDIR");
    if (!folder || !folder[0])
        folder = "/tmp";
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/sfumato-XXXXXX", folder);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        cli_fail(error, "cannot make a temporary file in %s: %s", folder, strerror(errno));
    else
        unlink(path);
    return descriptor;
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
