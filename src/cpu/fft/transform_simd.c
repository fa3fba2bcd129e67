/* The passes down the columns work on whole rows, depth first, so that each block soon fits a
 * cache. Then as many rows as a vector has lanes are transposed into a panel, one row to a lane.
 * The panel stays in the first-level cache for the passes along the rows, the product and the way
 * back. */
#include "cpu/fft/transform_simd.h"

#include "cpu/simd/real.h"

_Static_assert(BLOCK_LANES * sizeof(real) == SFU_FFT_BLOCK_BYTES, "the radices assume this block");

/* ---- Butterflies: small discrete Fourier transforms in registers, one in each lane ---- */

enum { MAX_RADIX = 5 };

typedef struct vcomplex {
    vreal re, im;
} vcomplex;

INLINE vcomplex add(vcomplex a, vcomplex b) {
    return (vcomplex){a.re + b.re, a.im + b.im};
}

INLINE vcomplex subtract(vcomplex a, vcomplex b) {
    return (vcomplex){a.re - b.re, a.im - b.im};
}

INLINE vcomplex multiply(vcomplex a, vcomplex b) {
    return (vcomplex){fnma_real(a.im, b.im, a.re * b.re), fma_real(a.re, b.im, a.im * b.re)};
}

/* a + factor * b */
INLINE vcomplex add_scaled(vcomplex a, double factor, vcomplex b) {
    vreal factors = splat_real((real)factor);
    return (vcomplex){fma_real(factors, b.re, a.re), fma_real(factors, b.im, a.im)};
}

/* Exchanging the parts of every number before and after a transform inverts it. */
INLINE vcomplex exchange(vcomplex a) {
    return (vcomplex){a.im, a.re};
}

/* a + i * b, and a - i * b */
INLINE void add_times_i(vcomplex a, vcomplex b, vcomplex *plus, vcomplex *minus) {
    *plus = (vcomplex){a.re - b.im, a.im + b.re};
    *minus = (vcomplex){a.re + b.im, a.im - b.re};
}

/* a + i * factor * b, and a - i * factor * b */
INLINE void add_times_i_scaled(vcomplex a, double factor, vcomplex b, vcomplex *plus,
                               vcomplex *minus) {
    vreal factors = splat_real((real)factor);
    *plus = (vcomplex){fnma_real(factors, b.im, a.re), fma_real(factors, b.re, a.im)};
    *minus = (vcomplex){fma_real(factors, b.im, a.re), fnma_real(factors, b.re, a.im)};
}

INLINE void dft2(vcomplex z[2]) {
    vcomplex difference = subtract(z[0], z[1]);
    z[0] = add(z[0], z[1]);
    z[1] = difference;
}

INLINE void dft3(vcomplex z[3]) {
    const double sin_120 = 0.86602540378443864676;
    vcomplex sum = add(z[1], z[2]);
    add_times_i_scaled(add_scaled(z[0], -0.5, sum), sin_120, subtract(z[1], z[2]), &z[1], &z[2]);
    z[0] = add(z[0], sum);
}

INLINE void dft4(vcomplex z[4]) {
    vcomplex even = add(z[0], z[2]), odd = add(z[1], z[3]);
    add_times_i(subtract(z[0], z[2]), subtract(z[1], z[3]), &z[1], &z[3]);
    z[0] = add(even, odd);
    z[2] = subtract(even, odd);
}

INLINE void dft5(vcomplex z[5]) {
    const double cos_72 = 0.30901699437494742410, cos_144 = -0.80901699437494742410;
    const double sin_72 = 0.95105651629515357212, sin_144 = 0.58778525229247312917;
    vcomplex outer_sum = add(z[1], z[4]), outer = subtract(z[1], z[4]);
    vcomplex inner_sum = add(z[2], z[3]), inner = subtract(z[2], z[3]);
    add_times_i_scaled(add_scaled(add_scaled(z[0], cos_72, outer_sum), cos_144, inner_sum), sin_72,
                       add_scaled(outer, sin_144 / sin_72, inner), &z[1], &z[4]);
    add_times_i_scaled(add_scaled(add_scaled(z[0], cos_144, outer_sum), cos_72, inner_sum), sin_72,
                       add_scaled(inner, -sin_144 / sin_72, outer), &z[3], &z[2]);
    z[0] = add(z[0], add(outer_sum, inner_sum));
}

/* z[q] becomes the sum of z[j] * exp(2 pi i j q / radix). */
INLINE void dft(int radix, vcomplex z[]) {
    if (radix == 2)
        dft2(z);
    else if (radix == 3)
        dft3(z);
    else if (radix == 4)
        dft4(z);
    else
        dft5(z);
}

/* Powers 1 and up of a block's root, in every lane. */
typedef struct roots {
    vcomplex power[MAX_RADIX];
} roots;

INLINE roots load_roots(int radix, const real *twiddles) {
    roots w;
    UNROLL for (int j = 1; j < radix; j++) {
        w.power[j] = (vcomplex){splat_real(twiddles[2 * j - 2]), splat_real(twiddles[2 * j - 1])};
    }
    return w;
}

INLINE void butterfly_forward(int radix, vcomplex z[], const roots *w) {
    UNROLL for (int j = 1; j < radix; j++) z[j] = multiply(z[j], w->power[j]);
    dft(radix, z);
}

/* Undoes butterfly_forward, apart from a factor of `radix`, on numbers with exchanged parts. */
INLINE void butterfly_back(int radix, vcomplex z[], const roots *w) {
    dft(radix, z);
    UNROLL for (int j = 1; j < radix; j++) z[j] = multiply(z[j], w->power[j]);
}

/* ---- Passes ---- */

/* In the panel, a vector of real parts is followed by its imaginary parts. */
enum { ELEMENT = 2 * LANES };

typedef struct traversal {
    const sfu_fft_transform *transform;
    ptrdiff_t imaginary; /* from a real part in the tile to its imaginary part */
    real *panel;
    real *spectrum; /* that of the next panel */
    bool forward_only;
} traversal;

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
    UNROLLED(j, radix) z[j] = load_complex(at + j * leg, imaginary, back);
    if (!w)
        dft(radix, z);
    else if (back)
        butterfly_back(radix, z, w);
    else
        butterfly_forward(radix, z, w);
    UNROLLED(j, radix) store_complex(at + j * leg, imaginary, back, z[j]);
}

INLINE const real *block_twiddles(const sfu_fft_pass *pass, int32_t block) {
    return (const real *)pass->twiddles + 2 * (pass->radix - 1) * block;
}

INLINE void pass_down(int radix, bool back, const traversal *state, const sfu_fft_pass *pass,
                      int32_t block, real *rows) {
    ptrdiff_t pitch = state->transform->pitch, width = state->transform->width;
    ptrdiff_t leg = pass->leg * pitch, imaginary = state->imaginary;
    roots w = load_roots(radix, block_twiddles(pass, block));
    for (real *row = rows; row < rows + leg; row += pitch)
        for (real *at = row; at < row + width; at += LANES)
            butterfly_in_place(radix, back, at, leg, imaginary, &w);
}

INLINE void pass_across(int radix, bool back, const sfu_fft_pass *pass, real *panel) {
    ptrdiff_t leg = (ptrdiff_t)pass->leg * ELEMENT;
    /* The first block's root is 1. */
    for (real *at = panel; at < panel + leg; at += ELEMENT)
        butterfly_in_place(radix, back, at, leg, LANES, NULL);
    for (int32_t block = 1; block < pass->blocks; block++) {
        roots w = load_roots(radix, (const real *)pass->twiddles + 2 * (radix - 1) * block);
        panel += radix * leg;
        for (real *at = panel; at < panel + leg; at += ELEMENT)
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

static void go_down(const traversal *state, const sfu_fft_pass *pass, bool back, int32_t block,
                    real *rows) {
    WITH_RADIX(pass->radix, pass_down, back, state, pass, block, rows);
}

static void go_across(const sfu_fft_pass *pass, bool back, real *panel) {
    WITH_RADIX(pass->radix, pass_across, back, pass, panel);
}

/* The last pass along the rows, the product with the conjugate spectrum, and the first one back. */
INLINE void multiply_spectra(bool forward_only, const sfu_fft_pass *pass, real *panel,
                             real *spectrum) {
    const real *twiddles = pass->twiddles;
    for (int32_t left = pass->blocks; left > 0; left--) {
        roots w = load_roots(SFU_FFT_LAST_RADIX, twiddles);
        vcomplex z[SFU_FFT_LAST_RADIX];
        UNROLLED(j, SFU_FFT_LAST_RADIX) z[j] = load_complex(panel + j * ELEMENT, LANES, false);
        butterfly_forward(SFU_FFT_LAST_RADIX, z, &w);
        UNROLLED(j, SFU_FFT_LAST_RADIX) {
            if (forward_only)
                store_complex(spectrum + j * ELEMENT, LANES, false, z[j]);
            else
                z[j] = multiply(exchange(z[j]), load_complex(spectrum + j * ELEMENT, LANES, false));
        }
        if (!forward_only) {
            butterfly_back(SFU_FFT_LAST_RADIX, z, &w);
            UNROLLED(j, SFU_FFT_LAST_RADIX) store_complex(panel + j * ELEMENT, LANES, true, z[j]);
        }
        panel += SFU_FFT_LAST_RADIX * ELEMENT;
        spectrum += SFU_FFT_LAST_RADIX * ELEMENT;
        twiddles += 2 * (SFU_FFT_LAST_RADIX - 1);
    }
}

/* Each block of the vectors holds a square, whose columns become elements of the panel. */
INLINE void to_panel(vreal square[BLOCK_LANES], real *panel) {
    transpose_blocks_real(square);
    UNROLLED(j, BLOCK_LANES)
    store_blocks(panel + j * ELEMENT, BLOCK_LANES * ELEMENT * sizeof(real), (vu8)square[j]);
}

INLINE void from_panel(vreal square[BLOCK_LANES], const real *panel) {
    UNROLLED(j, BLOCK_LANES)
    square[j] = (vreal)load_blocks(panel + j * ELEMENT, BLOCK_LANES * ELEMENT * sizeof(real));
    transpose_blocks_real(square);
}

/* The last pass down the columns, whose rows become one block of the panel's lanes. */
INLINE void enter_panel(const traversal *state, const real *twiddles, const real *rows,
                        real *panel) {
    ptrdiff_t pitch = state->transform->pitch, imaginary = state->imaginary;
    roots w = load_roots(BLOCK_LANES, twiddles);
    for (const real *end = rows + state->transform->width; rows < end; rows += LANES) {
        vcomplex z[BLOCK_LANES];
        vreal re[BLOCK_LANES], im[BLOCK_LANES];
        UNROLLED(j, BLOCK_LANES) z[j] = load_complex(rows + j * pitch, imaginary, false);
        butterfly_forward(BLOCK_LANES, z, &w);
        UNROLLED(j, BLOCK_LANES) re[j] = z[j].re, im[j] = z[j].im;
        to_panel(re, panel);
        to_panel(im, panel + LANES);
        panel += LANES * ELEMENT;
    }
}

INLINE void leave_panel(const traversal *state, const real *twiddles, real *rows,
                        const real *panel) {
    ptrdiff_t pitch = state->transform->pitch, imaginary = state->imaginary;
    roots w = load_roots(BLOCK_LANES, twiddles);
    for (const real *end = rows + state->transform->width; rows < end; rows += LANES) {
        vcomplex z[BLOCK_LANES];
        vreal re[BLOCK_LANES], im[BLOCK_LANES];
        from_panel(re, panel);
        from_panel(im, panel + LANES);
        UNROLLED(j, BLOCK_LANES) z[j] = (vcomplex){im[j], re[j]};
        butterfly_back(BLOCK_LANES, z, &w);
        UNROLLED(j, BLOCK_LANES) store_complex(rows + j * pitch, imaginary, true, z[j]);
        panel += LANES * ELEMENT;
    }
}

/* The LANES rows that start with a given block of the last pass down the columns. */
static void filter_panel(traversal *state, const sfu_fft_pass *down, int32_t block, real *rows) {
    const sfu_fft_axis *axis = &state->transform->across;
    ptrdiff_t pitch = state->transform->pitch;
    real *panel = state->panel, *spectrum = state->spectrum;
    state->spectrum += state->transform->width * ELEMENT;

    for (int lane = 0; lane < LANES; lane += BLOCK_LANES)
        enter_panel(state, block_twiddles(down, block + lane / BLOCK_LANES), rows + lane * pitch,
                    panel + lane);
    int last = axis->count - 1;
    for (int level = 0; level < last; level++)
        go_across(&axis->pass[level], false, panel);
    if (state->forward_only) {
        multiply_spectra(true, &axis->pass[last], panel, spectrum);
        return;
    }
    multiply_spectra(false, &axis->pass[last], panel, spectrum);
    for (int level = last - 1; level >= 0; level--)
        go_across(&axis->pass[level], true, panel);
    for (int lane = 0; lane < LANES; lane += BLOCK_LANES)
        leave_panel(state, block_twiddles(down, block + lane / BLOCK_LANES), rows + lane * pitch,
                    panel + lane);
}

static void filter_block(traversal *state, const sfu_fft_pass *pass, int32_t block, real *rows) {
    ptrdiff_t leg = pass->leg * state->transform->pitch;
    go_down(state, pass, false, block, rows);
    if (pass->leg == BLOCK_LANES) {
        for (int j = 0; j < pass->radix; j += LANES / BLOCK_LANES)
            filter_panel(state, pass + 1, block * pass->radix + j, rows + j * leg);
    } else {
        for (int j = 0; j < pass->radix; j++)
            filter_block(state, pass + 1, block * pass->radix + j, rows + j * leg);
    }
    if (!state->forward_only)
        go_down(state, pass, true, block, rows);
}

static void forward(const sfu_fft_transform *transform, void *tile, void *panel, void *spectrum) {
    traversal state = {transform, transform->height / 2 * transform->pitch, panel, spectrum, true};
    filter_block(&state, transform->down.pass, 0, tile);
}

static void correlate(const sfu_fft_transform *transform, void *tile, void *panel,
                      const void *spectrum) {
    traversal state = {transform, transform->height / 2 * transform->pitch, panel, (real *)spectrum,
                       false};
    filter_block(&state, transform->down.pass, 0, tile);
}

const sfu_fft_kernels REAL_KERNEL_TABLE(fft) = {forward, correlate};
