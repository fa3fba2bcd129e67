#include "run/stage.h"

#include <stdlib.h>
#include <string.h>

#define MIB ((size_t)1 << 20)

/* A strip this large is worth a hand-over, and still passes through the cache. */
static const size_t usual_strip_bytes = 2 * MIB, thread_share_bytes = MIB / 2;

/* Seven strips can be alive at once, so beyond this size memory matters more than the grain. */
static const size_t largest_strip_bytes = 48 * MIB;

/* A wrapped frame up to this size waits in memory, and a larger one in a file. */
static const size_t largest_wrapped_bytes = 64 * MIB;

static int rows_within(size_t bytes, const sfu_image *shape) {
    return io_rows_within(bytes, cli_row_bytes(shape), shape->height);
}

int cli_strip_rows(const sfu_image *shape) {
    return rows_within(usual_strip_bytes, shape);
}

static const cli_recipe_step *step_of(const cli_stage *stage) {
    return &stage->recipe->steps[stage->step];
}

/* ---- Cutting a frame into strips ----------------------------------------------------------- */

static int choose_strip_height(const cli_stage *stage) {
    const sfu_image *output = &stage->output;
    sfu_rect one_row = {0, output->height / 2, output->width, 1};
    int halo = sfu_plan_input_rect(stage->plan, one_row).height - 1;
    sfu_size tile = sfu_plan_grain(stage->plan);
    int grain = tile.height, threads = stage->recipe->threads;

    /* Every thread gets a share, and two tiles at least. */
    int tiles_across = (output->width - 1) / tile.width + 1;
    int rows = io_max(rows_within(thread_share_bytes * (size_t)threads, output),
                      ((2 * threads - 1) / tiles_across + 1) * grain);
    rows = io_max(rows, io_max(cli_strip_rows(output), 2 * halo));
    rows = (rows + grain - 1) / grain * grain;
    int limit = io_max(rows_within(largest_strip_bytes, output), halo);
    if (rows > limit)
        rows = limit >= grain ? limit / grain * grain : limit;
    return io_min(rows, output->height);
}

static sfu_rect strip_rect(const cli_stage *stage, int strip) {
    int y = strip * stage->strip_height;
    return (sfu_rect){0, y, stage->output.width,
                      io_min(stage->strip_height, stage->output.height - y)};
}

static sfu_rect with_rows(sfu_rect rect, sfu_rect strip, int shift) {
    int end = io_max(rect.y + rect.height, strip.y + shift + strip.height);
    rect.y = io_min(rect.y, strip.y + shift);
    rect.height = end - rect.y;
    return rect;
}

static bool list_needs(cli_stage *stage, sfu_error *error) {
    int height = stage->input.height;
    free(stage->needs);
    stage->strip_count = (stage->output.height - 1) / stage->strip_height + 1;
    stage->needs = cli_allocate((size_t)stage->strip_count * sizeof *stage->needs, error);
    if (!stage->needs)
        return false;

    /* Around a region, a strip may need rows above those of the strip before it. */
    bool prepares = cli_inputs_need_whole_frame(step_of(stage)->filter);
    bool wraps = false, needs_all = prepares;
    for (int i = stage->strip_count - 1, keep_from = height; i >= 0; i--) {
        sfu_rect rect = sfu_plan_input_rect(stage->plan, strip_rect(stage, i));
        /* A kernel that only shifts the picture does not need the rows that are copied. */
        if (stage->copied.count > 0)
            rect = with_rows(rect, strip_rect(stage, i), step_of(stage)->origin.y);
        keep_from = io_min(keep_from, rect.y);
        stage->needs[i] = (cli_need){rect.y, rect.y + rect.height, keep_from};
        wraps = wraps || rect.y < 0 || rect.y + rect.height > height;
        needs_all = needs_all || rect.height >= height;
    }
    stage->spooled =
        wraps && !needs_all && rows_within(largest_wrapped_bytes, &stage->input) < height;
    if (prepares || (wraps && !stage->spooled))
        for (int i = 0; i < stage->strip_count; i++)
            stage->needs[i] = (cli_need){0, height, 0};
    return true;
}

/* Only the last step has --out-type, and 32-bit floats would not hold every id. */
static int32_t output_type(const cli_stage *stage, const sfu_image *shape) {
    int32_t asked = stage->recipe->settings->out_type;
    if (stage->copied.count > 0 && shape->type == SFU_F64)
        return SFU_F64;
    return asked && stage->step == stage->recipe->step_count - 1 ? asked : shape->type;
}

static cli_coding find_coding(const cli_stage *stage, const sfu_image *shape,
                              const io_reader *reader, int frame) {
    cli_coding coding = {.space = reader ? (io_colour_space){0} : stage->stream_space,
                         .scale = io_sample_of(shape->type),
                         .nodata = stage->recipe->settings->nodata};
    if (!reader)
        return coding;
    io_sample stored = io_reader_sample(reader, frame);
    coding.nodata = io_reader_nodata(reader, frame);
    if (stored == IO_U8 || stored == IO_U16)
        coding.scale = stored;
    if (stored == IO_U8 || stored == IO_U16 || io_samples[stored].white == 1)
        coding.space = *io_reader_space(reader, frame);
    return coding;
}

static bool borrow_plan(cli_stage *stage, const cli_coding *coding, sfu_error *error) {
    cli_plans_give_back(stage->recipe->plans, stage->plan);
    stage->plan = NULL;
    cli_plan_request request = {stage->recipe->context, step_of(stage)->filter,
                                step_of(stage)->params, stage->filtered,
                                output_type(stage, &stage->filtered)};
    if (cli_light_prepare(&stage->light, step_of(stage), coding, &request, error))
        stage->plan = cli_plans_borrow(stage->recipe->plans, &request, error);
    return stage->plan;
}

bool cli_stage_begin_frame(cli_stage *stage, const sfu_image *shape, const io_reader *reader,
                           int frame, bool in_one_piece, sfu_error *error) {
    const sfu_image *mask = &step_of(stage)->mask;
    if (mask->data && !stage->is_chroma &&
        sfu_aspect_check("mask", (sfu_size){mask->width, mask->height},
                         (sfu_size){shape->width, shape->height}, error) != SFU_OK)
        return false;
    cli_coding coding = find_coding(stage, shape, reader, frame);
    bool copied_before = stage->copied.count > 0;
    stage->filtered = cli_copied_begin(&stage->copied, reader, frame, shape);
    if (!stage->plan || !cli_same_shape(shape, &stage->input) || copied_before ||
        stage->copied.count > 0 || !cli_same_coding(&coding, &stage->light.coding)) {
        if (!borrow_plan(stage, &coding, error))
            return false;
        sfu_size size = sfu_plan_output_size(stage->plan);
        stage->inputs.focus_lock = (sfu_focus_lock){0};
        stage->input = stage->output = *shape;
        stage->output.type = output_type(stage, shape);
        stage->output.width = size.width;
        stage->output.height = size.height;
        stage->strip_height = in_one_piece ? size.height : choose_strip_height(stage);
        if (!list_needs(stage, error))
            return false;
    }
    stage->next_strip = 0;
    return cli_window_begin(&stage->window, shape, stage->spooled, error);
}

bool cli_stage_reserve(cli_stage *stage, int height, sfu_image *rows, sfu_error *error) {
    int keep_from = stage->next_strip < stage->strip_count
                        ? stage->needs[stage->next_strip].keep_from
                        : stage->input.height;
    return cli_window_reserve(&stage->window, keep_from, height, rows, error);
}

sfu_rect cli_stage_ready(const cli_stage *stage) {
    if (stage->next_strip == stage->strip_count)
        return (sfu_rect){0};
    int needed = stage->spooled ? stage->input.height : stage->needs[stage->next_strip].end;
    return stage->window.arrived >= needed ? strip_rect(stage, stage->next_strip) : (sfu_rect){0};
}

/* ---- Running a strip ----------------------------------------------------------------------- */

static bool reserve_plane(cli_buffer *memory, int width, int height, sfu_image *plane,
                          sfu_error *error) {
    sfu_image shape = sfu_image_packed(NULL, SFU_F32, width, height, 1);
    return cli_rows_in(memory, &shape, height, plane, error);
}

/* Gives a mask that covers the input of the output rows `strip`, and where it starts. */
static bool make_mask(cli_stage *stage, sfu_rect strip, sfu_image *mask, sfu_point *origin,
                      sfu_error *error) {
    const sfu_image *given = &step_of(stage)->mask;
    sfu_size size = {stage->input.width, stage->input.height};
    if (given->width == size.width && given->height == size.height) {
        *mask = *given;
        return true;
    }
    sfu_rect input = sfu_plan_input_rect(stage->plan, strip);
    origin->y = input.y;
    if (!reserve_plane(&stage->mask_memory, size.width, input.height, mask, error))
        return false;

    /* Under the wrap border, rows beyond an edge are those of the opposite side. */
    for (int done = 0; done < input.height;) {
        int y = (input.y + done + size.height) % size.height;
        sfu_image rows = sfu_image_crop(
            mask, (sfu_rect){0, done, size.width, io_min(input.height - done, size.height - y)});
        if (sfu_mask_resize(given, size, (sfu_point){0, y}, &rows, error) != SFU_OK)
            return false;
        done += rows.height;
    }
    return true;
}

static bool filter_strip(cli_stage *stage, const sfu_image *source, const sfu_image *destination,
                         sfu_progress progress, void *user, sfu_error *error) {
    sfu_rect rect = strip_rect(stage, stage->next_strip);
    sfu_image mask;
    sfu_run_params run = {.struct_size = sizeof run,
                          .source = source,
                          .source_origin = {0, stage->needs[stage->next_strip].first},
                          .destination = destination,
                          .destination_origin = {0, rect.y},
                          .progress = progress,
                          .user = user};
    if (step_of(stage)->mask.data) {
        run.mask = &mask;
        if (!make_mask(stage, rect, &mask, &run.mask_origin, error))
            return false;
    }
    if (stage->next_strip == 0 &&
        !cli_inputs_begin_frame(&stage->inputs, step_of(stage), stage->recipe->context,
                                (sfu_size){stage->input.width, stage->input.height}, source, error))
        return false;
    run.inputs = stage->inputs.for_run;
    run.input_count = stage->inputs.count;
    return cli_light_run(&stage->light, stage->plan, &run, stage->next_strip == 0, error);
}

bool cli_stage_run(cli_stage *stage, const sfu_image *destination, sfu_progress progress,
                   void *user, sfu_error *error) {
    cli_need need = stage->needs[stage->next_strip];
    cli_copied *copied = &stage->copied;
    sfu_image rows;
    if (!cli_window_view(&stage->window, need.first, need.end - need.first, &rows, error))
        return false;
    sfu_image source = rows, result = *destination;
    if (copied->count > 0 &&
        !cli_copied_split(copied, &stage->filtered, need.first, &source, &result, error))
        return false;
    if (copied->count < rows.channels &&
        !filter_strip(stage, &source, &result, progress, user, error))
        return false;
    if (copied->count > 0) {
        sfu_rect under = strip_rect(stage, stage->next_strip);
        under.x += step_of(stage)->origin.x;
        under.y += step_of(stage)->origin.y - need.first;
        rows = sfu_image_crop(&rows, under);
        cli_copied_join(copied, &rows, &result, destination);
    }
    stage->next_strip++;
    return true;
}

void cli_stage_free(cli_stage *stage) {
    cli_plans_give_back(stage->recipe->plans, stage->plan);
    cli_light_free(&stage->light);
    cli_window_free(&stage->window);
    cli_copied_free(&stage->copied);
    free(stage->needs);
    free(stage->mask_memory.data);
    cli_inputs_free(&stage->inputs);
}
