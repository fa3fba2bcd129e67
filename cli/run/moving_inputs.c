#include "run/moving_inputs.h"

#include <stdlib.h>
#include <string.h>

#include "command/params.h"
#include "imageio/mask.h"
#include "media/frame_convert.h"
#include "media/video/video.h"

struct cli_moving_input {
    const cli_clip_input *given;
    cli_source *source;
    cli_frame decoded, converted;
    sfu_image *image; /* in a step of the file's own recipe */
    io_mask_traits mask_traits;
};

static bool convert_to_packed(cli_moving_input *input, sfu_error *error) {
    sfu_image shape = cli_frame_packed_shape(&input->decoded);
    if (!cli_rows_in(&input->converted.memory, &shape, shape.height, input->image, error))
        return false;
    cli_frame packed = cli_frame_of_image(input->image);
    return cli_frame_convert(&input->decoded, &packed, (cli_conversion){0}, error);
}

static bool convert_to_colours(cli_moving_input *input, sfu_error *error) {
    if (!convert_to_packed(input, error))
        return false;
    input->image->channels -= input->image->alpha != SFU_ALPHA_NONE;
    input->image->alpha = SFU_ALPHA_NONE;
    return true;
}

static bool convert_to_grey(cli_moving_input *input, sfu_error *error) {
    const cli_frame *decoded = &input->decoded;
    cli_layout grey = {.model = CLI_GREY, .bits = decoded->layout.bits > 8 ? 16 : 8};
    if (!cli_frame_reserve(&input->converted, &grey, decoded->size, error))
        return false;
    *input->image = input->converted.planes[0];
    return cli_frame_convert(decoded, &input->converted,
                             (cli_conversion){.flattening = CLI_ONTO_BLACK}, error);
}

static bool is_neutral(const sfu_image *chroma, int bits) {
    unsigned differences = 0, neutral = 1U << (bits - 1);
    for (int y = 0; y < chroma->height && !differences; y++) {
        const char *sample = (const char *)chroma->data + y * chroma->row_stride;
        for (int x = 0; x < chroma->width; x++, sample += chroma->pixel_stride)
            differences |= neutral ^ (bits > 8 ? *(const uint16_t *)sample : (uint8_t)*sample);
    }
    return !differences;
}

/* Most clips of masks are grey in YUV, and then need only their luma. */
static bool convert_to_mask(cli_moving_input *input, sfu_error *error) {
    const cli_frame *frame = &input->decoded;
    const cli_layout *layout = &frame->layout;
    bool is_grey = layout->model == CLI_YUV && !layout->has_alpha && layout->bits <= 16 &&
                   is_neutral(&frame->planes[1], layout->bits) &&
                   is_neutral(&frame->planes[2], layout->bits);
    /* The codecs of YUV leave ringing round a label, and specks where it has been. */
    input->mask_traits.label_noise = layout->model == CLI_YUV ? 0.2 : 0;
    return (is_grey ? convert_to_grey : convert_to_packed)(input, error) &&
           io_mask_from_picture(input->image, &input->mask_traits, error);
}

static bool read_next(cli_moving_input *input, long long frames_read, sfu_error *error) {
    const cli_frame *decoded = &input->decoded;
    if (!input->source->read_frame(input->source, &input->decoded, error))
        return false;
    if (decoded->size.height == 0)
        return io_fail(error, "%s ends after %lld frame%s, before the input does",
                       input->source->name, frames_read, frames_read == 1 ? "" : "s");
    sfu_input_kind kind = input->given->kind;
    return kind == SFU_INPUT_COLOURS ? convert_to_colours(input, error)
           : kind == SFU_INPUT_MASK  ? convert_to_mask(input, error)
                                     : convert_to_grey(input, error);
}

static bool blame(const cli_moving_input *input, sfu_error *error) {
    return io_fail(error, "--%s: %s", input->given->option, error->message);
}

bool cli_moving_inputs_open(cli_moving_inputs *moving, const cli_recipe *recipe, sfu_error *error) {
    size_t steps_size = (size_t)recipe->step_count * sizeof *recipe->steps;
    *moving = (cli_moving_inputs){
        .recipe = *recipe,
        .inputs = cli_allocate((size_t)recipe->clip_count * sizeof *moving->inputs, error)};
    char *steps = cli_allocate(steps_size, error);
    moving->recipe.steps = (cli_recipe_step *)steps;
    if (!moving->inputs || !steps)
        return false;
    memcpy(steps, recipe->steps, steps_size);
    for (int i = 0; i < recipe->clip_count; i++) {
        cli_moving_input *input = &moving->inputs[i];
        input->given = &recipe->clips[i];
        input->image = (sfu_image *)(steps + ((char *)input->given->image - (char *)recipe->steps));
        input->source = cli_video_source(input->given->name, false, recipe->settings, error);
        if (!input->source || !read_next(input, 0, error))
            return blame(input, error);
    }
    return true;
}

bool cli_moving_inputs_advance(cli_moving_inputs *moving, sfu_error *error) {
    for (int i = 0; moving->frames > 0 && i < moving->recipe.clip_count; i++)
        if (!read_next(&moving->inputs[i], moving->frames, error))
            return blame(&moving->inputs[i], error);
    moving->frames++;
    return true;
}

void cli_moving_inputs_close(cli_moving_inputs *moving) {
    for (int i = 0; moving->inputs && i < moving->recipe.clip_count; i++) {
        cli_moving_input *input = &moving->inputs[i];
        if (input->source)
            input->source->close(input->source);
        cli_frame_free(&input->decoded);
        cli_frame_free(&input->converted);
    }
    for (int i = 0; moving->recipe.steps && i < moving->recipe.step_count; i++)
        cli_params_free(moving->recipe.steps[i].filter, moving->recipe.steps[i].resolved);
    free(moving->inputs);
    free(moving->recipe.steps);
}
