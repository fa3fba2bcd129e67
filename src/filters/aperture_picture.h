/* Apertures that are given as pictures. */
#ifndef SFU_FILTERS_APERTURE_PICTURE_H
#define SFU_FILTERS_APERTURE_PICTURE_H

#include "filters/aperture_shape.h"

typedef struct sfu_picture {
    int32_t width, height;
    int planes;      /* 1, or 3 where the colours differ and the image can show it */
    double *weights; /* plane by plane, each with a positive sum */
    sfu_turn turn;   /* still to be made: whole quarter turns are in the weights already */
} sfu_picture;

/* Refuses a checked host image that cannot be an aperture. It allocates nothing. */
sfu_status sfu_picture_check(const sfu_image *image, sfu_error *error);

/* Copies a checked picture. Free it after a failure too. */
sfu_status sfu_picture_read(const sfu_image *image, bool keep_colour, sfu_turn turn,
                            sfu_picture *picture, sfu_error *error);
void sfu_picture_free(sfu_picture *picture);

/* The radius at which the picture keeps its size. */
static inline double sfu_picture_radius(const sfu_picture *picture) {
    return (SFU_MAX(picture->width, picture->height) - 1) / 2.0;
}

/* Each creates a kernel from one plane: as it is, or area-averaged to span 2 * radius + 1. */
sfu_status sfu_picture_copy(const sfu_picture *picture, int plane, sfu_kernel *kernel,
                            sfu_error *error);
sfu_status sfu_picture_draw(const sfu_picture *picture, int plane, double radius,
                            sfu_kernel *kernel, sfu_error *error);

#endif
