#include "cpu/defocus/spectrum.h"

#include <stdlib.h>
#include <string.h>

#include "cpu/tile/tiles.h"

static bool is_transform_side(int32_t side) {
    for (int32_t factor = 2; factor <= 5; factor++)
        while (side % factor == 0)
            side /= factor;
    return side == 1;
}

/* The side that covers `outputs` with the least work. A layer often fills only part of a tile. */
static int32_t choose_side(int32_t taps, int32_t outputs) {
    int32_t best = 0;
    double least = INFINITY;
    for (int32_t side = (int32_t)sfu_round_up(taps, SFU_FFT_UNIT);; side += SFU_FFT_UNIT) {
        if (!is_transform_side(side))
            continue;
        int32_t step = side - taps + 1;
        int64_t count = sfu_ceil_div(outputs, step);
        double work = (double)(count + sfu_ceil_div(outputs, 2 * step)) * side * log2(side);
        if (work < least) {
            least = work;
            best = side;
        }
        if (count == 1)
            return best;
    }
}

static sfu_size size_of(const sfu_spectrum *spectrum) {
    return (sfu_size){spectrum->transform.width, spectrum->transform.height};
}

/* The band comes first, then the tile. Both are multiples of 64 bytes. */
size_t sfu_spectrum_scratch_bytes(const sfu_spectrum *spectrum) {
    sfu_size size = size_of(spectrum);
    return sfu_fft_band_bytes(size) + sfu_fft_tile_bytes(size, spectrum->is_double);
}

static char *tile_in(const sfu_spectrum *spectrum, void *scratch) {
    return (char *)scratch + sfu_fft_band_bytes(size_of(spectrum));
}

static bool analyse(const sfu_spectrum *spectrum, const sfu_kernel *kernel) {
    const sfu_fft_transform *transform = &spectrum->transform;
    size_t bytes = sfu_spectrum_scratch_bytes(spectrum) + SFU_SLACK;
    void *scratch = aligned_alloc(64, bytes);
    if (!scratch)
        return false;
    memset(scratch, 0, bytes);
    void *tile = tile_in(spectrum, scratch);
    double scale = 2.0 / transform->width / transform->height;
    for (int32_t i = 0; i < kernel->height; i++)
        for (int32_t j = 0; j < kernel->width; j++)
            sfu_fft_set_real(tile, spectrum->is_double, i * transform->pitch + j,
                             scale * sfu_kernel_weight(kernel, j, i));
    spectrum->kernels->analyse(transform, tile, scratch, spectrum->values);
    free(scratch);
    return true;
}

sfu_spectrum *sfu_spectrum_create(const sfu_kernel *kernel, sfu_size largest, sfu_isa isa,
                                  bool is_double) {
    sfu_size size = {choose_side(kernel->width, largest.width),
                     choose_side(kernel->height, largest.height)};
    size_t head = sfu_round_up(sizeof(sfu_spectrum), 64), twiddles = sfu_fft_twiddle_bytes(size);
    sfu_spectrum *spectrum = aligned_alloc(
        64, head + twiddles + (size_t)size.width * size.height * sfu_fft_real_size(is_double));
    if (!spectrum)
        return NULL;
    *spectrum = (sfu_spectrum){.kernels = sfu_fft_kernels_for(isa, is_double),
                               .taps = {kernel->width, kernel->height},
                               .is_double = is_double,
                               .values = (char *)spectrum + head + twiddles};
    sfu_fft_transform_init(&spectrum->transform, size, is_double, (char *)spectrum + head);
    if (analyse(spectrum, kernel))
        return spectrum;
    free(spectrum);
    return NULL;
}

static bool is_zero(const char *bytes, size_t count) {
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, count - 1) == 0;
}

static void correlate_cell(const sfu_spectrum *spectrum, sfu_patch cell, const char *source,
                           char *destination, void *scratch) {
    const sfu_fft_transform *transform = &spectrum->transform;
    size_t size = sfu_fft_real_size(spectrum->is_double);
    size_t stride = cell.pitch * size, tile_stride = transform->pitch * size;
    size_t input_bytes = (cell.width + spectrum->taps.width - 1) * size;
    int32_t first = 0, end = cell.height + spectrum->taps.height - 1;
    while (first < end && is_zero(source + first * stride, input_bytes))
        first++;
    if (first == end) {
        for (int32_t y = 0; y < cell.height; y++)
            memset(destination + y * stride, 0, cell.width * size);
        return;
    }
    char *tile = tile_in(spectrum, scratch);
    for (int32_t y = 0; y < transform->height; y++) {
        size_t given = y >= first && y < end ? input_bytes : 0;
        if (given)
            memcpy(tile + y * tile_stride, source + y * stride, given);
        memset(tile + y * tile_stride + given, 0, transform->width * size - given);
    }
    spectrum->kernels->correlate(transform, tile, scratch, spectrum->values);
    for (int32_t y = 0; y < cell.height; y++)
        memcpy(destination + y * stride, tile + y * tile_stride, cell.width * size);
}

void sfu_spectrum_correlate(const sfu_spectrum *spectrum, sfu_patch patch, const void *source,
                            void *destination, void *scratch) {
    sfu_size step = {spectrum->transform.width - spectrum->taps.width + 1,
                     spectrum->transform.height - spectrum->taps.height + 1};
    for (int32_t y = 0; y < patch.height; y += step.height)
        for (int32_t x = 0; x < patch.width; x += step.width) {
            sfu_patch cell = {SFU_MIN(step.width, patch.width - x),
                              SFU_MIN(step.height, patch.height - y), patch.pitch};
            size_t offset = (y * patch.pitch + x) * sfu_fft_real_size(spectrum->is_double);
            correlate_cell(spectrum, cell, (const char *)source + offset,
                           (char *)destination + offset, scratch);
        }
}
