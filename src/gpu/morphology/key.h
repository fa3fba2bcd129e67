/* Keys are those of cpu/morphology/extreme_keys_simd.h: the least is always the one wanted. */
#ifdef REAL_IS_double
typedef i64 key;
#define LAST_KEY ((i64)0x7FFFFFFFFFFFFFFF)
#else
typedef i32 key;
#define LAST_KEY 0x7FFFFFFF
#endif
#define OUTSIDE_KEY LAST_KEY
#define SKIPPED_KEY (LAST_KEY - 1)
#define SPREADING_KEY (-LAST_KEY)

typedef union real_bits {
    real value;
    key bits;
} real_bits;

/* The offset of a pixel of the first slice, in planes that interleave the rows of `depth`. */
INLINE i64 key_offset(const gpu_planes *planes, i32 depth, i32 plane, i32 x, i32 y) {
    return plane_offset(planes, plane, x - planes->x.first, (y - planes->y.first) * depth);
}

INLINE key least(key a, key b) {
    return a < b ? a : b;
}
