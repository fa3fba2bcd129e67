#include "media/raw_reader.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

bool cli_raw_reader_next(cli_source *base, sfu_image *shape, sfu_error *error) {
    cli_raw_reader *reader = (cli_raw_reader *)base;
    ssize_t count = io_read_fully(reader->descriptor, &reader->first_byte, 1, &base->stopping);
    *shape = count == 1 ? reader->shape : (sfu_image){0};
    reader->has_first_byte = true;
    reader->frame++;
    reader->y = 0;
    return count >= 0 || cli_fail_errno(error, base->name);
}

static bool read_bytes(cli_raw_reader *reader, char *data, size_t size, sfu_error *error) {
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
    cli_raw_reader *reader = (cli_raw_reader *)base;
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

bool cli_raw_reader_init(cli_raw_reader *reader, const char *name, cli_raw_frames frames,
                         const cli_settings *settings, sfu_context *context, sfu_error *error) {
    *reader = (cli_raw_reader){
        .base = {.next_frame = cli_raw_reader_next, .read = read_rows, .name = io_input_name(name)},
        .descriptor = -1,
        .store = {.format = frames.format, .context = context},
        .shape = cli_raw_shape(frames.format, frames.size)};
    if (reader->shape.alpha != SFU_ALPHA_NONE)
        reader->shape.alpha = cli_settings_alpha(settings, SFU_ALPHA_STRAIGHT);
    if ((double)frames.size.width * frames.size.height > settings->max_pixels.value)
        return io_fail(error, "%s: frames of %dx%d have more pixels than --max-pixels %.0f",
                       reader->base.name, frames.size.width, frames.size.height,
                       settings->max_pixels.value);
    return true;
}

void cli_raw_reader_free(cli_raw_reader *reader) {
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    free(reader->store.memory.data);
}

static void close_source(cli_source *base) {
    cli_raw_reader_free((cli_raw_reader *)base);
    free(base);
}

cli_source *cli_raw_source(const char *name, const cli_settings *settings, sfu_context *context,
                           sfu_error *error) {
    cli_raw_reader *reader = cli_allocate(sizeof *reader, error);
    if (!reader)
        return NULL;
    if (!cli_raw_reader_init(reader, name, settings->raw, settings, context, error)) {
        free(reader);
        return NULL;
    }
    reader->descriptor = io_open_input(name, error);
    if (reader->descriptor < 0) {
        io_blame(error, reader->base.name);
        free(reader);
        return NULL;
    }
    reader->base.close = close_source;
    struct stat status;
    if (fstat(reader->descriptor, &status) == 0 && S_ISREG(status.st_mode))
        reader->base.frames = (double)status.st_size / reader->shape.width / reader->shape.height /
                              (double)cli_raw_pixel_bytes(reader->store.format);
    cli_widen_pipe(reader->descriptor);
    return &reader->base;
}
