/* bokeh: the convolution with an aperture. */
#include "filters/aperture.h"
#include "filters/highlights.h"

#define DEFAULT_RADIUS 6

static const sfu_choice methods[] = {
    {"auto", SFU_METHOD_AUTO},
    {"direct", SFU_METHOD_DIRECT},
    {"fft", SFU_METHOD_FFT},
    {NULL, 0},
};

static const sfu_param_info rows[] = {
    SFU_LENS_ROWS(2048, "the aperture's radius in pixels; may be fractional",
                  "6, or the size of an aperture picture"),
    SFU_ROW(sfu_bokeh_params, correlate, SFU_PARAM_FLAG, .name = "correlate",
            .help = "correlate, which rotates the aperture by 180 degrees"),
    SFU_ROW(sfu_bokeh_params, method, SFU_PARAM_CHOICE, .name = "method",
            .help = "how to compute it", .choices = methods,
            SFU_DEFAULT_CHOICE(SFU_METHOD_AUTO, "auto")),
    SFU_LENS_COMMON_ROWS(sfu_bokeh_params),
};

static sfu_status build_sum(const sfu_bokeh_params *bokeh, const sfu_aperture *aperture,
                            sfu_stages *stages, sfu_error *error) {
    bool own_size = !bokeh->radius.is_set && bokeh->aperture.image;
    double radius = bokeh->radius.is_set ? bokeh->radius.value
                    : own_size           ? sfu_picture_radius(&aperture->picture)
                                         : DEFAULT_RADIUS;
    if (radius == 0 && !own_size)
        return SFU_OK;
    sfu_stage *stage;
    SFU_TRY(sfu_add_lens_stage(bokeh, radius, 0, stages, &stage, error));
    sfu_operation *operation = &stage->operation;
    operation->window.kind = SFU_WINDOW_SUM;
    sfu_sum *sum = &operation->window.sum;
    sum->kernel_count = aperture->kernel_count;
    sum->method = bokeh->method;
    SFU_TRY(sfu_aperture_draw(aperture, own_size ? SFU_OWN_SIZE : radius, sum->kernels, error));
    for (int k = 0; k < sum->kernel_count && !bokeh->correlate; k++)
        sfu_kernel_flip(&sum->kernels[k]);
    SFU_TRY(sfu_operation_finish_sum(operation, error));
    sfu_stages_let_mask_separate(stages);
    return SFU_OK;
}

static sfu_status build(const sfu_params *params, sfu_stages *stages, sfu_error *error) {
    sfu_aperture aperture;
    sfu_status status = sfu_aperture_create(params, stages->format.colours, &aperture, error);
    if (status == SFU_OK)
        status = build_sum(&params->bokeh, &aperture, stages, error);
    sfu_aperture_free(&aperture);
    return status;
}

const sfu_filter sfu_filter_bokeh = {
    .info = {"bokeh", "blur as an unfocused lens does", sizeof(sfu_bokeh_params), 0},
    .params = rows,
    .param_count = SFU_COUNT(rows),
    .check = sfu_lens_check,
    .build = build,
};
