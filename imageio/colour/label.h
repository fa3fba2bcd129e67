/* A frame's colour space on its way in and out: what the source's label says, and what the output
 * is then labelled as or converted to. */
#ifndef IO_COLOUR_LABEL_H
#define IO_COLOUR_LABEL_H

#include "imageio/convert.h"
#include "imageio/sink.h"
#include "imageio/write_options.h"

/* A decoder states a frame's space where the file gives it in numbers. For the other frames, this
 * finds it in the ICC profile, in EXIF, or in the first frame of an animation. */
void io_read_labels(io_source *source);

/* Sets the two spaces of a conversion whose types and colours are chosen. The output keeps the
 * original's space if its format can state that; if not, the sink's notice says what was done. */
void io_choose_space(io_sink *sink, const io_frame *original, const io_write_options *options,
                     io_conversion *conversion);

/* Gives the sink's frame its space, and whichever profile or chunks are needed to state it. */
bool io_write_label(io_sink *sink, const io_frame *original, const io_conversion *conversion,
                    sfu_error *error);

#endif
