/* For tests that run each vector kernel beside plain code, on every instruction set. */
#ifndef TESTS_OPS_HARNESS_H
#define TESTS_OPS_HARNESS_H

#include <stdio.h>
#include <string.h>

#include "base/types.h"
#include "cpu/tile/tiles.h"
#include "support/buffers.h"
#include "support/check.h"
#include "support/compare.h"

/* Names the instruction sets that this processor lacks, and gives the exit status. That says
 * "skipped" if all checks passed but it lacks one. */
static inline int summary_of_all_isas(void) {
    int status = check_summary();
    for (sfu_isa isa = 0; isa < SFU_ISA_COUNT; isa++)
        if (!sfu_isa_is_supported(isa)) {
            printf("skipped: this processor has no %s\n", sfu_isa_name(isa));
            status = status == 0 ? EXIT_SKIPPED : status;
        }
    return status;
}

/* Calls `test` with every count up to a few vectors, and a few long ones. Gives the exit status. */
static inline int for_each_isa_and_count(void (*test)(sfu_isa isa, size_t count, rng *r)) {
    for (sfu_isa isa = 0; isa < SFU_ISA_COUNT; isa++) {
        if (!sfu_isa_is_supported(isa))
            continue;
        for (size_t count = 1; count < 700; count += count < 70 ? 1 : count / 2 - 3) {
            check_context("%s, count %zu", sfu_isa_name(isa), count);
            test(isa, count, &(rng){.state = count});
        }
    }
    return summary_of_all_isas();
}

/* Mostly the fault is after the row, where loops go wrong. */
static inline guarded row_create(size_t bytes, rng *r) {
    return guarded_create(bytes, !random_one_in(r, 4));
}

/* Zeros that end against a guard page, after the slack that scratch has. */
static inline guarded scratch_create(size_t bytes) {
    guarded memory = guarded_create(bytes + SFU_SLACK, true);
    memset(memory.data, 0, memory.size);
    return memory;
}

/* Random bytes, among them long runs of 0 and 255. */
static inline guarded row_of_bytes(size_t bytes, rng *r) {
    guarded row = row_create(bytes, r);
    for (size_t i = 0, kind = 0; i < bytes; i++) {
        kind = i % 8 ? kind : (size_t)random_int(r, 0, 3);
        ((uint8_t *)row.data)[i] = kind == 0 ? 0 : kind == 1 ? 255 : random_bits(r);
    }
    return row;
}

static inline double row_get(const void *row, sfu_type type, size_t i) {
    return sfu_sample_get((const char *)row + i * sfu_type_size(type), type);
}

static inline void row_set(void *row, sfu_type type, size_t i, double value) {
    sfu_image one = sfu_image_packed((char *)row + i * sfu_type_size(type), type, 1, 1, 1);
    value = ref_round(type, value);
    image_write(&one, &(ref_picture){.samples = &value});
}

/* Whole numbers, and a few that are not finite. */
static inline guarded row_of_reals(sfu_type type, size_t length, rng *r) {
    static const double oddities[] = {NAN, INFINITY, -INFINITY};
    guarded row = row_create(length * sfu_type_size(type), r);
    for (size_t i = 0; i < length; i++)
        row_set(row.data, type, i,
                random_one_in(r, 100) ? RANDOM_PICK(r, oddities) : random_int(r, -255, 255));
    return row;
}

#endif
