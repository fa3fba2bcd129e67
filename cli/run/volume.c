/* The output is made a batch of slices at a time. Each step holds the slices of its input that the
 * batch needs, and asks the step before, or else the file, for those that it lacks. Volumes whose
 * frames alternate in the file, such as a hyperstack's channels, advance side by side. */
#include "run/volume.h"

#include <stdlib.h>
#include <string.h>

#include "command/options.h"
#include "imageio/stacks.h"
#include "run/volume_step.h"

/* Each batch repeats the work along x and y on the slices of its halo. To limit that waste, a batch
 * is at least as deep as its halo, and several times as deep if that takes little memory. */
enum { HALOS_PER_BATCH = 4, AMPLE_BATCH_BYTES = 64 << 20 };

/* ---- What a volume can take ---------------------------------------------------------------- */

static const char *why_unsuited(const cli_recipe_step *step) {
    const int32_t *valid =
        cli_step_param(&(cli_step){step->filter, .params = (void *)step->params}, "valid");
    return step->mask.data || step->has_moving_input ? "--mask"
           : sfu_input_at(step->filter->name, 0)     ? step->filter->name
           : step->linear_light                      ? "--light linear"
           : valid && *valid                         ? "--valid"
                                                     : NULL;
}

cli_status cli_volume_check(const cli_recipe *recipe, sfu_error *error) {
    for (int i = 0; recipe->settings->filters_along_z && i < recipe->step_count; i++) {
        const char *unsuited = why_unsuited(&recipe->steps[i]);
        if (unsuited)
            return cli_usage(error, "%s cannot be used on a volume", unsuited);
    }
    return CLI_DONE;
}

static bool check_file(const io_reader *reader, const cli_settings *settings, sfu_error *error) {
    const io_source *source = reader ? io_reader_source(reader) : NULL;
    if (!source || !io_stack_at(source, 0))
        return io_fail(error, "only a .npy array, a TIFF or a FITS cube can be a volume");
    const char *axes = cli_settings_axes(settings);
    if (axes && !cli_settings_name_z(settings))
        return io_fail(error, "--axes %s gives it no z axis to filter along", axes);
    for (int i = 0; io_stack_at(source, i); i++)
        if (io_stack_at(source, i)->slices > 1)
            return true;
    /* tifffile saves a stack of three or four slices as one colour picture. */
    int channels = io_reader_shape(reader, 0).channels;
    if (source->frame_count == 1 && channels > 1 && !(axes && strchr(axes, 'c')))
        return io_fail(error,
                       "it has no z axis, but one plane of %d channels; if those are slices, save "
                       "them as pages, or as a .npy array for --axes zyx",
                       channels);
    return axes || io_fail(error, "it has no z axis to filter along; %s",
                           source->frame_count > 1 ? "--axes zyx names one" : "it is one plane");
}

static bool has_3d_weights(const cli_recipe *recipe) {
    for (int i = 0; i < recipe->step_count; i++)
        if (recipe->steps[i].weight_slices > 1)
            return true;
    return false;
}

static bool check_slices(const io_reader *reader, int first, int end, sfu_error *error) {
    sfu_image like = io_reader_shape(reader, first);
    sfu_number nodata = io_reader_nodata(reader, first);
    for (int frame = first + 1; frame < end; frame++) {
        sfu_image shape = io_reader_shape(reader, frame);
        sfu_number mark = io_reader_nodata(reader, frame);
        bool has_same_mark = mark.is_set == nodata.is_set &&
                             !(mark.value < nodata.value || mark.value > nodata.value);
        if (!cli_same_shape(&like, &shape) || !has_same_mark)
            return io_fail(error, "page %d differs from page %d in its size, type or nodata",
                           frame + 1, first + 1);
    }
    return true;
}

int cli_volume_middle(const io_reader *reader) {
    const io_stack *stack = io_stack_at(io_reader_source(reader), 0);
    return stack ? stack->slices / 2 * stack->step : 0;
}

/* ---- Slices on demand ---------------------------------------------------------------------- */

/* The slices that are held of one image of one volume. */
typedef struct window {
    cli_slices held;
    int capacity;
} window;

typedef struct stack_run {
    cli_chain *chain;
    cli_sink *sink;
    cli_times *times;
    io_reader *reader;
    io_stack stack;
    int step_count; /* 0 if the stack is only copied */
    cli_volume_step *steps;

    /* For each of the volumes that alternate: the input of each step, and then the output. */
    window *windows;
} stack_run;

/* One of the volumes that are in progress. */
typedef struct volume {
    int first_frame;
    window *windows;
} volume;

static bool blame(const stack_run *run, sfu_error *error) {
    return io_fail(error, "%s: %s", run->chain->source->name, error->message);
}

static bool read_slices(const stack_run *run, volume of, const cli_slices *to, sfu_error *error) {
    double start = cli_now();
    for (int i = 0; i < to->volume.slices; i++) {
        sfu_image slice = cli_slice_at(&to->volume, i);
        if (!io_reader_read(run->reader, of.first_frame + (to->z + i) * run->stack.step, 0, &slice,
                            error))
            return false;
    }
    run->times->reading += cli_now() - start;
    return true;
}

static bool hold(const stack_run *run, volume of, int image, int z, int count, sfu_error *error);

/* Image 0 is the file, and image n is the output of the first n steps. This computes slices of one
 * of them, which must lie inside the volume. */
static bool make_slices(const stack_run *run, volume of, int image, const cli_slices *to,
                        sfu_error *error) {
    if (image == 0)
        return read_slices(run, of, to, error);
    const cli_volume_step *step = &run->steps[image - 1];
    sfu_cuboid input = cli_volume_step_input(step, to->z, to->volume.slices);
    if (!hold(run, of, image - 1, input.z, input.slices, error))
        return false;
    double start = cli_now();
    if (!cli_volume_step_run(step, &of.windows[image - 1].held, to, error))
        return blame(run, error);
    /* Wide integers are filtered as floats. Rounding them here gives a chain the same result as
     * one command for each step. */
    for (int i = 0; image < run->step_count && i < to->volume.slices; i++) {
        sfu_image slice = cli_slice_at(&to->volume, i);
        io_reader_round(run->reader, of.first_frame, &slice);
    }
    run->chain->seconds += cli_now() - start;
    return true;
}

static bool make_room(window *slices, int count, sfu_error *error) {
    sfu_volume *held = &slices->held.volume;
    if (count <= slices->capacity)
        return true;
    size_t bytes;
    bool overflows = __builtin_mul_overflow(count, held->slice_stride, &bytes);
    void *grown = overflows ? NULL : realloc(held->slice.data, bytes);
    if (!grown)
        return io_no_memory(error);
    held->slice.data = grown;
    slices->capacity = count;
    return true;
}

/* Makes an image's window hold these slices. It keeps those that it has, and makes the rest. With
 * the wrap border they may lie beyond an end of the volume, and come from the other end. */
static bool hold(const stack_run *run, volume of, int image, int z, int count, sfu_error *error) {
    cli_slices *held = &of.windows[image].held;
    int dropped = z - held->z, length = run->stack.slices;
    int kept = dropped < 0 ? 0 : io_max(io_min(held->volume.slices - dropped, count), 0);
    if (!make_room(&of.windows[image], count, error))
        return blame(run, error);
    if (kept > 0 && dropped > 0)
        memmove(held->volume.slice.data, cli_slice_at(&held->volume, dropped).data,
                (size_t)(kept * held->volume.slice_stride));
    held->z = z;
    held->volume.slices = count;
    while (kept < count) {
        int inside = (z + kept + length) % length;
        cli_slices part = {
            cli_volume_of(cli_slice_at(&held->volume, kept), io_min(count - kept, length - inside)),
            inside};
        if (!make_slices(run, of, image, &part, error))
            return false;
        kept += part.volume.slices;
    }
    return true;
}

/* ---- One stack ----------------------------------------------------------------------------- */

static bool is_full(const stack_run *run) {
    return run->sink->most_frames && run->chain->frame + 1 >= run->sink->most_frames;
}

static window *windows_of(const stack_run *run, int place) {
    return run->windows + (size_t)place * (size_t)(run->step_count + 1);
}

/* Writes the latest batch of each of the volumes that alternate, in the file's order. */
static bool write_batch(const stack_run *run, int count, sfu_error *error) {
    double start = cli_now();
    for (int i = 0; i < count * run->stack.step && !is_full(run); i++) {
        const window *output = windows_of(run, i % run->stack.step) + run->step_count;
        sfu_image slice = cli_slice_at(&output->held.volume, i / run->stack.step), shape = slice;
        shape.data = NULL;
        if (!run->sink->begin_frame(run->sink, &shape, error) ||
            !run->sink->write(run->sink, &slice, error))
            return false;
        run->chain->meter->frames = (double)++run->chain->frame + 1;
    }
    run->times->writing += cli_now() - start;
    return true;
}

static int choose_batch(const stack_run *run) {
    int halo = 1;
    for (int i = 0; i < run->step_count; i++)
        halo = io_max(halo,
                      cli_volume_step_input(&run->steps[i], run->stack.slices / 2, 1).slices - 1);
    size_t bytes = (size_t)run->windows->held.volume.slice_stride * (size_t)run->stack.step;
    return io_max(halo, io_rows_within(AMPLE_BATCH_BYTES, bytes, HALOS_PER_BATCH * halo));
}

/* Filters the volumes whose frames alternate from number `first` on. */
static bool run_side_by_side(const stack_run *run, int first, sfu_error *error) {
    io_stack stack = run->stack;
    for (window *each = run->windows; each < windows_of(run, stack.step); each++)
        each->held.volume.slices = 0;
    int batch = choose_batch(run);
    for (int z = 0; z < stack.slices && !is_full(run); z += batch) {
        int count = io_min(batch, stack.slices - z);
        for (int i = 0; i < stack.step; i++)
            if (!hold(run, (volume){first + i, windows_of(run, i)}, run->step_count, z, count,
                      error))
                return false;
        if (!write_batch(run, count, error))
            return false;
    }
    return true;
}

static bool plan_steps(stack_run *run, sfu_error *error) {
    io_stack stack = run->stack;
    size_t images = (size_t)run->step_count + 1;
    run->steps = cli_allocate(images * sizeof *run->steps, error);
    run->windows = cli_allocate((size_t)stack.step * images * sizeof *run->windows, error);
    if (!run->steps || !run->windows)
        return false;
    sfu_image shape = io_reader_shape(run->reader, stack.first);
    for (int image = 0;; image++) {
        sfu_volume like = cli_volume_of(shape, stack.slices);
        for (int i = 0; i < stack.step; i++)
            windows_of(run, i)[image].held.volume = like;
        if (image == run->step_count)
            return true;
        if (!cli_volume_step_plan(&run->steps[image], run->chain->recipe, image, &like,
                                  io_reader_nodata(run->reader, stack.first), error))
            return false;
        shape = run->steps[image].output;
    }
}

static void describe(const stack_run *run) {
    char *text = run->chain->volume_plans;
    for (int i = 0; run->stack.first == 0 && i < run->step_count; i++) {
        size_t length = strlen(text);
        snprintf(text + length, sizeof run->chain->volume_plans - length, "  %s\n",
                 cli_volume_step_describe(&run->steps[i]));
    }
}

static bool run_stack(stack_run *run, sfu_error *error) {
    io_stack stack = run->stack;
    int end = stack.first + stack.frames;
    if (!check_slices(run->reader, stack.first, end, error) || !plan_steps(run, error))
        return blame(run, error);
    describe(run);
    for (int first = stack.first; first < end && !is_full(run); first += stack.slices * stack.step)
        if (!run_side_by_side(run, first, error))
            return false;
    return true;
}

static void free_stack(stack_run *run) {
    for (int i = 0; run->steps && i < run->step_count; i++)
        cli_volume_step_free(&run->steps[i]);
    for (window *each = run->windows; each && each < windows_of(run, run->stack.step); each++)
        free(each->held.volume.slice.data);
    free(run->steps);
    free(run->windows);
}

bool cli_volume_run(cli_chain *chain, cli_sink *sink, cli_times *times, sfu_error *error) {
    const stack_run blank = {chain, sink, times, .reader = chain->source->picture};
    if (!check_file(blank.reader, chain->recipe->settings, error)) {
        if (has_3d_weights(chain->recipe))
            io_set_error(error,
                         "the kernel or footprint has three axes, so it needs a volume, but %s",
                         error->message);
        return blame(&blank, error);
    }
    const io_stack *stack;
    for (int i = 0; !is_full(&blank) && (stack = io_stack_at(io_reader_source(blank.reader), i));
         i++) {
        stack_run run = blank;
        run.stack = *stack;
        run.step_count =
            io_reader_copies(run.reader, stack->first, 0) ? 0 : chain->recipe->step_count;
        bool done = run_stack(&run, error);
        free_stack(&run);
        if (!done)
            return false;
    }
    return sink->commit(sink, error);
}
