#include "support/buffers.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "support/check.h"

layout layout_random(rng *r, int channels) {
    static const arrangement arrangements[] = {PACKED, PACKED, PACKED,      PACKED,
                                               PLANAR, PLANAR, PLANAR_ROWS, COLUMN_MAJOR};
    layout how = {RANDOM_PICK(r, arrangements), .order = SFU_ORDER_RGBA};
    if (random_one_in(r, 2))
        how.order = channels == 3 || channels == 4 ? (sfu_order)random_int(r, 0, 3)
                    : random_one_in(r, 2)          ? SFU_ORDER_ARGB
                                                   : SFU_ORDER_RGBA;
    if (random_one_in(r, channels == 3 ? 3 : 8))
        how.pixel_gap = random_one_in(r, 6) ? 2 : 1;
    how.row_gap = random_one_in(r, 2) ? random_int(r, 1, 9) : 0;
    how.flip_x = random_one_in(r, 10);
    how.flip_y = random_one_in(r, 5);
    how.flip_channels = random_one_in(r, 10);
    how.guard_start = random_one_in(r, 3);
    return how;
}

buffer buffer_create(const ref_picture *picture, layout how) {
    enum { X, Y, CHANNEL };
    static const int innermost_first[][3] = {[PACKED] = {CHANNEL, X, Y},
                                             [PLANAR] = {X, Y, CHANNEL},
                                             [PLANAR_ROWS] = {X, CHANNEL, Y},
                                             [COLUMN_MAJOR] = {CHANNEL, Y, X}};
    int counts[] = {picture->width, picture->height, picture->channels};
    int gaps[] = {how.pixel_gap, how.row_gap, 0};
    bool flips[] = {how.flip_x, how.flip_y, how.flip_channels};
    int64_t size = sfu_type_size(picture->type), strides[3], step = size, span = size, first = 0;
    for (int i = 0; i < 3; i++) {
        int axis = innermost_first[how.arrangement][i];
        step += gaps[axis] * size;
        strides[axis] = flips[axis] ? -step : step;
        first += flips[axis] ? step * (counts[axis] - 1) : 0;
        span += step * (counts[axis] - 1);
        step *= counts[axis];
    }
    /* Blue first takes three colours. */
    if (picture->channels == 3 && how.order == SFU_ORDER_ABGR)
        how.order = SFU_ORDER_ARGB;
    if (picture->channels == 3 && how.order == SFU_ORDER_BGRA && picture->alpha)
        how.order = SFU_ORDER_RGBA;
    buffer b = {.memory = guarded_create(span, !how.guard_start)};
    b.image = (sfu_image){.type = picture->type,
                          .width = picture->width,
                          .height = picture->height,
                          .channels = picture->channels,
                          .row_stride = strides[Y],
                          .pixel_stride = strides[X],
                          .channel_stride = strides[CHANNEL],
                          .order = how.order,
                          .alpha = picture->alpha,
                          .data = (char *)b.memory.data + first};
    if (picture->samples)
        image_write(&b.image, picture);
    return b;
}

/* The channel of a picture that is stored in this place of a pixel. */
static int channel_in(const sfu_image *image, int slot) {
    int channel = slot;
    if (image->order == SFU_ORDER_ARGB || image->order == SFU_ORDER_ABGR)
        channel = slot == 0 ? image->channels - 1 : slot - 1;
    if ((image->order == SFU_ORDER_BGRA || image->order == SFU_ORDER_ABGR) && channel < 3)
        channel = 2 - channel;
    return channel;
}

static void *sample_at(const sfu_image *image, int x, int y, int slot) {
    return (char *)image->data + y * image->row_stride + x * image->pixel_stride +
           slot * image->channel_stride;
}

void buffer_free(buffer *b) {
    const sfu_image *image = &b->image;
    size_t size = sfu_type_size(image->type);
    if (b->memory.size > size * image->width * image->height * image->channels) {
        for (int slot = 0; slot < image->channels; slot++)
            for (int y = 0; y < image->height; y++)
                for (int x = 0; x < image->width; x++)
                    memset(sample_at(image, x, y, slot), GUARDED_FILL, size);
        const unsigned char *bytes = b->memory.data;
        CHECK_THAT(memcmp(bytes, bytes + 1, b->memory.size - 1) == 0,
                   "a byte between the samples was written: %s", image_describe(image));
    }
    guarded_free(&b->memory);
}

/* For a value that an f16 holds. */
static uint16_t encode_half(double value) {
    double step = isfinite(value) ? ref_half_step(value) : 0;
    int magnitude = isnan(value)   ? 0x7E00
                    : isinf(value) ? 0x7C00
                                   : (ilogb(step) + 24) * 1024 + (int)(fabs(value) / step);
    return (signbit(value) ? 0x8000 : 0) | magnitude;
}

static double decode_half(uint16_t half) {
    int exponent = half >> 10 & 31, fraction = half & 1023;
    double magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                       : exponent == 0 ? ldexp(fraction, -24)
                                       : ldexp(1024 + fraction, exponent - 25);
    return half & 0x8000 ? -magnitude : magnitude;
}

void image_write(const sfu_image *image, const ref_picture *picture) {
    for (int slot = 0; slot < image->channels; slot++) {
        const double *value = picture->samples + channel_in(image, slot);
        for (int y = 0; y < image->height; y++)
            for (int x = 0; x < image->width; x++, value += image->channels) {
                void *sample = sample_at(image, x, y, slot);
                if (image->type == SFU_U8)
                    *(uint8_t *)sample = *value;
                else if (image->type == SFU_U16)
                    *(uint16_t *)sample = *value;
                else if (image->type == SFU_I16)
                    *(int16_t *)sample = *value;
                else if (image->type == SFU_F16)
                    *(uint16_t *)sample = encode_half(*value);
                else if (image->type == SFU_F32)
                    *(float *)sample = *value;
                else
                    *(double *)sample = *value;
            }
    }
}

ref_picture image_read(const sfu_image *image) {
    ref_picture picture =
        ref_picture_create(image->type, image->width, image->height, image->channels, image->alpha);
    for (int slot = 0; slot < image->channels; slot++) {
        double *value = picture.samples + channel_in(image, slot);
        for (int y = 0; y < image->height; y++)
            for (int x = 0; x < image->width; x++, value += image->channels) {
                const void *sample = sample_at(image, x, y, slot);
                *value = image->type == SFU_U8    ? *(const uint8_t *)sample
                         : image->type == SFU_U16 ? *(const uint16_t *)sample
                         : image->type == SFU_I16 ? *(const int16_t *)sample
                         : image->type == SFU_F16 ? decode_half(*(const uint16_t *)sample)
                         : image->type == SFU_F32 ? *(const float *)sample
                                                  : *(const double *)sample;
            }
    }
    return picture;
}

const char *image_describe(const sfu_image *image) {
    static const char *const types[] = {"?", "u8", "u16", "f32", "f64", "i16", "f16"};
    static const char *const orders[] = {"", " bgra", " argb", " abgr"};
    static const char *const alphas[] = {"", " straight", " premultiplied"};
    static _Thread_local char texts[4][128];
    static _Thread_local unsigned next;
    char *text = texts[next++ % COUNT_OF(texts)];
    int length =
        snprintf(text, sizeof texts[0], "%s %dx%dx%d%s%s", types[image->type], image->width,
                 image->height, image->channels, orders[image->order], alphas[image->alpha]);
    if (image->data)
        snprintf(text + length, sizeof texts[0] - length, " strides %lld,%lld,%lld",
                 (long long)image->row_stride, (long long)image->pixel_stride,
                 (long long)image->channel_stride);
    return text;
}
