/* Depth of field by compositing layers of depth, each blurred by one weighted sum.
 *
 * Every pixel of the bordered image has a depth s, read from the prepared map, clamped to [-1, 1],
 * with NaN as 0. Outside the image it follows the border, except that `zero` takes the nearest
 * pixel's depth, and that with `renormalize` there is no pixel: m and b below are 0 there.
 *
 * A pixel's values v are the planes that a weighted sum would filter: decoded, premultiplied
 * colours, alpha, and what `nan skip` divides by. The colours have the highlights' gains.
 *
 * A pixel on the outline of a sharp subject is a mixture. The optional matte, read like the depths
 * and clamped to [0, 1], gives the subject's share a; s is then the depth of the rest. Such a pixel
 * counts in the layers with its purity p = (1 - a)^4, so that it lends them little of the subject.
 *
 * A pixel is shared between the two layers around its depth. For one layer, with
 *
 *     rise = clamp((s - farther) / (depth - farther), 0, 1)
 *     fall = clamp((s - depth) / (nearer - depth), 0, 1)
 *
 * its membership is m = p (rise - fall), and b = p (1 - rise) is its share in all farther layers.
 * With * for the correlation with the layer's kernel, each output starts with the transmittance T =
 * 1, the weight W = 0 and the value V = 0, and takes the layers from the nearest to the farthest:
 *
 *     M = kernel * m        B = kernel * b        C = kernel * (m v, or 0 where m is 0)
 *     skip the layer if M <= noise or T <= noise
 *     hidden = clamp((s - nearer) / (nearer - depth), 0, 1)          s is the output's own
 *     g = T / max(M + B, M, SFU_LEAST_SUPPORT * hidden)
 *     V += g C        W += g M        T -= g M
 *
 * Dividing by M + B makes up for the part of a surface that nearer things hide, so they leave no
 * dark seam; and they lend it no colour, since they are not in it. Where the output itself lies on
 * something nearer, that is a guess, which fades out once the support is small.
 *
 * Just before the layer in focus, an output with a > 0 takes the subject's own values f:
 *
 *     V += T a f        W += T a        T -= T a
 *
 * They are the least-squares solution of v = a f + (1 - a) b near the local means of the two sides,
 * as in Forte and Pitie's blur fusion (2021). Here v is without the highlights' gain. Over the taps
 * that have a pixel, with a_i = a where that is positive and else clamp(2.5 - |s| radius, 0, 1):
 *
 *     F = the mean of v_i, weighted by a_i^8 + SFU_LEAST_TAP_WEIGHT;  G, the same with 1 - a_i
 *     f = F + (v - a F - (1 - a) G) a / (a^2 + (1 - a)^2)
 *
 * f is clamped to the range of the v_i. If it is not finite, it is v.
 *
 * What still shows through a blurred foreground after the last layer was never photographed. It is
 * filled in by spreading sharper pixels under the foreground, as in pull-push interpolation: first
 * with a narrow kernel, so that the visible surface continues, and then with wider ones. For a fill
 * whose kernel is that of the depth d:
 *
 *     m = p clamp((0.6 d - |s|) / (0.2 d), 0, 1), and M and C are as above
 *     skip the fill if M <= noise or T <= SFU_LEAST_WEIGHT
 *     g = T clamp((s - 0.6 d) / (0.15 d), 0, 1) / max(M, SFU_LEAST_SUPPORT)   s is the output's own
 *     V += g C        W += g M        T -= g M
 *
 * Last, g = SFU_LEAST_WEIGHT - W, if positive, adds the output's own pixel: V += g v, W += g. The
 * result is V / W, finished as a weighted sum's planes are (alpha, missing samples, light), but
 * with no further scaling for the border. A divisor (alpha, or the valid share) that is at most
 * `noise` counts as 0.
 *
 * With four kernels, all this is done once for each, on the planes that it filters. */
#ifndef SFU_OPS_LAYERS_H
#define SFU_OPS_LAYERS_H

#include <math.h>

#include "base/error.h"
#include "ops/window.h"

#define SFU_LEAST_SUPPORT 0.25f
#define SFU_LEAST_WEIGHT 1e-3f

/* `noise` for sums in float and in double: a little more than a transform leaves in place of 0. */
#define SFU_LAYER_NOISE_F32 5e-7
#define SFU_LAYER_NOISE_F64 1e-13

/* The number of blurs at the largest radius, counting the single weight of the layer in focus. */
#define SFU_MAX_BLURS 60
#define SFU_MAX_FILLS 10

/* A fill spreads pixels wholly up to the first of these shares of its depth, and not at all from
 * the second on. It serves outputs from the second on, and wholly from the third. */
#define SFU_FILL_SOURCE_END 0.4f
#define SFU_FILL_DIVIDE 0.6f
#define SFU_FILL_TARGET_START 0.75f

/* The taps round an outline's pixel: itself, and five rings of eight. */
#define SFU_OUTLINE_TAPS 41
#define SFU_OUTLINE_REACH 8
#define SFU_LEAST_TAP_WEIGHT 1e-12f

/* A tap off the outline counts as background from this radius of blur on. */
#define SFU_SUBJECT_RADIUS_END 2.5f

/* The aperture at one radius: finished correlation kernels of one odd size, anchored in the middle
 * and folded to the image. */
typedef struct sfu_blur {
    double radius;
    sfu_kernel kernels[SFU_MAX_KERNELS];
} sfu_blur;

typedef struct sfu_layer {
    float farther, depth, nearer; /* its own depth between its neighbours'; -2 and 2 at the ends */
    int blur;
} sfu_layer;

typedef struct sfu_fill {
    float depth;
    int blur;
} sfu_fill;

struct sfu_layers {
    double radius;
    int kernel_count; /* as in sfu_sum */

    /* By growing radius, from a single weight of 1. Each serves a layer on both sides of the focus.
     * Neighbours differ by at most half a pixel or a tenth. */
    int blur_count;
    sfu_blur blurs[SFU_MAX_BLURS];

    /* From the nearest, at depth 1, to the farthest, at -1. */
    int count;
    sfu_layer layer[2 * SFU_MAX_BLURS - 1];

    /* By growing radius. Each is about twice as wide as the one before. */
    int fill_count;
    sfu_fill fills[SFU_MAX_FILLS];

    /* The operation's, for sfu_fold_offset. */
    sfu_border border;
    sfu_size size;

    int32_t reach; /* of the widest kernel, before it was folded */
    sfu_point taps[SFU_OUTLINE_TAPS];
};

/* How far kernels or taps reach along each axis once they are folded. */
static inline sfu_point sfu_layers_folded(const sfu_layers *layers, int32_t reach) {
    return (sfu_point){SFU_MIN(reach, layers->size.width), SFU_MIN(reach, layers->size.height)};
}

/* Does nothing with NULL. */
void sfu_layers_free(sfu_layers *layers);

#endif
