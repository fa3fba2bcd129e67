/* The FFT's inner loops against plain sums, on each instruction set and in each precision. */
#include <stdlib.h>
#include <string.h>

#include "cpu/fft/range_simd.h"
#include "cpu/fft/transform.h"
#include "support/check.h"
#include "support/compare.h"
#include "support/guarded.h"
#include "support/random.h"

/* The floats in the widest vector. */
enum { WIDEST = SFU_MAX_VECTOR_BYTES / sizeof(float) };

/* Reals of either precision, against a guard page. */
typedef struct reals {
    guarded memory;
    bool is_double;
} reals;

static double get(reals from, ptrdiff_t index) {
    return from.is_double ? ((double *)from.memory.data)[index]
                          : ((float *)from.memory.data)[index];
}

static void set(reals to, ptrdiff_t index, double value) {
    sfu_fft_set_real(to.memory.data, to.is_double, index, value);
}

static reals random_reals(size_t count, bool is_double, double low, double high, rng *r) {
    reals made = {guarded_create(count * sfu_fft_real_size(is_double), random_one_in(r, 2)),
                  is_double};
    for (size_t i = 0; i < count; i++)
        set(made, (ptrdiff_t)i, random_real(r, low, high));
    return made;
}

static reals copy_of(reals original) {
    reals copy = {guarded_create(original.memory.size, true), original.is_double};
    memcpy(copy.memory.data, original.memory.data, original.memory.size);
    return copy;
}

/* A few weights, anywhere in the upper left quarter, meet a bright tile: the worst case for noise.
 */
static void check_correlate(sfu_isa isa, bool is_double, sfu_size size, rng *r) {
    enum { TAPS = 4 };
    size = (sfu_size){sfu_fft_length_from(size.width), sfu_fft_length_from(size.height)};
    sfu_fft_transform *transform = sfu_fft_transform_create(size, isa, is_double);
    const sfu_fft_kernels *kernels = transform->kernels;
    guarded panel = guarded_create((size_t)2 * size.width * sfu_isa_vector_bytes(isa), true);
    size_t area = (size_t)size.width * size.height, count = transform->pitch * size.height;

    reals kernel = random_reals(count, is_double, 0, 0, r),
          spectrum = random_reals(area, is_double, 0, 0, r);
    ptrdiff_t offsets[TAPS];
    for (int t = 0; t < TAPS; t++) {
        offsets[t] = (t * size.height / 2 / TAPS + random_int(r, 0, 1)) * transform->pitch;
        offsets[t] += random_int(r, 0, size.width / 2);
        set(kernel, offsets[t], t + 1);
    }
    kernels->forward(transform, kernel.memory.data, panel.data, spectrum.memory.data);
    reals samples = random_reals(count, is_double, 0.9, 1, r), tile = copy_of(samples);
    kernels->correlate(transform, tile.memory.data, panel.data, spectrum.memory.data);

    double worst = 0;
    for (int y = 0; y <= size.height / 2; y++)
        for (int x = 0; x < size.width / 2; x++) {
            ptrdiff_t at = y * transform->pitch + x;
            double sum = 0;
            for (int t = 0; t < TAPS; t++)
                sum += (t + 1) * get(samples, at + offsets[t]);
            double error = fabs(get(tile, at) * 2 / (double)area - sum) / (TAPS * (TAPS + 1) / 2.0);
            worst = error <= worst ? worst : isnan(error) ? INFINITY : error;
        }
    CHECK_THAT(worst <= sfu_fft_noise(is_double), "%dx%d is off by %g", size.width, size.height,
               worst);
    free(transform);
    guarded *all[] = {&panel, &kernel.memory, &spectrum.memory, &samples.memory, &tile.memory};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        guarded_free(all[i]);
}

static const double extreme_values[] = {0, NAN, INFINITY, -INFINITY, 1e30, -1e-40};

static double block_peak(reals samples, ptrdiff_t pitch, sfu_rect block) {
    double peak = 0;
    for (int y = block.y; y < block.y + block.height; y++)
        for (int x = block.x; x < block.x + block.width; x++) {
            double value = get(samples, y * pitch + x);
            peak = isnan(value) ? INFINITY : fmax(peak, fabs(value));
        }
    return peak;
}

static void check_scan(const sfu_range_kernels *kernels, bool is_double, rng *r) {
    sfu_size size, block;
    size.width = random_int(r, 1, 40);
    size.height = random_int(r, 1, 20);
    block.width = random_int(r, 1, SFU_MIN(size.width, 8));
    block.height = random_int(r, 1, SFU_MIN(size.height, 8));
    ptrdiff_t pitch = sfu_round_up(size.width, WIDEST);
    reals samples = random_reals(pitch * size.height, is_double, 0, 0, r);
    reals spare = random_reals(pitch + WIDEST, is_double, 0, 0, r);
    double low = -random_int(r, 0, 1);
    bool has_negative = false;
    for (int i = 0; i < pitch * size.height; i++) {
        if (i % pitch < size.width)
            set(samples, i,
                random_one_in(r, 300) ? RANDOM_PICK(r, extreme_values) : random_real(r, low, 9));
        has_negative |= get(samples, i) < 0;
    }
    double floor = INFINITY;
    for (int y = 0; y < size.height; y += block.height)
        for (int x = 0; x + block.width <= size.width; x++) {
            sfu_rect rect = {x, SFU_MIN(y, size.height - block.height), block.width, block.height};
            floor = fmin(floor, block_peak(samples, pitch, rect));
        }
    sfu_fft_range range = kernels->scan(samples.memory.data, pitch, size, block, spare.memory.data);
    CHECK(range.peak == block_peak(samples, pitch, (sfu_rect){0, 0, size.width, size.height}));
    CHECK(range.floor == floor);
    CHECK(range.has_negative == has_negative);
    guarded_free(&samples.memory);
    guarded_free(&spare.memory);
}

/* Non-finite samples are removed and restored. Between the two, the others are clamped and added.
 */
static void check_non_finite(const sfu_range_kernels *kernels, bool is_double, rng *r) {
    int count = WIDEST * random_int(r, 1, 4);
    reals original = random_reals(count, is_double, -1, 1, r);
    bool has_infinity = false;
    for (int i = 0; i < count; i++) {
        if (random_one_in(r, 6))
            set(original, i, RANDOM_PICK(r, extreme_values));
        has_infinity |= isinf(get(original, i)) != 0;
    }
    reals samples = copy_of(original), counts = copy_of(original), signs = copy_of(original);
    void *data = samples.memory.data;
    CHECK(kernels->remove_non_finite(data, counts.memory.data, signs.memory.data, count) ==
          has_infinity);
    kernels->mask_results(data, data, data, -INFINITY, 1, -0.5, count);
    kernels->add(data, data, count);
    for (int i = 0; i < count; i++) {
        double value = get(original, i);
        CHECK(get(samples, i) == (isfinite(value) ? 2 * fmax(value, -0.5) : 0));
        set(counts, i, get(counts, i) + random_real(r, -0.24, 0.24));
        set(signs, i, get(signs, i) + random_real(r, -0.24, 0.24));
    }
    kernels->restore_non_finite(data, counts.memory.data, has_infinity ? signs.memory.data : NULL,
                                count);
    for (int i = 0; i < count; i++) {
        double value = get(original, i);
        CHECK(is_near(get(samples, i), isfinite(value) ? 2 * fmax(value, -0.5) : value, 0));
    }
    reals *all[] = {&original, &samples, &counts, &signs};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        guarded_free(&all[i]->memory);
}

static void check_bands(const sfu_range_kernels *kernels, bool is_double, rng *r) {
    int count = WIDEST * random_int(r, 1, 4);
    reals samples = random_reals(count, is_double, -1, 1, r), taken = copy_of(samples);
    set(samples, random_int(r, 0, count - 1), 0);
    sfu_fft_band band = {random_int(r, 0, 2) / 4.0, 0.75, 0.5};
    sfu_fft_gap gap = kernels->extract_band(taken.memory.data, samples.memory.data, band, count);
    sfu_fft_gap wanted = {INFINITY, 0};
    for (int i = 0; i < count; i++) {
        double value = get(samples, i), magnitude = fabs(value);
        CHECK(get(taken, i) == (magnitude >= band.low && magnitude <= 0.75 ? 2 * value : 0));
        if (magnitude < band.low)
            wanted.below = fmax(wanted.below, magnitude);
        else if (magnitude > 0)
            wanted.above = fmin(wanted.above, magnitude);
    }
    CHECK(gap.above == wanted.above && gap.below == wanted.below);

    void *data = samples.memory.data;
    kernels->mask_results(taken.memory.data, data, data, -0.5, 4, -1, count);
    for (int i = 0; i < count; i++)
        CHECK(get(taken, i) == (get(samples, i) > -0.5 ? fmax(4 * get(samples, i), -1) : 0));
    guarded_free(&samples.memory);
    guarded_free(&taken.memory);
}

static void check_add_weighted(const sfu_range_kernels *kernels, bool is_double, rng *r) {
    int width = random_int(r, 1, 70), taps = random_int(r, 1, 9), stride = random_int(r, 1, 50);
    size_t padded = sfu_round_up(width, (int64_t)SFU_FFT_SUM_VECTORS * WIDEST);
    reals samples = random_reals(padded + (taps - 1) * stride, is_double, -1, 1, r);
    reals weights = random_reals(taps, is_double, -1, 1, r);
    reals before = random_reals(padded, is_double, -1, 1, r), sums = copy_of(before);
    kernels->add_weighted(sums.memory.data, samples.memory.data, stride, weights.memory.data, taps,
                          width);
    for (int x = 0; x < width; x++) {
        double sum = get(before, x);
        for (int t = 0; t < taps; t++)
            sum += get(weights, t) * get(samples, x + t * stride);
        CHECK(is_near(get(sums, x), sum, is_double ? 1e-14 : 4e-6));
    }
    reals *all[] = {&samples, &weights, &before, &sums};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        guarded_free(&all[i]->memory);
}

int main(void) {
    static const int sides[] = {16, 32, 48, 64, 80, 96, 128, 160, 240, 256, 384, 1280, 8192};
    rng r = {.state = 1};
    for (int isa = 0; isa < SFU_ISA_COUNT; isa++)
        for (int is_double = 0; is_double < 2 && sfu_isa_is_supported(isa); is_double++) {
            check_context("%s, %s", sfu_isa_name(isa), is_double ? "f64" : "f32");
            for (size_t i = 0; i < COUNT_OF(sides); i++) {
                check_correlate(isa, is_double, (sfu_size){sides[i], 16}, &r);
                check_correlate(isa, is_double, (sfu_size){16, sides[i]}, &r);
            }
            check_correlate(isa, is_double, (sfu_size){320, 192}, &r);
            for (int round = 0; round < 100; round++) {
                check_scan(sfu_range_kernels_for(isa, is_double), is_double, &r);
                check_non_finite(sfu_range_kernels_for(isa, is_double), is_double, &r);
                check_bands(sfu_range_kernels_for(isa, is_double), is_double, &r);
                check_add_weighted(sfu_range_kernels_for(isa, is_double), is_double, &r);
            }
        }
    return check_summary();
}
