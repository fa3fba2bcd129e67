/* The one-pass kernels for RGBA bytes must give the bits of the several passes that they replace.
 */
#include "cpu/tile/rgba_simd.h"
#include "cpu/tile/sample_simd.h"
#include "ops/levels.h"

static void test(sfu_isa isa, size_t count, rng *r) {
    const sfu_sample_kernels *passes = sfu_sample_kernels_for(isa, false);
    count += SFU_LEAST_RGBA_PIXELS - 1;
    const uint8_t *pixels = levels(SFU_U8, SFU_RGBA * count, r);
    sfu_rgba_planes got;
    float *wanted[SFU_RGBA];
    int turn = random_int(r, 0, SFU_RGBA - 1);
    for (int c = SFU_RGBA - 1; c >= 0; c--) {
        got.planes[c] = levels(SFU_F32, count, r);
        got.slots[c] = (c + turn) % SFU_RGBA;
        wanted[c] = levels(SFU_F32, count, r);
        for (size_t i = 0; i < count; i++)
            wanted[c][i] = pixels[i * SFU_RGBA + got.slots[c]];
        if (c == SFU_RGBA_ALPHA)
            passes->unscale(wanted[c], 255, count);
        else
            passes->weigh(wanted[c], wanted[SFU_RGBA_ALPHA], count);
    }
    sfu_rgba_kernels_for(isa)->premultiply(&got, pixels, count);
    size_t wrong = 0;
    for (int c = 0; c < SFU_RGBA; c++)
        for (size_t i = 0; i < count; i++)
            wrong += got.planes[c][i] != wanted[c][i];

    /* Some alphas then round to 0, and some colours pass 255. */
    float *alpha = got.planes[SFU_RGBA_ALPHA], gain = (float)random_real(r, 0.5, 2);
    for (size_t i = 0; i < count; i++)
        alpha[i] *= random_one_in(r, 3) ? 0.003F : 0.77F;
    uint8_t *results = levels(SFU_U8, SFU_RGBA * count, r), *plane = levels(SFU_U8, count, r);
    sfu_rgba_kernels_for(isa)->unpremultiply(results, &got, wanted[SFU_RGBA_ALPHA], gain, count);
    passes->scale(alpha, alpha, 255, 0, count);
    for (int c = 0; c < SFU_RGBA; c++) {
        if (c != SFU_RGBA_ALPHA) {
            passes->divide(wanted[c], wanted[SFU_RGBA_ALPHA], gain, 0, count);
            passes->clear(wanted[c], alpha, -1, 0.5, count);
        }
        passes->narrow[SFU_U8](plane, c == SFU_RGBA_ALPHA ? alpha : wanted[c], count);
        for (size_t i = 0; i < count; i++)
            wrong += results[i * SFU_RGBA + got.slots[c]] != plane[i];
    }
    finish(wrong, "premultiply and unpremultiply", true);
}

int main(void) {
    return for_each_isa_and_count(test);
}
