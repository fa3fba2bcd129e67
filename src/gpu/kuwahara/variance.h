/* The places of Kuwahara's four squares, and the exact comparison of their variances. */

typedef struct u128 {
    u64 high, low;
} u128;

INLINE u128 to_u128(u64 value) {
    u128 result = {0, value};
    return result;
}

INLINE u128 multiply_128(u128 a, u64 b) {
    u128 product = {a.high * b + high_product_64(a.low, b), a.low * b};
    return product;
}

/* Compares variances exactly. The spread of n samples is n^2 times their variance. */
INLINE bool varies_no_more(u128 spread, i32 count, u128 other, i32 other_count) {
    if (count != other_count) {
        spread = multiply_128(spread, (u64)other_count * (u64)other_count);
        other = multiply_128(other, (u64)count * (u64)count);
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

INLINE i32 square_area(const gpu_squares *squares, const gpu_format *format, i32 left, i32 top) {
    return overlap(left, squares->side, format->width) *
           overlap(top, squares->side, format->height);
}
