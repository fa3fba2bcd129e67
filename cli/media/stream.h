/* Where frames come from and where they go: a picture file, headerless frames or a video.
 *
 * Frames and their rows pass once, in order: as rows of packed pixels, or for video and raw YUV as
 * whole frames of planes. A source and a sink each serve one thread. A function that fails returns
 * false or NULL, with a message that names the file. */
#ifndef CLI_MEDIA_STREAM_H
#define CLI_MEDIA_STREAM_H

#include <stdatomic.h>

#include "command/command.h"
#include "imageio/reader.h"
#include "media/frame.h"

typedef struct cli_source cli_source;
struct cli_source {
    /* Gives the next frame's shape, which has a height of 0 after the last. */
    bool (*next_frame)(cli_source *source, sfu_image *shape, sfu_error *error);
    bool (*read)(cli_source *source, const sfu_image *rows, sfu_error *error);
    /* A source of planes has this in place of those two. The height is 0 after the last frame. */
    bool (*read_frame)(cli_source *source, cli_frame *frame, sfu_error *error);
    void (*close)(cli_source *source);

    const char *name;      /* for messages */
    double frames;         /* how many to expect, or 0 if that is unknown */
    io_reader *picture;    /* NULL for raw frames and video */
    io_colour_space space; /* of those two */
    atomic_bool stopping;  /* set from any thread, to end a read that waits on a pipe */
};

typedef struct cli_sink cli_sink;
struct cli_sink {
    bool (*begin_frame)(cli_sink *sink, const sfu_image *shape, sfu_error *error);
    bool (*write)(cli_sink *sink, const sfu_image *rows, sfu_error *error);
    /* Optional. If the source has planes too, it is used in place of those two. */
    bool (*write_frame)(cli_sink *sink, const cli_frame *frame, sfu_error *error);
    bool (*commit)(cli_sink *sink, sfu_error *error);
    /* Without a commit, this leaves nothing behind. */
    void (*close)(cli_sink *sink);

    int most_frames;    /* how many it takes, or 0 for all */
    const char *notice; /* after the commit, what the format could not hold; or NULL */
    /* From the opening on, the parts of the input that the output will lack, such as "its depth
     * map"; or NULL. The task is then refused if its output would replace its input. */
    const char *loses;
    sfu_image *gain_map; /* NULL, or where it wants the source's gain map, filtered */
};

/* `linear_light` says that some filter will decode the colours. */
cli_source *cli_picture_source(const char *name, bool linear_light, const cli_settings *settings,
                               sfu_error *error);

/* `format` is an extension. `source` must outlive the sink. */
cli_sink *cli_picture_sink(const char *name, const char *format, const cli_settings *settings,
                           const cli_source *source, sfu_error *error);

/* For these two, `context` changes the layout. */
cli_source *cli_raw_source(const char *name, const cli_settings *settings, sfu_context *context,
                           sfu_error *error);

cli_sink *cli_raw_sink(const char *name, const cli_raw_format *format, const cli_settings *settings,
                       const cli_source *source, sfu_context *context, sfu_error *error);

#endif
