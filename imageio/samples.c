#include "imageio/samples.h"

#include <math.h>
#include <string.h>

const io_sample_info io_samples[IO_SAMPLE_COUNT] = {
    [IO_U8] = {"8-bit", 'u', 1, SFU_U8, 0, UINT8_MAX},
    [IO_U16] = {"16-bit", 'u', 2, SFU_U16, 0, UINT16_MAX},
    [IO_U32] = {"32-bit", 'u', 4, SFU_F64, 0, UINT32_MAX},
    [IO_U64] = {"64-bit", 'u', 8, SFU_F64, 0, 0x1p64},
    [IO_I8] = {"signed 8-bit", 'i', 1, SFU_F32, INT8_MIN, INT8_MAX},
    [IO_I16] = {"signed 16-bit", 'i', 2, SFU_I16, INT16_MIN, INT16_MAX},
    [IO_I32] = {"signed 32-bit", 'i', 4, SFU_F64, INT32_MIN, INT32_MAX},
    [IO_I64] = {"signed 64-bit", 'i', 8, SFU_F64, -0x1p63, 0x1p63},
    [IO_F16] = {"half-float", 'f', 2, SFU_F16, 0, 1},
    [IO_F32] = {"float", 'f', 4, SFU_F32, 0, 1},
    [IO_F64] = {"double", 'f', 8, SFU_F64, 0, 1},
    [IO_BOOL] = {"boolean", 'b', 1, SFU_F32, 0, 1},
};

io_sample io_sample_find(char kind, size_t size) {
    io_sample sample = 0;
    while (sample < IO_SAMPLE_COUNT &&
           (io_samples[sample].kind != kind || io_samples[sample].size != size))
        sample++;
    return sample;
}

io_sample io_sample_of(int32_t type) {
    static const io_sample samples[] = {[SFU_U8] = IO_U8,   [SFU_U16] = IO_U16, [SFU_I16] = IO_I16,
                                        [SFU_F16] = IO_F16, [SFU_F32] = IO_F32, [SFU_F64] = IO_F64};
    return samples[type];
}

static double from_half(uint16_t half) {
    uint64_t exponent = half >> 10 & 31, fraction = half & 1023;
    uint64_t bits = (exponent == 31 ? 2047 : exponent + 1008) << 52 | fraction << 42;
    double magnitude;
    memcpy(&magnitude, &bits, sizeof bits);
    if (exponent == 0)
        magnitude = (double)fraction * 0x1p-24;
    return half & 0x8000 ? -magnitude : magnitude;
}

/* Rounds to nearest, ties to even. A carry out of the fraction lands in the exponent. */
static uint16_t to_half(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint16_t sign = bits >> 48 & 0x8000;
    double magnitude = fabs(value);
    if (!(magnitude < 65520))
        return sign | (isnan(value) ? 0x7e00 : 0x7c00);
    if (magnitude < 0x1p-14)
        return sign | (uint16_t)lrint(magnitude * 0x1p24);
    bits = (bits & INT64_MAX) - (UINT64_C(1008) << 52);
    return sign | (uint16_t)((bits + (UINT64_C(1) << 41) - 1 + (bits >> 42 & 1)) >> 42);
}

#define LOAD(sample, type, expression)                                                             \
    case sample:                                                                                   \
        for (size_t i = 0; i < count; i++) {                                                       \
            type value = ((const type *)from)[i];                                                  \
            to[i] = (double)(expression);                                                          \
        }                                                                                          \
        break

void io_samples_load(io_sample sample, const void *from, double *to, size_t count) {
    switch (sample) {
        LOAD(IO_U8, uint8_t, value);
        LOAD(IO_U16, uint16_t, value);
        LOAD(IO_U32, uint32_t, value);
        LOAD(IO_U64, uint64_t, value);
        LOAD(IO_I8, int8_t, value);
        LOAD(IO_I16, int16_t, value);
        LOAD(IO_I32, int32_t, value);
        LOAD(IO_I64, int64_t, value);
        LOAD(IO_F16, uint16_t, from_half(value));
        LOAD(IO_F32, float, value);
        LOAD(IO_F64, double, value);
        LOAD(IO_BOOL, uint8_t, value != 0);
    case IO_SAMPLE_COUNT:
        break;
    }
}

/* Adding a half before truncating would move odd numbers above 2^52. */
static uint64_t round_unsigned(double value, uint64_t largest) {
    if (!(value > 0))
        return 0;
    if (value >= (double)largest)
        return largest;
    uint64_t whole = (uint64_t)value;
    return whole + (value - (double)whole >= 0.5);
}

static int64_t round_signed(double value, int64_t largest) {
    if (!(fabs(value) < (double)largest + 1))
        return isnan(value) ? 0 : value > 0 ? largest : -largest - 1;
    int64_t whole = (int64_t)value;
    double rest = value - (double)whole;
    return whole + (rest >= 0.5 && whole < largest) - (rest < -0.5);
}

#define STORE(sample, type, expression)                                                            \
    case sample:                                                                                   \
        for (size_t i = 0; i < count; i++) {                                                       \
            double value = from[i];                                                                \
            ((type *)to)[i] = (type)(expression);                                                  \
        }                                                                                          \
        break

void io_samples_store(io_sample sample, const double *from, void *to, size_t count) {
    switch (sample) {
        STORE(IO_U8, uint8_t, round_unsigned(value, UINT8_MAX));
        STORE(IO_U16, uint16_t, round_unsigned(value, UINT16_MAX));
        STORE(IO_U32, uint32_t, round_unsigned(value, UINT32_MAX));
        STORE(IO_U64, uint64_t, round_unsigned(value, UINT64_MAX));
        STORE(IO_I8, int8_t, round_signed(value, INT8_MAX));
        STORE(IO_I16, int16_t, round_signed(value, INT16_MAX));
        STORE(IO_I32, int32_t, round_signed(value, INT32_MAX));
        STORE(IO_I64, int64_t, round_signed(value, INT64_MAX));
        STORE(IO_F16, uint16_t, to_half(value));
        STORE(IO_F32, float, value);
        STORE(IO_F64, double, value);
        STORE(IO_BOOL, uint8_t, value >= 0.5);
    case IO_SAMPLE_COUNT:
        break;
    }
}

void io_samples_cast(io_sample from_sample, const void *from, io_sample to_sample, void *to,
                     size_t count) {
    enum { CHUNK = 128 };
    if (from_sample == to_sample) {
        memcpy(to, from, count * io_samples[to_sample].size);
        return;
    }
    double values[CHUNK] = {0};
    for (size_t i = 0; i < count; i += CHUNK) {
        size_t part = count - i < CHUNK ? count - i : CHUNK;
        io_samples_load(from_sample, (const char *)from + i * io_samples[from_sample].size, values,
                        part);
        io_samples_store(to_sample, values, (char *)to + i * io_samples[to_sample].size, part);
    }
}

double io_sample_round(io_sample sample, double value) {
    io_samples_round(sample, IO_F64, &value, 1);
    return value;
}

bool io_sample_holds(io_sample sample, double value) {
    double rounded = io_sample_round(sample, value);
    return io_sample_is_float(sample) ? !isinf(rounded) || isinf(value) : rounded == value;
}

void io_samples_round(io_sample stored, io_sample working, void *samples, size_t count) {
    enum { CHUNK = 128 };
    double values[CHUNK] = {0}, rounded[CHUNK] = {0};
    _Alignas(uint64_t) uint8_t narrowed[CHUNK * sizeof(uint64_t)];
    for (size_t i = 0; i < count; i += CHUNK) {
        size_t part = count - i < CHUNK ? count - i : CHUNK;
        void *first = (char *)samples + i * io_samples[working].size;
        io_samples_load(working, first, values, part);
        io_samples_store(stored, values, narrowed, part);
        io_samples_load(stored, narrowed, rounded, part);
        for (size_t j = 0; j < part; j++)
            values[j] = isnan(values[j]) ? values[j] : rounded[j];
        io_samples_store(working, values, first, part);
    }
}

void io_samples_invert(io_sample sample, void *pixels, size_t count, int channels, int colours) {
    size_t pixel_size = io_samples[sample].size * (size_t)channels;
    size_t colour_size = io_samples[sample].size * (size_t)colours;
    for (uint8_t *pixel = pixels; count > 0; count--, pixel += pixel_size)
        for (size_t i = 0; i < colour_size; i++)
            pixel[i] ^= 0xff;
}

static unsigned stretch(unsigned value, unsigned largest, unsigned full) {
    return value >= largest ? full : (value * full + largest / 2) / largest;
}

void io_samples_stretch(io_sample sample, void *samples, size_t count, unsigned largest) {
    uint8_t *bytes = samples;
    uint16_t *words = samples;
    if (largest == io_samples[sample].white)
        return;
    for (size_t i = 0; i < count; i++) {
        if (sample == IO_U8)
            bytes[i] = (uint8_t)stretch(bytes[i], largest, UINT8_MAX);
        else
            words[i] = (uint16_t)stretch(words[i], largest, UINT16_MAX);
    }
}

/* With a constant size, each copy is one or two moves and no call. */
#define COPY_EACH(bytes)                                                                           \
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++)                                               \
        memcpy((char *)to + i * to_step, (const char *)from + i * from_step, bytes);               \
    break

void io_copy_strided(void *to, ptrdiff_t to_step, const void *from, ptrdiff_t from_step,
                     size_t count, size_t size) {
    switch (size) {
    case 1:
        COPY_EACH(1);
    case 2:
        COPY_EACH(2);
    case 3:
        COPY_EACH(3);
    case 4:
        COPY_EACH(4);
    default:
        COPY_EACH(size);
    }
}
