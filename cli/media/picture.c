/* Picture files as streams. */
#include <stdlib.h>

#include "imageio/topics.h"
#include "imageio/writer.h"
#include "media/stream.h"
#include "media/system.h"

typedef struct picture_source {
    cli_source base;
    int frame, y;
} picture_source;

static bool next_frame(cli_source *base, sfu_image *shape, sfu_error *error) {
    (void)error;
    picture_source *source = (picture_source *)base;
    source->frame++;
    source->y = 0;
    *shape = source->frame < io_reader_frames(base->picture)
                 ? io_reader_shape(base->picture, source->frame)
                 : (sfu_image){0};
    return true;
}

static bool read_rows(cli_source *base, const sfu_image *rows, sfu_error *error) {
    picture_source *source = (picture_source *)base;
    int y = source->y;
    source->y += rows->height;
    return io_reader_read(base->picture, source->frame, y, rows, error);
}

static void close_source(cli_source *base) {
    io_reader_close(base->picture);
    free(base);
}

/* A mere conversion mixes no samples, so it need not refuse an ambiguous array. */
static io_axes axes_of(const cli_settings *settings) {
    return (io_axes){cli_settings_axes(settings),
                     settings->filters ? IO_CHANNELS_IF_SHORT : IO_CHANNELS_LAST,
                     .wants_stacks = settings->filters_along_z || cli_settings_name_z(settings)};
}

cli_source *cli_picture_source(const char *name, bool linear_light, const cli_settings *settings,
                               sfu_error *error) {
    unsigned unwanted = (settings->keep_metadata ? 0 : IO_TOPIC_UNKNOWN) |
                        (cli_settings_drop_private(settings) ? IO_TOPICS_PRIVATE : 0);
    io_read_options options = {.max_pixels = settings->max_pixels.value,
                               .max_pixels_given = settings->max_pixels.is_set,
                               .drop_topics = unwanted,
                               .alpha_given = settings->alpha != 0,
                               .alpha = cli_settings_alpha(settings, SFU_ALPHA_NONE),
                               .nodata = settings->nodata,
                               .axes = axes_of(settings),
                               .ink_as_light = linear_light};
    io_reader *reader = io_reader_open(name, &options, error);
    picture_source *source = reader ? cli_allocate(sizeof *source, error) : NULL;
    if (!source) {
        io_reader_close(reader);
        return NULL;
    }
    *source = (picture_source){.base = {.next_frame = next_frame,
                                        .read = read_rows,
                                        .close = close_source,
                                        .name = io_input_name(name),
                                        .frames = io_reader_frames(reader),
                                        .picture = reader},
                               .frame = -1};
    return &source->base;
}

typedef struct picture_sink {
    cli_sink base;
    io_writer *writer;
    const char *name;
    int frames;
} picture_sink;

static bool begin_frame(cli_sink *base, const sfu_image *shape, sfu_error *error) {
    picture_sink *sink = (picture_sink *)base;
    if (sink->frames++ == io_writer_frames(sink->writer))
        return io_fail(error, "%s: a picture holds one frame, but the input has more", sink->name);
    return io_writer_begin_frame(sink->writer, shape, error);
}

static bool write_rows(cli_sink *base, const sfu_image *rows, sfu_error *error) {
    return io_writer_write(((picture_sink *)base)->writer, rows, error);
}

static bool commit(cli_sink *base, sfu_error *error) {
    picture_sink *sink = (picture_sink *)base;
    if (sink->frames == 0)
        return io_fail(error, "%s: the input has no frame", sink->name);
    if (!io_writer_commit(sink->writer, error))
        return false;
    base->notice = io_writer_notice(sink->writer);
    return true;
}

static void close_sink(cli_sink *base) {
    io_writer_close(((picture_sink *)base)->writer);
    free(base);
}

cli_sink *cli_picture_sink(const char *name, const char *format, const cli_settings *settings,
                           const cli_source *source, sfu_error *error) {
    io_write_options options = {.format = format,
                                .quality = (int)settings->quality.value,
                                .quality_given = settings->quality.is_set,
                                .bits = settings->bits,
                                .out_type = settings->out_type,
                                .exposure = settings->exposure.value,
                                .range = settings->range,
                                .filtered = settings->filters,
                                .origin = settings->origin,
                                .strip = settings->strip};
    io_writer *writer = io_writer_open(name, &options, source->picture, error);
    picture_sink *sink = writer ? cli_allocate(sizeof *sink, error) : NULL;
    if (!sink) {
        io_writer_close(writer);
        return NULL;
    }
    /* The writer tells of a picture's frames that it leaves out. It cannot know of a stream's, so
     * those are all sent, and a second one is refused. */
    *sink = (picture_sink){.base = {.begin_frame = begin_frame,
                                    .write = write_rows,
                                    .commit = commit,
                                    .close = close_sink,
                                    .loses = io_writer_losses(writer),
                                    .gain_map = io_writer_gain_map(writer),
                                    .most_frames = source->picture ? io_writer_frames(writer) : 0},
                           .writer = writer,
                           .name = io_output_name(name)};
    return &sink->base;
}
