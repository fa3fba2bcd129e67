/* The lens that bokeh and defocus share: its parameters, and its aperture drawn at any radius. */
#ifndef SFU_FILTERS_APERTURE_H
#define SFU_FILTERS_APERTURE_H

#include "filters/aperture_shape.h"
#include "filters/filter.h"

/* The lens lies at the same offset in both filters' structs, so one set of rows serves both, and
 * `params->bokeh` may be read for either. */
_Static_assert(offsetof(sfu_bokeh_params, highlight_threshold) ==
                   offsetof(sfu_defocus_params, highlight_threshold),
               "bokeh and defocus start alike");

extern const sfu_choice sfu_aperture_names[];

#define SFU_LENS_ROWS(largest_radius, radius_help, radius_default)                                 \
    SFU_ROW(sfu_bokeh_params, radius, SFU_PARAM_NUMBER, .name = "radius", .short_name = 'r',       \
            .value_name = "R", .help = (radius_help), SFU_RANGE(0, largest_radius),                \
            SFU_DEFAULT_DEPENDS(radius_default)),                                                  \
        SFU_ROW(sfu_bokeh_params, blades, SFU_PARAM_NUMBER, .name = "blades", .value_name = "N",   \
                .help = "make the aperture a polygon with this many sides", .whole = 1,            \
                SFU_RANGE(3, 1000), SFU_NO_DEFAULT),                                               \
        SFU_ROW(sfu_bokeh_params, rotation, SFU_PARAM_NUMBER, .name = "rotation",                  \
                .value_name = "DEG", .help = "turn the aperture clockwise",                        \
                SFU_RANGE(-36000, 36000), SFU_DEFAULT(0)),                                         \
        SFU_ROW(sfu_bokeh_params, aperture, SFU_PARAM_WEIGHTS, .name = "aperture",                 \
                .value_name = "FILE|NAME", .help = "the shape that a point of light becomes",      \
                .choices = sfu_aperture_names, SFU_DEFAULT_DEPENDS("disc")),                       \
        SFU_ROW(sfu_bokeh_params, highlights, SFU_PARAM_NUMBER, .name = "highlights",              \
                .value_name = "G", .help = "the gain that gives clipped lights their glow back",   \
                SFU_RANGE(0, 10000), SFU_DEFAULT(0)),                                              \
        SFU_ROW(sfu_bokeh_params, highlight_threshold, SFU_PARAM_NUMBER,                           \
                .name = "highlight-threshold", .value_name = "T",                                  \
                .help = "the brightness above which a colour counts as a light", SFU_RANGE(0, 1),  \
                SFU_DEFAULT(0.95))

#define SFU_LENS_COMMON_ROWS(type)                                                                 \
    SFU_COMMON_ROWS(type, SFU_BORDER_RENORMALIZE, "renormalize", SFU_LIGHT_LINEAR, "linear")

/* The rules between the lens's parameters, and those for an aperture picture. */
sfu_status sfu_lens_check(const sfu_params *params, sfu_error *error);

typedef struct sfu_picture {
    int32_t width, height;
    int planes;      /* 1, or 3 where the colours differ and the image can show it */
    double *weights; /* plane by plane, each with a positive sum */
    sfu_turn turn;   /* the rotation that remains; quarter turns are in the weights already */
} sfu_picture;

/* The radius at which the picture keeps its size. */
static inline double sfu_picture_radius(const sfu_picture *picture) {
    return (SFU_MAX(picture->width, picture->height) - 1) / 2.0;
}

typedef struct sfu_aperture {
    sfu_shape shape;     /* unless there is a picture */
    sfu_picture picture; /* has no planes if there is none */
    int kernel_count;    /* 1, or 4 as in sfu_sum */
} sfu_aperture;

/* For an image with this many colours. Free it after a failure too. */
sfu_status sfu_aperture_create(const sfu_params *params, int colours, sfu_aperture *aperture,
                               sfu_error *error);
void sfu_aperture_free(sfu_aperture *aperture);

/* Give this as the radius to get the picture at its own size. */
#define SFU_OWN_SIZE (-1.0)

/* Draws `kernel_count` upright kernels of one size, each with a sum of 1. Their sides are odd,
 * except at SFU_OWN_SIZE. They start out zeroed. The caller finishes them, and frees them in any
 * case. */
sfu_status sfu_aperture_draw(const sfu_aperture *aperture, double radius, sfu_kernel kernels[],
                             sfu_error *error);

#endif
