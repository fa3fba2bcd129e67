#include "imageio/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

const char *io_input_name(const char *name) {
    return strcmp(name, "-") == 0 ? "standard input" : name;
}

const char *io_output_name(const char *name) {
    return strcmp(name, "-") == 0 ? "standard output" : name;
}

int io_open_input(const char *name, sfu_error *error) {
    int descriptor = strcmp(name, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
                                            : open(name, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        io_set_error(error, "%s", strerror(errno));
    return descriptor;
}

ssize_t io_read_fully(int descriptor, void *data, size_t size, const atomic_bool *stopping) {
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

bool io_write_fully(int descriptor, const void *data, size_t size) {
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

bool io_copy_stream(int from, int to, sfu_error *error) {
    char block[1 << 16];
    for (ssize_t count; (count = io_read_fully(from, block, sizeof block, NULL));) {
        if (count < 0)
            return io_fail(error, "cannot read: %s", strerror(errno));
        if (!io_write_fully(to, block, (size_t)count))
            return io_fail(error, "cannot write: %s", strerror(errno));
    }
    return true;
}
