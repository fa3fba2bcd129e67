#include "filters/aperture.h"

const sfu_choice sfu_aperture_names[] = {
    {"disc", SFU_SHAPE_DISC}, {"square", SFU_SHAPE_SQUARE}, {"heart", SFU_SHAPE_HEART},
    {"star", SFU_SHAPE_STAR}, {"ring", SFU_SHAPE_RING},     {NULL, 0},
};

sfu_status sfu_lens_check(const sfu_params *params, sfu_error *error) {
    sfu_weights aperture = params->bokeh.aperture;
    if (params->bokeh.blades.is_set && (aperture.image || aperture.name))
        return SFU_INVALID(error, "give blades or an aperture, not both");
    return aperture.image ? sfu_picture_check(aperture.image, error) : SFU_OK;
}

sfu_status sfu_aperture_create(const sfu_params *params, int colours, sfu_aperture *aperture,
                               sfu_error *error) {
    const sfu_bokeh_params *lens = &params->bokeh;
    *aperture = (sfu_aperture){.shape = {SFU_SHAPE_DISC, 0, sfu_turn_by(lens->rotation.value)},
                               .kernel_count = 1};
    if (lens->aperture.image) {
        SFU_TRY(sfu_picture_read(lens->aperture.image, colours >= 3, aperture->shape.turn,
                                 &aperture->picture, error));
        aperture->kernel_count = aperture->picture.planes == 3 ? SFU_MAX_KERNELS : 1;
    } else if (lens->aperture.name) {
        aperture->shape.kind = sfu_choice_named(sfu_aperture_names, lens->aperture.name)->value;
    } else if (lens->blades.is_set) {
        aperture->shape.kind = SFU_SHAPE_BLADES;
        aperture->shape.blades = (int)lens->blades.value;
    }
    return SFU_OK;
}

void sfu_aperture_free(sfu_aperture *aperture) {
    sfu_picture_free(&aperture->picture);
}

/* Rows are summed apart, which keeps the rounding of millions of weights small. */
static void scale_to_unit_sum(sfu_kernel *kernel) {
    double sum = 0;
    for (int32_t i = 0; i < kernel->height; i++) {
        double row_sum = 0;
        for (int32_t j = 0; j < kernel->width; j++)
            row_sum += sfu_kernel_weight(kernel, j, i);
        sum += row_sum;
    }
    for (size_t i = 0; i < (size_t)kernel->width * kernel->height; i++)
        kernel->weights[i] /= sum;
}

sfu_status sfu_aperture_draw(const sfu_aperture *aperture, double radius, sfu_kernel kernels[],
                             sfu_error *error) {
    const sfu_picture *picture = &aperture->picture;
    for (int k = 0; k < SFU_MAX(picture->planes, 1); k++) {
        if (!picture->planes)
            SFU_TRY(sfu_shape_draw(&aperture->shape, radius, &kernels[k], error));
        else if (radius == SFU_OWN_SIZE)
            SFU_TRY(sfu_picture_copy(picture, k, &kernels[k], error));
        else
            SFU_TRY(sfu_picture_draw(picture, k, radius, &kernels[k], error));
        scale_to_unit_sum(&kernels[k]);
    }
    if (aperture->kernel_count == 1)
        return SFU_OK;
    sfu_kernel *mean = &kernels[3];
    SFU_TRY(sfu_kernel_create(mean, kernels[0].width, kernels[0].height, error));
    for (size_t i = 0; i < (size_t)mean->width * mean->height; i++)
        mean->weights[i] =
            (kernels[0].weights[i] + kernels[1].weights[i] + kernels[2].weights[i]) / 3;
    return SFU_OK;
}
