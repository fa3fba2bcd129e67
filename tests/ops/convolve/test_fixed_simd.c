/* The kernels that sum 8-bit samples in 16-bit lanes. */
#include "cpu/convolve/fixed_simd.h"
#include "ops/levels.h"

static void test_sum_symmetric(const sfu_fixed_kernels *kernels, int kind, size_t count, rng *r) {
    sfu_fixed_weights weights = {.taps = random_size(r, 1, SFU_MAX_FIXED_TAPS)};
    int last = weights.taps - 1, terms = last / 2 + 1;
    for (int k = 0; k < terms; k++)
        weights.weights[k] = random_int(r, 0, 32768 / terms);
    uint16_t *rows[SFU_MAX_FIXED_TAPS];
    for (int k = 0; k <= last; k++) {
        rows[k] = levels(SFU_U16, count, r);
        for (size_t i = 0; i < count; i++)
            rows[k][i] <<= SFU_FRACTION_BITS;
    }
    sfu_type type = kind == SFU_AS_BYTES ? SFU_U8 : kind == SFU_AS_FIXED ? SFU_U16 : SFU_F32;
    void *to = levels(type, count, r);
    kernels->sum_symmetric[kind](to, (void *const *)rows, &weights, count, NULL);
    /* Each product may be half a unit off, and a byte is then rounded. */
    double unit = type == SFU_U16 ? 1 : 1.0 / (1 << SFU_FRACTION_BITS);
    double bound = unit * (terms + 1) / 2 + (type == SFU_U8 ? 0.5 : 0);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        double sum = 0;
        for (int k = 0; k < terms; k++)
            sum += (rows[k][i] + rows[last - k][i]) * (weights.weights[k] / 65536.0);
        wrong += !is_near(row_get(to, type, i), sum * unit, bound);
    }
    finish(wrong, "sum_symmetric", type == SFU_U8);
}

static void test_sum_across(const sfu_fixed_kernels *kernels, int kind, size_t count, rng *r) {
    sfu_fixed_weights weights = {.taps = 2 * random_int(r, 0, SFU_MAX_FIXED_RADIUS) + 1};
    for (int k = 0; k <= weights.taps / 2; k++)
        weights.weights[k] = random_int(r, 0, 32768 / (weights.taps / 2 + 1));
    size_t step = random_int(r, 1, 4), length = count + (weights.taps - 1) * step;
    uint16_t *row = levels(SFU_U16, length, r);
    for (size_t i = 0; i < length; i++)
        row[i] <<= SFU_FRACTION_BITS;
    void *rows[SFU_MAX_FIXED_TAPS];
    for (int k = 0; k < weights.taps; k++)
        rows[k] = row + k * step;
    sfu_type type = kind == SFU_AS_BYTES ? SFU_U8 : kind == SFU_AS_FIXED ? SFU_U16 : SFU_F32;
    void *wanted = levels(type, count, r), *to = levels(type, count, r);
    kernels->sum_symmetric[kind](wanted, rows, &weights, count, NULL);
    kernels->sum_across[kind](to, row, step, &weights, count, NULL);
    finish(memcmp(to, wanted, count * sfu_type_size(type)) != 0, "sum_across", type == SFU_U8);
}

static void test_sum_down(const sfu_fixed_kernels *kernels, size_t count, rng *r) {
    sfu_fixed_weights weights = {.taps = 2 * random_size(r, 1, 17) - 1};
    for (int k = 0; k <= weights.taps / 2; k++)
        weights.weights[k] = random_int(r, 0, 32768 / (weights.taps / 2 + 1));
    int spacing = 1 << random_int(r, 0, SFU_MOST_HALVINGS);
    void *bytes[SFU_MAX_FIXED_TAPS], *widened[SFU_MAX_FIXED_TAPS];
    uint16_t *sums[SFU_FIXED_ROWS], *wanted = levels(SFU_U16, count, r);
    guarded memory = scratch_create(SFU_MAX_FIXED_TAPS * count * sizeof(uint16_t));
    for (int k = 0; k < weights.taps + (SFU_FIXED_ROWS - 1) * spacing; k++) {
        bytes[k] = levels(SFU_U8, SFU_MAX(count, SFU_MAX_VECTOR_BYTES), r);
        widened[k] = (uint16_t *)memory.data + k * count;
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)widened[k])[i] = ((uint8_t *)bytes[k])[i] << SFU_FRACTION_BITS;
    }
    for (int i = 0; i < SFU_FIXED_ROWS; i++)
        sums[i] = levels(SFU_U16, count, r);
    kernels->sum_down(sums, bytes, spacing, &weights, count, (sfu_prefetch_block){0});
    size_t wrong = 0;
    for (int i = 0; i < SFU_FIXED_ROWS; i++) {
        kernels->sum_symmetric[SFU_AS_FIXED](wanted, widened + i * spacing, &weights, count, NULL);
        wrong += memcmp(sums[i], wanted, count * sizeof *wanted) != 0;
    }
    guarded_free(&memory);
    finish(wrong, "sum_down", true);
}

static void test_pairs(const sfu_fixed_kernels *kernels, size_t count, rng *r) {
    enum { TERMS = 4 };
    sfu_paired_term terms[TERMS];
    const uint8_t *samples[TERMS][2];
    const uint16_t *places[TERMS];
    for (int k = 0; k < TERMS; k++) {
        uint16_t *pairs = levels(SFU_U16, count, r);
        for (int row = 1; row >= 0; row--) {
            samples[k][row] = levels(SFU_U8, count, r);
            kernels->to_pairs(pairs, samples[k][row], pairs, count);
        }
        places[k] = pairs;
        uint32_t lower = random_int(r, 0, 255), upper = random_int(r, 0, 255 - (int)lower);
        terms[k].weights = (lower | upper << 8) * 0x10001U;
        terms[k].shift = random_int(r, 3, 12);
    }
    sfu_paired_sum sum = {.count = TERMS, .terms = terms};
    sum.added = random_int(r, 0, TERMS);
    sum.start = random_int(r, -100, 100);
    sum.base = random_int(r, -100, 400);
    sum.fraction_bits = random_int(r, 1, 7);
    uint8_t *to = levels(SFU_U8, count, r);
    kernels->sum_pairs(to, places, &sum, count, NULL);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        int total = sum.start;
        for (int k = 0; k < TERMS; k++) {
            int products = 0;
            for (int row = 0; row < 2; row++)
                products += (samples[k][row][i] - 128) * (int)(terms[k].weights >> 8 * row & 255);
            total += (products >> terms[k].shift) * (k < sum.added ? 1 : -1);
        }
        wrong += to[i] != ref_round(SFU_U8, sum.base + (total >> sum.fraction_bits));
    }
    finish(wrong, "to_pairs and sum_pairs", true);
}

static void test(sfu_isa isa, size_t count, rng *r) {
    const sfu_fixed_kernels *kernels = sfu_fixed_kernels_for(isa);
    for (int kind = 0; kind < SFU_FIXED_OUTPUTS; kind++) {
        test_sum_symmetric(kernels, kind, count, r);
        test_sum_across(kernels, kind, count, r);
    }
    test_sum_down(kernels, count, r);
    test_pairs(kernels, count, r);
}

int main(void) {
    return for_each_isa_and_count(test);
}
