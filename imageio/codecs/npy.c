/* NumPy arrays: (W), (H, W), (H, W, C), or (N, H, W, C). With names for their axes, all those
 * before y count frames. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "imageio/codec.h"
#include "imageio/npy_header.h"
#include "imageio/stacks.h"

enum { BAND_BYTES = 64 << 20, RUN_BYTES = 1 << 20, ALIGNMENT = 64 };

typedef struct decoder {
    io_npy_header header;
    io_frame_axes frame_axes;
    bool has_channels; /* as its last axis */
    /* In Fortran order a row is spread over the whole file, so many are gathered at a time. */
    uint8_t *band, *runs;
    int band_rows, band_top, band_frame;
} decoder;

static bool read_header(io_source *source, io_npy_header *header, sfu_error *error) {
    size_t size = source->size < IO_NPY_LONGEST_HEADER ? source->size : IO_NPY_LONGEST_HEADER;
    uint8_t bytes[IO_NPY_LONGEST_HEADER];
    return io_read_at(source->descriptor, 0, bytes, size, error) &&
           io_parse_npy_header(bytes, size, header, error);
}

/* As when numpy.save is called again on an open file. */
static bool holds_more_arrays(const io_source *source, uint64_t data_offset) {
    char next[sizeof IO_NPY_MAGIC];
    return source->frame_count > 0 &&
           io_read_at(source->descriptor,
                      data_offset + (uint64_t)source->frame_count * io_frame_size(source->frames),
                      next, sizeof next, NULL) &&
           IO_STARTS(next, sizeof next, IO_NPY_MAGIC);
}

/* A volume or PyTorch's (C, H, W) would be filtered along the wrong axes. */
static bool check_guess(const io_npy_header *header, sfu_error *error) {
    enum { USUAL_CHANNELS = 4, MOST_GUESSED_CHANNELS = 16 };
    const uint64_t *last = &header->shape[header->axes - 1];
    if (*last <= USUAL_CHANNELS ||
        (*last <= MOST_GUESSED_CHANNELS && *last < last[-1] && *last < last[-2]))
        return true;
    return io_fail(
        error,
        "its axes are ambiguous: the last, of %llu, is too long to be taken for channels; %s",
        (unsigned long long)*last,
        header->axes == 3
            ? "give --axes zyx for a volume, --axes tyx to filter each plane of (N, H, W), or "
              "--axes yxc for (H, W, C)"
            : "give --axes tyxc for (N, H, W, C), or for volumes --axes zyxc, czyx or tzyx");
}

static bool name_axes(const io_npy_header *header, io_axes axes, const char **names,
                      sfu_error *error) {
    static const char *const usual[IO_NPY_MOST_AXES + 1] = {NULL, "x", "yx", "yxc", "zyxc"};
    bool is_volume = axes.guess == IO_THREE_ARE_ZYX && header->axes == 3;
    *names = axes.names ? axes.names : is_volume ? "zyx" : usual[header->axes];
    if (!*names)
        return io_fail(error, "the array has %d axes; name them, as in --axes tczyx", header->axes);
    if (strlen(*names) != (size_t)header->axes)
        return io_fail(error, "--axes names %zu axes, and the array has %d", strlen(*names),
                       header->axes);
    return axes.names || axes.guess != IO_CHANNELS_IF_SHORT || header->axes < 3 ||
           check_guess(header, error);
}

static bool open_npy(io_source *source, sfu_error *error) {
    decoder *state = source->state;
    io_npy_header *header = &state->header;
    const char *names;
    if (!read_header(source, header, error) || !name_axes(header, source->axes, &names, error))
        return false;
    io_frame_axes *axes = &state->frame_axes;
    *axes = (io_frame_axes){(int)strcspn(names, "yx"), .z = -1};
    for (int i = 0; i < axes->count; i++) {
        axes->lengths[i] = (double)header->shape[i];
        axes->z = names[i] == 'z' ? i : axes->z;
    }
    state->has_channels = names[header->axes - 1] == 'c';
    enum { FRAMES, HEIGHT, WIDTH, CHANNELS };
    uint64_t shape[] = {(uint64_t)fmin(io_frames_along(axes), INT64_MAX / 2.0), 1, 1, 1};
    memcpy(shape + (header->axes == 1 ? WIDTH : HEIGHT), header->shape + axes->count,
           (size_t)(header->axes - axes->count) * sizeof *shape);
    for (uint64_t i = 0; i < shape[FRAMES]; i++) {
        io_frame *frame = io_add_frame(source, shape[WIDTH], shape[HEIGHT], shape[CHANNELS],
                                       header->sample, error);
        if (!frame)
            return false;
        frame->model = IO_MODEL_ARRAY;
        frame->is_array = true;
        if ((source->size - header->data_offset) / io_frame_size(frame) < shape[FRAMES])
            return io_truncated(error);
    }
    state->band_top = -1;
    if (source->axes.wants_stacks && source->frame_count > 0 && !io_add_stack(source, axes, error))
        return false;
    return !holds_more_arrays(source, header->data_offset) ||
           io_fail(error, "it holds several arrays, one after another; save them as one stack, of "
                          "the shape (N, H, W, C)");
}

/* The number of a frame when the first of the frames' axes is the fastest. */
static size_t fortran_number(const io_frame_axes *axes, size_t index) {
    size_t number = 0;
    for (int i = axes->count - 1; i >= 0; i--) {
        size_t length = (size_t)axes->lengths[i];
        number = number * length + index % length;
        index /= length;
    }
    return number;
}

/* Sample (n, y, x, c) is number n + N * (y + H * (x + W * c)). So the band's rows make one run for
 * each x and c, and if they are all the rows, the runs are contiguous and can be read together. */
static bool fill_band(const io_source *source, int index, int top, sfu_error *error) {
    decoder *state = source->state;
    const io_frame *frame = source->frames;
    size_t size = io_samples[frame->sample].size, step = size * source->frame_count;
    size_t number = fortran_number(&state->frame_axes, (size_t)index);
    int rows = io_min(state->band_rows, frame->height - top);
    size_t run_size = rows * step, total = (size_t)frame->width * frame->channels;
    size_t most = rows == frame->height && run_size < RUN_BYTES ? RUN_BYTES / run_size : 1;
    for (size_t run = 0; run < total; run += most) {
        size_t count = total - run < most ? total - run : most;
        uint64_t offset = state->header.data_offset + ((uint64_t)run * frame->height + top) * step;
        if (!io_read_at(source->descriptor, offset, state->runs, count * run_size, error))
            return false;
        for (size_t i = 0; i < count; i++) {
            size_t x = (run + i) % frame->width, channel = (run + i) / frame->width;
            io_copy_strided(state->band + (x * frame->channels + channel) * size,
                            io_row_size(frame), state->runs + i * run_size + number * size, step,
                            rows, size);
        }
    }
    state->band_top = top;
    state->band_frame = index;
    return true;
}

static bool read_fortran(const io_source *source, int index, int y, int count, uint8_t *rows,
                         sfu_error *error) {
    decoder *state = source->state;
    const io_frame *frame = source->frames;
    size_t row_size = io_row_size(frame);
    if (!state->band) {
        size_t step = io_samples[frame->sample].size * source->frame_count;
        state->band_rows = io_rows_within(BAND_BYTES, row_size + step, frame->height);
        state->band = malloc(state->band_rows * (row_size + step) + RUN_BYTES);
        if (!state->band)
            return io_no_memory(error);
        state->runs = state->band + state->band_rows * row_size;
    }
    for (int end = y + count; y < end; y++, rows += row_size) {
        int top = y - y % state->band_rows;
        if ((top != state->band_top || index != state->band_frame) &&
            !fill_band(source, index, top, error))
            return false;
        memcpy(rows, state->band + (y - top) * row_size, row_size);
    }
    return true;
}

static bool read_rows(io_source *source, int index, int y, int count, uint8_t *rows,
                      sfu_error *error) {
    const io_npy_header *header = &((decoder *)source->state)->header;
    const io_frame *frame = source->frames;
    size_t row_size = io_row_size(frame);
    uint64_t offset = header->data_offset + ((uint64_t)index * frame->height + y) * row_size;
    if (!(header->fortran_order
              ? read_fortran(source, index, y, count, rows, error)
              : io_read_at(source->descriptor, offset, rows, count * row_size, error)))
        return false;
    io_swap_rows(frame, rows, count, header->big_endian);
    return true;
}

static void close_npy(io_source *source) {
    free(((decoder *)source->state)->band);
}

static bool recognise(const uint8_t *head, size_t size) {
    return IO_STARTS(head, size, IO_NPY_MAGIC);
}

const io_decoder io_npy_decoder = {.extension = "npy",
                                   .state_size = sizeof(decoder),
                                   .recognise = recognise,
                                   .open = open_npy,
                                   .read_rows = read_rows,
                                   .close = close_npy};

/* An array or a hyperstack keeps its axes. Other frames get as few as will do. */
static void format_shape(const io_sink *sink, char *text, size_t room) {
    const io_frame *frame = &sink->frame;
    const decoder *own = sink->same_format ? sink->source->state : NULL;
    io_frame_axes axes = own ? own->frame_axes : io_array_axes(sink->source);
    if (!own && io_frames_along(&axes) != sink->frame_count)
        axes = (io_frame_axes){sink->frame_count > 1, -1, {sink->frame_count}};
    bool is_volume = sink->source && sink->source->stacks.size > 0;
    bool has_channels =
        frame->channels > 1 || (own ? own->has_channels : axes.count > 0 && !is_volume);
    if (own && own->header.axes == 1 && !has_channels) {
        snprintf(text, room, "%d,", frame->width);
        return;
    }
    size_t length = 0;
    for (int i = 0; i < axes.count; i++)
        length += (size_t)snprintf(text + length, room - length, "%.0f, ", axes.lengths[i]);
    length += (size_t)snprintf(text + length, room - length, "%d, %d", frame->height, frame->width);
    if (has_channels)
        snprintf(text + length, room - length, ", %d", frame->channels);
}

static bool begin(io_sink *sink, sfu_error *error) {
    enum { PREAMBLE = 10 };
    if (sink->index > 0)
        return true;
    const io_sample_info *sample = &io_samples[sink->frame.sample];
    char shape[56], dictionary[116], header[2 * ALIGNMENT + 1] = IO_NPY_MAGIC "\1";
    format_shape(sink, shape, sizeof shape);
    snprintf(dictionary, sizeof dictionary,
             "{'descr': '%c%c%c', 'fortran_order': False, 'shape': (%s), }",
             sample->size == 1 ? '|'
             : IO_BIG_ENDIAN   ? '>'
                               : '<',
             sample->kind, (char)('0' + sample->size), shape);
    int length = 2 * ALIGNMENT - PREAMBLE;
    header[PREAMBLE - 2] = (char)length;
    snprintf(header + PREAMBLE, sizeof header - PREAMBLE, "%-*s\n", length - 1, dictionary);
    return io_append(sink, header, sizeof header - 1, error);
}

static bool write_rows(io_sink *sink, int y, int count, const uint8_t *rows, sfu_error *error) {
    (void)y;
    return io_append(sink, rows, count * io_row_size(&sink->frame), error);
}

const io_encoder io_npy_encoder = {.name = ".npy",
                                   .extensions = {"npy"},
                                   .samples = IO_ANY_SAMPLE,
                                   .holds = IO_NUMBERS | IO_PAGES | IO_ONE_SHAPE,
                                   .decoder = &io_npy_decoder,
                                   .begin = begin,
                                   .write_rows = write_rows};
