#include "imageio/seekable.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "imageio/descriptors.h"
#include "imageio/output.h"

static int copy_to_scratch(int stream, sfu_error *error) {
    int copy = io_scratch_file(error);
    if (copy < 0 || io_copy_stream(stream, copy, error))
        return copy;
    io_set_error(error, "copying it to TMPDIR: %s", error->message);
    close(copy);
    return -1;
}

int io_open_seekable(const char *name, sfu_error *error) {
    int input = io_open_input(name, error), copy = -1;
    struct stat status;
    if (input < 0)
        return -1;
    if (fstat(input, &status) != 0)
        io_set_error(error, "%s", strerror(errno));
    else if (S_ISDIR(status.st_mode))
        io_set_error(error, "it is a folder, not a file");
    else if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))
        io_set_error(error, "it is a terminal or a device, not a file");
    else if (S_ISREG(status.st_mode) && lseek(input, 0, SEEK_CUR) == 0)
        return input;
    else
        copy = copy_to_scratch(input, error);
    close(input);
    return copy;
}
