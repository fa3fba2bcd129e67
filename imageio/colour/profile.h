/* Colour spaces in lcms2's terms: ICC profiles, tone curves and matrices. */
#ifndef IO_COLOUR_PROFILE_H
#define IO_COLOUR_PROFILE_H

#include <lcms2.h>

#include "imageio/colour/space.h"

/* Whether a profile is for pictures of this many colours: 1 for grey, 3 for RGB, 4 for CMYK. */
bool io_profile_suits(io_blob profile, int colours);

/* What a grey or RGB profile says. Any other, or a damaged one, leaves the space unstated. */
io_colour_space io_space_from_profile(io_blob bytes);

/* A new profile for 1 or 3 colours, or NULL. The space has a stated curve, in full range, that is
 * not PQ or HLG. */
cmsHPROFILE io_create_profile(const io_colour_space *space, int colours);

/* The same from curves, which it frees. Any of them may be NULL, and then the result is. */
cmsHPROFILE io_profile_of_curves(io_primaries p, cmsToneCurve *curves[3], int colours);

/* Replaces `bytes` with those of a profile, and closes it. NULL stands for a lack of memory. */
bool io_save_profile(cmsHPROFILE profile, io_blob *bytes, sfu_error *error);

/* A new curve from a sample of channel 0, 1 or 2 to its light; NULL for a lack of memory. For a
 * profile of look-up tables it is the curve of its greys. Not for PQ or HLG, which lcms2 lacks. */
cmsToneCurve *io_make_tone_curve(const io_colour_space *space, int channel);

/* A new transform from 16-bit samples of a profile of 1, 3 or 4 colours to 16-bit sRGB; NULL if the
 * profile is damaged or of another kind. */
cmsHTRANSFORM io_make_srgb_transform(io_blob profile, int colours);

/* The matrix that takes a column of linear colours to other primaries, white to white. */
bool io_make_matrix(io_primaries from, io_primaries to, double matrix[3][3], sfu_error *error);

#endif
