/* The kernels of weighted sums. Samples and weights are short fractions, so every order of adding
 * gives the same bits. */
#include "cpu/convolve/direct_simd.h"
#include "cpu/tile/tiles.h"
#include "ops/harness.h"

enum { INPUTS = 14, SUMS = SFU_TAP_ROWS, ROWS = INPUTS + SUMS, BLOCKS = 4 };
enum { MOST_TAPS = 108, MOST_WIDTH = 3, LAST_COLUMN = 6 };

static double plain_sum(const sfu_tap_step *sums, int sum, void *const rows[], sfu_type type,
                        size_t step, size_t i) {
    double total = 0;
    size_t tap = 0;
    for (const sfu_tap_block *block = sums->blocks; block < sums->blocks + sums->block_count;
         block++)
        for (int k = 0; k < block->width * block->height; k++, tap++)
            total += row_get(sums->weights, type, tap) *
                     row_get(rows[block->row + sum + k % block->height], type,
                             i + (block->column + k / block->height) * step);
    return total;
}

static void test_weigh(const sfu_taps_kernels *kernels, sfu_type type, bool is_across, size_t count,
                       rng *r) {
    size_t step = random_int(r, 1, 4), wrong = 0, halo = 0;
    sfu_tap_block blocks[BLOCKS];
    int block_count = is_across ? 1 : random_int(r, 0, BLOCKS);
    for (sfu_tap_block *block = blocks; block < blocks + block_count; block++) {
        block->height = is_across ? 1 : random_int(r, 1, SFU_MAX_BLOCK_HEIGHT);
        block->width = random_int(r, 1, is_across ? MOST_TAPS : MOST_WIDTH);
        block->row = random_int(r, 0, INPUTS - SUMS + 1 - block->height);
        block->column = random_int(r, 0, LAST_COLUMN);
        halo = SFU_MAX(halo, (block->column + block->width - 1) * step);
    }
    size_t length = SFU_MAX(count, SFU_TAP_CHUNK * step);
    guarded memory[ROWS];
    void *rows[ROWS];
    for (int i = 0; i < ROWS; i++) {
        memory[i] = row_of_reals(type, length + (i < INPUTS ? halo : 0), r);
        rows[i] = memory[i].data;
    }
    guarded weights = row_create(MOST_TAPS * sfu_type_size(type), r);
    for (int i = 0; i < MOST_TAPS; i++)
        row_set(weights.data, type, i, (2 * random_int(r, -8, 8) + 1) / 16.0);
    sfu_tap_step sums = {
        .target = INPUTS, .block_count = block_count, .blocks = blocks, .weights = weights.data};
    kernels->weigh(&sums, rows, &(sfu_tap_extent){.step = step, .count = count});
    for (int sum = 0; sum < SUMS; sum++)
        for (size_t i = 0; i < count; i++)
            wrong += !is_near(row_get(rows[INPUTS + sum], type, i),
                              plain_sum(&sums, sum, rows, type, step, i), 0);
    CHECK_THAT(!wrong, "weigh %s in type %d, step %zu", is_across ? "across" : "down", type, step);
    guarded_free(&weights);
    for (int i = 0; i < ROWS; i++)
        guarded_free(&memory[i]);
}

/* One pass must give what the two steps give in turn. */
static void test_weigh_both(const sfu_taps_kernels *kernels, sfu_type type, size_t count, rng *r) {
    enum {
        COLUMNS = INPUTS,
        WANTED = COLUMNS + SUMS,
        RESULTS = WANTED + SUMS,
        ALL = RESULTS + SUMS
    };
    guarded weights = row_of_reals(type, MOST_TAPS, r), memory[ALL];
    sfu_tap_block down = {0, 0, random_int(r, 1, SFU_MAX_BLOCK_HEIGHT), 1};
    sfu_tap_block across = {COLUMNS, 0, 1, random_int(r, 1, 24)};
    sfu_tap_step steps[] = {{COLUMNS, true, 1, &down, weights.data},
                            {RESULTS, false, 1, &across, weights.data}};
    while (!kernels->is_short_row(&steps[1]))
        across.width /= 2;
    size_t step = random_int(r, 1, 4), halo = (across.width - 1) * step, wrong = 0;
    void *rows[ALL];
    for (int i = 0; i < ALL; i++) {
        memory[i] = row_of_reals(type, SFU_MAX(count, SFU_TAP_CHUNK) + (i < WANTED ? halo : 0), r);
        rows[i] = memory[i].data;
    }
    sfu_tap_extent extent = {.step = step, .count = count, .streams = true};
    kernels->weigh_both(steps, rows, &extent, halo);
    kernels->fence_streams();
    steps[1].target = WANTED;
    kernels->weigh(&steps[0], rows, &(sfu_tap_extent){.step = step, .count = count + halo});
    kernels->weigh(&steps[1], rows, &(sfu_tap_extent){.step = step, .count = count});
    for (int sum = 0; sum < SUMS; sum++)
        for (size_t i = 0; i < count; i++)
            wrong += !is_near(row_get(rows[RESULTS + sum], type, i),
                              row_get(rows[WANTED + sum], type, i), 0);
    CHECK_THAT(!wrong, "weigh_both in type %d, step %zu", type, step);
    guarded_free(&weights);
    for (int i = 0; i < ALL; i++)
        guarded_free(&memory[i]);
}

static void test(sfu_isa isa, size_t count, rng *r) {
    for (sfu_type type = SFU_F32; type <= SFU_F64; type++) {
        const sfu_taps_kernels *kernels = sfu_taps_kernels_for(isa, type == SFU_F64);
        for (int is_across = 0; is_across < 2; is_across++)
            test_weigh(kernels, type, is_across, count, r);
        test_weigh_both(kernels, type, count, r);
    }
}

int main(void) {
    return for_each_isa_and_count(test);
}
