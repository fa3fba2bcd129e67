/* The kernels that work on each sample alone, in both precisions. */
#include <float.h>

#include "cpu/tile/sample_simd.h"
#include "ops/harness.h"

/* The kernel works on `row`; `before` is what that held. */
typedef struct bench {
    sfu_type type;
    size_t count;
    guarded row, before, other, shares;
} bench;

static double extreme(rng *r) {
    static const double values[] = {0,           -0.0,     0.5,       1,     1.5,   254.5,   255,
                                    255.5,       65534.5,  65536,     -0.5,  3e9,   -3e9,    1e30,
                                    1e-40,       10.31,    10.32,     0.798, 0.799, -1.5,    -2.5,
                                    -0.50000006, 32767.5,  -32768.5,  65519, 65520, 0x1p-25, 4e-8,
                                    2049,        INFINITY, -INFINITY, NAN};
    if (random_one_in(r, 10))
        return nextafterf(random_int(r, 0, 255) + 0.5F, 0);
    return random_one_in(r, 3) ? RANDOM_PICK(r, values) : random_real(r, -20, 280);
}

static guarded reals(const bench *b, bool as_shares, rng *r) {
    guarded row = row_create(b->count * sfu_type_size(b->type) + SFU_MAX_VECTOR_BYTES, r);
    for (size_t i = 0; i < b->count; i++)
        row_set(row.data, b->type, i, as_shares ? random_int(r, 0, 8) / 8.0 : extreme(r));
    return row;
}

/* Nothing may be written past `count` samples. */
static void check_tail(const bench *b, const char *name) {
    size_t used = b->count * sfu_type_size(b->type);
    CHECK_THAT(
        !memcmp((char *)b->row.data + used, (char *)b->before.data + used, b->row.size - used),
        "%s wrote past its row", name);
}

static bool check_sample(const bench *b, const char *name, size_t i, double wanted, double scale) {
    double got = row_get(b->row.data, b->type, i),
           epsilon = b->type == SFU_F32 ? FLT_EPSILON : DBL_EPSILON;
    wanted = ref_round(b->type, wanted);
    double bound =
        scale == 0 ? 0 : epsilon * (fmax(fabs(scale), 0) + fabs(wanted)) * 2 + FLT_TRUE_MIN;
    return CHECK_THAT(is_near(got, wanted, bound), "%s of %.17g in %zu bytes is %.17g, not %.17g",
                      name, row_get(b->before.data, b->type, i), sfu_type_size(b->type), got,
                      wanted);
}

/* `wanted` and `scale` are expressions of the samples x, y and share. The error may be two units in
 * the last place of `scale`, or none if that is 0. */
#define COMPARE(name, arguments, wanted, scale)                                                    \
    do {                                                                                           \
        memcpy(row, b->before.data, b->row.size);                                                  \
        kernels->name arguments;                                                                   \
        for (size_t i = 0; i < count; i++) {                                                       \
            double x = row_get(b->before.data, b->type, i), y = row_get(other, b->type, i);        \
            double share = row_get(shares, b->type, i);                                            \
            (void)x, (void)y, (void)share;                                                         \
            if (!check_sample(b, #name, i, wanted, scale))                                         \
                break;                                                                             \
        }                                                                                          \
        check_tail(b, #name);                                                                      \
    } while (0)

static void test_arithmetic(const sfu_sample_kernels *kernels, const bench *b) {
    void *row = b->row.data, *other = b->other.data, *shares = b->shares.data;
    size_t count = b->count;
    COMPARE(scale, (row, other, 0.75, 3, count), y * 0.75 + 3, 3);
    COMPARE(unscale, (row, 255, count), x / 255, 0);
    COMPARE(weigh, (row, shares, count), share == 0 ? 0 : x * share, x);
    COMPARE(divide, (row, shares, 3, 7, count), share == 0 ? 7 : 3 * x / share, x);
    COMPARE(clear, (row, shares, 0.25, 0.5, count), share >= 0.25 && share < 0.5 ? 0 : x, 0);
    COMPARE(clamp, (row, 0, 255, count), isnan(x) ? x : fmin(fmax(x, 0), 255), 0);
    COMPARE(find_valid, (row, other, NULL, count), !isnan(y), 0);
    COMPARE(find_valid, (row, row, other, count), isnan(x) || isnan(y) ? 0 : y, 0);
    COMPARE(split_valid, (row, row, other, count), !isnan(y), 0);
    COMPARE(clear_hidden_non_finite, (row, shares, count), share == 0 && !isfinite(x) ? 0 : x, 0);
    COMPARE(weigh_unless_light, (row, shares, other, count),
            share != 0 ? x * share
            : y != 0   ? x
                       : 0,
            x);
    COMPARE(add_finite, (row, other, shares, 0.5, count), isfinite(y) ? x + y * share * 0.5 : x,
            fabs(x) + fabs(y));
    COMPARE(unsharp, (row, other, 1.5, 40.25, count), fabs(y - x) < 40.25 ? y : y + 1.5 * (y - x),
            2 * (fabs(x) + fabs(y)));
    COMPARE(mix, (row, other, shares, count),
            share == 0   ? y
            : share == 1 ? x
                         : x * share + y * (1 - share),
            fabs(x) + fabs(y));
}

static double encoded(double x) {
    return x > 0.0031308 * 255 ? 255 * (1.055 * pow(x / 255, 1 / 2.4) - 0.055) : x * 12.92;
}

/* Beyond a thousand times white the curves are of no use, and one would overflow. */
static void test_curves(const sfu_sample_kernels *kernels, const bench *b) {
    void *row = b->row.data, *other = b->other.data, *shares = b->shares.data;
    size_t count = b->count;
    for (size_t i = 0; i < count; i++)
        if (row_get(b->before.data, b->type, i) > 255e3)
            row_set(b->before.data, b->type, i, 255e3);
    COMPARE(decode, (row, 255, count),
            x > 0.04045 * 255 ? 255 * pow((x / 255 + 0.055) / 1.055, 2.4) : x / 12.92,
            8 * x * fmax(1, pow(x / 255, 1.4)));
    COMPARE(encode, (row, 255, count), encoded(x), 255 + x / 8);

    kernels->encode_bytes(memcpy(row, b->before.data, b->row.size), count);
    for (size_t i = 0; i < count; i++) {
        double x = row_get(b->before.data, b->type, i), got = row_get(row, b->type, i);
        CHECK_THAT(x > 255 ? got > 254.98 : !(x >= 0) || is_near(got, encoded(x), 0.02),
                   "encode_bytes of %g is %g", x, got);
    }
    check_tail(b, "encode_bytes");
}

/* The ends of the curve's pieces lie close together near black, so the steps grow with the value.
 */
static void test_whole_curve(const sfu_sample_kernels *kernels, sfu_type type) {
    enum { COUNT = 20011 };
    static const double odd[][2] = {{NAN, 0},   {-INFINITY, 0}, {-3, 0},
                                    {256, 255}, {1e30, 255},    {INFINITY, 255}};
    guarded row = scratch_create(COUNT * sfu_type_size(type));
    uint8_t stored[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        row_set(row.data, type, i, 255 * pow((double)i / (COUNT - 1), 3));
    kernels->store_encoded(stored, row.data, COUNT);
    kernels->encode_bytes(row.data, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        double wanted = encoded(255 * pow((double)i / (COUNT - 1), 3)),
               got = row_get(row.data, type, i);
        CHECK_THAT(is_near(got, wanted, 0.02) && is_near(stored[i], wanted, 0.52),
                   "%g and %d for %g", got, stored[i], wanted);
    }
    for (size_t i = 0; i < COUNT_OF(odd); i++) {
        row_set(row.data, type, 0, odd[i][0]);
        kernels->store_encoded(stored, row.data, 1);
        CHECK_THAT(stored[0] == odd[i][1], "%g is stored as %d", odd[i][0], stored[0]);
    }
    guarded_free(&row);
}

static void test_types(const sfu_sample_kernels *kernels, const bench *b, sfu_type type, rng *r) {
    void *row = b->row.data, *other = b->other.data, *shares = b->shares.data;
    size_t count = b->count, wrong = 0;
    guarded stored = row_create(count * sfu_type_size(type), r);
    kernels->narrow[type](stored.data, other, count);
    for (size_t i = 0; i < count; i++)
        wrong +=
            !is_near(row_get(stored.data, type, i), ref_round(type, row_get(other, b->type, i)), 0);
    CHECK_THAT(!wrong, "narrow from type %d to %d", b->type, type);
    COMPARE(widen[type], (row, stored.data, count), row_get(stored.data, type, i), 0);
    if (type == SFU_U8) {
        guarded table = row_create(256 * sfu_type_size(b->type), r);
        for (int level = 0; level < 256; level++)
            row_set(table.data, b->type, level, level * level);
        COMPARE(look_up, (row, stored.data, table.data, count),
                pow(row_get(stored.data, type, i), 2), 0);
        guarded_free(&table);
    }
    guarded_free(&stored);
}

static void test(sfu_isa isa, size_t count, rng *r) {
    for (int is_double = 0; is_double < 2; is_double++) {
        const sfu_sample_kernels *kernels = sfu_sample_kernels_for(isa, is_double);
        if (count == 1)
            test_whole_curve(kernels, is_double ? SFU_F64 : SFU_F32);
        bench b = {is_double ? SFU_F64 : SFU_F32, .count = count};
        guarded *rows[] = {&b.row, &b.before, &b.other, &b.shares};
        for (size_t i = 0; i < COUNT_OF(rows); i++)
            *rows[i] = reals(&b, rows[i] == &b.shares, r);
        test_arithmetic(kernels, &b);
        test_curves(kernels, &b);
        for (sfu_type type = SFU_U8; type <= SFU_F16; type++)
            test_types(kernels, &b, type, r);
        for (size_t i = 0; i < COUNT_OF(rows); i++)
            guarded_free(rows[i]);
    }
}

int main(void) {
    return for_each_isa_and_count(test);
}
