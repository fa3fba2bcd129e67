#include "run/still.h"

#include <stdlib.h>
#include <string.h>

#include "media/frame_convert.h"
#include "run/pipeline.h"
#include "run/volume.h"

/* Each frame before the one that is taken must be decoded too. */
enum { LATEST_FRAME = 100 };

/* ---- Taking the frame ---------------------------------------------------------------------- */

static bool keep(cli_still *still, const sfu_image *shape, sfu_error *error) {
    return cli_rows_in(&still->memory, shape, shape->height, &still->frame, error);
}

static bool take_rows(cli_still *still, int wanted, sfu_error *error) {
    cli_source *source = still->source;
    for (sfu_image shape; still->index < wanted; still->index++) {
        if (!source->next_frame(source, &shape, error))
            return false;
        if (shape.height == 0)
            break;
        if (!keep(still, &shape, error) || !source->read(source, &still->frame, error))
            return false;
    }
    return true;
}

static bool pack(cli_still *still, const cli_frame *planes, sfu_error *error) {
    sfu_image shape = cli_frame_packed_shape(planes);
    if (!keep(still, &shape, error))
        return false;
    cli_frame packed = cli_frame_of_image(&still->frame);
    return cli_frame_convert(planes, &packed, (cli_conversion){.interpolates = true}, error);
}

/* A clip may be shorter than it says, so the frame before is kept until the next has come. */
static bool take_planes(cli_still *still, int wanted, sfu_error *error) {
    cli_frame last = {0}, next = {0};
    bool ok = true;
    while (still->index < wanted && (ok = still->source->read_frame(still->source, &next, error)) &&
           next.size.height > 0) {
        cli_frame_swap_pixels(&last, &next);
        still->index++;
    }
    ok = ok && (still->index < 0 || pack(still, &last, error));
    cli_frame_free(&last);
    cli_frame_free(&next);
    return ok;
}

bool cli_still_take(cli_still *still, cli_source *source, const cli_settings *settings,
                    sfu_error *error) {
    *still = (cli_still){.source = source, .index = -1};
    if (source->picture) {
        still->index = settings->filters_along_z ? cli_volume_middle(source->picture) : 0;
        still->frame = io_reader_shape(source->picture, still->index);
        return true;
    }
    int wanted = (int)fmin(source->frames / 2, LATEST_FRAME);
    return (source->read_frame ? take_planes : take_rows)(still, wanted, error) &&
           (still->index >= 0 || io_fail(error, "%s: the input has no frame", source->name));
}

void cli_still_free(cli_still *still) {
    free(still->memory.data);
}

/* ---- The frame as a source, and a preview as a sink ---------------------------------------- */

typedef struct still_source {
    cli_source base;
    const cli_still *still;
    int y;
} still_source;

static bool next_frame(cli_source *base, sfu_image *shape, sfu_error *error) {
    (void)error;
    const still_source *source = (still_source *)base;
    *shape = source->y == 0 ? source->still->frame : (sfu_image){0};
    shape->data = NULL;
    return true;
}

static bool read_rows(cli_source *base, const sfu_image *rows, sfu_error *error) {
    still_source *source = (still_source *)base;
    const cli_still *still = source->still;
    int y = source->y;
    source->y += rows->height;
    if (base->picture)
        return io_reader_read(base->picture, still->index, y, rows, error);
    memcpy(rows->data, (const char *)still->frame.data + y * still->frame.row_stride,
           cli_row_bytes(rows) * (size_t)rows->height);
    return true;
}

/* Of the frames that it takes, only the last goes into the preview. */
typedef struct preview_sink {
    cli_sink base;
    cli_preview *preview;
    int frames;
} preview_sink;

static bool begin_frame(cli_sink *base, const sfu_image *shape, sfu_error *error) {
    (void)shape, (void)error;
    ((preview_sink *)base)->frames++;
    return true;
}

static bool write_rows(cli_sink *base, const sfu_image *rows, sfu_error *error) {
    (void)error;
    const preview_sink *sink = (preview_sink *)base;
    if (sink->frames == base->most_frames)
        cli_preview_add(sink->preview, rows);
    return true;
}

static bool commit(cli_sink *base, sfu_error *error) {
    (void)error;
    cli_preview_finish(((preview_sink *)base)->preview);
    return true;
}

/* ---- Filtering ----------------------------------------------------------------------------- */

static bool run(const cli_still *still, cli_moving_inputs *moving, cli_preview *preview,
                sfu_error *error) {
    const cli_recipe *recipe = &moving->recipe;
    const cli_source *input = still->source;
    bool is_volume = recipe->settings->filters_along_z;
    still_source source = {.base = {.next_frame = next_frame,
                                    .read = read_rows,
                                    .name = input->name,
                                    .frames = input->frames,
                                    .picture = input->picture,
                                    .space = input->space},
                           .still = still};
    preview_sink sink = {.base = {.begin_frame = begin_frame,
                                  .write = write_rows,
                                  .commit = commit,
                                  .most_frames = is_volume ? still->index + 1 : 1},
                         .preview = preview};
    cli_meter meter = {0};
    cli_times times = {0};
    cli_chain chain;
    bool done =
        cli_chain_init(&chain, recipe, &source.base, &meter, error) &&
        (is_volume ? cli_volume_run(&chain, &sink.base, &times, error)
                   : cli_pipeline_run(&source.base, moving, &chain, &sink.base, &times, error));
    cli_chain_free(&chain);
    return done;
}

bool cli_still_filter(const cli_still *still, const cli_recipe *recipe, cli_preview *preview,
                      sfu_error *error) {
    cli_moving_inputs moving;
    bool done = cli_moving_inputs_open(&moving, recipe, error);
    for (int i = 0; done && i < still->index; i++)
        done = cli_moving_inputs_advance(&moving, error);
    sfu_size size = {still->frame.width, still->frame.height};
    done = done && cli_recipe_resolve(&moving.recipe, size, still->source->name, error) &&
           run(still, &moving, preview, error);
    cli_moving_inputs_close(&moving);
    return done;
}
