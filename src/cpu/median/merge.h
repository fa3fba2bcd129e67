/* Batcher's odd-even merge (1968), for lists of any length. It serves both the networks that the
 * compiler unrolls and those that are recorded as data, so the including file first defines:
 *
 *     wire                                     what holds one value
 *     circuit                                  what an exchange needs besides
 *     void exchange(circuit, wire *, wire *)   leaves the lesser value first
 *     LONGEST_LIST                             a power of two
 *     MERGE_FUNCTION, MERGE_LOOP               what stands before a function and before a loop */
#ifndef SFU_CPU_MEDIAN_MERGE_H
#define SFU_CPU_MEDIAN_MERGE_H

#include <stdbool.h>

/* Of the pairs of wires that lie `distance` apart, exchanges number `first` and every `stride`-th
 * after it. */
MERGE_FUNCTION void exchange_level(circuit on, wire wires[], bool is_padding[], int half,
                                   int distance, int first, int stride) {
    int skipped = distance < half ? distance : 0;
    MERGE_LOOP for (int pair = first; pair < half - skipped; pair += stride) {
        int low = skipped + pair + (pair & -distance), high = low + distance;
        if (is_padding[low]) {
            wires[low] = wires[high];
            is_padding[low] = is_padding[high];
            is_padding[high] = true;
        } else if (!is_padding[high]) {
            exchange(on, &wires[low], &wires[high]);
        }
    }
}

/* Merges two sorted lists into `to`, which may overlap them. Both are padded to a power of two with
 * wires that stand for infinity, and an exchange with one of those is only a move. */
MERGE_FUNCTION void merge(circuit on, wire to[], const wire first[], int first_count,
                          const wire second[], int second_count) {
    int longer = first_count > second_count ? first_count : second_count;
    int levels = 32 - __builtin_clz(2 * (unsigned)longer - 1), half = 1 << (levels - 1);
    wire wires[2 * LONGEST_LIST];
    bool is_padding[2 * LONGEST_LIST];
    MERGE_LOOP for (int i = 0; i < half; i++) {
        is_padding[i] = i >= first_count;
        is_padding[half + i] = i >= second_count;
        wires[i] = i < first_count ? first[i] : (wire){0};
        wires[half + i] = i < second_count ? second[i] : (wire){0};
    }

    /* The even wires are merged, then the odd ones, and then both. That order needs the fewest
     * registers. */
    MERGE_LOOP for (int parity = 0; parity < 2; parity++) {
        MERGE_LOOP for (int level = 0; level < levels - 1; level++) {
            exchange_level(on, wires, is_padding, half, half >> level, parity, 2);
        }
    }
    exchange_level(on, wires, is_padding, half, 1, 0, 1);
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): both lists fit in 2 * half
    MERGE_LOOP for (int i = 0; i < first_count + second_count; i++) to[i] = wires[i];
}

#endif
