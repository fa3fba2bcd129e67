/* Single pixels of any type and layout. Colours stay on the samples' own scale, in linear light
 * too; alpha runs from 0 to 1. */

INLINE i64 channel_offset(const gpu_view *view, i32 channel) {
    if ((view->order == GPU_BGRA || view->order == GPU_ABGR) && channel < 3)
        channel = 2 - channel;
    if (view->order == GPU_ARGB || view->order == GPU_ABGR)
        channel = channel + 1 == view->channels ? 0 : channel + 1;
    return channel * view->channel_stride;
}

/* For a pixel that the view holds. */
INLINE i64 pixel_offset(const gpu_view *view, i32 x, i32 y) {
    return (y - view->rect.y) * view->row_stride + (x - view->rect.x) * view->pixel_stride;
}

INLINE i32 held_column(const gpu_view *view, const gpu_format *format, i32 x) {
    return held_index(format->border, x, format->width, view->rect.x, view->rect.width);
}

INLINE i32 held_row(const gpu_view *view, const gpu_format *format, i32 y) {
    return held_index(format->border, y, format->height, view->rect.y, view->rect.height);
}

/* Finds a pixel of the bordered image. False if there is none. */
INLINE bool find_pixel(const gpu_view *view, const gpu_format *format, i32 x, i32 y, i64 *offset) {
    i32 column = held_column(view, format, x), row = held_row(view, format, y);
    *offset = row * view->row_stride + column * view->pixel_stride;
    return column >= 0 && row >= 0;
}

/* The pixel of `rect` that this thread serves. False if there is none. */
INLINE bool thread_pixel(gpu_rect rect, i32 *x, i32 *y) {
    u32 item = ITEM;
    *x = rect.x + next_coordinate(&item, rect.width);
    *y = rect.y + (i32)item;
    return item < (u32)rect.height;
}

INLINE gpu_rect planes_rect(const gpu_planes *planes) {
    gpu_rect rect = {planes->x.first, planes->y.first, planes->x.count, planes->y.count};
    return rect;
}

/* Half precision, as in base/half.h. OpenCL and CUDA have no spelling for it in common. */
INLINE float float_of_half(u32 bits) {
    u32 magnitude = bits & 0x7FFF;
    u32 widened = magnitude >= 0x7C00 ? magnitude << 13 | 0x7F800000
                  : magnitude < 0x400 ? bits_of_float((float)magnitude * 0x1p-24f)
                                      : (magnitude << 13) + (112 << 23);
    return float_of_bits(widened | (bits & 0x8000) << 16);
}

INLINE u32 half_of_float(float value) {
    u32 sign = bits_of_float(value) >> 16 & 0x8000, magnitude = bits_of_float(value) & 0x7FFFFFFF;
    if (magnitude >= 0x47800000)
        return sign | (magnitude > 0x7F800000 ? 0x7E00 : 0x7C00);
    if (magnitude < 0x38800000)
        return sign | (bits_of_float(float_of_bits(magnitude) + 0.5f) - 0x3F000000);
    return sign | (magnitude - (112 << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
}

INLINE real load_sample(GLOBAL const u8 *pixel, const gpu_view *view, i32 channel) {
    GLOBAL const u8 *sample = pixel + channel_offset(view, channel);
    if (view->type == GPU_U8)
        return (real)*sample;
    if (view->type == GPU_U16)
        return (real)(*(GLOBAL const u16 *)sample);
    if (view->type == GPU_I16)
        return (real)(*(GLOBAL const short *)sample);
    if (view->type == GPU_F16)
        return (real)float_of_half(*(GLOBAL const u16 *)sample);
#ifdef REAL_IS_double
    if (view->type == GPU_F64)
        return *(GLOBAL const double *)sample;
#endif
    return (real)(*(GLOBAL const float *)sample);
}

#ifndef REAL_IS_integer

/* Rounds to nearest with halves up, and clamps. NaN becomes 0. It adds slightly less than 0.5,
 * since adding 0.5 to the number just below 0.5 would round up to 1. */
INLINE u32 round_sample(real value, real largest) {
    real nearly_half = sizeof(real) == 4 ? REAL(0.49999997) : REAL(0.49999999999999994);
    return (u32)fmin(fmax(value + nearly_half, REAL(0.0)), largest);
}

INLINE i32 round_signed_sample(real value) {
    real clamped = value != value ? 0 : fmin(fmax(value, REAL(-32768.0)), REAL(32767.0));
    real below = floor(clamped);
    return (i32)below + (clamped - below >= REAL(0.5) ? 1 : 0);
}

INLINE void store_sample(GLOBAL u8 *pixel, const gpu_view *view, i32 channel, real value) {
    GLOBAL u8 *sample = pixel + channel_offset(view, channel);
    if (view->type == GPU_U8)
        *sample = (u8)round_sample(value, 255);
    else if (view->type == GPU_U16)
        *(GLOBAL u16 *)sample = (u16)round_sample(value, 65535);
    else if (view->type == GPU_I16)
        *(GLOBAL u16 *)sample = (u16)round_signed_sample(value);
    else if (view->type == GPU_F16)
        *(GLOBAL u16 *)sample = (u16)half_of_float((float)value);
#ifdef REAL_IS_double
    else if (view->type == GPU_F64)
        *(GLOBAL double *)sample = value;
#endif
    else
        *(GLOBAL float *)sample = (float)value;
}

/* Between samples of one type, the bits are kept. */
INLINE void copy_pixel(GLOBAL const u8 *from, const gpu_view *source, GLOBAL u8 *to,
                       const gpu_view *destination) {
    ROLLED
    for (i32 channel = 0; channel < source->channels; channel++) {
        GLOBAL const u8 *in = from + channel_offset(source, channel);
        GLOBAL u8 *out = to + channel_offset(destination, channel);
        if (source->type != destination->type)
            store_sample(to, destination, channel, load_sample(from, source, channel));
        else if (source->sample_size == 1)
            *out = *in;
        else if (source->sample_size == 2)
            *(GLOBAL u16 *)out = *(GLOBAL const u16 *)in;
        else if (source->sample_size == 4)
            *(GLOBAL u32 *)out = *(GLOBAL const u32 *)in;
        else
            *(GLOBAL u64 *)out = *(GLOBAL const u64 *)in;
    }
}

INLINE bool is_nan(real value) {
    return value != value;
}

INLINE bool is_finite(real value) {
    return fabs(value) < REAL_INFINITY;
}

/* A sample, or NaN if it is a colour that equals nodata. */
INLINE real load_or_nan(GLOBAL const u8 *pixel, const gpu_view *view, const gpu_format *format,
                        i32 channel) {
    real value = load_sample(pixel, view, channel);
    real nodata = view->type == GPU_F32 ? format->nodata.as_float : NUMBER(format->nodata);
    return format->has_nodata && channel < format->colours && value == nodata ? REAL_NAN : value;
}

/* Whether any sample is missing. The colours of a pixel with alpha 0 are ignored. */
INLINE bool has_nan(GLOBAL const u8 *pixel, const gpu_view *view, const gpu_format *format) {
    if (format->alpha != GPU_NO_ALPHA && load_sample(pixel, view, format->colours) == 0)
        return false;
    bool found = false;
    ROLLED
    for (i32 channel = 0; channel < view->channels; channel++)
        found = found || is_nan(load_or_nan(pixel, view, format, channel));
    return found;
}

/* For a positive base. */
OUT_OF_LINE real power(real base, real exponent) {
    return exp2(log2(base) * exponent);
}

INLINE real decode_srgb(real value, real white) {
    if (value <= REAL(0.04045) * white)
        return value * (1 / REAL(12.92));
    return white * power((value / white + REAL(0.055)) * (1 / REAL(1.055)), REAL(2.4));
}

INLINE real encode_srgb(real value, real white) {
    if (value <= REAL(0.0031308) * white)
        return value * REAL(12.92);
    return white * (REAL(1.055) * power(value / white, 1 / REAL(2.4)) - REAL(0.055));
}

INLINE real load_alpha(GLOBAL const u8 *pixel, const gpu_view *view, const gpu_format *format) {
    if (format->alpha == GPU_NO_ALPHA)
        return 1;
    return load_sample(pixel, view, format->colours) / NUMBER(format->white);
}

/* A mask's sample as a share from 0 to 1. NaN counts as a sample of 0. */
INLINE real load_share(GLOBAL const u8 *pixel, const gpu_mask *mask, const gpu_format *format) {
    real sample = load_sample(pixel, &mask->view, 0), white = NUMBER(mask->white);
#if HAS_DOUBLE && !defined(REAL_IS_double)
    /* Single precision may weigh by a mask of doubles. */
    if (mask->view.type == GPU_F64)
        sample = (real)(*(GLOBAL const double *)pixel);
#endif
    sample = fmax(sample, REAL(0.0));
    if (format->inverts_mask)
        sample = fmax(white - sample, REAL(0.0));
    return sample >= white ? 1 : sample / white;
}

/* A straight (not premultiplied) colour, still encoded. */
INLINE real load_stored_colour(GLOBAL const u8 *pixel, const gpu_view *view,
                               const gpu_format *format, i32 colour, real alpha) {
    real value = load_or_nan(pixel, view, format, colour);
    if (format->alpha == GPU_PREMULTIPLIED)
        value = alpha == 0 ? 0 : value / alpha;
    return value;
}

/* A straight colour, decoded if the light is linear. */
INLINE real load_colour(GLOBAL const u8 *pixel, const gpu_view *view, const gpu_format *format,
                        i32 colour, real alpha) {
    real value = load_stored_colour(pixel, view, format, colour, alpha);
    return format->linear ? decode_srgb(value, NUMBER(format->white)) : value;
}

/* The same for a linear operation, which may keep colours premultiplied. */
INLINE real load_linear_colour(GLOBAL const u8 *pixel, const gpu_view *view,
                               const gpu_format *format, bool keeps_premultiplied, i32 colour,
                               real alpha) {
    if (!keeps_premultiplied)
        return load_colour(pixel, view, format, colour, alpha);
    real value = load_or_nan(pixel, view, format, colour);
    return alpha == 0 && !is_finite(value) ? 0 : value;
}

/* Alpha 0 gives 0, even if the colour is not finite. */
INLINE real premultiply(real colour, real alpha) {
    return alpha == 0 ? 0 : colour * alpha;
}

/* One sample of a plane that lies over the image, at a place where the border has a pixel. */
INLINE real load_plane(GLOBAL const u8 *data, const gpu_view *view, const gpu_format *format, i32 x,
                       i32 y) {
    i64 offset;
    find_pixel(view, format, x, y, &offset);
    return load_sample(data + offset, view, 0);
}

INLINE real stored_alpha(const gpu_format *format, real alpha) {
    return alpha * NUMBER(format->white) + NUMBER(format->rounding_bias);
}

/* Whether this alpha is 0 once it is stored. */
INLINE bool is_invisible(const gpu_view *view, const gpu_format *format, real alpha) {
    if (view->type == GPU_F16)
        return fabs(alpha) <= REAL(0x1p-25);
    return view->is_float ? alpha == 0 : !(stored_alpha(format, alpha) >= REAL(0.5));
}

/* What an integer type would clamp, before it is premultiplied or mixed. NaN stays. */
INLINE real clamp_to_type(const gpu_view *view, const gpu_format *format, real value) {
    if (view->type == GPU_I16 && value < -32768)
        return -32768;
    return !view->is_float && value > NUMBER(format->white) ? NUMBER(format->white) : value;
}

/* The reverse of load_colour. The offset is added to the straight, encoded colour. NaN is stored
 * as nodata, and a colour that would round to nodata as the next value. */
INLINE void store_colour(GLOBAL u8 *pixel, const gpu_view *view, const gpu_format *format,
                         i32 colour, real value, real offset, real alpha) {
    real white = NUMBER(format->white);
    if (format->linear)
        value = encode_srgb(value, white);
    value += offset;
    if (format->alpha == GPU_PREMULTIPLIED)
        value = premultiply(clamp_to_type(view, format, value), alpha);
    value += NUMBER(format->rounding_bias);
    if (format->has_nodata && value >= NUMBER(format->low) && value <= NUMBER(format->high))
        value = NUMBER(format->next);
    else if (format->has_nodata && is_nan(value))
        value = NUMBER(format->mark);
    store_sample(pixel, view, colour, value);
}

/* The same, but stores 0 where the stored alpha is 0. */
INLINE void store_visible_colour(GLOBAL u8 *pixel, const gpu_view *view, const gpu_format *format,
                                 i32 colour, real value, real offset, real alpha) {
    if (is_invisible(view, format, alpha))
        store_sample(pixel, view, colour, 0);
    else
        store_colour(pixel, view, format, colour, value, offset, alpha);
}

/* The reverse of load_linear_colour. */
INLINE void store_linear_colour(GLOBAL u8 *pixel, const gpu_view *view, const gpu_format *format,
                                bool keeps_premultiplied, i32 colour, real value, real offset,
                                real alpha) {
    if (keeps_premultiplied)
        offset = is_finite(alpha) ? offset * alpha : 0;
    store_visible_colour(pixel, view, format, colour, value, offset,
                         keeps_premultiplied ? 1 : alpha);
}

INLINE void store_alpha(GLOBAL u8 *pixel, const gpu_view *view, const gpu_format *format,
                        real alpha) {
    if (format->alpha != GPU_NO_ALPHA)
        store_sample(pixel, view, format->colours, stored_alpha(format, alpha));
}

/* For `nan preserve`, after a pixel is stored: marks the samples that are missing in the source. */
INLINE void preserve_missing(GLOBAL const u8 *in, const gpu_view *source, GLOBAL u8 *out,
                             const gpu_view *destination, const gpu_format *format) {
    ROLLED
    for (i32 c = 0; format->preserve_nan && c < source->channels; c++)
        if (is_nan(load_or_nan(in, source, format, c)))
            store_sample(out, destination, c,
                         format->has_nodata && c < format->colours ? NUMBER(format->mark)
                                                                   : REAL_NAN);
}

#endif
