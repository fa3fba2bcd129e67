/* A stable radix sort, from the least significant digit. */
#ifndef SFU_CPU_MEDIAN_RADIX_SORT_H
#define SFU_CPU_MEDIAN_RADIX_SORT_H

#include "cpu/median/ordinal_simd.h"

typedef struct sfu_sort_item {
    _Alignas(8) uint32_t key;
    sfu_position position;
} sfu_sort_item;

/* `*items` and `*spare` are equally long, and may be swapped. */
void sfu_radix_sort(sfu_sort_item **items, sfu_sort_item **spare, size_t count);

#endif
