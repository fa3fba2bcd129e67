/* The kernels of exact integer means. */
#include "cpu/box/integer_simd.h"
#include "cpu/tile/tiles.h"
#include "ops/harness.h"

static uint64_t wrapped(uint64_t value, int size) {
    return size == 8 ? value : value % (UINT64_C(1) << 8 * size);
}

/* All processors that the library runs on are little-endian. */
static uint64_t get(const guarded *row, int size, size_t i) {
    uint64_t value = 0;
    memcpy(&value, (const char *)row->data + i * size, size);
    return value;
}

static uint64_t get_as(const sfu_mean_lanes *lanes, const guarded *row, int size, size_t i) {
    uint64_t value = get(row, size, i);
    return !lanes->is_signed ? value
           : size == 2       ? (uint64_t)(int16_t)value
                             : (uint64_t)(int32_t)value;
}

static guarded sums_row(size_t count, int size, rng *r) {
    return row_of_bytes(count * size + SFU_SLACK, r);
}

/* A step of 0 tests `slide` alone. */
static void test_sliding(const sfu_mean_lanes *lanes, int step, size_t count, rng *r) {
    int sample = lanes->sample_size, column = lanes->column_size, sum = lanes->sum_size;
    size_t lead = SFU_MAX_VECTOR_BYTES / sum;
    guarded entering = row_of_bytes(count * sample, r), leaving = row_of_bytes(count * sample, r);
    guarded before = sums_row(count, column, r), columns = row_create(before.size, r);
    guarded sums = sums_row(lead + count, sum, r);
    memcpy(columns.data, before.data, before.size);
    if (step)
        lanes->accumulate((char *)sums.data + lead * sum, columns.data, entering.data, leaving.data,
                          step, count, NULL);
    else
        lanes->slide(columns.data, entering.data, leaving.data, count);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t slid = wrapped(get(&before, column, i) + get_as(lanes, &entering, sample, i) -
                                    get_as(lanes, &leaving, sample, i),
                                column);
        wrong += get(&columns, column, i) != slid;
        wrong +=
            step &&
            get(&sums, sum, lead + i) !=
                wrapped(get(&sums, sum, lead + i - step) + get_as(lanes, &columns, column, i), sum);
    }
    CHECK_THAT(!wrong, "sliding %d into %d and %d bytes, step %d", sample, column, sum, step);
    guarded *rows[] = {&entering, &leaving, &before, &columns, &sums};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        guarded_free(rows[i]);
}

/* The windows hold `area` samples, so that the plain quotient is the right answer for both. */
static void test_divide(const sfu_mean_lanes *lanes, size_t count, rng *r) {
    int sample = lanes->sample_size, sum = lanes->sum_size, bits = 8 * sum;
    uint64_t full = wrapped(UINT64_MAX, sample);
    uint64_t area = random_size(r, 2, sum == 8 ? 400040001 : wrapped(UINT64_MAX, sum) / full / 2);
    uint64_t lift = lanes->is_signed ? 32768 : 0;
    guarded starts = sums_row(count, sum, r), ends = sums_row(count, sum, r);
    guarded widths = sums_row(count, 8, r), exact = sums_row(count, 8, r);
    guarded means = row_create(count * sample, r);
    for (size_t i = 0; i < count; i++) {
        uint64_t total = random_one_in(r, 4) ? full * area : random_bits(r) % (full * area);
        uint64_t end = get(&starts, sum, i) + total - lift * area;
        memcpy((char *)ends.data + i * sum, &end, sum);
        ((float *)widths.data)[i] = 0.5F;
    }
    lanes->divide_each(exact.data, ends.data, starts.data, widths.data, 2.0 * area, -0.5, count);
    if (lanes->divide) {
        /* Sums use only half their range here, so a multiplier that is rounded up is exact. */
        int shift = (int)ceil(log2(area)) - 1;
        uint64_t multiplier = ((UINT64_C(1) << (bits + shift)) + area - 1) / area;
        lanes->divide(means.data, ends.data, starts.data,
                      (sfu_divider){.bias = area / 2 + lift * area,
                                    .multiplier = multiplier,
                                    .shift = shift,
                                    .reciprocal = area % 2 && area < 30000 ? 1.0f / area : 0},
                      count);
    }
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t total = wrapped(get(&ends, sum, i) - get(&starts, sum, i) + lift * area, sum);
        wrong += ((double *)exact.data)[i] != (double)(int64_t)(total - lift * area) / area - 0.5;
        wrong +=
            lanes->divide && get_as(lanes, &means, sample, i) + lift != (total + area / 2) / area;
    }
    CHECK_THAT(!wrong, "division of %d bytes by %llu", sum, (unsigned long long)area);
    guarded *rows[] = {&starts, &ends, &widths, &exact, &means};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        guarded_free(rows[i]);
}

/* Sums on both sides of each whole mean and each half, in the largest windows too. */
static void test_divide_bytes(const sfu_mean_lanes *lanes, size_t count, rng *r) {
    int sum = lanes->sum_size;
    uint64_t most = sum == 2 ? 257 : SFU_MAX_SINGLE_AREA, wrong = 0;
    uint64_t area = most + 1 - random_size(r, 1, most), bias = random_one_in(r, 2) * (area / 2);
    guarded starts = sums_row(count, sum, r), ends = sums_row(count, sum, r);
    guarded widths = sums_row(count, 4, r), means = row_create(count, r);
    for (size_t i = 0; i < count; i++) {
        uint64_t total = area * random_int(r, 1, 255) - bias - random_one_in(r, 2);
        uint64_t end = get(&starts, sum, i) + total;
        memcpy((char *)ends.data + i * sum, &end, sum);
        ((float *)widths.data)[i] = 1;
    }
    lanes->divide_bytes(means.data, ends.data, starts.data, widths.data, area, bias ? 0.5F : 0,
                        count);
    for (size_t i = 0; i < count; i++)
        wrong += get(&means, 1, i) !=
                 (wrapped(get(&ends, sum, i) - get(&starts, sum, i), sum) + bias) / area;
    CHECK_THAT(!wrong, "bytes from %d bytes over %llu", sum, (unsigned long long)area);
    guarded *rows[] = {&starts, &ends, &widths, &means};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        guarded_free(rows[i]);
}

static void test_box3x3(const sfu_mean_kernels *kernels, size_t count, rng *r) {
    int step = random_int(r, 1, 4);
    bool round_down = random_one_in(r, 2);
    guarded rows[SFU_BOX3X3_ROWS + 2], means[SFU_BOX3X3_ROWS];
    const uint8_t *from[SFU_BOX3X3_ROWS + 2];
    uint8_t *to[SFU_BOX3X3_ROWS];
    for (int i = 0; i < SFU_BOX3X3_ROWS + 2; i++)
        from[i] = (rows[i] = row_of_bytes(count + 2 * step, r)).data;
    for (int i = 0; i < SFU_BOX3X3_ROWS; i++)
        to[i] = (means[i] = row_create(count, r)).data;
    kernels->box3x3(to, from, step, round_down ? 0 : 4, 65536 / 9 + 1, count);
    size_t wrong = 0;
    for (int row = 0; row < SFU_BOX3X3_ROWS; row++) {
        for (size_t i = 0; i < count; i++) {
            int total = round_down ? 0 : 4;
            for (int k = 0; k < 9; k++)
                total += from[row + k / 3][i + k % 3 * step];
            wrong += to[row][i] != total / 9;
        }
        guarded_free(&means[row]);
    }
    CHECK_THAT(!wrong, "box3x3, step %d", step);
    for (int i = 0; i < SFU_BOX3X3_ROWS + 2; i++)
        guarded_free(&rows[i]);
}

static void test(sfu_isa isa, size_t count, rng *r) {
    const sfu_mean_kernels *kernels = sfu_mean_kernels_for(isa);
    for (int i = 0; i < SFU_MEAN_LANE_SETS; i++) {
        for (int step = 0; step <= 4; step++)
            test_sliding(&kernels->lanes[i], step, count, r);
        test_divide(&kernels->lanes[i], count, r);
        if (kernels->lanes[i].divide_bytes)
            test_divide_bytes(&kernels->lanes[i], count, r);
    }
    test_box3x3(kernels, count + SFU_MAX_VECTOR_BYTES, r);
}

int main(void) {
    return for_each_isa_and_count(test);
}
