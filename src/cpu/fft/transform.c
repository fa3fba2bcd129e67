#include "cpu/fft/transform.h"

#include <math.h>

static int32_t next_radix(int32_t length) {
    if (length % 5 == 0)
        return 5;
    if (length % 3 == 0)
        return 3;
    return length % 4 == 0 ? 4 : 2;
}

static void shape_axis(sfu_fft_axis *axis, int32_t length, int32_t last_radix) {
    axis->count = 0;
    for (int32_t leg = length; leg > 1;) {
        int32_t radix = leg == last_radix ? last_radix : next_radix(leg / last_radix);
        axis->pass[axis->count++] = (sfu_fft_pass){radix, length / leg, leg / radix, NULL};
        leg /= radix;
    }
}

void sfu_fft_transform_shape(sfu_fft_transform *transform, sfu_size size, bool is_double) {
    transform->width = size.width;
    transform->height = size.height;
    transform->pitch = sfu_fft_pitch(size.width, is_double);
    shape_axis(&transform->across, size.width, SFU_FFT_CORE);
    shape_axis(&transform->down, size.height / 2, (int32_t)(16 / sfu_fft_real_size(is_double)));
}

/* An axis of length n has n - 1 complex twiddles. */
size_t sfu_fft_twiddle_bytes(sfu_size size) {
    return (size_t)(2 * size.width + size.height) * sizeof(double);
}

/* A block's modulus is z^n - exp(2 pi i t), where t is this many times 1 / (4 * blocks). */
static int64_t block_quarters(const sfu_fft_axis *axis, int level, int32_t block, int first) {
    int64_t quarters = first;
    for (int above = level - 1; above >= 0; above--) {
        const sfu_fft_pass *pass = &axis->pass[above];
        quarters += (int64_t)4 * pass->blocks * (block % pass->radix);
        block /= pass->radix;
    }
    return quarters;
}

/* `first` is the angle of the whole axis's modulus, in quarter turns. Returns the end of the table.
 */
static char *fill_twiddles(sfu_fft_axis *axis, int first, bool is_double, char *table) {
    for (int level = 0; level < axis->count; level++) {
        sfu_fft_pass *pass = &axis->pass[level];
        pass->twiddles = table;
        int64_t turn = (int64_t)4 * pass->blocks * pass->radix;
        for (int32_t block = 0; block < pass->blocks; block++) {
            int64_t root = block_quarters(axis, level, block, first);
            for (int power = 1; power < pass->radix; power++) {
                /* A small angle is rounded less. */
                int64_t part = (root * power + turn / 2) % turn - turn / 2;
                double angle = 2 * M_PI * (double)part / (double)turn;
                sfu_fft_set_real(table, is_double, 0, cos(angle));
                sfu_fft_set_real(table, is_double, 1, sin(angle));
                table += 2 * sfu_fft_real_size(is_double);
            }
        }
    }
    return table;
}

void sfu_fft_transform_init(sfu_fft_transform *transform, sfu_size size, bool is_double,
                            void *twiddles) {
    sfu_fft_transform_shape(transform, size, is_double);
    fill_twiddles(&transform->down, 1, is_double,
                  fill_twiddles(&transform->across, 0, is_double, twiddles));
}
