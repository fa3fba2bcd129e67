/* Loads and stores of four adjacent 8-bit pixels with up to four channels. They move as 32-bit
 * words where they are packed and aligned, and byte by byte elsewhere, with the same result. */

/* Packed, the words hold the bytes as they lie in memory. Unpacked, each word holds one pixel. */
typedef struct pixel4 {
    u32 word[4];
} pixel4;

INLINE bool moves_in_words(GLOBAL const u8 *pixel, const gpu_view *view) {
    return view->is_packed && ((size_t)pixel & 3) == 0;
}

INLINE pixel4 pack_pixel4(pixel4 pixels, i32 channels) {
    u32 a = pixels.word[0], b = pixels.word[1], c = pixels.word[2], d = pixels.word[3];
    pixel4 one = {{a | b << 8 | c << 16 | d << 24, 0, 0, 0}};
    pixel4 two = {{a | b << 16, c | d << 16, 0, 0}};
    pixel4 three = {{a | b << 24, b >> 8 | c << 16, c >> 16 | d << 8, 0}};
    if (channels == 3)
        return three;
    if (channels == 4)
        return pixels;
    return channels == 1 ? one : two;
}

OUT_OF_LINE pixel4 gather_pixel4(GLOBAL const u8 *data, const gpu_view *view,
                                 const gpu_format *format, i32 x, i32 y) {
    pixel4 pixels = {{0, 0, 0, 0}};
    i32 row = held_row(view, format, y), columns[4];
    if (row < 0)
        return pixels;
    data += row * view->row_stride;
    UNROLL
    for (i32 i = 0; i < 4; i++)
        columns[i] = held_column(view, format, x + i);
    ROLLED
    for (i32 channel = view->channels - 1; channel >= 0; channel--) {
        GLOBAL const u8 *samples = data + channel_offset(view, channel);
        UNROLL
        for (i32 i = 0; i < 4; i++)
            pixels.word[i] = pixels.word[i] << 8 |
                             (columns[i] >= 0 ? samples[columns[i] * view->pixel_stride] : 0);
    }
    return pack_pixel4(pixels, view->channels);
}

/* The packed pixels from (x, y) of the bordered image. The loaded values are not used here, so the
 * loads of consecutive calls overlap. */
INLINE pixel4 load_pixel4(GLOBAL const u8 *data, const gpu_view *view, const gpu_format *format,
                          i32 x, i32 y) {
    i32 column = x - view->rect.x, row = y - view->rect.y;
    if (column >= 0 && column + 4 <= view->rect.width && is_below(row, view->rect.height)) {
        GLOBAL const u8 *pixel = data + row * view->row_stride + column * view->channels;
        if (moves_in_words(pixel, view)) {
            pixel4 packed = {{0, 0, 0, 0}};
            UNROLL
            for (i32 i = 0; i < 4; i++)
                if (i < view->channels)
                    packed.word[i] = ((GLOBAL const u32 *)pixel)[i];
            return packed;
        }
    }
    return gather_pixel4(data, view, format, x, y);
}

/* Gives each pixel a word of its own, with 0 for the channels that it lacks. */
INLINE pixel4 unpack_pixel4(pixel4 packed, i32 channels) {
    u32 a = packed.word[0], b = packed.word[1], c = packed.word[2];
    pixel4 one = {{a & 255, a >> 8 & 255, a >> 16 & 255, a >> 24}};
    pixel4 two = {{a & 0xFFFF, a >> 16, b & 0xFFFF, b >> 16}};
    pixel4 three = {
        {a & 0xFFFFFF, (a >> 24 | b << 8) & 0xFFFFFF, (b >> 16 | c << 16) & 0xFFFFFF, c >> 8}};
    if (channels == 3)
        return three;
    if (channels == 4)
        return packed;
    return channels == 1 ? one : two;
}

OUT_OF_LINE void scatter_pixel4(GLOBAL u8 *pixel, const gpu_view *destination, i32 count,
                                pixel4 pixels) {
    const gpu_view view = *destination;
    ROLLED
    for (i32 channel = 0; channel < view.channels; channel++) {
        GLOBAL u8 *sample = pixel + channel_offset(&view, channel);
        UNROLL
        for (i32 i = 0; i < 4; i++)
            if (i < count)
                sample[i * view.pixel_stride] = (u8)(pixels.word[i] >> 8 * channel);
    }
}

/* Stores unpacked pixels from (x, y), as far as the view reaches to the right and down. */
INLINE void store_pixel4(GLOBAL u8 *data, const gpu_view *view, i32 x, i32 y, pixel4 pixels) {
    i32 count = view->rect.x + view->rect.width - x;
    if (count <= 0 || y >= view->rect.y + view->rect.height)
        return;
    GLOBAL u8 *pixel = data + pixel_offset(view, x, y);
    if (count < 4 || !moves_in_words(pixel, view)) {
        scatter_pixel4(pixel, view, count, pixels);
        return;
    }
    pixel4 packed = pack_pixel4(pixels, view->channels);
    UNROLL
    for (i32 i = 0; i < 4; i++)
        if (i < view->channels)
            ((GLOBAL u32 *)pixel)[i] = packed.word[i];
}

/* Four adjacent columns of the bordered image. A thread that visits many rows of them checks their
 * place and alignment only once. */
typedef struct column4 {
    i32 x;
    i32 word_rows; /* the view's rows if they move in words, and otherwise 0 */
    bool is_empty; /* the border has no samples there */
} column4;

INLINE column4 empty_column4(void) {
    column4 columns = {0, 0, true};
    return columns;
}

INLINE column4 find_column4(GLOBAL const u8 *data, const gpu_view *view, const gpu_format *format,
                            i32 x) {
    i32 column = x - view->rect.x;
    bool in_words = column >= 0 && column + 4 <= view->rect.width &&
                    view->row_stride == ((i32)view->row_stride & ~3) &&
                    moves_in_words(data + column * view->channels, view);
    bool is_empty = (format->border == GPU_RENORMALIZE || format->border == GPU_ZERO) &&
                    (x + 4 <= 0 || x >= format->width);
    column4 columns = {x, in_words ? view->rect.height : 0, is_empty};
    return columns;
}

INLINE i64 column4_offset(const gpu_view *view, column4 columns, i32 row, i32 channels) {
    return (i64)row * (i32)view->row_stride + (columns.x - view->rect.x) * channels;
}

/* As load_pixel4 and store_pixel4. `channels` is the view's, and best a constant. */
INLINE pixel4 load_column4(GLOBAL const u8 *data, const gpu_view *view, const gpu_format *format,
                           column4 columns, i32 y, i32 channels) {
    pixel4 packed = {{0, 0, 0, 0}};
    i32 row = y - view->rect.y;
    if (!is_below(row, columns.word_rows))
        return columns.is_empty ? packed : gather_pixel4(data, view, format, columns.x, y);
    GLOBAL const u32 *words =
        (GLOBAL const u32 *)(data + column4_offset(view, columns, row, channels));
    UNROLL
    for (i32 i = 0; i < 4; i++)
        if (i < channels)
            packed.word[i] = words[i];
    return packed;
}

INLINE void store_column4(GLOBAL u8 *data, const gpu_view *view, column4 columns, i32 y,
                          i32 channels, pixel4 pixels) {
    i32 row = y - view->rect.y;
    if (!is_below(row, columns.word_rows)) {
        if (is_below(row, view->rect.height))
            scatter_pixel4(data + pixel_offset(view, columns.x, y), view,
                           view->rect.x + view->rect.width - columns.x, pixels);
        return;
    }
    GLOBAL u32 *words = (GLOBAL u32 *)(data + column4_offset(view, columns, row, channels));
    pixel4 packed = pack_pixel4(pixels, channels);
    UNROLL
    for (i32 i = 0; i < 4; i++)
        if (i < channels)
            words[i] = packed.word[i];
}

INLINE u32 byte_of(u32 word, i32 index) {
    return word >> 8 * index & 255;
}

/* Puts the byte in the mantissa of 2^23, and subtracts 2^23. A GPU's conversion is slower. */
INLINE float byte_as_float(u32 word, i32 index) {
    return float_of_bits(with_low_byte(0x4B000000u, word, index)) - 8388608.0f;
}
