#include "run/volume.h"

#include <stdlib.h>
#include <string.h>

#include "command/options.h"
#include "media/word_list.h"

/* Each batch filters its whole input along x and y again, so it is at least as deep as the halo. */
enum { LEAST_BATCH = 8 };

cli_status cli_volume_check(const cli_command *command, sfu_error *error) {
    const cli_step *steps = command->steps;
    if (!cli_settings_name_z(&command->settings)) {
        for (int i = 0; i < command->step_count; i++)
            if (steps[i].along_z.is_set)
                return cli_usage(error, "a third number is for z, and needs --axes zyx or zyxc");
        return CLI_DONE;
    }
    if (command->step_count == 0)
        return CLI_DONE;
    if (command->step_count > 1 || !cli_list_has(" box gaussian sharpen ", steps->filter->name))
        return cli_usage(error, "a volume takes one filter: box, gaussian or sharpen");
    if (steps->mask)
        return cli_usage(error, "--mask cannot be used on a volume");
    if (*(const int32_t *)cli_step_param(steps, "light") == SFU_LIGHT_LINEAR)
        return cli_usage(error, "--light linear cannot be used on a volume");
    return CLI_DONE;
}

typedef struct volume_run {
    cli_chain *chain;
    io_reader *reader;
    sfu_volume_plan *plan;
    int slices;
    sfu_volume source, results; /* the slices that are held, and the latest batch */
    int source_z;               /* the first that is held; under wrap it may lie past an end */
} volume_run;

static sfu_image slice_at(const sfu_volume *volume, int index) {
    sfu_image slice = volume->slice;
    slice.data = (char *)slice.data + index * volume->slice_stride;
    return slice;
}

static sfu_volume volume_of(sfu_image slice, int slices) {
    return (sfu_volume){sizeof(sfu_volume), slices, slice.row_stride * slice.height, slice};
}

static bool check_slices(const volume_run *run, sfu_error *error) {
    const io_reader *reader = run->reader;
    if (!reader || !cli_list_has(" npy tif ", io_reader_extension(reader)))
        return io_fail(error, "only a .npy array or the pages of a TIFF can be a volume");
    sfu_image first = io_reader_shape(reader, 0);
    sfu_number nodata = io_reader_nodata(reader, 0);
    if (first.channels > 1 && run->chain->recipe->settings->axes == CLI_AXES_ZYX)
        return io_fail(error, "its pages have %d channels, so give --axes zyxc", first.channels);
    for (int z = 1; z < io_reader_frames(reader); z++) {
        sfu_image shape = io_reader_shape(reader, z);
        sfu_number mark = io_reader_nodata(reader, z);
        bool has_same_mark = mark.is_set == nodata.is_set &&
                             !(mark.value < nodata.value || mark.value > nodata.value);
        if (!cli_same_shape(&first, &shape) || !has_same_mark)
            return io_fail(error, "page %d differs from the first in its size, type or nodata",
                           z + 1);
    }
    return true;
}

/* The file's own mark for missing samples replaces the step's. */
static bool make_plan(volume_run *run, sfu_error *error) {
    const cli_recipe *recipe = run->chain->recipe;
    const cli_recipe_step *given = recipe->steps;
    cli_step step = {given->filter, .params = cli_allocate(given->filter->params_size, error)};
    if (!step.params)
        return false;
    memcpy(step.params, given->params, given->filter->params_size);
    *(sfu_number *)cli_step_param(&step, "nodata") = io_reader_nodata(run->reader, 0);
    sfu_z_params z = {.struct_size = sizeof z};
    *(cli_step_param(&step, "sigma") ? &z.sigma : &z.size) = given->along_z;
    sfu_volume like = volume_of(io_reader_shape(run->reader, 0), run->slices);
    sfu_status status =
        sfu_volume_plan_create(recipe->context, step.filter->name, step.params, &z, &like,
                               recipe->settings->out_type, &run->plan, error);
    free(step.params);
    return status == SFU_OK;
}

static sfu_cuboid input_of(const volume_run *run, int z, int count) {
    sfu_image shape = io_reader_shape(run->reader, 0);
    return sfu_volume_plan_input(run->plan,
                                 (sfu_cuboid){{0, 0, shape.width, shape.height}, z, count});
}

/* Allocates room for a batch of results, and for the most input that any batch needs. */
static bool allocate(volume_run *run, int batch, sfu_error *error) {
    int held = 1, out_type = run->chain->recipe->settings->out_type;
    for (int z = 0; z < run->slices; z += batch)
        held = io_max(held, input_of(run, z, batch).slices);
    sfu_image in = io_reader_shape(run->reader, 0);
    sfu_image out = sfu_image_packed(NULL, (sfu_type)(out_type ? out_type : in.type), in.width,
                                     in.height, in.channels);
    out.alpha = in.alpha;
    out.order = in.order;
    run->source = volume_of(in, 0);
    run->results = volume_of(out, batch);
    run->source.slice.data = calloc((size_t)held, (size_t)run->source.slice_stride);
    run->results.slice.data = calloc((size_t)batch, (size_t)run->results.slice_stride);
    return (run->source.slice.data && run->results.slice.data) || io_no_memory(error);
}

/* Keeps the held slices that are still needed, and reads the rest. */
static bool read_slices(volume_run *run, sfu_cuboid needed, sfu_error *error) {
    sfu_volume *source = &run->source;
    int dropped = needed.z - run->source_z;
    int kept = dropped < 0 ? 0 : io_max(io_min(source->slices - dropped, needed.slices), 0);
    if (kept > 0)
        memmove(source->slice.data, slice_at(source, dropped).data,
                (size_t)(kept * source->slice_stride));
    run->source_z = needed.z;
    source->slices = needed.slices;
    for (int i = kept; i < needed.slices; i++) {
        sfu_image slice = slice_at(source, i);
        if (!io_reader_read(run->reader, (needed.z + i + run->slices) % run->slices, 0, &slice,
                            error))
            return false;
    }
    return true;
}

static bool run_batch(volume_run *run, int z, cli_sink *sink, cli_times *times, sfu_error *error) {
    double start = cli_now();
    if (!read_slices(run, input_of(run, z, run->results.slices), error))
        return false;
    double read = cli_now();
    sfu_volume_run_params params = {.struct_size = sizeof params,
                                    .source = &run->source,
                                    .source_z = run->source_z,
                                    .destination = &run->results,
                                    .destination_z = z};
    if (sfu_volume_plan_run(run->plan, &params, error) != SFU_OK)
        return io_fail(error, "%s: %s", run->chain->source->name, error->message);
    double filtered = cli_now();
    for (int i = 0; i < run->results.slices; i++) {
        sfu_image slice = slice_at(&run->results, i), shape = slice;
        shape.data = NULL;
        if (!sink->begin_frame(sink, &shape, error) || !sink->write(sink, &slice, error))
            return false;
        run->chain->meter->frames = (double)++run->chain->frame + 1;
    }
    times->reading += read - start;
    run->chain->seconds += filtered - read;
    times->writing += cli_now() - filtered;
    return true;
}

static bool run_batches(volume_run *run, cli_sink *sink, cli_times *times, sfu_error *error) {
    int wanted = sink->most_frames ? io_min(sink->most_frames, run->slices) : run->slices;
    int batch = io_min(io_max(input_of(run, run->slices / 2, 1).slices - 1, LEAST_BATCH), wanted);
    if (!allocate(run, batch, error))
        return false;
    for (int z = 0; z < wanted; z += batch) {
        run->results.slices = io_min(batch, wanted - z);
        if (!run_batch(run, z, sink, times, error))
            return false;
    }
    return sink->commit(sink, error);
}

bool cli_volume_run(cli_chain *chain, cli_sink *sink, cli_times *times, sfu_error *error) {
    const cli_source *source = chain->source;
    volume_run run = {chain, source->picture, .slices = (int)source->frames};
    bool done = check_slices(&run, error) && make_plan(&run, error)
                    ? run_batches(&run, sink, times, error)
                    : io_fail(error, "%s: %s", source->name, error->message);
    sfu_volume_plan_destroy(run.plan);
    free(run.source.slice.data);
    free(run.results.slice.data);
    return done;
}
