#include "run/light.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool cli_same_coding(const cli_coding *a, const cli_coding *b) {
    sfu_number x = a->nodata, y = b->nodata;
    return io_same_transfer(&a->space, &b->space) && a->scale == b->scale && x.is_set == y.is_set &&
           (!x.is_set || x.value == y.value || (isnan(x.value) && isnan(y.value)));
}

static void set_nodata(void *params, const sfu_filter_info *filter, sfu_number nodata) {
    const sfu_param_info *option;
    for (size_t i = 0; (option = sfu_param_at(filter->name, i)); i++)
        if (strcmp(option->name, "nodata") == 0)
            *(sfu_number *)((char *)params + option->offset) = nodata;
}

static bool has_usual_curve(const io_colour_space *space, io_sample sample) {
    io_colour_space own = io_space_for(*space, sample);
    io_colour_space usual = io_space_for((io_colour_space){0}, sample);
    return io_same_transfer(&own, &usual);
}

/* Options that are given in the units of stored samples must mean the same for linear floats. */
static void restate(cli_light *light, const sfu_param_info *option) {
    void *field = (char *)light->params + option->offset;
    sfu_number *number = field;
    if (strcmp(option->name, "threshold") == 0) {
        number->value /= io_samples[light->coding.scale].white;
    } else if (strcmp(option->name, "highlight-threshold") == 0) {
        double stored = number->is_set ? number->value : option->default_value;
        double decoded = io_light_of_grey(light->curve, stored);
        *number = (sfu_number){.value = decoded < 1 ? decoded : 1, .is_set = 1};
    } else if (strcmp(option->name, "border-value") == 0) {
        sfu_number nodata = light->coding.nodata;
        double stored = number->value / io_samples[light->coding.scale].white;
        bool is_missing = nodata.is_set && nodata.value == number->value;
        *number = (sfu_number)SFU_SET(is_missing ? NAN : io_light_of_grey(light->curve, stored));
    } else if (strcmp(option->name, "offset") == 0) {
        light->offset = number->value;
        *number = (sfu_number){0};
    } else if (strcmp(option->name, "method") == 0 && *(int32_t *)field == SFU_METHOD_RESAMPLE) {
        *(int32_t *)field = SFU_METHOD_AUTO; /* resampling is for 8-bit results */
    }
}

bool cli_light_prepare(cli_light *light, const cli_recipe_step *step, const cli_coding *coding,
                       cli_plan_request *request, sfu_error *error) {
    io_sample sample = coding->scale;
    bool is_widened = sample != io_sample_of(request->shape.type);
    io_colour_space space = io_space_for(coding->space, sample);
    cli_light_free(light);
    *light = (cli_light){.coding = *coding, .type = sample == IO_F64 ? SFU_F64 : SFU_F32};
    light->params = cli_allocate(step->filter->params_size, error);
    if (!light->params)
        return false;
    struct {
        SFU_COMMON_PARAMS;
    } *common = memcpy(light->params, request->params, step->filter->params_size);
    request->params = light->params;
    set_nodata(light->params, step->filter, coding->nodata);
    if (!step->linear_light || (has_usual_curve(&space, sample) && !is_widened))
        return true;
    if (io_space_is_linear(&space)) {
        common->light = SFU_LIGHT_STORED;
        return true;
    }
    light->curve = io_light_create(&space, &request->shape, sample,
                                   coding->nodata.is_set ? coding->nodata.value : NAN, error);
    if (!light->curve)
        return false;
    request->shape.type = request->out_type = light->type;
    request->shape.alpha = io_light_alpha(light->curve);
    if (coding->nodata.is_set)
        set_nodata(light->params, step->filter, (sfu_number)SFU_SET(NAN));
    bool is_limited = step->mask.data || common->region.width > 0;
    const sfu_param_info *option;
    for (size_t i = 0; (option = sfu_param_at(step->filter->name, i)); i++) {
        restate(light, option);
        if (option->kind == SFU_PARAM_RECTS)
            is_limited |= ((const sfu_rects *)((char *)light->params + option->offset))->count > 0;
    }
    return light->offset == 0 || !is_limited ||
           io_fail(error, "with a mask or region, --offset in linear light needs the sRGB curve, "
                          "which this picture does not have");
}

static bool reserve_light(cli_light *light, cli_buffer *memory, const sfu_image *stored,
                          sfu_image *rows, sfu_error *error) {
    sfu_image shape = *stored;
    shape.type = light->type;
    shape.alpha = io_light_alpha(light->curve);
    return cli_rows_in(memory, &shape, stored->height, rows, error);
}

bool cli_light_run(cli_light *light, const sfu_plan *plan, const sfu_run_params *run,
                   bool new_frame, sfu_error *error) {
    if (!light->curve)
        return sfu_plan_run(plan, run, error) == SFU_OK;
    /* Some steps ask for the whole frame with each strip. */
    bool decoded = !new_frame && light->first_row == run->source_origin.y &&
                   light->input.height == run->source->height;
    light->first_row = run->source_origin.y;
    if (!decoded) {
        if (!reserve_light(light, &light->input_memory, run->source, &light->input, error))
            return false;
        io_light_decode(light->curve, run->source, &light->input);
    }
    sfu_image output;
    sfu_run_params in_light = *run;
    in_light.source = &light->input;
    in_light.destination = &output;
    if (!reserve_light(light, &light->output_memory, run->destination, &output, error) ||
        sfu_plan_run(plan, &in_light, error) != SFU_OK)
        return false;
    io_light_encode(light->curve, &output, light->offset, run->destination);
    return true;
}

void cli_light_free(cli_light *light) {
    free(light->params);
    io_light_free(light->curve);
    free(light->input_memory.data);
    free(light->output_memory.data);
}
