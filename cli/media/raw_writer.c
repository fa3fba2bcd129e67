/* Writes headerless frames. */
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "imageio/convert.h"
#include "imageio/output.h"
#include "imageio/scale.h"
#include "media/raw_layout.h"
#include "media/raw_yuv.h"
#include "media/stream.h"

typedef struct raw_sink {
    cli_sink base;
    const char *name;
    const cli_settings *settings;
    const cli_source *source;
    int frames;        /* of a picture, begun so far */
    io_output *output; /* NULL for a pipe or a device, which gets each frame as it is ready */
    int descriptor;
    sfu_image shape; /* of a frame with the format's type and colours */
    int y;
    /* A picture's numbers get their scale as they would in a picture file with --bits. */
    io_encoder encoder;
    io_sink as_picture;
    io_write_options options;
    io_scale scale;
    io_conversion conversion;
    cli_buffer converted;
    const cli_raw_format *format;
    cli_raw_store store; /* for a YUV format, it gathers rows as planes of RGB */
    cli_buffer yuv;
    sfu_error notice;
} raw_sink;

/* The last of an even number of channels is taken for alpha. */
static io_pixels describe_pixels(const sfu_image *shape) {
    io_sample sample = io_sample_of(shape->type);
    bool premultiplied = shape->alpha == SFU_ALPHA_PREMULTIPLIED;
    return (io_pixels){.sample = sample,
                       .scale = sample,
                       .colours = shape->channels < 3 ? 1 : 3,
                       .alpha = shape->channels % 2 ? SFU_ALPHA_NONE
                                : premultiplied     ? SFU_ALPHA_PREMULTIPLIED
                                                    : SFU_ALPHA_STRAIGHT};
}

static void note_lost_alpha(raw_sink *sink) {
    io_set_error(&sink->notice, "%s: %s holds no alpha, so that was left out", sink->name,
                 sink->format->name);
    sink->base.notice = sink->notice.message;
}

static bool choose_scale(raw_sink *sink, sfu_error *error) {
    const cli_raw_format *format = sink->format;
    io_reader *picture = sink->source->picture;
    bool floats = format->type == SFU_F32;
    /* YUV of any depth has no levels that could keep whole numbers past 255. */
    int bits = format->type == SFU_U8 || format->yuv.bits ? 8 : 16;
    sink->encoder =
        (io_encoder){.name = format->name, .samples = floats ? IO_BIT(IO_F32) : IO_8_AND_16};
    sink->as_picture = (io_sink){.encoder = &sink->encoder,
                                 .source = io_reader_source(picture),
                                 .frame_count = io_reader_frames(picture)};
    sink->options = (io_write_options){.bits = floats ? 0 : bits,
                                       .exposure = sink->settings->exposure.value,
                                       .range = sink->settings->range};
    return io_scale_choose(&sink->scale, &sink->as_picture, picture, &sink->options, error) ||
           io_fail(error, "%s: %s", sink->name, error->message);
}

/* Says what the next frame's numbers mean, once they have been through io_scale_row. */
static bool describe_numbers(raw_sink *sink, const sfu_image *shape, io_pixels *from,
                             sfu_error *error) {
    if (!sink->source->picture) {
        from->space = sink->source->space;
        return true;
    }
    io_frame original = sink->as_picture.source->frames[sink->frames++];
    sfu_image scaled = *shape;
    if (!io_scale_begin(&sink->scale, &sink->as_picture, &sink->options, &original, &scaled, error))
        return false;
    from->sample = io_sample_of(scaled.type);
    from->scale = original.sample;
    from->space = original.space;
    return true;
}

/* The store drops alpha, and adds it to integers, so the conversion need not. */
static bool start_conversion(raw_sink *sink, const sfu_image *shape, sfu_error *error) {
    sink->shape = cli_raw_shape(sink->store.format, (sfu_size){shape->width, shape->height});
    io_pixels from = describe_pixels(shape), to = describe_pixels(&sink->shape);
    if (from.alpha != SFU_ALPHA_NONE && to.alpha == SFU_ALPHA_NONE)
        note_lost_alpha(sink);
    if (from.alpha != SFU_ALPHA_NONE)
        to.alpha = sink->settings->alpha ? from.alpha : SFU_ALPHA_STRAIGHT;
    else if (!io_sample_is_float(to.sample))
        to.alpha = SFU_ALPHA_NONE;
    sink->shape.channels = io_pixels_channels(&to);
    if (!describe_numbers(sink, shape, &from, error))
        return false;
    /* Raw frames have no label, so they keep the source's numbers unless floats and integers change
     * places. Then they become sRGB, or linear light with its primaries. */
    if (io_sample_is_float(from.scale) == io_sample_is_float(to.sample))
        to.space = from.space;

    io_conversion_end(&sink->conversion);
    double gain = exp2(sink->settings->exposure.value);
    sink->conversion = (io_conversion){.from = from, .to = to, .width = shape->width, .gain = gain};
    return io_conversion_start(&sink->conversion, error);
}

static bool begin_frame(cli_sink *base, const sfu_image *shape, sfu_error *error) {
    raw_sink *sink = (raw_sink *)base;
    if (shape->channels > 4 ||
        (shape->channels % 2 == 0 && shape->alpha == SFU_ALPHA_NONE && !sink->settings->alpha))
        return io_fail(error,
                       "%s: %s holds grey or RGB and alpha, not %d other channels; see --alpha",
                       sink->name, sink->format->name, shape->channels);
    if (sink->shape.width &&
        (shape->width != sink->shape.width || shape->height != sink->shape.height))
        return io_fail(error, "%s: raw frames must all have one size", sink->name);
    static const char *const rgb_planes[2][2] = {{"gbrp", "gbrap"}, {"gbrp16le", "gbrap16le"}};
    if (sink->format->yuv.bits && !sink->shape.width)
        sink->store.format = cli_raw_format_find(
            rgb_planes[shape->type != SFU_U8][strchr(sink->format->samples, 'A') != NULL]);
    sink->y = 0;
    return start_conversion(sink, shape, error);
}

static bool convert_rows(raw_sink *sink, const sfu_image *rows, sfu_image *converted,
                         sfu_error *error) {
    *converted = *rows;
    if (io_conversion_is_copy(&sink->conversion))
        return true;
    if (!cli_rows_in(&sink->converted, &sink->shape, rows->height, converted, error))
        return false;
    for (int y = 0; y < rows->height; y++)
        io_convert_row(&sink->conversion,
                       io_scale_row(&sink->scale, (const char *)rows->data + y * rows->row_stride),
                       (char *)converted->data + y * converted->row_stride);
    return true;
}

static bool write_bytes(raw_sink *sink, const void *data, size_t size, sfu_error *error) {
    return io_write_fully(sink->descriptor, data, size) || cli_fail_errno(error, sink->name);
}

static bool write_yuv(cli_sink *base, const cli_frame *frame, sfu_error *error) {
    raw_sink *sink = (raw_sink *)base;
    size_t size = cli_raw_yuv_bytes(sink->format, frame->size);
    if (frame->layout.has_alpha && !strchr(sink->format->samples, 'A'))
        note_lost_alpha(sink);
    if (!cli_buffer_reserve(&sink->yuv, size, error) ||
        !cli_raw_yuv_pack(sink->format, frame, sink->yuv.data, error))
        return io_fail(error, "%s: %s", sink->name, error->message);
    return write_bytes(sink, sink->yuv.data, size, error);
}

static bool write_store_as_yuv(raw_sink *sink, sfu_error *error) {
    const cli_raw_store *store = &sink->store;
    sfu_image planes =
        sfu_image_planar(store->memory.data, store->format->type, store->size.width,
                         store->size.height, (int32_t)strlen(store->format->samples));
    cli_frame frame = cli_frame_of_image(&planes);
    return write_yuv(&sink->base, &frame, error);
}

static bool write_rows(cli_sink *base, const sfu_image *given, sfu_error *error) {
    raw_sink *sink = (raw_sink *)base;
    cli_raw_store *store = &sink->store;
    sfu_image rows;
    if (!convert_rows(sink, given, &rows, error))
        return io_fail(error, "%s: %s", sink->name, error->message);
    if (cli_raw_matches(store->format, &rows))
        return write_bytes(sink, rows.data, cli_row_bytes(&rows) * (size_t)rows.height, error);

    if (!cli_raw_store_reserve(store, &rows, sink->shape.height, error) ||
        !cli_raw_store_put(store, sink->y, &rows, error))
        return io_fail(error, "%s: %s", sink->name, error->message);
    sink->y += rows.height;
    if (store->format->planar && sink->y < sink->shape.height)
        return true;
    if (sink->format->yuv.bits)
        return write_store_as_yuv(sink, error);
    const char *part;
    for (size_t i = 0, size; (part = cli_raw_store_part(store, i, &size)); i++)
        if (!write_bytes(sink, part, size, error))
            return false;
    return true;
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
    free(sink->yuv.data);
    io_conversion_end(&sink->conversion);
    io_scale_end(&sink->scale);
    free(sink->store.memory.data);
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
                       const cli_source *source, sfu_context *context, sfu_error *error) {
    raw_sink *sink = cli_allocate(sizeof *sink, error);
    if (!sink)
        return NULL;
    *sink = (raw_sink){.base = {.begin_frame = begin_frame,
                                .write = write_rows,
                                .write_frame = format->yuv.bits ? write_yuv : NULL,
                                .commit = commit,
                                .close = close_sink},
                       .name = io_output_name(name),
                       .settings = settings,
                       .source = source,
                       .format = format,
                       .store = {.format = format, .context = context}};
    sink->descriptor =
        !source->picture || choose_scale(sink, error) ? open_target(sink, name, error) : -1;
    if (sink->descriptor < 0) {
        close_sink(&sink->base);
        return NULL;
    }
    cli_widen_pipe(sink->descriptor);
    return &sink->base;
}
