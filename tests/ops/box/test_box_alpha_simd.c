/* The kernels of 8-bit means with alpha, as one row of windows that are `area` pixels in one
 * column. */
#include "cpu/box/alpha_simd.h"
#include "cpu/tile/tiles.h"
#include "ops/harness.h"

static uint32_t weighed(bool premultiplied, const uint8_t *row, size_t i) {
    uint32_t alpha = row[i | 3];
    return row[i] * (i % 4 == 3 ? 255 : premultiplied ? 255 * (alpha != 0) : alpha);
}

static void test_sliding(const sfu_mean_lanes *lanes, bool premultiplied, size_t count, rng *r) {
    guarded entering = row_of_bytes(count, r), leaving = row_of_bytes(count, r);
    guarded columns = row_create(count * 4, r), sums = row_of_bytes((count + 4) * 4, r);
    const uint32_t *column = memset(columns.data, 0, count * 4);
    uint32_t *sum = sums.data;
    lanes->slide(columns.data, entering.data, leaving.data, count);
    lanes->accumulate(sum + 4, columns.data, entering.data, leaving.data, 4, count, NULL);
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t change =
            weighed(premultiplied, entering.data, i) - weighed(premultiplied, leaving.data, i);
        wrong += column[i] != 2 * change || sum[i + 4] != sum[i] + 2 * change;
    }
    CHECK_THAT(!wrong, "sliding, premultiplied %d", premultiplied);
    guarded *rows[] = {&entering, &leaving, &columns, &sums};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        guarded_free(rows[i]);
}

/* A window of equal pixels gives that pixel, as far as it is visible and possible. */
static void test_finish(const sfu_alpha_mean_kernels *kernels, bool premultiplied, size_t count,
                        rng *r) {
    int32_t area = (int32_t)random_size(r, 1, SFU_MAX_ALPHA_AREA);
    size_t bytes = count * 4 + SFU_SLACK, wrong = 0;
    guarded pixels = row_of_bytes(count, r), results = row_create(count, r);
    guarded starts = row_of_bytes(bytes, r), ends = row_of_bytes(bytes, r),
            widths = row_of_bytes(bytes, r);
    const uint8_t *pixel = pixels.data;
    for (size_t i = 0; i < count; i++) {
        ((uint32_t *)ends.data)[i] =
            ((uint32_t *)starts.data)[i] + area * weighed(premultiplied, pixel, i);
        ((float *)widths.data)[i] = 1;
    }
    kernels->finish[premultiplied](results.data, ends.data, starts.data, widths.data, area, area,
                                   count);
    for (size_t i = 0; i < count; i++) {
        int most = premultiplied || pixel[i | 3] == 0 ? pixel[i | 3] : 255;
        wrong += ((uint8_t *)results.data)[i] != SFU_MIN(pixel[i], most);
    }
    CHECK_THAT(!wrong, "finish of %d pixels, premultiplied %d", area, premultiplied);
    guarded *rows[] = {&pixels, &results, &starts, &ends, &widths};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        guarded_free(rows[i]);
}

static void test(sfu_isa isa, size_t count, rng *r) {
    const sfu_alpha_mean_kernels *kernels = sfu_alpha_mean_kernels_for(isa);
    for (int premultiplied = 0; premultiplied < 2; premultiplied++) {
        test_sliding(&kernels->lanes[premultiplied], premultiplied, 4 * count, r);
        test_finish(kernels, premultiplied, 4 * count, r);
    }
}

int main(void) {
    return for_each_isa_and_count(test);
}
