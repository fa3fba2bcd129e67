/* A frame as a list of planes: grey, R G B or Y U V, and then alpha if there is any. */
#ifndef CLI_MEDIA_FRAME_H
#define CLI_MEDIA_FRAME_H

#include "media/system.h"

enum { CLI_MOST_PLANES = 4, CLI_FLOAT_BITS = 32 };

typedef enum cli_model { CLI_GREY, CLI_RGB, CLI_YUV } cli_model;

/* The shares of red and blue in luma, known as Kr and Kb. */
typedef struct cli_matrix {
    float red, blue;
} cli_matrix;

#define CLI_BT601 ((cli_matrix){0.299f, 0.114f})
#define CLI_BT709 ((cli_matrix){0.2126f, 0.0722f})

/* What a frame's samples mean. */
typedef struct cli_layout {
    cli_model model;
    /* From 8 to 16, or CLI_FLOAT_BITS. In floats, black and neutral chroma are 0, and white 1. */
    int bits;
    sfu_alpha alpha; /* how the filters take the alpha plane */
    bool has_alpha;

    /* The rest is for YUV. */
    bool full_range; /* otherwise, 8-bit luma spans 16 to 235 */
    cli_matrix matrix;
    sfu_point subsampling;     /* the pixels that share a chroma sample: 2 by 2 in 4:2:0 */
    bool cosited_x, cosited_y; /* that sample lies on the first of them, and not in their middle */
} cli_layout;

/* What a source sends along with a frame for its sink, such as the frame's time and sound. */
typedef struct cli_frame_extras cli_frame_extras;
struct cli_frame_extras {
    void (*free)(cli_frame_extras *extras);
};

/* Start it zeroed. A frame without `memory` is a view of another's pixels, with any strides. */
typedef struct cli_frame {
    cli_layout layout;
    sfu_size size;
    sfu_image planes[CLI_MOST_PLANES];
    cli_buffer memory;
    cli_frame_extras *extras; /* or NULL */
} cli_frame;

/* What turns a stored picture upright: first the transposition, then the flips. */
typedef struct cli_turn {
    bool transpose, flip_x, flip_y;
} cli_turn;

static inline int cli_colour_count(const cli_layout *layout) {
    return layout->model == CLI_GREY ? 1 : 3;
}

static inline int cli_plane_count(const cli_layout *layout) {
    return cli_colour_count(layout) + layout->has_alpha;
}

static inline bool cli_is_chroma(const cli_layout *layout, int plane) {
    return layout->model == CLI_YUV && (plane == 1 || plane == 2);
}

/* The pixels that share one sample of a plane. */
static inline sfu_point cli_plane_step(const cli_layout *layout, int plane) {
    return cli_is_chroma(layout, plane) ? layout->subsampling : (sfu_point){1, 1};
}

/* The samples of a plane with that step that touch the pixels of `area`. */
sfu_rect cli_plane_rect(sfu_rect area, sfu_point step);

static inline sfu_rect cli_frame_rect(const cli_frame *frame) {
    return (sfu_rect){0, 0, frame->size.width, frame->size.height};
}

/* A view whose planes have their shapes, without gaps, but no data yet. */
cli_frame cli_frame_shape(const cli_layout *layout, sfu_size size);

/* Gives the frame planes of its own, without gaps. It keeps its extras, but not its pixels. */
bool cli_frame_reserve(cli_frame *frame, const cli_layout *layout, sfu_size size, sfu_error *error);

/* The shape of packed grey or RGB pixels, of 8 or 16 bits, that can hold the frame. */
sfu_image cli_frame_packed_shape(const cli_frame *frame);

/* A view of an image of 1 to 4 channels of 8 or 16 bits, in which an even channel is alpha. */
cli_frame cli_frame_of_image(const sfu_image *image);

/* A view that shows a stored frame upright. */
cli_frame cli_frame_turn(const cli_frame *frame, cli_turn turn);

/* Each frame keeps its extras. */
void cli_frame_swap_pixels(cli_frame *a, cli_frame *b);

bool cli_frame_is_opaque(const cli_frame *frame);

void cli_frame_drop_extras(cli_frame *frame);
void cli_frame_free(cli_frame *frame);

#endif
