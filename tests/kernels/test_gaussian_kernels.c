/* The kernels of the two Gaussians for 8-bit results. Weights are eighths and samples whole, so
 * sums of floats are exact. */
#include "cpu/kernels/gaussian.h"
#include "cpu/tiles.h"
#include "kernels/harness.h"

enum { MOST_ROWS = 2 * SFU_MAX_FIXED_RADIUS + 1, MOST_LANES = SFU_MAX_VECTOR_BYTES / 4 };

/* The rows of one test, to be freed together. */
static guarded held[MOST_ROWS + 4];
static size_t held_count;

/* Levels from 0 to 255. Only rows that are not bytes have slack. */
static void *levels(sfu_type type, size_t count, rng *r) {
    guarded *row = &held[held_count++];
    *row = row_create(count * sfu_type_size(type) + (type == SFU_U8 ? 0 : SFU_SLACK), r);
    for (size_t i = 0; i < count; i++)
        row_set(row->data, type, i, random_one_in(r, 3) ? 255 : random_int(r, 0, 255));
    return row->data;
}

static void finish(size_t wrong, const char *kernel, bool bytes) {
    CHECK_THAT(!wrong, "%s%s", kernel, bytes ? " of bytes" : "");
    while (held_count > 0)
        guarded_free(&held[--held_count]);
}

static void test_to_fixed(const sfu_gaussian_kernels *kernels, size_t count, rng *r) {
    const uint8_t *from = levels(SFU_U8, count, r);
    uint16_t *to = levels(SFU_U16, count, r);
    kernels->to_fixed(to, from, count);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong += to[i] != from[i] << SFU_FRACTION_BITS;
    finish(wrong, "to_fixed", true);
}

static void test_fold(const sfu_gaussian_kernels *kernels, bool bytes, size_t count, rng *r) {
    sfu_fixed_weights weights = {.radius = random_size(r, 1, SFU_MAX_FIXED_RADIUS)};
    int radius = weights.radius;
    for (int k = 0; k <= radius; k++)
        weights.weights[k] = random_int(r, 0, 32768 / (radius + 1));
    uint16_t *rows[MOST_ROWS];
    for (int k = 0; k <= 2 * radius; k++) {
        rows[k] = levels(SFU_U16, count, r);
        for (size_t i = 0; i < count; i++)
            rows[k][i] <<= SFU_FRACTION_BITS;
    }
    sfu_type type = bytes ? SFU_U8 : SFU_U16;
    void *to = levels(type, count, r);
    kernels->fold[bytes](to, (const uint16_t *const *)rows, &weights, count, NULL);
    /* Each product may be half a unit off, and a byte is then rounded. */
    double unit = bytes ? 1.0 / (1 << SFU_FRACTION_BITS) : 1;
    double bound = unit * (radius + 2) / 2 + (bytes ? 0.5 : 0);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        double sum = 0;
        for (int k = 0; k <= radius; k++)
            sum += (rows[k][i] + rows[2 * radius - k][i]) * (weights.weights[k] / 65536.0);
        wrong += !is_near(row_get(to, type, i), sum * unit, bound);
    }
    finish(wrong, "fold", bytes);
}

static void spline_weights(float weights[SFU_SPLINE_ORDER], rng *r) {
    weights[0] = random_int(r, 0, 4) / 8.0F;
    weights[2] = random_int(r, 0, 4) / 8.0F;
    weights[1] = 1 - weights[0] - weights[2];
}

static void test_shrink(const sfu_gaussian_kernels *kernels, bool bytes, size_t count, rng *r) {
    sfu_type type = bytes ? SFU_U8 : SFU_F32;
    float *coarse[SFU_SPLINE_ORDER], *before[SFU_SPLINE_ORDER];
    for (int j = 0; j < SFU_SPLINE_ORDER; j++) {
        before[j] = levels(SFU_F32, count, r);
        coarse[j] = memcpy(levels(SFU_F32, count, r), before[j], count * sizeof(float));
    }
    float weights[SFU_SHRINK_ROWS][SFU_SPLINE_ORDER];
    const float *weight_rows[SFU_SHRINK_ROWS];
    const void *rows[SFU_SHRINK_ROWS];
    for (int k = 0; k < SFU_SHRINK_ROWS; k++) {
        spline_weights(weights[k], r);
        weight_rows[k] = weights[k];
        rows[k] = levels(type, count, r);
    }
    bool starts = random_one_in(r, 2);
    kernels->shrink[bytes](coarse, starts, rows, weight_rows, count, NULL);
    size_t wrong = 0;
    for (int j = 0; j < SFU_SPLINE_ORDER; j++)
        for (size_t i = 0; i < count; i++) {
            double sum = starts && j == 0 ? 0 : before[j][i];
            for (int k = 0; k < SFU_SHRINK_ROWS; k++)
                sum += weights[k][j] * row_get(rows[k], type, i);
            wrong += coarse[j][i] != sum;
        }
    finish(wrong, "shrink", bytes);
}

static void test_enlarge(const sfu_gaussian_kernels *kernels, bool bytes, size_t count, rng *r) {
    sfu_type type = bytes ? SFU_U8 : SFU_F32;
    const float *coarse[SFU_SPLINE_ORDER];
    for (int j = 0; j < SFU_SPLINE_ORDER; j++)
        coarse[j] = levels(SFU_F32, count, r);
    float weights[SFU_SPLINE_ORDER];
    spline_weights(weights, r);
    void *to = levels(type, count, r);
    kernels->enlarge[bytes](to, coarse, weights, count, NULL);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        double sum = 0;
        for (int j = 0; j < SFU_SPLINE_ORDER; j++)
            sum += weights[j] * coarse[j][i];
        wrong += row_get(to, type, i) != ref_round(type, sum);
    }
    finish(wrong, "enlarge", bytes);
}

/* The floats that one weighted vector covers. */
static size_t lanes_of(const sfu_gaussian_kernels *kernels) {
    float from[MOST_LANES] = {0}, to[MOST_LANES + 1], weight = 1;
    memset(to, GUARDED_FILL, sizeof to);
    kernels->sum_vectors(&(sfu_vector_sums){to, from, .count = 1, .weights = &weight, .taps = 1});
    size_t lanes = 0;
    while (to[lanes] == 0)
        lanes++;
    return lanes;
}

static void test_transposes(const sfu_gaussian_kernels *kernels, size_t count, rng *r) {
    size_t lanes = lanes_of(kernels), wrong = 0;
    float *rows[MOST_LANES], *again[MOST_LANES], *columns = levels(SFU_F32, count * lanes, r);
    for (size_t k = 0; k < lanes; k++) {
        rows[k] = levels(SFU_F32, count, r);
        again[k] = levels(SFU_F32, count, r);
    }
    kernels->to_columns(columns, rows, count);
    kernels->to_rows(again, columns, count);
    for (size_t k = 0; k < lanes; k++)
        for (size_t i = 0; i < count; i++)
            wrong += columns[i * lanes + k] != rows[k][i] || again[k][i] != rows[k][i];
    finish(wrong, "to_columns and to_rows", false);
}

static void test_sum_vectors(const sfu_gaussian_kernels *kernels, size_t count, rng *r) {
    size_t lanes = lanes_of(kernels), wrong = 0;
    float weights[SFU_SPLINE_ORDER];
    spline_weights(weights, r);
    sfu_vector_sums sums = {.count = count, .weights = weights, .taps = SFU_SPLINE_ORDER};
    sums.to_stride = lanes * random_int(r, 1, 2);
    sums.from_stride = lanes * random_int(r, 1, 3);
    sums.tap_stride = lanes * random_int(r, 1, 4);
    sums.from = levels(SFU_F32, count * sums.from_stride + sums.taps * sums.tap_stride, r);
    sums.to = levels(SFU_F32, count * sums.to_stride, r);
    kernels->sum_vectors(&sums);
    for (size_t i = 0; i < count; i++)
        for (size_t lane = 0; lane < lanes; lane++) {
            double sum = 0;
            for (int t = 0; t < sums.taps; t++)
                sum += weights[t] * sums.from[i * sums.from_stride + t * sums.tap_stride + lane];
            wrong += sums.to[i * sums.to_stride + lane] != sum;
        }
    finish(wrong, "sum_vectors", false);
}

static void test(sfu_isa isa, size_t count, rng *r) {
    const sfu_gaussian_kernels *kernels = sfu_gaussian_kernels_for(isa);
    test_to_fixed(kernels, count, r);
    for (int bytes = 0; bytes < 2; bytes++) {
        test_fold(kernels, bytes, count, r);
        test_shrink(kernels, bytes, count, r);
        test_enlarge(kernels, bytes, count, r);
    }
    test_transposes(kernels, count, r);
    test_sum_vectors(kernels, count, r);
}

int main(void) {
    return for_each_isa_and_count(test);
}
