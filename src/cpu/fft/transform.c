#include "cpu/fft/transform.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"

static int32_t next_radix(int32_t length) {
    if (length % 5 == 0)
        return 5;
    if (length % 3 == 0)
        return 3;
    /* The last radix that is chosen here must be a multiple of the blocks in a vector. */
    if (length == 8 && SFU_MAX_VECTOR_BYTES > 2 * SFU_FFT_BLOCK_BYTES)
        return 2;
    return length % 4 == 0 ? 4 : 2;
}

sfu_fft_axis sfu_fft_axis_for(int32_t side, bool is_down, bool is_double) {
    int32_t block_lanes = (int32_t)(SFU_FFT_BLOCK_BYTES / sfu_fft_real_size(is_double));
    int32_t length = is_down ? side / 2 : side;
    int32_t last_radix = is_down ? block_lanes : SFU_FFT_LAST_RADIX;
    sfu_fft_axis axis = {0};
    for (int32_t leg = length; leg > 1;) {
        int32_t radix = leg == last_radix ? last_radix : next_radix(leg / last_radix);
        axis.pass[axis.count++] = (sfu_fft_pass){radix, length / leg, leg / radix, NULL};
        leg /= radix;
    }
    return axis;
}

/* A block's modulus is z^n - exp(2 pi i q / (4 * blocks)). This returns q. */
static int64_t block_quarters(const sfu_fft_axis *axis, int level, int32_t block, int first) {
    int64_t quarters = first;
    for (int above = level - 1; above >= 0; above--) {
        const sfu_fft_pass *pass = &axis->pass[above];
        quarters += (int64_t)4 * pass->blocks * (block % pass->radix);
        block /= pass->radix;
    }
    return quarters;
}

/* The axis's modulus is z^n - i^first. Returns the end of what it wrote to the table. */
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

int32_t sfu_fft_length_from(int32_t length) {
    for (length = (int32_t)sfu_round_up(length, SFU_FFT_UNIT);; length += SFU_FFT_UNIT) {
        int32_t rest = length;
        while (rest % next_radix(rest) == 0)
            rest /= next_radix(rest);
        if (rest == 1)
            return length;
    }
}

sfu_fft_transform *sfu_fft_transform_create(sfu_size size, sfu_isa isa, bool is_double) {
    /* An axis of length n has n - 1 complex twiddles, and the columns' length is half the height.
     */
    size_t real_size = sfu_fft_real_size(is_double);
    sfu_fft_transform *transform =
        malloc(sizeof *transform + (2 * size.width + size.height) * real_size);
    if (!transform)
        return NULL;
    *transform = (sfu_fft_transform){
        .kernels = sfu_fft_kernels_for(isa, is_double),
        .is_double = is_double,
        .width = size.width,
        .height = size.height,
        .pitch = (ptrdiff_t)(sfu_fft_tile_bytes((sfu_size){size.width, 1}, is_double) / real_size),
        .across = sfu_fft_axis_for(size.width, false, is_double),
        .down = sfu_fft_axis_for(size.height, true, is_double)};
    transform->panel_bytes = (size_t)2 * size.width * SFU_MAX_VECTOR_BYTES;
    transform->scratch_bytes = transform->panel_bytes + sfu_fft_tile_bytes(size, is_double);
    char *rest = fill_twiddles(&transform->across, 0, is_double, (char *)(transform + 1));
    fill_twiddles(&transform->down, 1, is_double, rest);
    return transform;
}

void sfu_fft_spectrum_fill(const sfu_fft_transform *transform, const double *taps, sfu_size size,
                           void *scratch, void *spectrum) {
    void *tile = (char *)scratch + transform->panel_bytes;
    memset(scratch, 0, transform->scratch_bytes);
    double scale = 2.0 / transform->width / transform->height;
    for (int32_t i = 0; i < size.height; i++)
        for (int32_t j = 0; j < size.width; j++)
            sfu_fft_set_real(tile, transform->is_double, i * transform->pitch + j, *taps++ * scale);
    transform->kernels->forward(transform, tile, scratch, spectrum);
}

void *sfu_fft_spectrum_create(const sfu_fft_transform *transform, const double *taps,
                              sfu_size size) {
    size_t area = (size_t)transform->width * transform->height;
    void *spectrum =
        sfu_aligned_alloc(SFU_MAX_VECTOR_BYTES, area * sfu_fft_real_size(transform->is_double));
    void *scratch = sfu_aligned_alloc(SFU_MAX_VECTOR_BYTES, transform->scratch_bytes);
    if (!spectrum || !scratch) {
        sfu_aligned_free(spectrum);
        spectrum = NULL;
    } else {
        sfu_fft_spectrum_fill(transform, taps, size, scratch, spectrum);
    }
    sfu_aligned_free(scratch);
    return spectrum;
}
