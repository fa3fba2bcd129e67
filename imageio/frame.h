/* What a file says of one picture in it. */
#ifndef IO_FRAME_H
#define IO_FRAME_H

#include "imageio/bytes.h"
#include "imageio/colour/space.h"
#include "imageio/samples.h"

/* What the channels before any alpha stand for. */
typedef enum io_model {
    IO_MODEL_PICTURE, /* grey or RGB */
    IO_MODEL_CMYK,    /* amounts of ink */
    IO_MODEL_BANDS,   /* measurements, of which none is ever taken for alpha */
    IO_MODEL_ARRAY    /* not said: in a picture format, 2 or 4 channels end in alpha */
} io_model;

/* With TIFF's numbers. */
typedef enum io_unit { IO_UNIT_NONE = 1, IO_UNIT_INCH = 2, IO_UNIT_CM = 3 } io_unit;

typedef struct io_resolution {
    double x, y; /* pixels per unit; 0 if unknown */
    io_unit unit;
} io_resolution;

typedef enum io_directory { IO_MAIN_TAGS, IO_EXIF_TAGS, IO_GPS_TAGS, IO_INTEROP_TAGS } io_directory;

/* A TIFF or EXIF field, in this machine's byte order. */
typedef struct io_tag {
    io_directory directory;
    uint16_t id, type;
    uint32_t count;
    io_blob value;
} io_tag;

/* Nothing in here shows the picture, so all of it may go into a filtered copy. */
typedef struct io_metadata {
    io_blob icc, xmp, iptc;
    io_blob colour_chunks; /* a PNG's own label, for a PNG of the same colour space */
    io_tag *tags;
    size_t tag_count;
    io_resolution resolution;
    io_blob own; /* for the encoder of the same format alone: PNG chunks, FITS cards and so on */
    unsigned left_out;     /* the io_topic of what the file has and this lacks, for a notice */
    uint64_t bytes_parsed; /* of XMP and IPTC, which count towards the file's limit */
} io_metadata;

/* What a file may hold beside a picture. Unlike a preview, it cannot be made again. */
typedef enum io_extra {
    IO_EXTRA_DEPTH = 1 << 0,
    IO_EXTRA_MATTE = 1 << 1,
    IO_EXTRA_GAIN_MAP = 1 << 2,
    IO_EXTRA_VIEW = 1 << 3, /* the other half of a stereo pair */
    IO_EXTRA_VIDEO = 1 << 4,
    IO_EXTRA_SOUND = 1 << 5,
    IO_EXTRA_ORIGINAL = 1 << 6, /* the photo before the phone's effects */
    IO_EXTRA_LAYERS = 1 << 7,
    IO_EXTRA_PAIRING = 1 << 8, /* that two of the frames are a stereo pair */
    IO_EXTRA_OTHER = 1 << 9
} io_extra;

/* How missing samples are marked. A decoder sets the first three fields; the reader, the rest. */
typedef struct io_missing {
    bool has_value, has_mask;
    double value;       /* the nodata value, which may be NaN */
    bool is_given;      /* it is that of --nodata */
    bool is_replaced;   /* ...and the file names another */
    bool stays_in_rows; /* the filters see the value, rather than NaN */
    bool may_hold_nan;  /* the file's own samples are floats */
} io_missing;

typedef struct io_frame {
    int width, height, channels; /* as stored, before it is turned */
    io_sample sample;
    sfu_alpha alpha;
    sfu_alpha filtered_alpha; /* set by the reader: the same, unless --alpha is given */
    io_model model;
    io_colour_space space;
    int orientation;    /* EXIF's, 1 to 8; 0 is upright too */
    double delay;       /* how long an animation shows it, in milliseconds */
    const char *caveat; /* a notice for whoever writes it in another format, or NULL */
    unsigned extras;    /* the io_extra that the file has for it, other than among its channels */
    io_metadata metadata;
    io_missing missing;
    bool is_array;         /* its type does not tell which numbers are black and white */
    bool is_copied;        /* all its channels hold flags, or errors */
    bool holds_errors;     /* the uncertainties or weights of another frame */
    const bool *holds_ids; /* for each channel, or NULL; it lies within `metadata.own` */
} io_frame;

/* Flags, ids and errors are copied rather than filtered. */
static inline bool io_frame_copies(const io_frame *frame, int channel) {
    return frame->is_copied || (frame->holds_ids && frame->holds_ids[channel]);
}

static inline int io_frame_colours(const io_frame *frame) {
    return frame->channels - (frame->alpha != SFU_ALPHA_NONE);
}

static inline size_t io_pixel_size(const io_frame *frame) {
    return (size_t)frame->channels * io_samples[frame->sample].size;
}

static inline size_t io_row_size(const io_frame *frame) {
    return (size_t)frame->width * io_pixel_size(frame);
}

static inline size_t io_frame_size(const io_frame *frame) {
    return (size_t)frame->height * io_row_size(frame);
}

/* Between a file's byte order and this machine's. */
static inline void io_swap_rows(const io_frame *frame, void *rows, int count, bool big_endian) {
    if (big_endian != IO_BIG_ENDIAN)
        io_swap_bytes(rows, io_samples[frame->sample].size,
                      (size_t)count * frame->width * frame->channels);
}

/* Straight alpha for 2 or 4 channels, as in most picture formats. */
static inline sfu_alpha io_usual_alpha(int channels) {
    return channels == 2 || channels == 4 ? SFU_ALPHA_STRAIGHT : SFU_ALPHA_NONE;
}

#endif
