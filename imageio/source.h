/* A file that is being read, and what each format implements to read it. Rows pass without gaps, in
 * the frame's own sample type and this machine's byte order. Messages give the cause, and leave the
 * file's name to the caller. */
#ifndef IO_SOURCE_H
#define IO_SOURCE_H

#include "imageio/frame.h"

typedef struct io_decoder io_decoder;

/* How to read a .npy array whose axes have no names. */
typedef enum io_guess {
    IO_CHANNELS_LAST,
    IO_CHANNELS_IF_SHORT, /* an array whose last axis is too long for channels is refused */
    IO_THREE_ARE_ZYX      /* as in a kernel */
} io_guess;

/* What the user says of a file's axes. */
typedef struct io_axes {
    const char *names; /* NULL, or letters that end in "yx" or "yxc", such as "tzyx" */
    io_guess guess;
    bool wants_stacks; /* the source gets them, and a FITS cube's planes are frames */
} io_axes;

enum { IO_MOST_FRAME_AXES = 8 };

/* The axes along which a run of frames is ordered, from the slowest to the fastest. */
typedef struct io_frame_axes {
    int count;
    int z; /* which of them, or -1 */
    double lengths[IO_MOST_FRAME_AXES];
} io_frame_axes;

/* Frames that hold volumes of one shape, which follow each other in groups of `step`. In a group,
 * slice z of volume i is frame number z * step + i. */
typedef struct io_stack {
    int first, frames;
    int slices, step;
    io_frame_axes axes;
} io_stack;

/* An open file. Once the decoder has opened it, only what `state` points to changes. */
typedef struct io_source {
    const char *name;
    bool has_path;  /* the name is that of a file, so others may lie beside it */
    int descriptor; /* of a regular file; read it with io_read_at */
    uint64_t size;
    uint64_t stored_size; /* the same, unless the file has been unzipped */
    double max_pixels;
    bool max_pixels_given;
    io_axes axes;
    unsigned drop_topics; /* the io_topic that the user does not want in the output */
    const io_decoder *decoder;
    const char *extension; /* the usual one of its format */
    io_frame *frames;
    int frame_count;
    io_blob stacks; /* of io_stack, for all frames; or empty. See stacks.h */
    bool animated;
    int loops;                   /* how often an animation plays; 0 for ever */
    const io_decoder *instead;   /* set by an `open` that fails and leaves the file to another */
    bool lossless;               /* in a format that could also have been lossy */
    bool decoded_whole;          /* a frame cannot be decoded without holding all of it in memory */
    bool too_large;              /* a size in its header has been refused */
    unsigned loadable;           /* the io_extra of the first frame that `read_extra` can give */
    uint64_t metadata_bytes;     /* so far; see io_count_metadata */
    struct io_source *side_mask; /* a .msk file, which masks the first frame; or NULL */
    void *state;
} io_source;

enum { IO_HEAD_SIZE = 512 };

struct io_decoder {
    const char *extension;
    size_t state_size; /* the state starts as zeros */

    /* Whether the first bytes, 512 unless the file is shorter, are this format's. CSV and libvips
     * have no such test. */
    bool (*recognise)(const uint8_t *head, size_t size);

    /* Adds the frames. */
    bool (*open)(io_source *source, sfu_error *error);

    /* A format that decodes from the top only has `start`, after which `read_rows` is asked for
     * each row in turn. Without it, rows are asked for in any order. */
    bool (*start)(io_source *source, int frame, sfu_error *error);
    bool (*read_rows)(io_source *source, int frame, int y, int count, uint8_t *rows,
                      sfu_error *error);

    /* For a frame whose `missing` has a mask: a byte for each pixel, 0 where that is missing. */
    bool (*read_mask)(io_source *source, int frame, int y, int count, uint8_t *rows,
                      sfu_error *error);

    /* Gives one of the source's `loadable` images, upright. `kind` is set for a depth map. */
    bool (*read_extra)(io_source *source, io_extra extra, sfu_image *image, sfu_depth_kind *kind,
                       sfu_error *error);

    /* Optional. It is also called after a failed `open`. */
    void (*close)(io_source *source);
};

#endif
