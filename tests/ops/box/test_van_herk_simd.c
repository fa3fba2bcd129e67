/* The kernel of window means of reals. Samples are whole, so every order of adding gives the same
 * bits. */
#include "base/geometry.h"
#include "cpu/box/van_herk_simd.h"
#include "ops/harness.h"

static void test_add(const sfu_row_sums_kernels *kernels, sfu_type type, size_t count, rng *r) {
    size_t length = sfu_round_up(count, SFU_ADD_CHUNK), wrong = 0;
    int terms = random_int(r, 1, SFU_MOST_TERMS);
    guarded memory[SFU_MOST_TERMS] = {0}, to = row_create(length * sfu_type_size(type), r);
    const void *rows[SFU_MOST_TERMS];
    for (int i = 0; i < terms; i++) {
        memory[i] = row_of_reals(type, length, r);
        rows[i] = memory[i].data;
    }
    if (random_one_in(r, 2) && terms > 0)
        rows[0] = memcpy(to.data, memory[0].data, to.size);
    guarded earlier = row_of_reals(type, length, r), suffix = row_of_reals(type, length, r);
    guarded prefix = row_create(to.size, r), result = row_create(to.size, r);
    sfu_window_rows window = {memcpy(prefix.data, earlier.data, to.size), result.data, suffix.data,
                              .factor = 0.25};
    bool has_window = random_one_in(r, 2);
    kernels->add(to.data, rows, terms, count, has_window ? &window : NULL, NULL);
    for (size_t i = 0; i < count; i++) {
        double total = 0;
        for (int term = 0; term < terms; term++)
            total += row_get(memory[term].data, type, i);
        wrong += !is_near(row_get(to.data, type, i), total, 0);
        if (!has_window)
            continue;
        total += row_get(earlier.data, type, i);
        wrong += !is_near(row_get(prefix.data, type, i), total, 0);
        wrong +=
            !is_near(row_get(result.data, type, i), (total + row_get(suffix.data, type, i)) / 4, 0);
    }
    CHECK_THAT(!wrong, "add of %d rows in type %d", terms, type);
    guarded *others[] = {&earlier, &suffix, &prefix, &result};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        guarded_free(others[i]);
    for (int i = 0; i < terms; i++)
        guarded_free(&memory[i]);
    guarded_free(&to);
}

static void test_end_block(const sfu_row_sums_kernels *kernels, sfu_type type, size_t count,
                           rng *r) {
    enum { MOST_ROWS = 5 };
    size_t length = sfu_round_up(count, SFU_ADD_CHUNK), first = random_int(r, 0, 3), wrong = 0;
    int height = random_int(r, 1, MOST_ROWS);
    guarded before[MOST_ROWS], after[MOST_ROWS];
    guarded prefix = row_of_reals(type, length, r), result = row_create(prefix.size, r);
    void *rows[MOST_ROWS];
    for (int y = 0; y < height; y++) {
        before[y] = row_of_reals(type, first + length, r);
        after[y] = row_create(before[y].size, r);
        rows[y] = memcpy(after[y].data, before[y].data, before[y].size);
    }
    kernels->end_block(rows, height, first * sfu_type_size(type), count,
                       &(sfu_window_rows){prefix.data, result.data, .factor = 0.25});
    for (size_t i = 0; i < count; i++) {
        double total = 0;
        for (int y = height - 1; y >= 0; y--) {
            total += row_get(before[y].data, type, first + i);
            wrong += !is_near(row_get(rows[y], type, first + i), total, 0);
        }
        wrong += !is_near(row_get(result.data, type, i), total / 4, 0) ||
                 row_get(prefix.data, type, i) != 0;
    }
    CHECK_THAT(!wrong, "end_block of %d rows in type %d", height, type);
    for (int y = 0; y < height; y++) {
        guarded_free(&before[y]);
        guarded_free(&after[y]);
    }
    guarded_free(&prefix);
    guarded_free(&result);
}

static void test(sfu_isa isa, size_t count, rng *r) {
    for (sfu_type type = SFU_F32; type <= SFU_F64; type++) {
        test_add(sfu_row_sums_kernels_for(isa, type == SFU_F64), type, count, r);
        test_end_block(sfu_row_sums_kernels_for(isa, type == SFU_F64), type, count, r);
    }
}

int main(void) {
    return for_each_isa_and_count(test);
}
