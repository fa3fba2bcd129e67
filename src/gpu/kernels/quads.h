/* Four 8-bit pixels side by side, of up to four channels: the way in and out of the fused kernels.
 * They move as whole words where they are packed and aligned, and byte by byte elsewhere, so every
 * layout gives the same result. */

/* The bytes of packed pixels, one word for each channel; or, once spread, one for each pixel. */
typedef struct quad {
    u32 word[4];
} quad;

INLINE bool moves_in_words(GLOBAL const u8 *pixel, const gpu_view *view) {
    return view->is_packed && ((size_t)pixel & 3) == 0;
}

OUT_OF_LINE quad gather_quad(GLOBAL const u8 *data, const gpu_view *view,
                             const gpu_picture *picture, i32 x, i32 y) {
    u64 low = 0, high = 0;
    i32 row = held_row(view, picture, y);
    ROLLED
    for (i32 i = 3; i >= 0 && row >= 0; i--) {
        i32 column = held_column(view, picture, x + i), bits = 8 * view->channels;
        i64 offset = row * view->row_stride + column * view->pixel_stride;
        u32 pixel = 0;
        UNROLL
        for (i32 channel = 0; channel < 4; channel++)
            if (channel < view->channels && column >= 0)
                pixel |= (u32)data[offset + channel_offset(view, channel)] << 8 * channel;
        high = high << bits | low >> (64 - bits);
        low = low << bits | pixel;
    }
    quad packed = {{(u32)low, (u32)(low >> 32), (u32)high, (u32)(high >> 32)}};
    return packed;
}

/* The packed pixels from (x, y) of the endless bordered image. Nothing here waits for the loads, so
 * several calls in a row are in flight together. */
INLINE quad load_quad(GLOBAL const u8 *data, const gpu_view *view, const gpu_picture *picture,
                      i32 x, i32 y) {
    i32 column = x - view->rect.x, row = y - view->rect.y;
    if (column >= 0 && column + 4 <= view->rect.width && is_below(row, view->rect.height)) {
        GLOBAL const u8 *pixel = data + row * view->row_stride + column * view->channels;
        if (moves_in_words(pixel, view)) {
            quad packed = {{0, 0, 0, 0}};
            UNROLL
            for (i32 i = 0; i < 4; i++)
                if (i < view->channels)
                    packed.word[i] = ((GLOBAL const u32 *)pixel)[i];
            return packed;
        }
    }
    return gather_quad(data, view, picture, x, y);
}

/* Gives each pixel a word of its own, with 0 for the channels that it lacks. */
INLINE quad spread_quad(quad packed, i32 channels) {
    u32 a = packed.word[0], b = packed.word[1], c = packed.word[2];
    quad one = {{a & 255, a >> 8 & 255, a >> 16 & 255, a >> 24}};
    quad two = {{a & 0xFFFF, a >> 16, b & 0xFFFF, b >> 16}};
    quad three = {
        {a & 0xFFFFFF, (a >> 24 | b << 8) & 0xFFFFFF, (b >> 16 | c << 16) & 0xFFFFFF, c >> 8}};
    if (channels == 3)
        return three;
    if (channels == 4)
        return packed;
    return channels == 1 ? one : two;
}

OUT_OF_LINE void scatter_quad(GLOBAL u8 *pixel, const gpu_view *view, i32 count, quad pixels) {
    ROLLED
    for (i32 channel = 0; channel < view->channels; channel++) {
        GLOBAL u8 *sample = pixel + channel_offset(view, channel);
        UNROLL
        for (i32 i = 0; i < 4; i++)
            if (i < count)
                sample[i * view->pixel_stride] = (u8)(pixels.word[i] >> 8 * channel);
    }
}

/* Stores spread pixels from (x, y), as far as the view reaches to the right and down. */
INLINE void store_quad(GLOBAL u8 *data, const gpu_view *view, i32 x, i32 y, quad pixels) {
    i32 count = view->rect.x + view->rect.width - x;
    if (count <= 0 || y >= view->rect.y + view->rect.height)
        return;
    GLOBAL u8 *pixel = data + pixel_offset(view, x, y);
    if (count < 4 || view->channels == 2 || !moves_in_words(pixel, view)) {
        scatter_quad(pixel, view, count, pixels);
        return;
    }
    GLOBAL u32 *words = (GLOBAL u32 *)pixel;
    u32 a = pixels.word[0], b = pixels.word[1], c = pixels.word[2], d = pixels.word[3];
    if (view->channels == 3) {
        words[0] = a | b << 24;
        words[1] = b >> 8 | c << 16;
        words[2] = c >> 16 | d << 8;
    } else if (view->channels == 1) {
        words[0] = a | b << 8 | c << 16 | d << 24;
    } else {
        UNROLL
        for (i32 i = 0; i < 4; i++)
            words[i] = pixels.word[i];
    }
}

INLINE u32 byte_of(u32 word, i32 index) {
    return word >> 8 * index & 255;
}

/* Two full-rate instructions, where a conversion runs at an eighth of the rate. */
INLINE float byte_as_float(u32 word, i32 index) {
    return float_of_bits(0x4B000000u | byte_of(word, index)) - 8388608.0f;
}
