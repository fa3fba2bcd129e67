#include "imageio/codecs/tiff_file.h"

#include <string.h>
#include <sys/stat.h>

static toff_t file_size(thandle_t handle) {
    struct stat status;
    return fstat(((tiff_file *)handle)->descriptor, &status) == 0 ? (toff_t)status.st_size : 0;
}

static tmsize_t read_bytes(thandle_t handle, void *data, tmsize_t size) {
    tiff_file *file = handle;
    if (!io_read_at(file->descriptor, file->position, data, (size_t)size, NULL)) {
        file->ran_out |= file->position + (uint64_t)size > file_size(file);
        return 0;
    }
    file->position += (uint64_t)size;
    return size;
}

static tmsize_t write_bytes(thandle_t handle, void *data, tmsize_t size) {
    tiff_file *file = handle;
    if (!io_write_at(file->descriptor, file->position, data, (size_t)size, &file->cause))
        return 0;
    file->position += (uint64_t)size;
    return size;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    tiff_file *file = handle;
    if (whence == SEEK_END)
        offset += file->feigned_end ? file->feigned_end : file_size(file);
    file->position = offset + (whence == SEEK_CUR ? file->position : 0);
    return file->position;
}

static int leave_open(thandle_t handle) {
    (void)handle;
    return 0;
}

static int on_error(TIFF *tiff, void *user, const char *module, const char *format,
                    va_list arguments) {
    (void)tiff, (void)module;
    tiff_file *file = user;
    char cause[256];
    vsnprintf(cause, sizeof cause, format, arguments);
    if (!file->cause.message[0])
        io_set_error(&file->cause, "TIFF error: %s", cause + strspn(cause, ": "));
    return 1;
}

static int on_warning(TIFF *tiff, void *user, const char *module, const char *format,
                      va_list arguments) {
    (void)tiff, (void)user, (void)module, (void)format, (void)arguments;
    return 1;
}

bool io_tiff_open(tiff_file *file, int descriptor, const char *mode, sfu_error *error) {
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return io_no_memory(error);
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, file);
    file->descriptor = descriptor;
    file->tiff = TIFFClientOpenExt("", mode, file, read_bytes, write_bytes, seek, leave_open,
                                   file_size, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    file->ran_out &= mode[0] == 'r';
    return file->tiff || io_tiff_fail(file, error);
}

bool io_tiff_fail(const tiff_file *file, sfu_error *error) {
    if (file->ran_out)
        return io_truncated(error);
    return io_fail(error, "%s", file->cause.message[0] ? file->cause.message : "damaged TIFF");
}

void io_tiff_close(tiff_file *file) {
    if (file->tiff)
        TIFFClose(file->tiff);
    file->tiff = NULL;
}
