/* Passes down the columns work on whole rows, depth first, so that each block soon fits a cache.
 * Each band of rows that they leave is transposed, one row to a lane, and goes along the rows,
 * through the product and back while it lies in the first-level cache. */
#include "cpu/fft/transform_simd.h"

#include "cpu/fft/butterflies.h"

/* In the band, a vector of real parts is followed by its imaginary parts. */
enum { ELEMENT = 2 * LANES };

typedef struct walk {
    const sfu_fft_transform *transform;
    ptrdiff_t imaginary; /* from a real part in the tile to its imaginary part */
    real *band;
    real *spectrum; /* that of the next band */
    bool analysing;
} walk;

/* On the way back, the parts are exchanged between memory and registers. */
INLINE vcomplex load_complex(const real *from, ptrdiff_t imaginary, bool back) {
    vcomplex value = {load_real(from), load_real(from + imaginary)};
    return back ? exchange(value) : value;
}

INLINE void store_complex(real *to, ptrdiff_t imaginary, bool back, vcomplex value) {
    store_real(to, back ? value.im : value.re);
    store_real(to + imaginary, back ? value.re : value.im);
}

INLINE void butterfly_in_place(int radix, bool back, real *at, ptrdiff_t leg, ptrdiff_t imaginary,
                               const roots *w) {
    vcomplex z[MAX_RADIX];
    UNROLL for (int j = 0; j < radix; j++) z[j] = load_complex(at + j * leg, imaginary, back);
    if (!w)
        dft(radix, z);
    else if (back)
        butterfly_back(radix, z, w);
    else
        butterfly_forward(radix, z, w);
    UNROLL for (int j = 0; j < radix; j++) store_complex(at + j * leg, imaginary, back, z[j]);
}

INLINE const real *block_twiddles(const sfu_fft_pass *pass, int32_t block) {
    return (const real *)pass->twiddles + 2 * (pass->radix - 1) * block;
}

INLINE void pass_down(int radix, bool back, const walk *state, const sfu_fft_pass *pass,
                      int32_t block, real *rows) {
    ptrdiff_t pitch = state->transform->pitch, width = state->transform->width;
    ptrdiff_t leg = pass->leg * pitch, imaginary = state->imaginary;
    roots w = load_roots(radix, block_twiddles(pass, block));
    for (real *row = rows; row < rows + leg; row += pitch)
        for (real *at = row; at < row + width; at += LANES)
            butterfly_in_place(radix, back, at, leg, imaginary, &w);
}

INLINE void pass_across(int radix, bool back, const sfu_fft_pass *pass, real *band) {
    ptrdiff_t leg = (ptrdiff_t)pass->leg * ELEMENT;
    /* The first block's root is 1. */
    for (real *at = band; at < band + leg; at += ELEMENT)
        butterfly_in_place(radix, back, at, leg, LANES, NULL);
    for (int32_t block = 1; block < pass->blocks; block++) {
        roots w = load_roots(radix, (const real *)pass->twiddles + 2 * (radix - 1) * block);
        band += radix * leg;
        for (real *at = band; at < band + leg; at += ELEMENT)
            butterfly_in_place(radix, back, at, leg, LANES, &w);
    }
}

/* Calls `function` with the radix and the direction as constants. */
#define RADIX_CASE(radix, function, back, ...)                                                     \
    case radix:                                                                                    \
        if (back)                                                                                  \
            function(radix, true, __VA_ARGS__);                                                    \
        else                                                                                       \
            function(radix, false, __VA_ARGS__);                                                   \
        break;
#define WITH_RADIX(radix, ...)                                                                     \
    switch (radix) {                                                                               \
        RADIX_CASE(2, __VA_ARGS__)                                                                 \
        RADIX_CASE(3, __VA_ARGS__)                                                                 \
        RADIX_CASE(4, __VA_ARGS__)                                                                 \
        RADIX_CASE(5, __VA_ARGS__)                                                                 \
    }

static void go_down(const walk *state, const sfu_fft_pass *pass, bool back, int32_t block,
                    real *rows) {
    WITH_RADIX(pass->radix, pass_down, back, state, pass, block, rows)
}

static void go_across(const sfu_fft_pass *pass, bool back,
                      real *band){WITH_RADIX(pass->radix, pass_across, back, pass, band)}

/* The last pass along the rows, the product with the conjugate spectrum, and the first pass back.
 */
INLINE void core(bool analysing, const sfu_fft_pass *pass, real *band, real *spectrum) {
    const real *twiddles = pass->twiddles;
    for (int32_t left = pass->blocks; left > 0; left--) {
        roots w = load_roots(SFU_FFT_CORE, twiddles);
        vcomplex z[SFU_FFT_CORE];
        UNROLL for (int j = 0; j < SFU_FFT_CORE; j++) {
            z[j] = load_complex(band + j * ELEMENT, LANES, false);
        }
        butterfly_forward(SFU_FFT_CORE, z, &w);
        UNROLL for (int j = 0; j < SFU_FFT_CORE; j++) {
            if (analysing)
                store_complex(spectrum + j * ELEMENT, LANES, false, z[j]);
            else
                z[j] = multiply(exchange(z[j]), load_complex(spectrum + j * ELEMENT, LANES, false));
        }
        if (!analysing) {
            butterfly_back(SFU_FFT_CORE, z, &w);
            UNROLL for (int j = 0; j < SFU_FFT_CORE; j++) {
                store_complex(band + j * ELEMENT, LANES, true, z[j]);
            }
        }
        band += SFU_FFT_CORE * ELEMENT;
        spectrum += SFU_FFT_CORE * ELEMENT;
        twiddles += 2 * (SFU_FFT_CORE - 1);
    }
}

/* Each block of the vectors holds a square, whose columns become elements of the band. */
INLINE void to_band(vreal square[BLOCK_LANES], real *band) {
    transpose_blocks_real(square);
    UNROLL for (int j = 0; j < BLOCK_LANES; j++) {
        store_blocks(band + j * ELEMENT, BLOCK_LANES * ELEMENT * sizeof(real), (vu8)square[j]);
    }
}

INLINE void from_band(vreal square[BLOCK_LANES], const real *band) {
    UNROLL for (int j = 0; j < BLOCK_LANES; j++) {
        square[j] = (vreal)load_blocks(band + j * ELEMENT, BLOCK_LANES * ELEMENT * sizeof(real));
    }
    transpose_blocks_real(square);
}

/* The last pass down the columns, whose rows become one block of the band's lanes. */
INLINE void enter_band(const walk *state, const real *twiddles, const real *rows, real *band) {
    ptrdiff_t pitch = state->transform->pitch, imaginary = state->imaginary;
    roots w = load_roots(BLOCK_LANES, twiddles);
    for (const real *end = rows + state->transform->width; rows < end; rows += LANES) {
        vcomplex z[BLOCK_LANES];
        vreal re[BLOCK_LANES], im[BLOCK_LANES];
        UNROLL for (int j = 0; j < BLOCK_LANES; j++) {
            z[j] = load_complex(rows + j * pitch, imaginary, false);
        }
        butterfly_forward(BLOCK_LANES, z, &w);
        UNROLL for (int j = 0; j < BLOCK_LANES; j++) re[j] = z[j].re, im[j] = z[j].im;
        to_band(re, band);
        to_band(im, band + LANES);
        band += LANES * ELEMENT;
    }
}

INLINE void leave_band(const walk *state, const real *twiddles, real *rows, const real *band) {
    ptrdiff_t pitch = state->transform->pitch, imaginary = state->imaginary;
    roots w = load_roots(BLOCK_LANES, twiddles);
    for (const real *end = rows + state->transform->width; rows < end; rows += LANES) {
        vcomplex z[BLOCK_LANES];
        vreal re[BLOCK_LANES], im[BLOCK_LANES];
        from_band(re, band);
        from_band(im, band + LANES);
        UNROLL for (int j = 0; j < BLOCK_LANES; j++) z[j] = (vcomplex){im[j], re[j]};
        butterfly_back(BLOCK_LANES, z, &w);
        UNROLL for (int j = 0; j < BLOCK_LANES; j++) {
            store_complex(rows + j * pitch, imaginary, true, z[j]);
        }
        band += LANES * ELEMENT;
    }
}

/* The LANES rows that start with a given block of the last pass down the columns. */
static void filter_band(walk *state, const sfu_fft_pass *down, int32_t block, real *rows) {
    const sfu_fft_axis *axis = &state->transform->across;
    ptrdiff_t pitch = state->transform->pitch;
    real *band = state->band, *spectrum = state->spectrum;
    state->spectrum += state->transform->width * ELEMENT;

    for (int lane = 0; lane < LANES; lane += BLOCK_LANES)
        enter_band(state, block_twiddles(down, block + lane / BLOCK_LANES), rows + lane * pitch,
                   band + lane);
    int last = axis->count - 1;
    for (int level = 0; level < last; level++)
        go_across(&axis->pass[level], false, band);
    if (state->analysing) {
        core(true, &axis->pass[last], band, spectrum);
        return;
    }
    core(false, &axis->pass[last], band, spectrum);
    for (int level = last - 1; level >= 0; level--)
        go_across(&axis->pass[level], true, band);
    for (int lane = 0; lane < LANES; lane += BLOCK_LANES)
        leave_band(state, block_twiddles(down, block + lane / BLOCK_LANES), rows + lane * pitch,
                   band + lane);
}

static void filter_block(walk *state, const sfu_fft_pass *pass, int32_t block, real *rows) {
    ptrdiff_t leg = pass->leg * state->transform->pitch;
    go_down(state, pass, false, block, rows);
    if (pass->leg == BLOCK_LANES) {
        for (int j = 0; j < pass->radix; j += LANES / BLOCK_LANES)
            filter_band(state, pass + 1, block * pass->radix + j, rows + j * leg);
    } else {
        for (int j = 0; j < pass->radix; j++)
            filter_block(state, pass + 1, block * pass->radix + j, rows + j * leg);
    }
    if (!state->analysing)
        go_down(state, pass, true, block, rows);
}

static void analyse(const sfu_fft_transform *transform, void *tile, void *band, void *spectrum) {
    walk state = {transform, transform->height / 2 * transform->pitch, band, spectrum, true};
    filter_block(&state, transform->down.pass, 0, tile);
}

static void correlate(const sfu_fft_transform *transform, void *tile, void *band,
                      const void *spectrum) {
    walk state = {transform, transform->height / 2 * transform->pitch, band, (real *)spectrum,
                  false};
    filter_block(&state, transform->down.pass, 0, tile);
}

const sfu_fft_kernels REAL_KERNEL_TABLE(fft) = {analyse, correlate};
