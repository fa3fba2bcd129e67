#include "run/chain.h"

#include <stdlib.h>
#include <string.h>

bool cli_chain_init(cli_chain *chain, const cli_recipe *recipe, const cli_source *source,
                    cli_meter *meter, sfu_error *error) {
    *chain =
        (cli_chain){.recipe = recipe,
                    .source = source,
                    .meter = meter,
                    .stages = cli_allocate((size_t)recipe->step_count * sizeof(cli_stage), error),
                    .frame = -1};
    if (!chain->stages)
        return false;
    for (int i = 0; i < recipe->step_count; i++)
        chain->stages[i] = (cli_stage){.recipe = recipe, .step = i, .stream_space = source->space};
    for (int i = 0; i < recipe->step_count; i++)
        if (!cli_inputs_load_own(&chain->stages[i].inputs, &recipe->steps[i], source, error))
            return false;
    return true;
}

void cli_chain_free(cli_chain *chain) {
    for (int i = 0; chain->stages && i < chain->recipe->step_count; i++)
        cli_stage_free(&chain->stages[i]);
    free(chain->stages);
}

static int note_progress(void *user, double fraction) {
    cli_chain *chain = user;
    double done = 0;
    for (int i = 0; i < chain->recipe->step_count; i++) {
        const cli_stage *stage = &chain->stages[i];
        done += (stage->next_strip + (i == chain->running ? fraction : 0)) / stage->strip_count;
    }
    chain->meter->frames = (double)chain->frame + done / chain->recipe->step_count;
    return 0;
}

/* Makes every strip that stage `index` and those after it can now make. */
static bool advance(cli_chain *chain, int index, cli_queue *results, sfu_error *error) {
    cli_stage *stage = &chain->stages[index];
    cli_stage *next = index + 1 < chain->recipe->step_count ? stage + 1 : NULL;
    for (sfu_rect rect; (rect = cli_stage_ready(stage)).height > 0;) {
        sfu_image rows;
        if (next) {
            if (!cli_stage_reserve(next, rect.height, &rows, error))
                return false;
        } else {
            cli_strip *strip = cli_queue_claim(results, &stage->output, rect.y, rect.height, error);
            if (!strip)
                return false;
            rows = strip->rows;
        }

        double start = cli_now();
        chain->running = index;
        if (!cli_stage_run(stage, &rows, note_progress, chain, error))
            return false;
        chain->seconds += cli_now() - start;

        if (!next) {
            cli_queue_send(results);
            continue;
        }
        /* Some integers are filtered as floats, which a file would round. */
        if (chain->source->picture)
            io_reader_round(chain->source->picture, (int)chain->frame, &rows);
        if (!cli_window_add(&next->window, &rows, error) ||
            !advance(chain, index + 1, results, error))
            return false;
    }
    return true;
}

/* The library takes these integers for floats, which it never rounds and whose white is 1. */
static bool suits_unscaled(const cli_recipe_step *step, sfu_error *error) {
    const char *name = step->filter->name;
    const sfu_box_params *box = step->params;
    const sfu_bokeh_params *bokeh = step->params;
    const sfu_defocus_params *defocus = step->params;
    if (strcmp(name, "box") == 0 && box->rounding == SFU_ROUNDING_DOWN)
        return io_fail(error, "--rounding down needs samples of 16 bits, or unsigned ones of 8");
    if ((strcmp(name, "bokeh") == 0 && bokeh->highlights.value != 0) ||
        (strcmp(name, "defocus") == 0 && defocus->highlights.value != 0))
        return io_fail(error,
                       "--highlights needs floats, samples of 16 bits, or unsigned ones of 8");
    return true;
}

static bool begin_frame(cli_chain *chain, const cli_strip *strip, sfu_error *error) {
    /* Frames of a stream overlap with each other, so cutting them up would only add halos. */
    bool in_one_piece = !chain->source->picture && strip->rows.height == strip->frame_height;
    sfu_image shape = cli_strip_frame(strip);
    bool is_unscaled =
        chain->source->picture && io_reader_is_unscaled(chain->source->picture, (int)chain->frame);
    for (int i = 0; i < chain->recipe->step_count; i++) {
        if (is_unscaled && !suits_unscaled(&chain->recipe->steps[i], error))
            return false;
        if (!cli_stage_begin_frame(&chain->stages[i], &shape, chain->source->picture,
                                   (int)chain->frame, in_one_piece, error))
            return false;
        shape = chain->stages[i].output;
    }
    return true;
}

static bool filter(cli_chain *chain, const cli_strip *strip, cli_queue *results, sfu_error *error) {
    cli_stage *first = &chain->stages[0];
    if (strip->y == 0 && !begin_frame(chain, strip, error))
        return false;
    if (strip->rows.height == strip->frame_height && !first->spooled) {
        cli_window_lend(&first->window, &strip->rows);
    } else {
        sfu_image rows;
        if (!cli_stage_reserve(first, strip->rows.height, &rows, error))
            return false;
        memcpy(rows.data, strip->rows.data, cli_row_bytes(&rows) * (size_t)rows.height);
        if (!cli_window_add(&first->window, &rows, error))
            return false;
    }
    return advance(chain, 0, results, error);
}

static bool convert(cli_chain *chain, const cli_strip *strip, cli_queue *results,
                    sfu_error *error) {
    sfu_image shape = cli_strip_frame(strip);
    /* 32-bit floats would not hold every id, so the writer is left to narrow 64-bit ones. */
    if (chain->recipe->settings->out_type && !(chain->source->picture && shape.type == SFU_F64))
        shape.type = chain->recipe->settings->out_type;
    cli_strip *result = cli_queue_claim(results, &shape, strip->y, strip->rows.height, error);
    if (!result)
        return false;
    double start = cli_now();
    if (sfu_convert(chain->recipe->context, &strip->rows, &result->rows, error) != SFU_OK)
        return false;
    chain->seconds += cli_now() - start;
    cli_queue_send(results);
    chain->meter->frames = (double)chain->frame + (double)strip->y / strip->frame_height;
    return true;
}

bool cli_chain_push(cli_chain *chain, const cli_strip *strip, cli_queue *results,
                    sfu_error *error) {
    chain->frame += strip->y == 0;
    return (chain->recipe->step_count > 0 ? filter : convert)(chain, strip, results, error) ||
           io_fail(error, "%s: %s", chain->source->name, error->message);
}
