#include "cpu/median/radix_sort.h"

#include <string.h>

#include "base/geometry.h"

/* The counters of one digit fit the first cache. */
enum { MOST_DIGIT_BITS = 11, MOST_DIGITS = 3 };

/* Many processors hold back a load until they know where all earlier stores go. So the loops load
 * this many items before they store any. */
enum { BATCH = 4 };

typedef struct digits {
    uint32_t least, mask;
    int bits;
    uint32_t starts[MOST_DIGITS][1 << MOST_DIGIT_BITS];
} digits;

static inline void count_digits(digits *all, const sfu_sort_item *items, int batch, int count) {
    uint32_t keys[BATCH], mask = all->mask;
    int bits = all->bits;
    for (int i = 0; i < batch; i++)
        keys[i] = items[i].key - all->least;
    for (int i = 0; i < batch; i++)
        for (int digit = 0; digit < count; digit++, keys[i] >>= bits)
            all->starts[digit][keys[i] & mask]++;
}

static inline void count_all(digits *all, const sfu_sort_item *items, size_t items_count,
                             int count) {
    size_t i = 0;
    for (; i + BATCH <= items_count; i += BATCH)
        count_digits(all, items + i, BATCH, count);
    for (; i < items_count; i++)
        count_digits(all, items + i, 1, count);
}

static inline void scatter(digits *all, int digit, sfu_sort_item *to, const sfu_sort_item *from,
                           int batch) {
    sfu_sort_item items[BATCH];
    uint32_t places[BATCH];
    for (int i = 0; i < batch; i++) {
        items[i] = from[i];
        places[i] = (items[i].key - all->least) >> digit * all->bits & all->mask;
    }
    for (int i = 0; i < batch; i++)
        places[i] = all->starts[digit][places[i]]++;
    for (int i = 0; i < batch; i++)
        to[places[i]] = items[i];
}

void sfu_radix_sort(sfu_sort_item **items, sfu_sort_item **spare, size_t count) {
    uint32_t least = UINT32_MAX, greatest = 0;
    for (size_t i = 0; i < count; i++) {
        least = SFU_MIN(least, (*items)[i].key);
        greatest = SFU_MAX(greatest, (*items)[i].key);
    }
    if (least >= greatest)
        return;
    int all_bits = 32 - __builtin_clz(greatest - least);
    int passes = (all_bits + MOST_DIGIT_BITS - 1) / MOST_DIGIT_BITS;
    digits all;
    all.least = least;
    all.bits = (all_bits + passes - 1) / passes;
    all.mask = (1u << all.bits) - 1;
    for (int digit = 0; digit < passes; digit++)
        memset(all.starts[digit], 0, sizeof(uint32_t) << all.bits);
    if (passes == 1)
        count_all(&all, *items, count, 1);
    else if (passes == 2)
        count_all(&all, *items, count, 2);
    else
        count_all(&all, *items, count, MOST_DIGITS);

    for (int digit = 0; digit < passes; digit++) {
        for (uint32_t value = 0, sum = 0; value <= all.mask; value++) {
            uint32_t here = all.starts[digit][value];
            all.starts[digit][value] = sum;
            sum += here;
        }
        sfu_sort_item *from = *items, *to = *spare;
        size_t i = 0;
        for (; i + BATCH <= count; i += BATCH)
            scatter(&all, digit, to, from + i, BATCH);
        for (; i < count; i++)
            scatter(&all, digit, to, from + i, 1);
        *items = to;
        *spare = from;
    }
}
