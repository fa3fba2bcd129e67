/* The kernels of Kuwahara's squares in double precision, on every instruction set. */
#include "cpu/kuwahara/squares_doubles_simd.h"
#include "ops/harness.h"

enum { STRIDE = 64, LONGEST = 40 };

static void test_sums(const sfu_double_squares_kernels *kernels, int count, rng *r) {
    guarded in = scratch_create(sizeof(double) * (count + SFU_MAX_TERMS));
    guarded out = scratch_create(sizeof(double) * count),
            kept = scratch_create(sizeof(double) * count);
    double *samples = in.data, *sums = out.data, *prefix = kept.data;
    const double *rows[SFU_MAX_TERMS];
    for (int x = 0; x < count + SFU_MAX_TERMS; x++)
        samples[x] = random_int(r, 0, 65535);
    for (int terms = 1; terms <= SFU_MAX_TERMS; terms++) {
        rows[terms - 1] = samples + terms - 1;
        kernels->add(rows, terms, sums, count);
        kernels->add_neighbours(samples, terms, prefix, count);
        for (int x = 0; x < count; x++) {
            CHECK(prefix[x] == sums[x]);
            for (int i = 0; i < terms; i++)
                sums[x] -= samples[x + i];
            CHECK(sums[x] == 0);
        }
    }
    kernels->sum_down(rows[0], rows[1], rows[2], prefix, sums, count);
    for (int x = 0; x < count; x++)
        CHECK(prefix[x] == samples[x] + samples[x + 1] && sums[x] == prefix[x] + samples[x + 2]);
    guarded_free(&kept);
    guarded_free(&out);
    guarded_free(&in);
}

/* Squares of one level but for a single pixel: the variance is 2^-48 of the mean square. */
static void test_faint_variances(const sfu_double_squares_kernels *kernels) {
    sfu_square_planes planes = {STRIDE, 1, 1, 0, 1, 1, .whole = true, .large = true};
    double sums[2 * STRIDE] = {0}, variances[STRIDE], widths[STRIDE] = {0};
    for (int x = 0; x < LONGEST; x++) {
        double area = (widths[x] = 256 - x) * 255, level = 65534 - x, odd = level + x % 2;
        sums[x] = (area - 1) * level + odd;
        sums[STRIDE + x] = (area - 1) * level * level + odd * odd;
    }
    kernels->measure(&planes, &(sfu_double_squares){sums, variances, widths, 255}, 0, 0, LONGEST);
    for (int x = 0; x < LONGEST; x++) {
        double area = widths[x] * 255, wanted = x % 2 * (area - 1) / (area * area);
        CHECK(is_near(variances[x], wanted, wanted * 0x1p-50));
    }
}

/* A call that rounding could have swayed must be left undecided, and every other one be right. */
static void test_choice(const sfu_double_squares_kernels *kernels, rng *r) {
    static const double choices[] = {0, 1, 1, 1 + 0x1p-51, 2};
    sfu_square_planes planes = {STRIDE, 1, 1, 0, 1, 1, .whole = true, .divide = true};
    double sums[4][STRIDE] = {0}, variances[4][STRIDE] = {0}, widths[STRIDE], means[STRIDE];
    int64_t undecided[STRIDE];
    sfu_double_squares four[4];
    for (int i = 0; i < 4; i++) {
        four[i] = (sfu_double_squares){sums[i], variances[i], widths, 1 + i};
        for (int x = 0; x < STRIDE; x++) {
            widths[x] = 3;
            sums[i][x] = i * 3 * (1 + i);
            variances[i][x] = RANDOM_PICK(r, choices);
        }
    }
    kernels->choose(&planes, four, 0, means, undecided, 0, LONGEST);
    for (int x = 0; x < LONGEST; x++) {
        int best = 0, rivals = 0;
        for (int i = 0; i < 4; i++)
            best = variances[i][x] <= variances[best][x] ? i : best;
        for (int i = 0; i < 4; i++)
            rivals += i != best && variances[i][x] < variances[best][x] * (1 + 0x1p-50);
        CHECK(undecided[x] || (means[x] == best && rivals == 0));
    }
}

static void test(sfu_isa isa, size_t count, rng *r) {
    const sfu_double_squares_kernels *kernels = sfu_double_squares_kernels_for(isa);
    test_sums(kernels, (int)count, r);
    test_choice(kernels, r);
    if (count == LONGEST)
        test_faint_variances(kernels);
}

int main(void) {
    return for_each_isa_and_count(test);
}
