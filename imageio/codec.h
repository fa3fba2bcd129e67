/* What each file format implements. Rows pass without gaps, in the frame's own sample type and
 * this machine's byte order. Messages give the cause, and leave the file's name to the caller. */
#ifndef IO_CODEC_H
#define IO_CODEC_H

#include "imageio/frame.h"
#include "imageio/reader.h"

/* ---- Decoding ------------------------------------------------------------------------------ */

typedef struct io_decoder io_decoder;

/* An open file. Once the decoder has opened it, only what `state` points to changes. */
typedef struct io_source {
    const char *name;
    int descriptor; /* of a regular file; read it with io_read_at */
    uint64_t size;
    double max_pixels;
    bool max_pixels_given;
    unsigned drop_topics; /* the io_topic that the user does not want in the output */
    const io_decoder *decoder;
    const char *extension; /* the usual one of its format */
    io_frame *frames;
    int frame_count;
    bool animated;
    int loops;                 /* how often an animation plays; 0 for ever */
    const io_decoder *instead; /* set by an `open` that fails and leaves the file to another */
    bool lossless;             /* in a format that could also have been lossy */
    bool decoded_whole;        /* a frame cannot be decoded without holding all of it in memory */
    bool too_large;            /* a size in its header has been refused */
    unsigned loadable;         /* the io_extra of the first frame that `read_extra` can give */
    uint64_t metadata_bytes;   /* so far; see io_count_metadata */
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

/* Checks a size that a header claims, and adds a frame of it. The pointer lasts until the next. */
io_frame *io_add_frame(io_source *source, uint64_t width, uint64_t height, uint64_t channels,
                       io_sample sample, sfu_error *error);

/* Reads the whole file, for a library that decodes from memory. */
bool io_read_source(const io_source *source, io_blob *bytes, sfu_error *error);

#define io_changed(error) io_fail(error, "the file changed while it was read")

/* For a decoder's own metadata: whether an item of this io_topic is to be kept. The reader sees to
 * EXIF, XMP and IPTC. */
bool io_keeps_topic(const io_source *source, io_metadata *metadata, unsigned topic);

/* Sets the descriptor, to -1 on failure, and the size. */
bool io_open_file(io_source *file, const char *name, sfu_error *error);

/* io_reader_open for a file that is open already, and now belongs to the reader. */
io_reader *io_reader_adopt(const char *name, const io_source *file, const io_read_options *options,
                           sfu_error *error);

/* What the writer and the loaders need of a reader. */
const io_source *io_reader_source(const io_reader *reader);
bool io_reader_inverts_ink(const io_reader *reader, int frame);

/* Gives an image without data if the file has no such extra. */
bool io_reader_extra(io_reader *reader, io_extra extra, sfu_image *image, sfu_depth_kind *kind,
                     sfu_error *error);

/* ---- Encoding ------------------------------------------------------------------------------ */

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
    IO_NODATA = 1 << 20,        /* a value that is declared to mark missing samples */
    IO_NODATA_IS_NAN = 1 << 21, /* ...which among floats can only be NaN */
    IO_MASK = 1 << 22,          /* a mask of the pixels that exist */
    IO_ONLY_LIGHT = 1 << 23,    /* its floats are never NaN or negative */
    IO_PROFILE = 1 << 11,
    IO_GAIN_MAP = 1 << 12 /* that of a file of the same format */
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

static inline bool io_keeps_gain_map(const io_sink *sink) {
    return sink->same_format && sink->encoder->holds & IO_GAIN_MAP &&
           sink->source->loadable & IO_EXTRA_GAIN_MAP;
}

bool io_append(io_sink *sink, const void *data, size_t size, sfu_error *error);

/* Adds to the writer's notice, unless that is in it already. */
void io_note(io_sink *sink, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* ---- The formats --------------------------------------------------------------------------- */

extern const io_decoder io_jpeg_decoder, io_png_decoder, io_tiff_decoder, io_npy_decoder,
    io_pnm_decoder, io_fits_decoder, io_exr_decoder, io_heif_decoder, io_jxl_decoder,
    io_csv_decoder, io_vips_decoder;

extern const io_encoder io_jpeg_encoder, io_png_encoder, io_tiff_encoder, io_npy_encoder,
    io_pnm_encoder, io_ppm_encoder, io_pgm_encoder, io_pbm_encoder, io_pam_encoder, io_pfm_encoder,
    io_fits_encoder, io_exr_encoder, io_heic_encoder, io_avif_encoder, io_jxl_encoder,
    io_webp_encoder, io_gif_encoder, io_radiance_encoder, io_jpeg2000_encoder, io_bmp_encoder,
    io_vips_encoder, io_csv_encoder;

/* The `recognise` functions of the optional codecs. */
bool io_is_tiff(const uint8_t *head, size_t size);
bool io_is_fits(const uint8_t *head, size_t size);
bool io_is_exr(const uint8_t *head, size_t size);
bool io_is_heif(const uint8_t *head, size_t size);
bool io_is_jxl(const uint8_t *head, size_t size);

/* Refuses a format whose codec was left out of the build, given its name and Debian's package. */
#define io_absent(error, format, package)                                                          \
    io_fail(error, "this build cannot handle %s; install %s, and build sfumato again", format,     \
            package)

/* libvips, for whatever no other decoder knows. */
const io_decoder *io_find_decoder(const uint8_t *head, size_t size);

/* Why a file that starts like this is not read, for kinds that users will try; or NULL. */
const char *io_find_refusal(const uint8_t *head, size_t size);

#define IO_CAMERA_RAW "a camera's raw file is not supported; develop it to TIFF first"

/* NULL if the extension is that of no format that can be written. */
const io_encoder *io_find_encoder(const char *extension);

#endif
