#include "imageio/codecs/png_chunks.h"

static void blend_pixel(const io_frame *frame, const uint8_t *over, uint8_t *under) {
    size_t channels = (size_t)frame->channels, last = channels - 1;
    double top[4], bottom[4], opaque = io_samples[frame->sample].white;
    io_samples_load(frame->sample, over, top, channels);
    io_samples_load(frame->sample, under, bottom, channels);
    if (top[last] == 0)
        return;
    double showing = bottom[last] * (1 - top[last] / opaque);
    bottom[last] = top[last] + showing;
    for (size_t c = 0; c < last; c++)
        bottom[c] = (top[c] * top[last] + bottom[c] * showing) / bottom[last];
    io_samples_store(frame->sample, bottom, under, channels);
}

void io_png_draw(const io_frame *frame, const png_patch *patch, const uint8_t *pixels,
                 uint8_t *canvas) {
    size_t pixel = io_pixel_size(frame), row = io_row_size(frame), part = patch->rect.width * pixel;
    canvas += patch->rect.y * row + patch->rect.x * pixel;
    if (!patch->blend) {
        io_copy_strided(canvas, row, pixels, part, patch->rect.height, part);
        return;
    }
    for (int y = 0; y < patch->rect.height; y++)
        for (size_t at = 0; at < part; at += pixel)
            blend_pixel(frame, pixels + y * part + at, canvas + y * row + at);
}
