/* Highlights: the gain that gives clipped lamps their glow back, and spares wide bright areas.
 *
 * With v a pixel's largest stored colour from 0 to 1, T the threshold and R the lens's radius:
 *
 *     bright = alpha * smoothstep(0.8 T, 0.8 T + 0.2, v)
 *     density = the mean of `bright` over the square that reaches ceil(1.5 R) from the pixel
 *     gain = 1 + G * min(1, R / 4) * smoothstep(T, 1, v) * (1 - smoothstep(0.08, 0.2, density))
 *
 * A lamp up to about R across has a density below 0.08. A sky has 1/2 along its edge, and 1/4 in a
 * right-angled corner. `bright` starts below T, so that the specks of a sky that barely reaches T
 * count as part of it.
 *
 * With a depth s, a pixel's own radius |s| R takes the place of R in min(1, R / 4). Its density is
 * interpolated between those for R and for R / 4, linearly in 1 / s^2, as a lamp's density is. */
#ifndef SFU_OPS_HIGHLIGHTS_H
#define SFU_OPS_HIGHLIGHTS_H

/* Below this radius, only a share of the gain applies. */
#define SFU_HIGHLIGHT_RADIUS 4

/* The width of the smoothstep that gives `bright`. */
#define SFU_BRIGHT_RAMP 0.2

/* How far the density's square reaches, in radii, and how many times less with depths too. */
#define SFU_DENSITY_REACH 1.5
#define SFU_DENSITY_RATIO 4

/* The gain is whole up to the first density, and gone from the second. */
#define SFU_LAMP_DENSITY 0.08
#define SFU_AREA_DENSITY 0.2

static inline double sfu_bright_start(double threshold) {
    return (1 - SFU_BRIGHT_RAMP) * threshold;
}

#endif
