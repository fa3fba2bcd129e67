/* Arithmetic, borders, planes and windows. The build defines PRECISION and REAL_IS_<precision>. */
#define JOIN_(name, precision) name##_##precision
#define JOIN(name, precision) JOIN_(name, precision)
#define WITH_PRECISION(name) JOIN(name, PRECISION)

#if defined(REAL_IS_double)
typedef double real;
#define REAL(literal) literal
#define NUMBER(number) ((number).as_double)
#elif defined(REAL_IS_single)
typedef float real;
#define REAL(literal) literal##f
#define NUMBER(number) ((number).as_float)
#else
typedef i64 real;
#define NUMBER(number) ((i64)(number).as_float)
#endif

#define REAL_NAN ((real)float_of_bits(0x7FC00000u))
#define REAL_INFINITY ((real)float_of_bits(0x7F800000u))

/* Aligned, so that it is loaded and stored 16 bytes at a time. */
typedef struct __attribute__((aligned(16))) real4 {
    real at[4];
} real4;

/* The host keeps a launch under 2^31 threads. */
#define ITEM (BLOCK * (u32)THREADS + (u32)THREAD)

INLINE i32 lesser(i32 a, i32 b) {
    return a < b ? a : b;
}

INLINE i32 greater(i32 a, i32 b) {
    return a > b ? a : b;
}

INLINE i32 ceil_div(i32 count, i32 divisor) {
    return (i32)((u32)(count + divisor - 1) / (u32)divisor);
}

INLINE i32 modulo(i32 value, i32 period) {
    i32 rest = value % period;
    return rest < 0 ? rest + period : rest;
}

INLINE bool is_below(i32 index, i32 count) {
    return (u32)index < (u32)count;
}

/* Splits a flat index: returns `*index` modulo `count`, and divides `*index` by `count`. */
INLINE i32 next_coordinate(u32 *index, i32 count) {
    u32 rest = *index / (u32)count;
    i32 coordinate = (i32)(*index - rest * (u32)count);
    *index = rest;
    return coordinate;
}

/* ---- Borders ------------------------------------------------------------------------------- */

OUT_OF_LINE i32 border_index(i32 border, i32 index, i32 length, i32 first, i32 held) {
    if (border == GPU_RENORMALIZE || border == GPU_ZERO)
        return -1;
    i32 period = border == GPU_WRAP      ? length
                 : border == GPU_REFLECT ? 2 * length
                                         : greater(2 * length - 2, 1);
    i32 phase = modulo(border == GPU_WRAP ? index - first : index, period);
    if (border == GPU_WRAP)
        phase += first;
    else if (border == GPU_NEAREST)
        phase = lesser(greater(index, 0), length - 1);
    else if (phase >= length)
        phase = period - phase - (border == GPU_REFLECT ? 1 : 0);
    return is_below(phase - first, held) ? phase - first : -1;
}

/* Maps a row or column of the bordered image to one of the `held` that a view has from `first` on.
 * It is -1 where the border has no sample, or where the view lacks it. */
INLINE i32 held_index(i32 border, i32 index, i32 length, i32 first, i32 held) {
    return is_below(index - first, held) ? index - first
                                         : border_index(border, index, length, first, held);
}

/* ---- Planes -------------------------------------------------------------------------------- */

OUT_OF_LINE i32 repeated_index(i32 index, i32 count) {
    return modulo(index, count);
}

INLINE i32 axis_index(gpu_axis axis, i32 coordinate) {
    i32 index = coordinate - axis.first;
    if (axis.repeats && !is_below(index, axis.count))
        return repeated_index(index, axis.count);
    return lesser(greater(index, 0), axis.count - 1);
}

INLINE i64 plane_offset(const gpu_planes *planes, i32 plane, i32 column, i32 row) {
    return plane * planes->size + (i64)row * planes->pitch + column;
}

/* The offset of a pixel that the first plane holds. */
INLINE i64 offset_at(const gpu_planes *planes, i32 x, i32 y) {
    return plane_offset(planes, 0, x - planes->x.first, y - planes->y.first);
}

/* ---- Windows ------------------------------------------------------------------------------- */

/* How much of [start, start + length) lies inside [0, size). */
INLINE i32 overlap(i32 start, i32 length, i32 size) {
    return greater(lesser(start + length, size) - greater(start, 0), 0);
}

/* The number of samples that a mean at (x, y) divides by. */
INLINE i32 window_area(const gpu_window *window, const gpu_format *format, i32 x, i32 y) {
    if (format->border != GPU_RENORMALIZE)
        return window->width * window->height;
    return overlap(x - window->anchor_x, window->width, format->width) *
           overlap(y - window->anchor_y, window->height, format->height);
}

INLINE bool is_renormalized(const gpu_window *window, const gpu_format *format, i32 x, i32 y) {
    i32 left = x - window->anchor_x, top = y - window->anchor_y;
    return format->border == GPU_RENORMALIZE &&
           (left < 0 || top < 0 || left + window->width > format->width ||
            top + window->height > format->height);
}

INLINE i32 padded_taps(i32 taps) {
    return (taps + GPU_TAPS - 1) & ~(GPU_TAPS - 1);
}

/* Which kernel filters a plane. */
INLINE i32 plane_kernel(const gpu_window *window, const gpu_layout *layout, i32 colours,
                        i32 plane) {
    if (layout->coverage >= 0 && plane >= layout->coverage)
        return (plane - layout->coverage) / 2;
    i32 colour = layout->divisors >= 0 && plane >= colours ? plane - colours : plane;
    return lesser(colour < colours ? colour : 3, greater(window->kernels - 1, 0));
}

/* The weight of one kernel line that falls inside an axis of `size`, from its outward sums. */
INLINE real inside_line(GLOBAL const real *outward, i32 length, i32 anchor, i32 size, i32 at) {
    i32 last = lesser(anchor + size - 1 - at, length - 1);
    return outward[greater(anchor - at, 0)] + (last > anchor ? outward[last] : 0);
}

/* The sum of a kernel's weights that fall inside the image. */
OUT_OF_LINE real inside_weight(GLOBAL const real *table, const gpu_window *window,
                               const gpu_format *format, i32 which, i32 x, i32 y) {
    GLOBAL const real *outward = table + which * window->record_size + window->outward;
    i32 width = window->width, anchor_x = window->anchor_x, anchor_y = window->anchor_y;
    if (window->factored >> which & 1)
        return inside_line(outward, width, anchor_x, format->width, x) *
               inside_line(outward + width, window->height, anchor_y, format->height, y);
    i32 top = greater(anchor_y - y, 0);
    i32 bottom = lesser(anchor_y + format->height - 1 - y, window->height - 1);
    real sum = inside_line(outward + top * width, width, anchor_x, format->width, x);
    if (bottom > anchor_y)
        sum += inside_line(outward + bottom * width, width, anchor_x, format->width, x);
    return sum;
}
