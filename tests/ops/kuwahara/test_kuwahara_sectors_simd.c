/* The kernels of Kuwahara's sector styles, on every instruction set. */
#include "cpu/kuwahara/sectors_simd.h"
#include "ops/harness.h"

enum { STRIDE = 64, LONGEST = 40 };

static double real_at(const void *row, bool is_double, ptrdiff_t index) {
    return is_double ? ((const double *)row)[index] : ((const float *)row)[index];
}

static void set_real(void *row, bool is_double, ptrdiff_t index, double value) {
    if (is_double)
        ((double *)row)[index] = value;
    else
        ((float *)row)[index] = (float)value;
}

enum { RADIUS = 4, REACH = 2 * RADIUS, ROW_STRIDE = 3 * STRIDE };

/* Two channels, and a plane that says which pixels are there. */
static guarded noisy_rows(bool is_double) {
    enum { SAMPLES = ROW_STRIDE * (2 * REACH + SFU_TALLEST_STRIP) };
    rng r = {.state = 5};
    guarded rows = scratch_create(sizeof(double) * SAMPLES);
    for (int i = 0; i < SAMPLES; i++)
        set_real(rows.data, is_double, i,
                 i % ROW_STRIDE < 2 * STRIDE ? random_int(&r, 0, 255) : i % STRIDE >= REACH);
    return rows;
}

static void to_strip(const sfu_sector_rows_kernels *kernels, const char *first, ptrdiff_t size,
                     void *strip, int32_t count) {
    const void *rows[SFU_TALLEST_STRIP];
    for (int i = 0; i < SFU_STRIP_COLUMN_BYTES / size; i++)
        rows[i] = first + i * size * ROW_STRIDE;
    kernels->to_strip(rows, 0, strip, count);
}

/* Gives the first row of a blended strip. */
static void blend_strip(sfu_isa isa, bool is_double, bool anisotropic, double result[2 * STRIDE]) {
    enum { PLANES = 4, PLANE = STRIDE * SFU_STRIP_COLUMN_BYTES };
    const sfu_sector_rows_kernels *kernels = sfu_sector_rows_kernels_for(isa, is_double);
    ptrdiff_t size = is_double ? sizeof(double) : sizeof(float),
              height = SFU_STRIP_COLUMN_BYTES / size;
    guarded rows = noisy_rows(is_double),
            strips = scratch_create((size_t)PLANE * PLANES * (2 * REACH + 1));
    guarded flat = scratch_create(size * ROW_STRIDE * height),
            out = scratch_create((size_t)2 * PLANE);
    guarded tensor = scratch_create((size_t)SFU_TENSOR_PLANES * PLANE);
    guarded taps = scratch_create(SFU_TAP_BYTES),
            moments = scratch_create(SFU_MOMENT_BYTES(2, LONGEST));
    for (int y = 0; y <= 2 * REACH; y++) {
        const char *from = (char *)rows.data + size * y * ROW_STRIDE;
        char *to = (char *)strips.data + y * PLANES * PLANE;
        for (int plane = 0; plane < 3; plane++)
            to_strip(kernels, from + size * plane * STRIDE, size,
                     to + (plane < 2 ? plane : 3) * PLANE, STRIDE);
    }
    for (int y = 0; y < height; y++)
        sfu_sector_rows_kernels_for(isa, is_double)
            ->find_tensor((char *)rows.data + size * ((REACH + y) * ROW_STRIDE + REACH), 2, STRIDE,
                          ROW_STRIDE, (char *)flat.data + size * y * ROW_STRIDE, LONGEST);
    for (int plane = 0; plane < SFU_TENSOR_PLANES; plane++)
        to_strip(kernels, (char *)flat.data + size * plane * STRIDE, size,
                 (char *)tensor.data + plane * PLANE, LONGEST);

    const char *middle = (char *)strips.data + REACH * (PLANES * PLANE + SFU_STRIP_COLUMN_BYTES);
    sfu_sector sector = {RADIUS, anisotropic, .sharpness = 8, .eccentricity = anisotropic};
    sfu_sector_strip strip = {.sector = &sector,
                              .white = 255,
                              .pixels = {{REACH, REACH}, middle, PLANES * (PLANE / size)},
                              .stride = PLANE / size,
                              .channels = 2,
                              .first_complete = REACH,
                              .end_complete = LONGEST,
                              .tensor = anisotropic ? tensor.data : NULL,
                              .taps = taps.data,
                              .moments = moments.data};
    sfu_sectors_kernels_for(isa, is_double)->blend(&strip, out.data, LONGEST);
    for (int c = 0; c < 2; c++) {
        kernels->from_strip((char *)out.data + c * PLANE, flat.data, ROW_STRIDE, STRIDE);
        for (int x = 0; x < STRIDE; x++)
            result[c * STRIDE + x] = real_at(flat.data, is_double, x);
    }
    guarded *all[] = {&rows, &strips, &flat, &tensor, &out, &taps, &moments};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        guarded_free(all[i]);
}

/* Neighbouring lanes have unrelated ellipses here, which no smoothed tensor would give them. */
static void test_blend(sfu_isa isa, bool is_double, bool anisotropic) {
    double wanted[2 * STRIDE], got[2 * STRIDE];
    blend_strip(SFU_ISA_generic, true, anisotropic, wanted);
    blend_strip(isa, is_double, anisotropic, got);
    for (int i = 0; i < 2 * STRIDE; i++)
        CHECK(isfinite(got[i]) && is_near(got[i], wanted[i], is_double ? 1e-9 : 0.1));
}

static void test_smoothing(sfu_isa isa, bool is_double, int count, rng *r) {
    static const double weights[] = {0.5, 0.125, 0.25};
    guarded in = scratch_create(sizeof(double) * (count + 4)),
            out = scratch_create(sizeof(double) * count);
    for (int x = 0; x < count + 4; x++)
        set_real(in.data, is_double, x, random_int(r, -1000, 1000));
    const char *middle = (char *)in.data + 2 * (is_double ? sizeof(double) : sizeof(float));
    sfu_sector_rows_kernels_for(isa, is_double)->smooth(middle, 1, weights, 2, out.data, count);
    for (int x = 0; x < count; x++) {
        double wanted = 0;
        for (int i = -2; i <= 2; i++)
            wanted += weights[i < 0 ? -i : i] * real_at(middle, is_double, x + i);
        CHECK(real_at(out.data, is_double, x) == wanted);
    }
    guarded_free(&out);
    guarded_free(&in);
}

static void test(sfu_isa isa, size_t count, rng *r) {
    test_smoothing(isa, false, (int)count, r);
    test_smoothing(isa, true, (int)count, r);
    for (int variant = 0; count == LONGEST && variant < 4; variant++)
        test_blend(isa, variant / 2 == 0, variant % 2);
}

int main(void) {
    return for_each_isa_and_count(test);
}
