#include "imageio/stacks.h"

double io_frames_along(const io_frame_axes *axes) {
    double frames = 1;
    for (int i = 0; i < axes->count; i++)
        frames *= axes->lengths[i];
    return frames;
}

int io_slowest_long_axis(const io_frame_axes *axes) {
    for (int i = 0; i < axes->count; i++)
        if (axes->lengths[i] > 1)
            return i;
    return -1;
}

int io_named_frame_axes(io_axes given) {
    return given.names ? (int)strcspn(given.names, "y") : given.guess == IO_THREE_ARE_ZYX;
}

int io_named_z(io_axes given, const io_frame_axes *axes) {
    if (!io_axes_name_z(given))
        return -1;
    int named = io_named_frame_axes(given), long_count = 0, long_axes[IO_MOST_FRAME_AXES];
    int place = given.names ? (int)strcspn(given.names, "z") : 0;
    for (int i = 0; i < axes->count; i++)
        if (axes->lengths[i] > 1)
            long_axes[long_count++] = i;
    return named == axes->count                   ? place
           : named == long_count && place < named ? long_axes[place]
                                                  : -1;
}

const io_stack *io_stack_at(const io_source *source, int index) {
    bool exists = (size_t)index < source->stacks.size / sizeof(io_stack);
    return exists ? (const io_stack *)source->stacks.data + index : NULL;
}

int io_stacked_frames(const io_source *source) {
    int count = (int)(source->stacks.size / sizeof(io_stack));
    const io_stack *last = count ? io_stack_at(source, count - 1) : NULL;
    return last ? last->first + last->frames : 0;
}

static bool are_alike(const io_frame *a, const io_frame *b) {
    return a->width == b->width && a->height == b->height && a->channels == b->channels &&
           a->sample == b->sample && a->alpha == b->alpha && a->model == b->model &&
           a->orientation == b->orientation;
}

io_frame_axes io_array_axes(const io_source *source) {
    enum { MOST_AXES = 3 }; /* as many as --axes can name */
    const io_frame_axes none = {.z = -1};
    const io_stack *stack = source ? io_stack_at(source, 0) : NULL;
    if (!stack || stack->frames != source->frame_count)
        return none;
    for (int i = 1; i < source->frame_count; i++)
        if (!are_alike(&source->frames[0], &source->frames[i]))
            return none;
    io_frame_axes axes = none;
    for (int i = 0; i < stack->axes.count; i++)
        if (stack->axes.lengths[i] > 1)
            axes.lengths[axes.count++] = stack->axes.lengths[i];
    return axes.count <= MOST_AXES ? axes : (io_frame_axes){1, -1, {stack->frames}};
}

bool io_add_stack(io_source *source, const io_frame_axes *axes, sfu_error *error) {
    io_stack stack = {io_stacked_frames(source), (int)io_frames_along(axes), 1, 1, *axes};
    if (axes->z >= 0) {
        stack.slices = (int)axes->lengths[axes->z];
        for (int i = axes->z + 1; i < axes->count; i++)
            stack.step *= (int)axes->lengths[i];
    }
    return io_blob_append(&source->stacks, &stack, sizeof stack, error);
}
