/* Which of a file's frames are the slices of a volume. */
#ifndef IO_STACKS_H
#define IO_STACKS_H

#include <string.h>

#include "imageio/source.h"

static inline bool io_axes_name_z(io_axes axes) {
    return axes.names ? strchr(axes.names, 'z') != NULL : axes.guess == IO_THREE_ARE_ZYX;
}

double io_frames_along(const io_frame_axes *axes);

/* The slowest axis that is longer than 1, or -1. */
int io_slowest_long_axis(const io_frame_axes *axes);

/* How many of the user's names are for axes of frames: 2 for "tzyx". */
int io_named_frame_axes(io_axes given);

/* The axis that the user calls z. It is -1 unless there is a name for each axis, or for each that
 * is longer than 1. */
int io_named_z(io_axes given, const io_frame_axes *axes);

/* Makes a stack of the frames that follow the source's last one. They must have been added. */
bool io_add_stack(io_source *source, const io_frame_axes *axes, sfu_error *error);

/* The frames that the source's stacks hold so far. */
int io_stacked_frames(const io_source *source);

/* The axes along which an array format should lay out the source's frames: those that
 * are longer than 1. There are none unless the frames are alike and form one stack. `source` may be
 * NULL. */
io_frame_axes io_array_axes(const io_source *source);

/* NULL past the last. */
const io_stack *io_stack_at(const io_source *source, int index);

#endif
