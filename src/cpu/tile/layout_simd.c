#include "cpu/tile/layout_simd.h"

#include "cpu/simd/simd.h"

/* One 16-byte block of each plane interleaves into `slots` blocks of pixels. These give the shuffle
 * that takes one plane's bytes out of one of those blocks, and the shuffle that puts them in. */
INLINE uint8_t split_index(int size, int slots, int slot, int block, int byte) {
    int place = (byte / size * slots + slot) * size + byte % size;
    return (uint8_t)(place / BLOCK == block ? place % BLOCK : NO_BYTE);
}

INLINE uint8_t merge_index(int size, int slots, int slot, int block, int byte) {
    int sample = (block * BLOCK + byte) / size;
    return (uint8_t)(sample % slots == slot ? sample / slots * size + byte % size : NO_BYTE);
}

#define INDICES(...) load_blocks((const uint8_t[]){EACH_BYTE(__VA_ARGS__)}, 0)

INLINE void copy_strided(int size, char *to, ptrdiff_t to_stride, const char *from,
                         ptrdiff_t from_stride, size_t count) {
#pragma GCC unroll 4
    for (ptrdiff_t i = 0; i < (ptrdiff_t)count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, (size_t)size);
}

INLINE void split_slots(int size, int slots, void *const planes[], const char *pixels,
                        size_t count) {
    size_t bytes = count * (size_t)size;
    UNROLL for (int slot = 0; slot < slots; slot++) {
        char *plane = planes[slot];
        if (!plane)
            continue;
        if (!SIMD_HAS_SHUFFLE || bytes < SIMD_BYTES) {
            copy_strided(size, plane, size, pixels + slot * size, slots * size, count);
            continue;
        }
        vu8 indices[4];
        UNROLL for (int block = 0; block < slots; block++) indices[block] =
            INDICES(split_index, size, slots, slot, block);
        EACH_CHUNK(at, bytes, SIMD_BYTES) {
            vu8 gathered = {0};
            UNROLL for (int block = 0; block < slots; block++) gathered |= shuffle_u8(
                load_blocks(pixels + at * slots + block * BLOCK, slots * BLOCK), indices[block]);
            store_u8(plane + at, gathered);
        }
    }
}

INLINE void merge_slots(int size, int slots, char *pixels, void *const planes[], size_t count) {
    size_t bytes = count * (size_t)size;
    if (!SIMD_HAS_SHUFFLE || bytes < SIMD_BYTES) {
        for (int slot = 0; slot < slots; slot++)
            copy_strided(size, pixels + slot * size, slots * size, planes[slot], size, count);
        return;
    }
    const char *from[4];
    vu8 indices[4][4];
    UNROLL for (int slot = 0; slot < slots; slot++) {
        from[slot] = planes[slot];
        UNROLL for (int block = 0; block < slots; block++) indices[slot][block] =
            INDICES(merge_index, size, slots, slot, block);
    }
    EACH_CHUNK(at, bytes, SIMD_BYTES) {
        vu8 samples[4];
        UNROLL for (int slot = 0; slot < slots; slot++) samples[slot] = load_u8(from[slot] + at);
        UNROLL for (int block = 0; block < slots; block++) {
            vu8 gathered = {0};
            UNROLL for (int slot = 0; slot < slots; slot++) gathered |=
                shuffle_u8(samples[slot], indices[slot][block]);
            store_blocks(pixels + at * slots + block * BLOCK, slots * BLOCK, gathered);
        }
    }
}

/* No vector store can skip the padding, so pixels are packed first and then placed one by one. */
INLINE void merge_padded(int size, char *pixels, void *const planes[], size_t count) {
    enum { CHUNK = 128 };
    char packed[CHUNK * 3 * sizeof(double)];
    for (size_t done = 0; done < count; done += CHUNK) {
        size_t some = count - done < CHUNK ? count - done : CHUNK;
        void *from[3];
        for (int slot = 0; slot < 3; slot++)
            from[slot] = (char *)planes[slot] + done * size;
        merge_slots(size, 3, packed, from, some);
        copy_strided(3 * size, pixels + done * 4 * size, 4 * size, packed, 3 * size, some);
    }
}

#define FOR_SIZE(size)                                                                             \
    static void split_##size(void *const planes[], const void *pixels, int slots, size_t count) {  \
        if (slots == 2)                                                                            \
            split_slots(size, 2, planes, pixels, count);                                           \
        else if (slots == 3)                                                                       \
            split_slots(size, 3, planes, pixels, count);                                           \
        else                                                                                       \
            split_slots(size, 4, planes, pixels, count);                                           \
    }                                                                                              \
    static void merge_##size(void *pixels, void *const planes[], int slots, size_t count) {        \
        if (slots == 2)                                                                            \
            merge_slots(size, 2, pixels, planes, count);                                           \
        else if (slots == 3)                                                                       \
            merge_slots(size, 3, pixels, planes, count);                                           \
        else if (planes[3])                                                                        \
            merge_slots(size, 4, pixels, planes, count);                                           \
        else                                                                                       \
            merge_padded(size, pixels, planes, count);                                             \
    }                                                                                              \
    static void stride_##size(void *to, ptrdiff_t to_stride, const void *from,                     \
                              ptrdiff_t from_stride, size_t count) {                               \
        copy_strided(size, to, to_stride, from, from_stride, count);                               \
    }

FOR_SIZE(1)
FOR_SIZE(2)
FOR_SIZE(4)
FOR_SIZE(8)

#define BY_SIZE(name)                                                                              \
    { [1] = name##_1, [2] = name##_2, [4] = name##_4, [8] = name##_8 }

const sfu_layout_kernels KERNEL_TABLE(layout) = {BY_SIZE(split), BY_SIZE(merge), BY_SIZE(stride)};
