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

/* Both lists are padded to `half` wires, a power of two, with wires that stand for infinity. */
typedef struct merged_lists {
    int first_count, second_count, half;
} merged_lists;

/* Before the exchanges at this distance, the wires that lie twice as far apart are in order, with
 * their padding last. */
MERGE_FUNCTION bool is_padding(merged_lists lists, int at, int distance) {
    if (distance == lists.half)
        return at < lists.half ? at >= lists.first_count : at - lists.half >= lists.second_count;
    int stride = 2 * distance, rest = stride - 1 - at % stride;
    return at / stride >=
           (lists.first_count + rest) / stride + (lists.second_count + rest) / stride;
}

/* Exchanges one of the pairs of wires that lie `distance` apart. With padding, that is only a move.
 */
MERGE_FUNCTION void exchange_pair(circuit on, wire wires[], merged_lists lists, int distance,
                                  int pair) {
    int low = (distance < lists.half ? distance : 0) + pair + (pair & -distance),
        high = low + distance;
    if (is_padding(lists, high, distance))
        return;
    if (is_padding(lists, low, distance))
        wires[low] = wires[high];
    else
        exchange(on, &wires[low], &wires[high]);
}

/* Merges two sorted lists into `to`, which may overlap them. */
MERGE_FUNCTION void merge(circuit on, wire to[], const wire first[], int first_count,
                          const wire second[], int second_count) {
    int longer = first_count > second_count ? first_count : second_count;
    int levels = 32 - __builtin_clz(2 * (unsigned)longer - 1), half = 1 << (levels - 1);
    const merged_lists lists = {first_count, second_count, half};
    wire wires[2 * LONGEST_LIST];
    MERGE_LOOP for (int i = 0; i < first_count; i++) wires[i] = first[i];
    MERGE_LOOP for (int i = 0; i < second_count; i++) wires[half + i] = second[i];

    /* The even wires are merged, then the odd ones, and then both. That order needs the fewest
     * registers. Later pairs than these are only padding. */
    MERGE_LOOP for (int parity = 0; parity < 2; parity++) {
        MERGE_LOOP for (int level = 0; level < levels - 1; level++) {
            MERGE_LOOP for (int i = 0; i < (longer + 1) / 2; i++)
                exchange_pair(on, wires, lists, half >> level, 2 * i + parity);
        }
    }
    MERGE_LOOP for (int pair = 0; pair < longer; pair++) exchange_pair(on, wires, lists, 1, pair);
    // NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): the padding now comes last
    MERGE_LOOP for (int i = 0; i < first_count; i++) to[i] = wires[i];
    MERGE_LOOP for (int i = 0; i < second_count; i++) to[first_count + i] = wires[first_count + i];
    // NOLINTEND(clang-analyzer-core.uninitialized.Assign)
}

#endif
