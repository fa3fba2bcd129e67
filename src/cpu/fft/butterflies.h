/* Small discrete Fourier transforms in registers, one in each lane. */
#ifndef SFU_CPU_FFT_BUTTERFLIES_H
#define SFU_CPU_FFT_BUTTERFLIES_H

#include "cpu/simd/real.h"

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
INLINE void add_turned(vcomplex a, vcomplex b, vcomplex *plus, vcomplex *minus) {
    *plus = (vcomplex){a.re - b.im, a.im + b.re};
    *minus = (vcomplex){a.re + b.im, a.im - b.re};
}

/* a + i * factor * b, and a - i * factor * b */
INLINE void add_turned_scaled(vcomplex a, double factor, vcomplex b, vcomplex *plus,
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
    add_turned_scaled(add_scaled(z[0], -0.5, sum), sin_120, subtract(z[1], z[2]), &z[1], &z[2]);
    z[0] = add(z[0], sum);
}

INLINE void dft4(vcomplex z[4]) {
    vcomplex even = add(z[0], z[2]), odd = add(z[1], z[3]);
    add_turned(subtract(z[0], z[2]), subtract(z[1], z[3]), &z[1], &z[3]);
    z[0] = add(even, odd);
    z[2] = subtract(even, odd);
}

INLINE void dft5(vcomplex z[5]) {
    const double cos_72 = 0.30901699437494742410, cos_144 = -0.80901699437494742410;
    const double sin_72 = 0.95105651629515357212, sin_144 = 0.58778525229247312917;
    vcomplex outer_sum = add(z[1], z[4]), outer = subtract(z[1], z[4]);
    vcomplex inner_sum = add(z[2], z[3]), inner = subtract(z[2], z[3]);
    add_turned_scaled(add_scaled(add_scaled(z[0], cos_72, outer_sum), cos_144, inner_sum), sin_72,
                      add_scaled(outer, sin_144 / sin_72, inner), &z[1], &z[4]);
    add_turned_scaled(add_scaled(add_scaled(z[0], cos_144, outer_sum), cos_72, inner_sum), sin_72,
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

/* Undoes butterfly_forward, but for a factor of `radix`, if the parts are exchanged. */
INLINE void butterfly_back(int radix, vcomplex z[], const roots *w) {
    dft(radix, z);
    UNROLL for (int j = 1; j < radix; j++) z[j] = multiply(z[j], w->power[j]);
}

#endif
