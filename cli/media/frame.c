#include "media/frame.h"

#include <stdlib.h>

sfu_rect cli_plane_rect(sfu_rect area, sfu_point step) {
    int x = area.x / step.x, y = area.y / step.y;
    return (sfu_rect){x, y, (area.x + area.width + step.x - 1) / step.x - x,
                      (area.y + area.height + step.y - 1) / step.y - y};
}

static sfu_type type_of(int bits) {
    return bits == CLI_FLOAT_BITS ? SFU_F32 : bits > 8 ? SFU_U16 : SFU_U8;
}

cli_frame cli_frame_shape(const cli_layout *layout, sfu_size size) {
    cli_frame frame = {.layout = *layout, .size = size};
    for (int i = 0; i < cli_plane_count(layout); i++) {
        sfu_rect rect = cli_plane_rect(cli_frame_rect(&frame), cli_plane_step(layout, i));
        frame.planes[i] = sfu_image_packed(NULL, type_of(layout->bits), rect.width, rect.height, 1);
    }
    return frame;
}

bool cli_frame_reserve(cli_frame *frame, const cli_layout *layout, sfu_size size,
                       sfu_error *error) {
    cli_frame shape = cli_frame_shape(layout, size);
    int count = cli_plane_count(layout);
    size_t offsets[CLI_MOST_PLANES + 1] = {0};
    for (int i = 0; i < count; i++)
        offsets[i + 1] =
            offsets[i] + cli_row_bytes(&shape.planes[i]) * (size_t)shape.planes[i].height;
    if (!cli_buffer_reserve(&frame->memory, offsets[count], error))
        return false;
    for (int i = 0; i < count; i++)
        shape.planes[i].data = frame->memory.data + offsets[i];
    shape.memory = frame->memory;
    shape.extras = frame->extras;
    *frame = shape;
    return true;
}

sfu_image cli_frame_packed_shape(const cli_frame *frame) {
    const cli_layout *layout = &frame->layout;
    sfu_image shape = sfu_image_packed(NULL, type_of(layout->bits), frame->size.width,
                                       frame->size.height, cli_plane_count(layout));
    shape.alpha = layout->has_alpha ? layout->alpha : SFU_ALPHA_NONE;
    return shape;
}

cli_frame cli_frame_of_image(const sfu_image *image) {
    cli_frame frame = {.layout = {.model = image->channels < 3 ? CLI_GREY : CLI_RGB,
                                  .bits = 8 * (int)sfu_type_size(image->type),
                                  .alpha = (sfu_alpha)image->alpha,
                                  .has_alpha = image->channels % 2 == 0},
                       .size = {image->width, image->height}};
    for (int i = 0; i < image->channels; i++) {
        frame.planes[i] = *image;
        frame.planes[i].channels = 1;
        frame.planes[i].alpha = SFU_ALPHA_NONE;
        frame.planes[i].data = (char *)image->data + i * image->channel_stride;
    }
    return frame;
}

static sfu_image turn_plane(const sfu_image *stored, cli_turn turn) {
    sfu_image plane = *stored;
    if (turn.transpose) {
        plane.width = stored->height;
        plane.height = stored->width;
        plane.pixel_stride = stored->row_stride;
        plane.row_stride = stored->pixel_stride;
    }
    if (turn.flip_x) {
        plane.data = (char *)plane.data + (plane.width - 1) * plane.pixel_stride;
        plane.pixel_stride = -plane.pixel_stride;
    }
    if (turn.flip_y) {
        plane.data = (char *)plane.data + (plane.height - 1) * plane.row_stride;
        plane.row_stride = -plane.row_stride;
    }
    return plane;
}

cli_frame cli_frame_turn(const cli_frame *frame, cli_turn turn) {
    const cli_layout *stored = &frame->layout;
    cli_frame view = {.layout = *stored};
    for (int i = 0; i < cli_plane_count(stored); i++)
        view.planes[i] = turn_plane(&frame->planes[i], turn);
    view.size = (sfu_size){view.planes[0].width, view.planes[0].height};
    if (turn.transpose)
        view.layout.subsampling = (sfu_point){stored->subsampling.y, stored->subsampling.x};
    /* A flip moves a cosited sample onto the last of its pixels, for which the middle stands in. */
    view.layout.cosited_x =
        !turn.flip_x && (turn.transpose ? stored->cosited_y : stored->cosited_x);
    view.layout.cosited_y =
        !turn.flip_y && (turn.transpose ? stored->cosited_x : stored->cosited_y);
    return view;
}

void cli_frame_swap_pixels(cli_frame *a, cli_frame *b) {
    cli_frame old_a = *a, old_b = *b;
    *a = old_b;
    *b = old_a;
    a->extras = old_a.extras;
    b->extras = old_b.extras;
}

bool cli_frame_is_opaque(const cli_frame *frame) {
    if (!frame->layout.has_alpha)
        return true;
    const sfu_image *alpha = &frame->planes[cli_colour_count(&frame->layout)];
    /* Lossy codecs leave opaque pixels a level or two of 255 short. */
    int least = 253 << (frame->layout.bits - 8);
    for (int y = 0; y < alpha->height; y++) {
        const char *sample = (const char *)alpha->data + y * alpha->row_stride;
        for (int x = 0; x < alpha->width; x++, sample += alpha->pixel_stride)
            if ((alpha->type == SFU_U8 ? *(const uint8_t *)sample : *(const uint16_t *)sample) <
                least)
                return false;
    }
    return true;
}

void cli_frame_drop_extras(cli_frame *frame) {
    if (frame->extras)
        frame->extras->free(frame->extras);
    frame->extras = NULL;
}

void cli_frame_free(cli_frame *frame) {
    cli_frame_drop_extras(frame);
    free(frame->memory.data);
}
