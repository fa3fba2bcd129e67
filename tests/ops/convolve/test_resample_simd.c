/* The kernels of the wide Gaussian for 8-bit results. Weights are eighths and samples whole, so
 * sums of floats are exact. */
#include "cpu/convolve/resample_simd.h"
#include "cpu/convolve/transpose_simd.h"
#include "ops/levels.h"

enum { MOST_LANES = SFU_MAX_VECTOR_BYTES / 4 };

static void spline_weights(float weights[SFU_SPLINE_ORDER], rng *r) {
    weights[0] = random_int(r, 0, 4) / 8.0F;
    weights[2] = random_int(r, 0, 4) / 8.0F;
    weights[1] = 1 - weights[0] - weights[2];
}

static void test_shrink(const sfu_resample_kernels *kernels, bool bytes, size_t count, rng *r) {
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

static size_t wrongly_enlarged(const void *row, sfu_type type, const float *const coarse[],
                               const float weights[], size_t count) {
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        double sum = 0;
        for (int j = 0; j < SFU_SPLINE_ORDER; j++)
            sum += weights[j] * coarse[j][i];
        wrong += row_get(row, type, i) != ref_round(type, sum);
    }
    return wrong;
}

static void test_enlarge(const sfu_resample_kernels *kernels, bool bytes, size_t count, rng *r) {
    sfu_type type = bytes ? SFU_U8 : SFU_F32;
    const float *coarse[SFU_SPLINE_ORDER];
    for (int j = 0; j < SFU_SPLINE_ORDER; j++)
        coarse[j] = levels(SFU_F32, count, r);
    int row_count = bytes ? random_int(r, 1, SFU_MOST_ENLARGED_ROWS) : 1;
    sfu_enlarged_row rows[SFU_MOST_ENLARGED_ROWS] = {0};
    for (int i = 0; i < row_count; i++) {
        rows[i].to = levels(type, count, r);
        spline_weights(rows[i].weights, r);
        rows[i].weights[1] += random_one_in(r, 3) ? 0.125F : 0; /* so that some sums clamp */
    }
    if (bytes)
        kernels->enlarge_bytes(rows, row_count, coarse, count, (sfu_prefetch_block){0});
    else
        kernels->enlarge_floats((void *)rows[0].to, coarse, rows[0].weights, count, NULL);
    size_t wrong = 0;
    for (int i = 0; i < row_count; i++)
        wrong += wrongly_enlarged(rows[i].to, type, coarse, rows[i].weights, count);
    finish(wrong, "enlarge", bytes);
}

/* The floats that one weighted vector covers. */
static size_t lanes_of(const sfu_resample_kernels *kernels) {
    float from[MOST_LANES] = {0}, to[MOST_LANES + 1], weight = 1;
    memset(to, GUARDED_FILL, sizeof to);
    kernels->sum_vectors(&(sfu_vector_sums){to, from, .count = 1, .weights = &weight, .taps = 1});
    size_t lanes = 0;
    while (to[lanes] == 0)
        lanes++;
    return lanes;
}

static void test_transposes(sfu_isa isa, size_t count, rng *r) {
    const sfu_transpose_kernels *kernels = sfu_transpose_kernels_for(isa);
    size_t lanes = sfu_isa_vector_bytes(isa) / sizeof(float), wrong = 0;
    float *rows[MOST_LANES], *again[MOST_LANES];
    float *columns = levels(SFU_F32, (count + lanes) * lanes, r);
    for (size_t k = 0; k < lanes; k++) {
        rows[k] = levels(SFU_F32, count, r);
        again[k] = levels(SFU_F32, count, r);
    }
    kernels->to_columns(columns, (void *const *)rows, count);
    kernels->to_rows((void *const *)again, 0, columns, count);
    for (size_t k = 0; k < lanes; k++)
        for (size_t i = 0; i < count; i++)
            wrong += columns[i * lanes + k] != rows[k][i] || again[k][i] != rows[k][i];
    finish(wrong, "to_columns and to_rows", false);
}

static void test_sum_vectors(const sfu_resample_kernels *kernels, size_t count, rng *r) {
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
    const sfu_resample_kernels *kernels = sfu_resample_kernels_for(isa);
    for (int bytes = 0; bytes < 2; bytes++) {
        test_shrink(kernels, bytes, count, r);
        test_enlarge(kernels, bytes, count, r);
    }
    test_transposes(isa, count, r);
    test_sum_vectors(kernels, count, r);
}

int main(void) {
    return for_each_isa_and_count(test);
}
