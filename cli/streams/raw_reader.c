#include "streams/raw_reader.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "streams/raw_layout.h"

bool cli_raw_reader_init(cli_raw_reader *reader, const char *name, cli_raw_frames frames,
                         const cli_settings *settings, sfu_error *error) {
    *reader = (cli_raw_reader){.base = {.next_frame = cli_raw_reader_next,
                                        .read = cli_raw_reader_read,
                                        .name = cli_input_name(name)},
                               .descriptor = -1,
                               .format = frames.format,
                               .shape = cli_raw_shape(frames.format, frames.size)};
    if (reader->shape.alpha != SFU_ALPHA_NONE)
        reader->shape.alpha = cli_settings_alpha(settings, SFU_ALPHA_STRAIGHT);
    if ((double)frames.size.width * frames.size.height > settings->max_pixels.value)
        return cli_fail(error, "%s: frames of %dx%d have more pixels than --max-pixels %.0f",
                        reader->base.name, frames.size.width, frames.size.height,
                        settings->max_pixels.value);
    return true;
}

bool cli_raw_reader_next(cli_source *base, sfu_image *shape, sfu_error *error) {
    cli_raw_reader *reader = (cli_raw_reader *)base;
    ssize_t count = cli_read_fully(reader->descriptor, &reader->first_byte, 1, &base->stopping);
    *shape = count == 1 ? reader->shape : (sfu_image){0};
    reader->frame++;
    reader->y = 0;
    return count >= 0 || cli_fail_errno(error, base->name);
}

static bool read_bytes(cli_raw_reader *reader, char *data, size_t size, sfu_error *error) {
    if (reader->y == 0) {
        *data++ = reader->first_byte;
        size--;
    }
    ssize_t count = cli_read_fully(reader->descriptor, data, size, &reader->base.stopping);
    if (count < 0)
        return cli_fail_errno(error, reader->base.name);
    return (size_t)count == size ||
           cli_fail(error, "%s: truncated, or not %dx%d:%s: it ends inside frame %lld",
                    reader->base.name, reader->shape.width, reader->shape.height,
                    reader->format->name, reader->frame);
}

bool cli_raw_reader_read(cli_source *base, const sfu_image *rows, sfu_error *error) {
    cli_raw_reader *reader = (cli_raw_reader *)base;
    const cli_raw_format *format = reader->format;

    /* A planar frame's first row is not complete until its last plane, so it is read whole. */
    size_t width = (size_t)rows->width;
    size_t pixels = width * (size_t)(format->planar ? reader->shape.height : rows->height);
    size_t size = pixels * cli_raw_pixel_bytes(format);
    if (cli_raw_is_packed(format)) {
        if (!read_bytes(reader, rows->data, size, error))
            return false;
    } else {
        if (!cli_buffer_reserve(&reader->stored, size, error))
            return cli_fail(error, "%s: %s", base->name, error->message);
        if ((!format->planar || reader->y == 0) &&
            !read_bytes(reader, reader->stored.data, size, error))
            return false;
        cli_raw_unpack(format, reader->stored.data, pixels,
                       format->planar ? width * (size_t)reader->y : 0, rows);
    }
    reader->y += rows->height;
    return true;
}

void cli_raw_reader_free(cli_raw_reader *reader) {
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    free(reader->stored.data);
}

static void close_source(cli_source *base) {
    cli_raw_reader_free((cli_raw_reader *)base);
    free(base);
}

cli_source *cli_raw_source(const char *name, const cli_settings *settings, sfu_error *error) {
    cli_raw_reader *reader = cli_allocate(sizeof *reader, error);
    if (!reader)
        return NULL;
    if (cli_raw_reader_init(reader, name, settings->raw, settings, error))
        reader->descriptor = cli_open_input(name, error);
    if (reader->descriptor < 0) {
        free(reader);
        return NULL;
    }
    reader->base.close = close_source;
    struct stat status;
    if (fstat(reader->descriptor, &status) == 0 && S_ISREG(status.st_mode))
        reader->base.frames = (double)status.st_size / reader->shape.width / reader->shape.height /
                              (double)cli_raw_pixel_bytes(reader->format);
    cli_widen_pipe(reader->descriptor);
    return &reader->base;
}
