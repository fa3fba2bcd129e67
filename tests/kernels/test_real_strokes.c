/* The kernels of the Kuwahara filter that work on reals, on every instruction set. Their rows end
 * against a guard page, after the slack that scratch has. */
#include <string.h>

#include "cpu/kernels/double_squares.h"
#include "cpu/kernels/real/sectors.h"
#include "cpu/kernels/real/tensor.h"
#include "cpu/tiles.h"
#include "support/check.h"
#include "support/compare.h"
#include "support/guarded.h"
#include "support/random.h"

enum { STRIDE = 64, LONGEST = 40 };

static guarded scratch(size_t bytes) {
    guarded memory = guarded_create(bytes + SFU_SLACK, true);
    memset(memory.data, 0, memory.size);
    return memory;
}

static void test_sums(const sfu_double_squares_kernels *kernels, int count, rng *r) {
    guarded in = scratch(sizeof(double) * (count + SFU_MAX_TERMS));
    guarded out = scratch(sizeof(double) * count), kept = scratch(sizeof(double) * count);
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
    kernels->descend(rows[0], rows[1], rows[2], prefix, sums, count);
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

/* A call that rounding could have swayed must be left unsettled, and every other one be right. */
static void test_choice(const sfu_double_squares_kernels *kernels, rng *r) {
    static const double choices[] = {0, 1, 1, 1 + 0x1p-51, 2};
    sfu_square_planes planes = {STRIDE, 1, 1, 0, 1, 1, .whole = true, .divide = true};
    double sums[4][STRIDE] = {0}, variances[4][STRIDE] = {0}, widths[STRIDE], means[STRIDE];
    int64_t unsettled[STRIDE];
    sfu_double_squares four[4];
    for (int i = 0; i < 4; i++) {
        four[i] = (sfu_double_squares){sums[i], variances[i], widths, 1 + i};
        for (int x = 0; x < STRIDE; x++) {
            widths[x] = 3;
            sums[i][x] = i * 3 * (1 + i);
            variances[i][x] = RANDOM_PICK(r, choices);
        }
    }
    kernels->choose(&planes, four, 0, means, unsettled, 0, LONGEST);
    for (int x = 0; x < LONGEST; x++) {
        int best = 0, rivals = 0;
        for (int i = 0; i < 4; i++)
            best = variances[i][x] <= variances[best][x] ? i : best;
        for (int i = 0; i < 4; i++)
            rivals += i != best && variances[i][x] < variances[best][x] * (1 + 0x1p-50);
        CHECK(unsettled[x] || (means[x] == best && rivals == 0));
    }
}

static double real_at(const void *row, bool wide, ptrdiff_t index) {
    return wide ? ((const double *)row)[index] : ((const float *)row)[index];
}

static void set_real(void *row, bool wide, ptrdiff_t index, double value) {
    if (wide)
        ((double *)row)[index] = value;
    else
        ((float *)row)[index] = (float)value;
}

enum { RADIUS = 4, REACH = 2 * RADIUS, ROW_STRIDE = 3 * STRIDE, TALLEST_BAND = 4 };

/* Two channels, and a plane that says which pixels are there. */
static guarded noisy_rows(bool wide) {
    enum { SAMPLES = ROW_STRIDE * (2 * REACH + TALLEST_BAND) };
    rng r = {.state = 5};
    guarded rows = scratch(sizeof(double) * SAMPLES);
    for (int i = 0; i < SAMPLES; i++)
        set_real(rows.data, wide, i,
                 i % ROW_STRIDE < 2 * STRIDE ? random_int(&r, 0, 255) : i % STRIDE >= REACH);
    return rows;
}

/* Gives the first row of a blended band. */
static void blend_band(sfu_isa isa, bool wide, bool anisotropic, bool has_squares,
                       double result[2 * STRIDE]) {
    enum { PLANES = 5, PLANE = STRIDE * SFU_BAND_COLUMN_BYTES };
    const sfu_bands_kernels *kernels = sfu_bands_kernels_for(isa, wide);
    ptrdiff_t size = wide ? sizeof(double) : sizeof(float), height = SFU_BAND_COLUMN_BYTES / size;
    guarded rows = noisy_rows(wide), bands = scratch((size_t)PLANE * PLANES * (2 * REACH + 1));
    guarded flat = scratch(size * ROW_STRIDE * height), out = scratch((size_t)2 * PLANE);
    guarded tensor = scratch((size_t)SFU_TENSOR_PLANES * PLANE);
    guarded taps = scratch(SFU_TAP_BYTES), moments = scratch(SFU_MOMENT_BYTES(2, LONGEST));
    for (int y = 0; y <= 2 * REACH; y++)
        for (int plane = 0; plane < 3; plane++) {
            const char *from = (char *)rows.data + size * (y * ROW_STRIDE + plane * STRIDE);
            char *to = (char *)bands.data + (y * PLANES + (plane < 2 ? plane : 4)) * PLANE;
            if (has_squares && plane < 2)
                kernels->stack_with_squares(from, ROW_STRIDE, to, to + 2 * PLANE, STRIDE);
            else
                kernels->stack(from, ROW_STRIDE, to, STRIDE);
        }
    for (int y = 0; y < height; y++)
        sfu_tensor_kernels_for(isa, wide)->from_colours(
            (char *)rows.data + size * ((REACH + y) * ROW_STRIDE + REACH), 2, STRIDE, ROW_STRIDE,
            (char *)flat.data + size * y * ROW_STRIDE, LONGEST);
    for (int plane = 0; plane < SFU_TENSOR_PLANES; plane++)
        kernels->stack((char *)flat.data + size * plane * STRIDE, ROW_STRIDE,
                       (char *)tensor.data + plane * PLANE, LONGEST);

    const char *middle = (char *)bands.data + REACH * (PLANES * PLANE + SFU_BAND_COLUMN_BYTES);
    sfu_sector sector = {RADIUS, anisotropic, .sharpness = 8, .eccentricity = anisotropic};
    sfu_sector_band band = {.sector = &sector,
                            .full_scale = 255,
                            .reach = {REACH, REACH},
                            .planes = middle,
                            .stride = PLANE / size,
                            .row_stride = PLANES * (PLANE / size),
                            .channels = 2,
                            .has_squares = has_squares,
                            .present = middle + 4 * PLANE,
                            .first_whole = REACH,
                            .end_whole = LONGEST,
                            .tensor = anisotropic ? tensor.data : NULL,
                            .taps = taps.data,
                            .moments = moments.data};
    sfu_sectors_kernels_for(isa, wide)->blend(&band, out.data, LONGEST);
    for (int c = 0; c < 2; c++) {
        kernels->unstack((char *)out.data + c * PLANE, flat.data, ROW_STRIDE, STRIDE);
        for (int x = 0; x < STRIDE; x++)
            result[c * STRIDE + x] = real_at(flat.data, wide, x);
    }
    guarded *all[] = {&rows, &bands, &flat, &tensor, &out, &taps, &moments};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        guarded_free(all[i]);
}

/* Neighbouring lanes have unrelated ellipses here, which no smoothed tensor would give them. */
static void test_blend(sfu_isa isa, bool wide, bool anisotropic, bool has_squares) {
    double wanted[2 * STRIDE], got[2 * STRIDE];
    blend_band(SFU_ISA_generic, true, anisotropic, false, wanted);
    blend_band(isa, wide, anisotropic, has_squares, got);
    for (int i = 0; i < 2 * STRIDE; i++)
        CHECK(isfinite(got[i]) && is_near(got[i], wanted[i], wide ? 1e-9 : 0.1));
}

static void test_smoothing(sfu_isa isa, bool wide, int count, rng *r) {
    static const double weights[] = {0.5, 0.125, 0.25};
    guarded in = scratch(sizeof(double) * (count + 4)), out = scratch(sizeof(double) * count);
    for (int x = 0; x < count + 4; x++)
        set_real(in.data, wide, x, random_int(r, -1000, 1000));
    const char *middle = (char *)in.data + 2 * (wide ? sizeof(double) : sizeof(float));
    sfu_tensor_kernels_for(isa, wide)->smooth(middle, 1, weights, 2, out.data, count);
    for (int x = 0; x < count; x++) {
        double wanted = 0;
        for (int i = -2; i <= 2; i++)
            wanted += weights[i < 0 ? -i : i] * real_at(middle, wide, x + i);
        CHECK(real_at(out.data, wide, x) == wanted);
    }
    guarded_free(&out);
    guarded_free(&in);
}

int main(void) {
    rng r = {.state = 4};
    for (int isa = 0; isa < SFU_ISA_COUNT; isa++) {
        if (!sfu_isa_is_supported(isa))
            continue;
        check_context("%s", sfu_isa_name(isa));
        const sfu_double_squares_kernels *squares = sfu_double_squares_kernels_for(isa);
        test_faint_variances(squares);
        for (int count = 1; count <= LONGEST; count++) {
            test_sums(squares, count, &r);
            test_choice(squares, &r);
            test_smoothing(isa, false, count, &r);
            test_smoothing(isa, true, count, &r);
        }
        for (int variant = 0; variant < 6; variant++)
            test_blend(isa, variant / 2 == 0, variant % 2, variant / 2 == 2);
    }
    return check_summary();
}
