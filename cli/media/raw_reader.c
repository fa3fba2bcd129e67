/* Reads headerless frames. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "media/raw_layout.h"
#include "media/raw_yuv.h"
#include "media/stream.h"

typedef struct raw_source {
    cli_source base;
    int descriptor;
    cli_raw_store store;
    sfu_image shape;
    long long frame; /* the current one, from 1 */
    int y;
    char first_byte; /* read ahead, to tell another frame from the end */
    bool has_first_byte;
    sfu_alpha alpha;
} raw_source;

static bool next_frame(cli_source *base, sfu_image *shape, sfu_error *error) {
    raw_source *reader = (raw_source *)base;
    ssize_t count = io_read_fully(reader->descriptor, &reader->first_byte, 1, &base->stopping);
    *shape = count == 1 ? reader->shape : (sfu_image){0};
    reader->has_first_byte = true;
    reader->frame++;
    reader->y = 0;
    return count >= 0 || cli_fail_errno(error, base->name);
}

static bool read_bytes(raw_source *reader, char *data, size_t size, sfu_error *error) {
    if (reader->has_first_byte) {
        reader->has_first_byte = false;
        *data++ = reader->first_byte;
        size--;
    }
    ssize_t count = io_read_fully(reader->descriptor, data, size, &reader->base.stopping);
    if (count < 0)
        return cli_fail_errno(error, reader->base.name);
    return (size_t)count == size ||
           io_fail(error, "%s: truncated, or not %dx%d:%s: it ends inside frame %lld",
                   reader->base.name, reader->shape.width, reader->shape.height,
                   reader->store.format->name, reader->frame);
}

static bool read_rows(cli_source *base, const sfu_image *rows, sfu_error *error) {
    raw_source *reader = (raw_source *)base;
    cli_raw_store *store = &reader->store;
    int y = reader->y;
    reader->y += rows->height;
    if (cli_raw_matches(store->format, rows))
        return read_bytes(reader, rows->data, cli_row_bytes(rows) * (size_t)rows->height, error);

    if (!cli_raw_store_reserve(store, rows, reader->shape.height, error))
        return io_fail(error, "%s: %s", base->name, error->message);
    if (y == 0 || !store->format->planar) {
        char *part;
        for (size_t i = 0, size; (part = cli_raw_store_part(store, i, &size)); i++)
            if (!read_bytes(reader, part, size, error))
                return false;
    }
    return cli_raw_store_get(store, y, rows, error);
}

static size_t frame_bytes(const cli_raw_format *format, sfu_size size) {
    return format->yuv.bits
               ? cli_raw_yuv_bytes(format, size)
               : (size_t)size.width * (size_t)size.height * cli_raw_pixel_bytes(format);
}

static bool read_yuv(cli_source *base, cli_frame *frame, sfu_error *error) {
    raw_source *reader = (raw_source *)base;
    const cli_raw_format *format = reader->store.format;
    cli_buffer *bytes = &reader->store.memory;
    sfu_image shape;
    if (!next_frame(base, &shape, error))
        return false;
    frame->size = (sfu_size){shape.width, shape.height};
    if (shape.height == 0)
        return true;
    size_t size = frame_bytes(format, frame->size);
    if (!cli_buffer_reserve(bytes, size, error) || !read_bytes(reader, bytes->data, size, error) ||
        !cli_raw_yuv_unpack(format, frame->size, bytes->data, frame, error))
        return false;
    frame->layout.alpha = reader->alpha;
    return true;
}

static void close_source(cli_source *base) {
    raw_source *reader = (raw_source *)base;
    close(reader->descriptor);
    free(reader->store.memory.data);
    free(reader);
}

static int open_frames(const char *name, const cli_settings *settings, sfu_error *error) {
    sfu_size size = settings->raw.size;
    if ((double)size.width * size.height <= settings->max_pixels.value)
        return io_open_input(name, error);
    io_set_error(error, "frames of %dx%d have more pixels than --max-pixels %.0f", size.width,
                 size.height, settings->max_pixels.value);
    return -1;
}

cli_source *cli_raw_source(const char *name, const cli_settings *settings, sfu_context *context,
                           sfu_error *error) {
    cli_raw_frames frames = settings->raw;
    raw_source *reader = cli_allocate(sizeof *reader, error);
    int descriptor = reader ? open_frames(name, settings, error) : -1;
    if (descriptor < 0) {
        io_blame(error, io_input_name(name));
        free(reader);
        return NULL;
    }
    *reader = (raw_source){.base = {.next_frame = next_frame,
                                    .read = read_rows,
                                    .read_frame = frames.format->yuv.bits ? read_yuv : NULL,
                                    .close = close_source,
                                    .name = io_input_name(name)},
                           .descriptor = descriptor,
                           .store = {.format = frames.format, .context = context},
                           .shape = cli_raw_shape(frames.format, frames.size),
                           .alpha = cli_settings_alpha(settings, SFU_ALPHA_STRAIGHT)};
    if (reader->shape.alpha != SFU_ALPHA_NONE)
        reader->shape.alpha = reader->alpha;
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
        reader->base.frames =
            (double)status.st_size / (double)frame_bytes(frames.format, frames.size);
    cli_widen_pipe(descriptor);
    return &reader->base;
}
