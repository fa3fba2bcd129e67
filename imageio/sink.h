/* A file that is being written, and what each format implements to write it. Rows and messages are
 * as in source.h. */
#ifndef IO_SINK_H
#define IO_SINK_H

#include "imageio/source.h"

typedef struct io_encoder io_encoder;

typedef struct io_sink {
    const io_encoder *encoder;
    int descriptor;
    const char *path;        /* of the same file, with the format's extension */
    uint64_t size;           /* of what io_append has written */
    const io_source *source; /* or NULL */
    bool same_format;        /* the source was read by this encoder's decoder */
    int quality;
    bool stays_lossless; /* the source is lossless, and the user named no quality */
    bool strip;
    bool retyped;     /* the user chose the type */
    bool altered;     /* the samples are no longer the source's, so its statistics are untrue */
    bool rescaled;    /* the frame's numbers are on another scale than the source's */
    sfu_point origin; /* where the first pixel lay in the source's frame */
    const char *name; /* that the file will have */
    int mask_file;    /* if the frame's `missing` has a mask: its rows so far, a bit a pixel */
    bool animated;
    int loops;
    int frame_count, index;
    io_frame frame;       /* the one being written: upright, and of a kind that the format holds */
    io_blob made_profile; /* its ICC profile, if that is not the original's */
    const sfu_image *gain_map; /* filtered as the picture is; see io_keeps_gain_map */
    char notes[400];           /* see io_note */
    void *state;
} io_sink;

/* What a format holds, beside 3 colours without alpha. */
enum {
    IO_GREY = 1 << 0,
    IO_ONLY_GREY = 1 << 1,
    IO_STRAIGHT = 1 << 2,
    IO_PREMULTIPLIED = 1 << 3,
    IO_CMYK = 1 << 4,
    IO_BANDS = 1 << 5,          /* any number of channels */
    IO_NUMBERS = 1 << 6,        /* bare arrays, which take any channels as they are */
    IO_PAGES = 1 << 7,          /* several pictures, without timing */
    IO_ONE_SHAPE = 1 << 8,      /* ...if they are alike */
    IO_ANIMATION = 1 << 9,      /* several pictures that are alike, with timing */
    IO_MOSTLY_STILL = 1 << 10,  /* several, but only to keep a file of this format as it was */
    IO_PROFILE = 1 << 11,       /* an ICC profile */
    IO_GAIN_MAP = 1 << 12,      /* that of a file of the same format */
    IO_NODATA = 1 << 13,        /* a value that is declared to mark missing samples */
    IO_NODATA_IS_NAN = 1 << 14, /* ...which among floats can only be NaN */
    IO_MASK = 1 << 15,          /* a mask of the pixels that exist */
    IO_ONLY_LIGHT = 1 << 16,    /* its floats are never NaN or negative */
};

#define IO_BIT(sample) (1u << (sample))
#define IO_8_AND_16 (IO_BIT(IO_U8) | IO_BIT(IO_U16))
#define IO_ANY_SAMPLE (IO_BIT(IO_SAMPLE_COUNT) - 1)

struct io_encoder {
    const char *name;          /* for messages: "JPEG" */
    const char *extensions[6]; /* the usual one first */
    unsigned samples;          /* IO_BIT of each type that it stores */
    unsigned own_samples;      /* further types, only to keep a file of this format as it was */
    unsigned holds;
    int longest_side;          /* 0 for no limit */
    size_t state_size;         /* the state starts as zeros */
    const io_decoder *decoder; /* the one whose `own` metadata it understands */
    const char *absent;        /* if the codec was left out of the build, the package it needs */

    /* Optional: whether it labels a frame of this space by numbers, and so needs no profile. */
    bool (*can_state)(const io_colour_space *space);

    /* Optional; called before each frame's rows. */
    bool (*begin)(io_sink *sink, sfu_error *error);

    /* One of these two: the next rows, or the whole frame at once. */
    bool (*write_rows)(io_sink *sink, int y, int count, const uint8_t *rows, sfu_error *error);
    bool (*write_frame)(io_sink *sink, const uint8_t *pixels, sfu_error *error);

    /* Optional. `close` is called whether or not all went well. */
    bool (*finish)(io_sink *sink, sfu_error *error);
    void (*close)(io_sink *sink);
};

static inline bool io_stores(const io_encoder *encoder, io_sample sample) {
    return encoder->samples & IO_BIT(sample);
}

static inline bool io_keeps_gain_map(const io_sink *sink) {
    return sink->same_format && sink->encoder->holds & IO_GAIN_MAP &&
           sink->source->loadable & IO_EXTRA_GAIN_MAP;
}

bool io_append(io_sink *sink, const void *data, size_t size, sfu_error *error);

/* Adds to the notice of what the format could not hold, unless it says so already. */
void io_note(io_sink *sink, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
