/* A colour space: the transfer curve and the primaries that say what light a sample stands for.
 * Every format's label is read into this one description, and written from it. */
#ifndef IO_COLOUR_SPACE_H
#define IO_COLOUR_SPACE_H

#include "imageio/bytes.h"
#include "imageio/samples.h"

/* CIE 1931 chromaticities. */
typedef struct io_xy {
    double x, y;
} io_xy;

typedef struct io_primaries {
    io_xy red, green, blue, white;
} io_primaries;

typedef enum io_transfer {
    IO_TRANSFER_UNSTATED, /* sRGB's curve for integers, and linear light for floats */
    IO_TRANSFER_SRGB,
    IO_TRANSFER_LINEAR,
    IO_TRANSFER_GAMMA,  /* a plain power */
    IO_TRANSFER_BT709,  /* also that of BT.601 and BT.2020 */
    IO_TRANSFER_PQ,     /* ITU-R BT.2100's perceptual quantizer */
    IO_TRANSFER_HLG,    /* ITU-R BT.2100's hybrid log-gamma */
    IO_TRANSFER_CURVES, /* the profile's own curves, which are none of the above */
    IO_TRANSFER_TABLES  /* the profile's look-up tables, which replace the primaries as well */
} io_transfer;

/* All zeros describes a file without a label. */
typedef struct io_colour_space {
    io_transfer transfer;
    double gamma;           /* of IO_TRANSFER_GAMMA: light is the sample to this power */
    bool narrow_range;      /* black is 16 and white 235, scaled to 16 bits as in video */
    io_primaries primaries; /* all zeros for sRGB's */
    io_blob profile;        /* borrowed: the ICC profile that all this came from, if any */
} io_colour_space;

/* The numbers that ITU-T H.273 gives to primaries and curves, as in nclx boxes and cICP chunks. */
typedef struct io_code_points {
    int primaries, transfer;
} io_code_points;

/* A number that is unspecified or unknown leaves its part unstated. */
io_colour_space io_space_from_code_points(io_code_points codes);

/* False if H.273 has no number for the primaries or the curve. */
bool io_space_code_points(const io_colour_space *space, io_code_points *codes);

/* Ignores primaries that span no gamut, and takes ones very near a standard's for those. */
void io_space_set_primaries(io_colour_space *space, io_primaries primaries);

/* Ignores an absurd power, and takes one very near 1 for linear light. */
void io_space_set_gamma(io_colour_space *space, double gamma);

/* The space with an unstated curve replaced by the usual one for samples of this type. */
io_colour_space io_space_for(io_colour_space space, io_sample sample);

io_primaries io_space_primaries(const io_colour_space *space);

/* The primaries of channels that are X, Y and Z. */
extern const io_primaries io_xyz_primaries;

bool io_space_has_srgb_primaries(const io_colour_space *space);

/* Whether a primary is no visible colour at all, as in XYZ and ACES. Such a space suits floats
 * only: white lies off the diagonal or most of the integers would go unused. */
bool io_space_is_imaginary(const io_colour_space *space);

bool io_same_primaries(io_primaries a, io_primaries b);
bool io_same_transfer(const io_colour_space *a, const io_colour_space *b);
bool io_same_space(const io_colour_space *a, const io_colour_space *b);

static inline bool io_space_is_hdr(const io_colour_space *space) {
    return space->transfer == IO_TRANSFER_PQ || space->transfer == IO_TRANSFER_HLG;
}

static inline bool io_space_is_linear(const io_colour_space *space) {
    return space->transfer == IO_TRANSFER_LINEAR && !space->narrow_range;
}

#endif
