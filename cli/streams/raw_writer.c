/* Writes headerless frames. */
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/output.h"
#include "streams/raw_layout.h"
#include "streams/raw_pixels.h"
#include "streams/stream.h"
#include "streams/system.h"

typedef struct raw_sink {
    cli_sink base;
    const char *name;
    const cli_settings *settings;
    const cli_raw_format *format;
    io_output *output; /* NULL for a pipe or a device, which gets each frame as it is ready */
    int descriptor;
    sfu_image shape; /* the format's packed one */
    int y;
    cli_buffer converted, stored;
    sfu_error notice;
} raw_sink;

static bool begin_frame(cli_sink *base, const sfu_image *shape, sfu_error *error) {
    raw_sink *sink = (raw_sink *)base;
    bool has_alpha = shape->channels % 2 == 0;
    if (shape->channels > 4 ||
        (has_alpha && shape->alpha == SFU_ALPHA_NONE && !sink->settings->alpha))
        return cli_fail(error, "%s: %s cannot hold %d channels that are not grey or RGB with alpha",
                        sink->name, sink->format->name, shape->channels);
    if (sink->shape.width &&
        (shape->width != sink->shape.width || shape->height != sink->shape.height))
        return cli_fail(error, "%s: raw frames must all have one size", sink->name);

    sink->shape = cli_raw_shape(sink->format, (sfu_size){shape->width, shape->height});
    sink->y = 0;
    if (sink->shape.alpha != SFU_ALPHA_NONE) {
        sink->shape.alpha = cli_settings_alpha(sink->settings, SFU_ALPHA_STRAIGHT);
    } else if (has_alpha) {
        cli_fail(&sink->notice, "%s: %s holds no alpha, so that was left out", sink->name,
                 sink->format->name);
        base->notice = sink->notice.message;
    }
    return true;
}

static bool store_rows(raw_sink *sink, const sfu_image *rows, const char **data, size_t *size,
                       sfu_error *error) {
    const cli_raw_format *format = sink->format;
    sfu_image packed = cli_rows_at(rows->data, &sink->shape, rows->height);
    if (!cli_same_shape(&packed, rows)) {
        if (!cli_rows_in(&sink->converted, &sink->shape, rows->height, &packed, error))
            return false;
        cli_raw_convert(rows, &packed, exp2(sink->settings->exposure.value));
    }

    size_t width = (size_t)rows->width;
    size_t pixels = width * (size_t)(format->planar ? sink->shape.height : rows->height);
    *size = pixels * cli_raw_pixel_bytes(format);
    *data = packed.data;
    if (cli_raw_is_packed(format))
        return true;
    if (*size > sink->stored.size) {
        if (!cli_buffer_reserve(&sink->stored, *size, error))
            return false;
        memset(sink->stored.data, 0, *size); /* the padding, which nothing writes again */
    }
    cli_raw_pack(format, &packed, sink->stored.data, pixels,
                 format->planar ? width * (size_t)sink->y : 0);
    *data = sink->stored.data;
    return true;
}

static bool write_rows(cli_sink *base, const sfu_image *rows, sfu_error *error) {
    raw_sink *sink = (raw_sink *)base;
    const char *data;
    size_t size;
    if (!store_rows(sink, rows, &data, &size, error))
        return cli_fail(error, "%s: %s", sink->name, error->message);
    sink->y += rows->height;
    if (sink->format->planar && sink->y < sink->shape.height)
        return true;
    return cli_write_fully(sink->descriptor, data, size) || cli_fail_errno(error, sink->name);
}

static bool commit(cli_sink *base, sfu_error *error) {
    raw_sink *sink = (raw_sink *)base;
    return !sink->output || io_output_commit(sink->output, error);
}

static void close_sink(cli_sink *base) {
    raw_sink *sink = (raw_sink *)base;
    if (!sink->output && sink->descriptor > STDERR_FILENO)
        close(sink->descriptor);
    io_output_close(sink->output);
    free(sink->converted.data);
    free(sink->stored.data);
    free(sink);
}

static int open_target(raw_sink *sink, const char *name, sfu_error *error) {
    struct stat status;
    if (strcmp(name, "-") == 0)
        return STDOUT_FILENO;
    if (stat(name, &status) != 0 || S_ISREG(status.st_mode)) {
        sink->output = io_output_open(name, NULL, error);
        return sink->output ? io_output_descriptor(sink->output) : -1;
    }
    int descriptor = open(name, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        cli_fail_errno(error, name);
    return descriptor;
}

cli_sink *cli_raw_sink(const char *name, const cli_raw_format *format, const cli_settings *settings,
                       sfu_error *error) {
    raw_sink *sink = cli_allocate(sizeof *sink, error);
    if (!sink)
        return NULL;
    *sink = (raw_sink){.base = {.begin_frame = begin_frame,
                                .write = write_rows,
                                .commit = commit,
                                .close = close_sink},
                       .name = cli_output_name(name),
                       .settings = settings,
                       .format = format};
    sink->descriptor = open_target(sink, name, error);
    if (sink->descriptor < 0) {
        close_sink(&sink->base);
        return NULL;
    }
    cli_widen_pipe(sink->descriptor);
    return &sink->base;
}
