/* The kernels that move samples between pixels and planes. */
#include <stdlib.h>

#include "cpu/tile/layout_simd.h"
#include "ops/harness.h"

static bool same_samples(const char *a, ptrdiff_t a_stride, const char *b, ptrdiff_t b_stride,
                         size_t size, size_t count) {
    for (size_t i = 0; i < count; i++, a += a_stride, b += b_stride)
        if (memcmp(a, b, size) != 0)
            return false;
    return true;
}

static const char untouched[8] = {-1, -1, -1, -1, -1, -1, -1, -1};

static void test_split_and_merge(const sfu_layout_kernels *kernels, size_t size, int slots,
                                 size_t count, rng *r) {
    size_t pitch = size * slots;
    guarded pixels = row_of_bytes(count * pitch, r), merged = row_create(count * pitch, r), rows[4];
    void *planes[4] = {NULL};
    for (int i = 0; i < slots; i++) {
        rows[i] = row_create(count * size, r);
        planes[i] = random_one_in(r, 4) ? NULL : rows[i].data;
    }
    kernels->split[size](planes, pixels.data, slots, count);
    for (int i = 0; i < slots; i++) {
        CHECK_THAT(!planes[i] || same_samples(planes[i], size, (char *)pixels.data + i * size,
                                              pitch, size, count),
                   "split of %d slots of %zu bytes", slots, size);
        planes[i] = i == 3 && count % 2 ? NULL : rows[i].data;
    }
    kernels->merge[size](merged.data, planes, slots, count);
    for (int i = 0; i < slots; i++) {
        CHECK_THAT(same_samples((char *)merged.data + i * size, pitch,
                                planes[i] ? planes[i] : untouched, planes[i] ? size : 0, size,
                                count),
                   "merge of %d slots of %zu bytes", slots, size);
        guarded_free(&rows[i]);
    }
    guarded_free(&merged);
    guarded_free(&pixels);
}

static void test_stride(const sfu_layout_kernels *kernels, ptrdiff_t size, size_t count, rng *r) {
    ptrdiff_t last = count - 1, from_stride = size * random_int(r, -3, 3);
    ptrdiff_t to_stride = size * random_int(r, 1, 3);
    to_stride *= random_one_in(r, 3) ? -1 : 1;
    guarded source = row_of_bytes(llabs(from_stride) * last + size, r);
    guarded target = row_create(llabs(to_stride) * last + size, r);
    char *from = (char *)source.data - (from_stride < 0 ? from_stride * last : 0);
    char *to = (char *)target.data - (to_stride < 0 ? to_stride * last : 0);
    kernels->stride[size](to, to_stride, from, from_stride, count);
    CHECK(same_samples(to, to_stride, from, from_stride, size, count));
    for (ptrdiff_t gap = size; gap < llabs(to_stride); gap += size)
        CHECK(same_samples((char *)target.data + gap, llabs(to_stride), untouched, 0, size, last));
    guarded_free(&target);
    guarded_free(&source);
}

static void test(sfu_isa isa, size_t count, rng *r) {
    for (int size = 1; size <= 8; size *= 2) {
        for (int slots = 2; slots <= 4; slots++)
            test_split_and_merge(sfu_layout_kernels_for(isa), size, slots, count, r);
        test_stride(sfu_layout_kernels_for(isa), size, count, r);
    }
}

int main(void) {
    return for_each_isa_and_count(test);
}
