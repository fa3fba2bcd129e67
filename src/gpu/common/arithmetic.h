/* Arithmetic, borders, planes and windows. The build defines PRECISION and REAL_IS_<precision>. */
#define JOIN_(name, precision) name##_##precision
#define JOIN(name, precision) JOIN_(name, precision)
#define WITH_PRECISION(name) JOIN(name, PRECISION)

#if defined(REAL_IS_double)
typedef double real;
#define REAL(literal) literal
#define NUMBER(number) ((number).wide)
#elif defined(REAL_IS_single)
typedef float real;
#define REAL(literal) literal##f
#define NUMBER(number) ((number).narrow)
#else
typedef i64 real;
#define NUMBER(number) ((i64)(number).narrow)
#endif

#define REAL_NAN ((real)float_of_bits(0x7FC00000u))
#define REAL_INFINITY ((real)float_of_bits(0x7F800000u))

/* Moves in 16-byte words. */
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

/* Takes the fastest-running coordinate off a flat index. */
INLINE i32 take(u32 *index, i32 count) {
    u32 rest = *index / (u32)count;
    i32 coordinate = (i32)(*index - rest * (u32)count);
    *index = rest;
    return coordinate;
}

/* ---- Borders ------------------------------------------------------------------------------- */

OUT_OF_LINE i32 folded_index(i32 border, i32 index, i32 length, i32 first, i32 held) {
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

/* Which of a view's `held` rows or columns stands for one of the endless bordered image. It is -1
 * where the border has none, and where a tile overhangs what the view holds. */
INLINE i32 held_index(i32 border, i32 index, i32 length, i32 first, i32 held) {
    return is_below(index - first, held) ? index - first
                                         : folded_index(border, index, length, first, held);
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

/* In the first plane, for a pixel that it holds. */
INLINE i64 offset_at(const gpu_planes *planes, i32 x, i32 y) {
    return plane_offset(planes, 0, x - planes->x.first, y - planes->y.first);
}

/* ---- Windows ------------------------------------------------------------------------------- */

/* How much of [start, start + length) lies inside [0, size). */
INLINE i32 overlap(i32 start, i32 length, i32 size) {
    return greater(lesser(start + length, size) - greater(start, 0), 0);
}

/* The samples that a mean at (x, y) divides by. */
INLINE i32 window_area(const gpu_window *window, const gpu_picture *picture, i32 x, i32 y) {
    if (picture->border != GPU_RENORMALIZE)
        return window->width * window->height;
    return overlap(x - window->anchor_x, window->width, picture->width) *
           overlap(y - window->anchor_y, window->height, picture->height);
}

INLINE bool is_renormalized(const gpu_window *window, const gpu_picture *picture, i32 x, i32 y) {
    i32 left = x - window->anchor_x, top = y - window->anchor_y;
    return picture->border == GPU_RENORMALIZE &&
           (left < 0 || top < 0 || left + window->width > picture->width ||
            top + window->height > picture->height);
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

/* The part of one line of outward sums that falls inside an axis of `size`. */
INLINE real inside_line(GLOBAL const real *outward, i32 length, i32 anchor, i32 size, i32 at) {
    i32 last = lesser(anchor + size - 1 - at, length - 1);
    return outward[greater(anchor - at, 0)] + (last > anchor ? outward[last] : 0);
}

/* The sum of a kernel's weights that fall inside the image. */
OUT_OF_LINE real inside_weight(GLOBAL const real *table, const gpu_window *window,
                               const gpu_picture *picture, i32 which, i32 x, i32 y) {
    GLOBAL const real *outward = table + which * window->record_size + window->outward;
    i32 width = window->width, anchor_x = window->anchor_x, anchor_y = window->anchor_y;
    if (window->factored >> which & 1)
        return inside_line(outward, width, anchor_x, picture->width, x) *
               inside_line(outward + width, window->height, anchor_y, picture->height, y);
    i32 top = greater(anchor_y - y, 0);
    i32 bottom = lesser(anchor_y + picture->height - 1 - y, window->height - 1);
    real sum = inside_line(outward + top * width, width, anchor_x, picture->width, x);
    if (bottom > anchor_y)
        sum += inside_line(outward + bottom * width, width, anchor_x, picture->width, x);
    return sum;
}

/* ---- Kuwahara's squares -------------------------------------------------------------------- */

typedef struct u128 {
    u64 high, low;
} u128;

INLINE u128 widen(u64 value) {
    u128 wide = {0, value};
    return wide;
}

INLINE u128 wide_product(u128 a, u64 b) {
    u128 product = {a.high * b + high_product_64(a.low, b), a.low * b};
    return product;
}

/* Compares variances exactly. A spread is the variance times the square of the samples' count. */
INLINE bool varies_no_more(u128 spread, i32 count, u128 other, i32 other_count) {
    if (count != other_count) {
        spread = wide_product(spread, (u64)other_count * (u64)other_count);
        other = wide_product(other, (u64)count * (u64)count);
    }
    return spread.high < other.high || (spread.high == other.high && spread.low <= other.low);
}

/* Squares are numbered in reading order. */
INLINE i32 square_left(const gpu_squares *squares, i32 square, i32 x) {
    return x + (square & 1 ? squares->second : squares->first);
}

INLINE i32 square_top(const gpu_squares *squares, i32 square, i32 y) {
    return y + (square & 2 ? squares->second : squares->first);
}

INLINE i32 square_area(const gpu_squares *squares, const gpu_picture *picture, i32 left, i32 top) {
    return overlap(left, squares->side, picture->width) *
           overlap(top, squares->side, picture->height);
}
