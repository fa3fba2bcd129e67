/* Depth of field by compositing layers of depth, each blurred by one weighted sum.
 *
 * Every pixel of the bordered image has a depth s, read from the prepared map, clamped to [-1, 1],
 * with NaN as 0. Outside the image it follows the border, except that `zero` takes the nearest
 * pixel's depth, and that with `renormalize` there is no pixel: m and b below are 0 there.
 *
 * A pixel's values v are the planes that a weighted sum would filter: decoded, premultiplied
 * colours, alpha, and what `nan skip` divides by. The colours are multiplied by
 * 1 + highlight_gain * min(1, |s| * radius / 4) * smoothstep(highlight_threshold, 1, ...).
 *
 * A pixel is shared between the two layers around its depth. For one layer, with
 *
 *     rise = clamp((s - farther) / (depth - farther), 0, 1)
 *     fall = clamp((s - depth) / (nearer - depth), 0, 1)
 *
 * its membership is m = rise - fall, and b = 1 - rise is its share in all farther layers. With *
 * for the correlation with the layer's kernel, each output starts with the transmittance T = 1, the
 * weight W = 0 and the value V = 0, and takes the layers from the nearest to the farthest:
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
 * What then still shows through a blurred foreground was never photographed. So where s > 0 and
 * T > SFU_LEAST_WEIGHT, sharper pixels nearby stand in for it. Probe i is the pixel at the offset
 * (rint(x_i * r), rint(y_i * r)), r = s * probe_reach + 1, in floats; let its depth be s_i.
 * Leaving out those with no pixel, and those whose a_i is 0:
 *
 *     a_i = clamp(3 - 4 |s_i| / s, 0, 1)        g = T * min(1, sum a_i)
 *     V += g * sum(a_i weight_i v_i) / sum(a_i weight_i)        W += g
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
#define SFU_PROBES 64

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

typedef struct sfu_probe {
    float x, y, weight;
} sfu_probe;

struct sfu_layers {
    double radius, highlight_gain, highlight_threshold;
    int kernel_count; /* as in sfu_sum */

    /* By growing radius, from a single weight of 1. Each serves a layer on both sides of the focus.
     * Neighbours differ by at most half a pixel or a tenth. */
    int blur_count;
    sfu_blur blurs[SFU_MAX_BLURS];

    /* From the nearest, at depth 1, to the farthest, at -1. */
    int count;
    sfu_layer layer[2 * SFU_MAX_BLURS - 1];

    /* The operation's, for sfu_fold_offset. */
    sfu_border border;
    sfu_size size;

    int32_t reach;     /* of the widest kernel, before it was folded */
    float probe_reach; /* a whole number, one less than the operation's halo */
    sfu_probe probes[SFU_PROBES];
};

/* How far kernels or probes reach along each axis once they are folded. */
static inline sfu_point sfu_layers_folded(const sfu_layers *layers, int32_t reach) {
    return (sfu_point){SFU_MIN(reach, layers->size.width), SFU_MIN(reach, layers->size.height)};
}

/* Does nothing with NULL. */
void sfu_layers_free(sfu_layers *layers);

#endif
