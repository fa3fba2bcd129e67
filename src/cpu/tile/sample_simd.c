#include "cpu/tile/sample_simd.h"

#include <math.h>

#include "cpu/simd/real.h"

#if REAL_BITS == 32
typedef vu32 vbits;
enum { MANTISSA_BITS = 23, EXPONENT_BIAS = 127, LOG_TERMS = 4, EXP_TERMS = 7 };
#else
typedef vu64 vbits;
enum { MANTISSA_BITS = 52, EXPONENT_BIAS = 1023, LOG_TERMS = 10, EXP_TERMS = 13 };
#endif

#define AT(row) load_real((const real *)(row) + i)
#define ALL(value) splat_real((real)(value))

/* In a sum with this, a small whole number lies in the lowest bits. */
#define SHIFTER ALL(3ULL << (MANTISSA_BITS - 1))

/* Sets `count` samples of `row` to an expression of the vectors AT the same place. */
#define SET_ROW(row, count, expression)                                                            \
    size_t i = 0;                                                                                  \
    for (; i + LANES <= (count); i += LANES)                                                       \
        store_real((real *)(row) + i, expression);                                                 \
    if (i < (count))                                                                               \
    store_first((real *)(row) + i, expression, (count)-i)

static void store_first(real *to, vreal values, size_t count) {
    memcpy(to, &values, count * sizeof(real));
}

/* ---- Sample types ---- */

static void widen_u8(void *reals, const void *stored, size_t count) {
    real *restrict to = reals;
    const uint8_t *restrict from = stored;
    size_t i = 0;
#if REAL_BITS == 32
    for (; i + LANES <= count; i += LANES)
        store_real(to + i, __builtin_convertvector(load_u8_as_i32(from + i), vreal));
#endif
    for (; i < count; i++)
        to[i] = from[i];
}

static void widen_u16(void *reals, const void *stored, size_t count) {
    real *restrict to = reals;
    const uint16_t *restrict from = stored;
    size_t i = 0;
#if REAL_BITS == 32
    for (; i + LANES <= count; i += LANES)
        store_real(to + i, __builtin_convertvector(load_u16_as_i32(from + i), vreal));
#endif
    for (; i < count; i++)
        to[i] = from[i];
}

/* As many reals as a vector has floats. */
typedef real reals_for_floats
    __attribute__((vector_size(LANES32 * sizeof(real)), aligned(1), may_alias));

static void widen_i16(void *reals, const void *stored, size_t count) {
    real *restrict to = reals;
    const uint16_t *restrict from = stored;
    size_t i = 0;
    for (; i + LANES32 <= count; i += LANES32)
        *(reals_for_floats *)(to + i) = __builtin_convertvector(
            (vi32)((vu32)load_u16_as_i32(from + i) << 16) >> 16, reals_for_floats);
    for (; i < count; i++)
        to[i] = (int16_t)from[i];
}

static void widen_f16(void *reals, const void *stored, size_t count) {
    real *restrict to = reals;
    const uint16_t *restrict from = stored;
    for (size_t i = 0; count < LANES32 && i < count; i++)
        to[i] = sfu_half_to_float(from[i]);
    if (count >= LANES32)
        EACH_CHUNK(at, count, LANES32) {
            *(reals_for_floats *)(to + at) =
                __builtin_convertvector(load_f16_as_f32(from + at), reals_for_floats);
        }
}

/* Defines a cast of each sample, which compilers vectorise well enough. */
#define CAST(name, to_type, from_type)                                                             \
    static void name(void *restrict to, const void *restrict from, size_t count) {                 \
        for (size_t i = 0; i < count; i++)                                                         \
            ((to_type *)to)[i] = (to_type)((const from_type *)from)[i];                            \
    }
CAST(widen_f32, real, float)
CAST(widen_f64, real, double)
CAST(store_as_f32, float, real)
CAST(store_as_f64, double, real)

/* Rounds LANES32 samples. */
INLINE vi32 round_samples(const real *from, real full) {
#if REAL_BITS == 32
    return __builtin_convertvector(before_truncation(load_real(from), full), vi32);
#else
    return truncate_f64(before_truncation(load_real(from), full),
                        before_truncation(load_real(from + LANES), full));
#endif
}

INLINE vu8 round_vector(int size, const real *from) {
    real full = size == 1 ? 255 : 65535;
    vi32 a = round_samples(from, full), b = round_samples(from + LANES32, full);
    if (size == 2)
        return (vu8)narrow_i32(a, b);
    return narrow_i32_to_u8(a, b, round_samples(from + 2 * LANES32, full),
                            round_samples(from + 3 * LANES32, full));
}

INLINE void narrow_integers(int size, char *to, const real *from, size_t count) {
    size_t lanes = SIMD_BYTES / (size_t)size;
    if (count >= lanes) {
        EACH_CHUNK(at, count, lanes) {
            store_u8(to + at * size, round_vector(size, from + at));
        }
        return;
    }
    real full = size == 1 ? 255 : 65535;
    for (size_t i = 0; i < count; i++) {
        real clamped = from[i] > 0 ? from[i] < full ? from[i] : full : 0;
        uint16_t level = (uint16_t)(clamped + NEARLY_HALF);
        if (size == 1)
            ((uint8_t *)to)[i] = (uint8_t)level;
        else
            ((uint16_t *)to)[i] = level;
    }
}

static void store_as_u8(void *stored, const void *reals, size_t count) {
    narrow_integers(1, stored, reals, count);
}

static void store_as_u16(void *stored, const void *reals, size_t count) {
    narrow_integers(2, stored, reals, count);
}

/* The nearest i16, with halves up, plus 32768, in the lowest 16 bits of each lane. NaN counts as 0.
 * The sum rounds halves to even, and the comparison gives -1 where that was down. */
INLINE vmask biased_level(vreal value) {
    // NOLINTNEXTLINE(misc-redundant-expression)
    value = min_real(max_real(keep_real(value == value, value), ALL(INT16_MIN)), ALL(INT16_MAX));
    vreal shifter = SHIFTER + 32768, sum = value + shifter;
    return (vmask)sum - (value - (sum - shifter) == ALL(0.5));
}

INLINE vi32 biased_levels(const real *from) {
#if REAL_BITS == 32
    return biased_level(load_real(from)) & 0xFFFF;
#else
    return truncate_f64((vreal)biased_level(load_real(from)) - SHIFTER,
                        (vreal)biased_level(load_real(from + LANES)) - SHIFTER);
#endif
}

INLINE vu16 round_to_i16(const real *from) {
    return narrow_i32(biased_levels(from), biased_levels(from + LANES32)) ^ 0x8000;
}

static void store_as_i16(void *stored, const void *reals, size_t count) {
    if (count < LANES16) {
        real few[LANES16] = {0};
        vu16 levels = round_to_i16(memcpy(few, reals, count * sizeof(real)));
        memcpy(stored, &levels, count * sizeof(int16_t));
        return;
    }
    EACH_CHUNK(at, count, LANES16) {
        store_u16((int16_t *)stored + at, round_to_i16((const real *)reals + at));
    }
}

static void store_as_f16(void *stored, const void *reals, size_t count) {
    uint16_t *restrict to = stored;
    const real *restrict from = reals;
    for (size_t i = 0; count < LANES32 && i < count; i++)
        to[i] = sfu_half_from_float((float)from[i]);
    if (count >= LANES32)
        EACH_CHUNK(at, count, LANES32) {
            store_f32_as_f16(to + at,
                             __builtin_convertvector(*(const reals_for_floats *)(from + at), vf32));
        }
}

static void look_up(void *reals, const uint8_t *stored, const void *table, size_t count) {
    size_t done = 0;
#if REAL_BITS == 32 && SIMD_HAS_LOOK_UP
    vf32 entries[256 / LANES];
    UNROLLED(i, 256 / LANES) entries[i] = load_f32((const float *)table + i * LANES);
    for (; done + LANES <= count; done += LANES)
        store_f32((float *)reals + done, look_up_f32(entries, load_u8_as_i32(stored + done)));
#endif
    _Pragma("GCC unroll 8") for (size_t i = done; i < count; i++)((real *)reals)[i] =
        ((const real *)table)[stored[i]];
}

/* ---- The sRGB curve ---- */

#define LN_2 0.6931471805599453

/* x to a positive power, for a positive, normal x and result. */
INLINE vreal power(vreal x, double exponent) {
    /* x = 2^e * m with m within a factor of sqrt(2) of 1, and ln m = 2 atanh((m - 1) / (m + 1)). */
    vbits root_half = (vbits)ALL(0.7071067811865476), one = (vbits)ALL(1);
    vbits biased = ((vbits)x + (one - root_half)) >> MANTISSA_BITS;
    vreal e = (vreal)(biased + (vbits)SHIFTER) - (SHIFTER + (real)EXPONENT_BIAS);
    vreal m = (vreal)((vbits)x - (biased << MANTISSA_BITS) + one);
    vreal z = (m - 1) / (m + 1), z_squared = z * z;
    double gain = 2 * exponent / LN_2;
    vreal series = ALL(gain / (2 * LOG_TERMS - 1));
    UNROLL for (int k = LOG_TERMS - 2; k >= 0; k--) series =
        fma_real(series, z_squared, ALL(gain / (2 * k + 1)));
    vreal logarithm = fma_real(series, z, e * (real)exponent);

    /* 2^logarithm = 2^whole * 2^fraction, the latter by its Taylor series. */
    vreal shifted = logarithm + SHIFTER, fraction = logarithm - (shifted - SHIFTER);
    double terms[EXP_TERMS] = {1};
    UNROLL for (int k = 1; k < EXP_TERMS; k++) terms[k] = terms[k - 1] * LN_2 / k;
    vreal result = ALL(terms[EXP_TERMS - 1]);
    UNROLL for (int k = EXP_TERMS - 2; k >= 0; k--) result =
        fma_real(result, fraction, ALL(terms[k]));
    return (vreal)((vbits)result + ((vbits)shifted << MANTISSA_BITS));
}

static void decode(void *row, double full, size_t count) {
    vreal gain = ALL(1 / (1.055 * full)), knee = ALL(0.04045 * full);
    SET_ROW(row, count,
            select_real(AT(row) > knee,
                        power(fma_real(AT(row), gain, ALL(0.055 / 1.055)), 2.4) * (real)full,
                        AT(row) * (real)(1 / 12.92)));
}

static void encode(void *row, double full, size_t count) {
    vreal gain = ALL(1 / full), knee = ALL(0.0031308 * full);
    SET_ROW(
        row, count,
        select_real(AT(row) > knee,
                    fma_real(power(AT(row) * gain, 1 / 2.4), ALL(1.055 * full), ALL(-0.055 * full)),
                    AT(row) * (real)12.92));
}

/* The curve as eight minimax polynomials: a line, and then cubics that each span about an octave.
 * The exponent of a linear function of `positive` picks the piece. That is `value`, or 0 if it is
 * less. */
INLINE vf32 encode_in_pieces(vf32 value, vf32 positive) {
    static const float terms[4][8] = {
        {0, -1.2984919f, 5.562288f, 13.573321f, 23.720176f, 36.945188f, 54.397785f, 77.974962f},
        {12.912f, 17.396506f, 9.5928258f, 5.9480369f, 3.8400974f, 2.5226354f, 1.6706527f,
         1.1033969f},
        {0, -3.8526475f, -0.78244346f, -0.21498107f, -0.065689458f, -0.021016776f, -0.0068703756f,
         -0.00222658f},
        {0, 0.44830127f, 0.034339489f, 0.0042071527f, 0.00060990177f, 9.5137858e-05f,
         1.5359241e-05f, 2.4401942e-06f}};
    vf32 from_2_to_512 =
        min_f32(fma_f32(positive, splat_f32(2.043f), splat_f32(2.2545548f)), splat_f32(511));
    vu32 piece = (vu32)from_2_to_512 >> (FLT_MANT_DIG - 1);
    vf32 sum = pick_of_8_f32(terms[3], piece);
    UNROLLED(k, 3) sum = fma_f32(sum, value, pick_of_8_f32(terms[2 - k], piece));
    return sum;
}

INLINE vf32 load_as_floats(const real *from) {
    return __builtin_convertvector(*(const reals_for_floats *)from, vf32);
}

INLINE void encode_vector(real *samples) {
    vf32 value = min_f32(splat_f32(255), load_as_floats(samples));
    *(reals_for_floats *)samples = __builtin_convertvector(
        encode_in_pieces(value, max_f32(value, splat_f32(0))), reals_for_floats);
}

static void encode_bytes(void *row, size_t count) {
    real *at = row, few[LANES32] = {0};
    for (; count >= LANES32; count -= LANES32, at += LANES32)
        encode_vector(at);
    encode_vector(memcpy(few, at, count * sizeof(real)));
    memcpy(at, few, count * sizeof(real));
}

INLINE vu8 encoded_levels(const real *from) {
    vi32 levels[4];
    UNROLLED(i, 4) {
        vf32 value =
            min_f32(max_f32(load_as_floats(from + i * LANES32), splat_f32(0)), splat_f32(255));
        levels[i] = __builtin_convertvector(encode_in_pieces(value, value) + 0.5f, vi32);
    }
    return narrow_i32_to_u8(levels[0], levels[1], levels[2], levels[3]);
}

static void store_encoded(void *stored, const void *reals, size_t count) {
    if (count < LANES8) {
        real few[LANES8] = {0};
        vu8 levels = encoded_levels(memcpy(few, reals, count * sizeof(real)));
        memcpy(stored, &levels, count);
        return;
    }
    EACH_CHUNK(at, count, LANES8) {
        store_u8((uint8_t *)stored + at, encoded_levels((const real *)reals + at));
    }
}

/* ---- Arithmetic ---- */

static void scale(void *to, const void *from, double factor, double offset, size_t count) {
    SET_ROW(to, count, fma_real(AT(from), ALL(factor), ALL(offset)));
}

static void add(void *row, const void *other, size_t count) {
    SET_ROW(row, count, AT(row) + AT(other));
}

static void unscale(void *row, double full, size_t count) {
    SET_ROW(row, count, AT(row) / (real)full);
}

static void weigh(void *row, const void *weights, size_t count) {
    SET_ROW(row, count, select_real(AT(weights) == 0, ALL(0), AT(row) * AT(weights)));
}

static void divide(void *row, const void *divisors, double factor, double fill, size_t count) {
    SET_ROW(row, count,
            select_real(AT(divisors) == 0, ALL(fill), AT(row) / AT(divisors) * (real)factor));
}

static void clear(void *row, const void *alpha, double low, double high, size_t count) {
    SET_ROW(row, count,
            select_real((AT(alpha) >= ALL(low)) & (AT(alpha) < ALL(high)), ALL(0), AT(row)));
}

static void clamp(void *row, double low, double high, size_t count) {
    SET_ROW(row, count,
            select_real(AT(row) < ALL(low), ALL(low),
                        select_real(AT(row) > ALL(high), ALL(high), AT(row))));
}

static void mark_to_nan(void *row, double mark, size_t count) {
    SET_ROW(row, count, select_real(AT(row) == ALL(mark), ALL(NAN), AT(row)));
}

static void replace_range(void *row, double low, double high, double value, size_t count) {
    SET_ROW(row, count,
            select_real((AT(row) >= ALL(low)) & (AT(row) <= ALL(high)), ALL(value), AT(row)));
}

static void replace_nan(void *row, const void *tested, double value, size_t count) {
    SET_ROW(row, count, select_real(abs_real(AT(tested)) >= 0, AT(row), ALL(value)));
}

INLINE vreal unless_nan(vreal tested, vreal value) {
    return select_real(abs_real(tested) >= 0, value, ALL(0));
}

static void find_valid(void *valid, const void *row, const void *weights, size_t count) {
    SET_ROW(valid, count,
            unless_nan(AT(row), weights ? unless_nan(AT(weights), AT(weights)) : ALL(1)));
}

static void split_valid(void *row, void *valid, const void *samples, size_t count) {
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        vreal values = AT(samples);
        store_real((real *)row + i, unless_nan(values, values));
        store_real((real *)valid + i, unless_nan(values, ALL(1)));
    }
    for (; i < count; i++) {
        real value = ((const real *)samples)[i];
        ((real *)row)[i] = isnan(value) ? 0 : value;
        ((real *)valid)[i] = !isnan(value);
    }
}

INLINE vmask is_finite(vreal value) {
    return abs_real(value) < ALL(INFINITY);
}

static void clear_hidden_non_finite(void *row, const void *alpha, size_t count) {
    SET_ROW(row, count, keep_real(~(AT(alpha) == 0) | is_finite(AT(row)), AT(row)));
}

static void weigh_unless_light(void *row, const void *weights, const void *own, size_t count) {
    SET_ROW(
        row, count,
        select_real(AT(weights) == 0, keep_real(~(AT(own) == 0), AT(row)), AT(row) * AT(weights)));
}

static void add_finite(void *row, const void *values, const void *weights, double factor,
                       size_t count) {
    SET_ROW(row, count,
            AT(row) + keep_real(is_finite(AT(values)),
                                AT(values) * (weights ? AT(weights) : ALL(1)) * (real)factor));
}

INLINE vreal unsharp_of(vreal in, vreal blurred, real amount, real threshold) {
    vreal detail = in - blurred;
    return select_real(abs_real(detail) < threshold, in, fma_real(detail, ALL(amount), in));
}

static void unsharp(void *row, const void *original, double amount, double threshold,
                    size_t count) {
    SET_ROW(row, count, unsharp_of(AT(original), AT(row), (real)amount, (real)threshold));
}

/* ---- Masks ---- */

INLINE vreal share_of(vreal sample, real white, bool inverts) {
    sample = max_real(sample, ALL(0));
    sample = inverts ? max_real(white - sample, ALL(0)) : sample;
    return select_real(sample >= white, ALL(1), sample * (1 / white));
}

static void to_shares(void *row, double white, bool inverts, size_t count) {
    SET_ROW(row, count, share_of(AT(row), (real)white, inverts));
}

static size_t run_length(const void *row, size_t count) {
    const real *samples = row;
    size_t i = 0;
    while (i + LANES <= count && all_negative_real((vreal)(AT(row) == samples[0])))
        i += LANES;
    while (i < count && samples[i] == samples[0])
        i++;
    return i;
}

/* As two products, so that an infinity on one side stays one. */
INLINE vreal mix_of(vreal value, vreal other, vreal share) {
    vreal mixed = fma_real(value, share, other * (1 - share));
    return select_real(share == 0, other, select_real(share == 1, value, mixed));
}

static void mix(void *row, const void *other, const void *shares, size_t count) {
    SET_ROW(row, count, mix_of(AT(row), AT(other), AT(shares)));
}

static void replace_zero(void *row, const void *tested, const void *other, size_t count) {
    SET_ROW(row, count, select_real(AT(tested) == 0, AT(other), AT(row)));
}

#define WIDEN(type, name, ...) [type] = widen_##name,
#define NARROW(type, name, ...) [type] = store_as_##name,

const sfu_sample_kernels REAL_KERNEL_TABLE(sample) = {
    .widen = {SFU_EACH_TYPE(WIDEN)},
    .narrow = {SFU_EACH_TYPE(NARROW)},
    .look_up = look_up,
    .decode = decode,
    .encode = encode,
    .encode_bytes = encode_bytes,
    .store_encoded = store_encoded,
    .scale = scale,
    .add = add,
    .unscale = unscale,
    .weigh = weigh,
    .divide = divide,
    .clear = clear,
    .clamp = clamp,
    .mark_to_nan = mark_to_nan,
    .replace_range = replace_range,
    .replace_nan = replace_nan,
    .find_valid = find_valid,
    .split_valid = split_valid,
    .clear_hidden_non_finite = clear_hidden_non_finite,
    .weigh_unless_light = weigh_unless_light,
    .add_finite = add_finite,
    .unsharp = unsharp,
    .to_shares = to_shares,
    .run_length = run_length,
    .mix = mix,
    .replace_zero = replace_zero,
};
