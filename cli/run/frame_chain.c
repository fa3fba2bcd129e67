#include "run/frame_chain.h"

#include <stdlib.h>
#include <string.h>

#include "media/frame_convert.h"
#include "run/route.h"

/* A stage for a step that is derived from one of the command's. */
typedef struct derived_stage {
    cli_recipe_step step;
    cli_recipe recipe;
    cli_stage stage;
} derived_stage;

struct cli_frame_step {
    cli_route route;
    void *chroma_params;
    sfu_convolve_params painter_params;
    derived_stage chroma, painter;

    cli_frame coverage;
    bool covers_all;
    sfu_rect area; /* round all that is covered; empty if nothing is */
};

static void derive(derived_stage *derived, const cli_recipe *recipe, cli_recipe_step step) {
    derived->step = step;
    derived->recipe = *recipe;
    derived->recipe.steps = &derived->step;
    derived->recipe.step_count = 1;
    derived->stage.recipe = &derived->recipe;
}

static bool run_whole(cli_stage *stage, const sfu_image *source, const sfu_image *destination,
                      sfu_error *error) {
    if (!cli_stage_begin_frame(stage, source, NULL, 0, true, error))
        return false;
    cli_window_lend(&stage->window, source);
    return cli_stage_run(stage, destination, NULL, NULL, error);
}

/* ---- Coverage ------------------------------------------------------------------------------ */

static void measure_coverage(cli_frame_step *step) {
    const sfu_image *plane = &step->coverage.planes[0];
    int left = plane->width, right = 0, top = plane->height, bottom = 0;
    step->covers_all = true;
    for (int y = 0; y < plane->height; y++) {
        const uint8_t *row = (const uint8_t *)plane->data + y * plane->row_stride;
        step->covers_all = step->covers_all && !memchr(row, 0, (size_t)plane->width);
        uint8_t any = 0;
        for (int x = 0; x < plane->width; x++)
            any |= row[x];
        if (!any)
            continue;
        top = io_min(top, y);
        bottom = y + 1;
        int first = 0, end = plane->width;
        while (first < left && !row[first])
            first++;
        while (end > right && !row[end - 1])
            end--;
        left = first;
        right = end;
    }
    step->area = bottom ? (sfu_rect){left, top, right - left, bottom - top} : (sfu_rect){0};
}

/* The library computes the coverage, so that it matches the step exactly, whatever its regions. */
static bool find_coverage(cli_frame_chain *frames, int index, sfu_size size, sfu_error *error) {
    static const cli_layout bytes = {.model = CLI_GREY, .bits = 8};
    const cli_recipe *recipe = frames->chain->recipe;
    cli_frame_step *step = &frames->steps[index];
    derive(&step->painter, recipe,
           cli_route_coverage_step(&recipe->steps[index], &step->painter_params));
    if (!cli_frame_reserve(&frames->source, &bytes, size, error) ||
        !cli_frame_reserve(&step->coverage, &bytes, size, error))
        return false;
    memset(frames->source.planes[0].data, 0, (size_t)size.width * (size_t)size.height);
    if (!run_whole(&step->painter.stage, &frames->source.planes[0], &step->coverage.planes[0],
                   error))
        return false;
    measure_coverage(step);
    return true;
}

/* The part of the frame that the stage, which has its plan, reads to filter the step's area. */
static sfu_rect needed_area(const cli_frame_step *step, const cli_stage *stage) {
    const sfu_image *frame = &stage->input;
    sfu_rect rect = sfu_plan_input_rect(stage->plan, step->area);
    bool wraps = rect.x < 0 || rect.y < 0 || rect.x + rect.width > frame->width ||
                 rect.y + rect.height > frame->height;
    if (wraps || cli_inputs_need_whole_frame(stage->recipe->steps[stage->step].filter))
        return (sfu_rect){0};
    /* A kernel that only shifts the picture does not need the pixels that it is mixed with. */
    int x = io_min(rect.x, step->area.x), y = io_min(rect.y, step->area.y);
    return (sfu_rect){x, y, io_max(rect.x + rect.width, step->area.x + step->area.width) - x,
                      io_max(rect.y + rect.height, step->area.y + step->area.height) - y};
}

static bool merge(const cli_frame_step *step, const cli_frame *result, const cli_frame *frame,
                  sfu_error *error) {
    cli_conversion how = {.area = step->area,
                          .coverage = step->covers_all ? NULL : &step->coverage.planes[0]};
    return cli_frame_convert(result, frame, how, error);
}

/* ---- The routes ---------------------------------------------------------------------------- */

static bool run_in_rgb(cli_frame_chain *frames, int index, cli_frame *frame, sfu_error *error) {
    const cli_frame_step *step = &frames->steps[index];
    cli_stage *stage = &frames->chain->stages[index];
    sfu_image shape = cli_frame_packed_shape(frame), source, result;
    if (!cli_stage_begin_frame(stage, &shape, NULL, 0, true, error) ||
        !cli_rows_in(&frames->source.memory, &shape, shape.height, &source, error) ||
        !cli_rows_in(&frames->result.memory, &stage->output, stage->output.height, &result, error))
        return false;
    cli_frame before = cli_frame_of_image(&source), after = cli_frame_of_image(&result);
    bool keeps_size = result.width == source.width && result.height == source.height;
    if (keeps_size && step->area.width == 0)
        return true;
    cli_conversion how = {.area = keeps_size ? needed_area(step, stage) : (sfu_rect){0}};
    if (!cli_frame_convert(frame, &before, how, error) ||
        !run_whole(stage, &source, &result, error))
        return false;
    if (keeps_size)
        return merge(step, &after, frame, error);
    return cli_frame_reserve(frame, &frame->layout, after.size, error) &&
           cli_frame_convert(&after, frame, (cli_conversion){0}, error);
}

/* The chroma of a step with a region is filtered in the rectangle round it. */
static void derive_chroma(cli_frame_chain *frames, int index, sfu_point subsampling) {
    cli_frame_step *step = &frames->steps[index];
    cli_recipe_step chroma = frames->chain->recipe->steps[index];
    chroma.params = step->chroma_params;
    if (!step->covers_all && !chroma.mask.data)
        ((sfu_box_params *)step->chroma_params)->region = cli_plane_rect(step->area, subsampling);
    derive(&step->chroma, frames->chain->recipe, chroma);
    step->chroma.stage.is_chroma = true;
}

static bool run_on_planes(cli_frame_chain *frames, int index, cli_frame *frame, sfu_error *error) {
    cli_frame_step *step = &frames->steps[index];
    cli_stage *stage = &frames->chain->stages[index];
    bool scales = step->route.kind == CLI_ROUTE_PLANES;
    cli_layout layout = frame->layout;
    if (scales)
        derive_chroma(frames, index, layout.subsampling);
    else
        layout.subsampling = (sfu_point){1, 1};
    if (step->route.in_floats)
        layout.bits = CLI_FLOAT_BITS;
    if (!cli_frame_reserve(&frames->result, &layout, frame->size, error))
        return false;

    const cli_frame *source = frame;
    if (!cli_same_shape(&frame->planes[cli_colour_count(&layout) - 1],
                        &frames->result.planes[cli_colour_count(&layout) - 1])) {
        source = &frames->source;
        if (!cli_frame_reserve(&frames->source, &layout, frame->size, error) ||
            !cli_stage_begin_frame(stage, &source->planes[0], NULL, 0, true, error))
            return false;
        cli_conversion how = {.area = scales ? (sfu_rect){0} : needed_area(step, stage)};
        if (!cli_frame_convert(frame, source, how, error))
            return false;
    }
    for (int i = 0; i < cli_colour_count(&layout); i++)
        if (!run_whole(scales && i > 0 ? &step->chroma.stage : stage, &source->planes[i],
                       &frames->result.planes[i], error))
            return false;
    /* Depths between 8 and 16 bits are still to be clamped. */
    if (source != frame || !step->covers_all || layout.bits % 8 != 0)
        return merge(step, &frames->result, frame, error);
    cli_frame_swap_pixels(frame, &frames->result);
    return true;
}

/* ---- Steps --------------------------------------------------------------------------------- */

static bool run_step(cli_frame_chain *frames, int index, cli_frame *frame, sfu_error *error) {
    const cli_recipe *recipe = frames->chain->recipe;
    const cli_recipe_step *given = &recipe->steps[index];
    cli_frame_step *step = &frames->steps[index];
    bool is_first = !step->chroma_params;
    if (is_first) {
        step->chroma_params = cli_allocate(given->filter->params_size, error);
        if (!step->chroma_params)
            return false;
        step->route = cli_route_choose(recipe, given, &frame->layout, step->chroma_params);
    }
    if ((is_first || given->has_moving_input) && !find_coverage(frames, index, frame->size, error))
        return false;
    /* A step that covers nothing may still crop the frame, which only this route does. */
    if (step->route.kind == CLI_ROUTE_RGB)
        return run_in_rgb(frames, index, frame, error);
    return step->area.width == 0 || run_on_planes(frames, index, frame, error);
}

bool cli_frame_chain_run(cli_frame_chain *frames, cli_frame *frame, sfu_error *error) {
    cli_chain *chain = frames->chain;
    int count = chain->recipe->step_count;
    if (!frames->steps)
        frames->steps = cli_allocate((size_t)count * sizeof *frames->steps, error);
    bool done = frames->steps;
    double start = cli_now();
    for (int i = 0; done && i < count; i++)
        done = run_step(frames, i, frame, error);
    chain->seconds += cli_now() - start;
    chain->meter->frames = (double)(++chain->frame + 1);
    return done || io_fail(error, "%s: %s", chain->source->name, error->message);
}

void cli_frame_chain_free(cli_frame_chain *frames) {
    for (int i = 0; frames->steps && i < frames->chain->recipe->step_count; i++) {
        cli_frame_step *step = &frames->steps[i];
        if (step->chroma.stage.recipe)
            cli_stage_free(&step->chroma.stage);
        if (step->painter.stage.recipe)
            cli_stage_free(&step->painter.stage);
        cli_frame_free(&step->coverage);
        free(step->chroma_params);
    }
    free(frames->steps);
    cli_frame_free(&frames->source);
    cli_frame_free(&frames->result);
}
