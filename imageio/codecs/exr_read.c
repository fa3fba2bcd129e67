/* OpenEXR has two C interfaces. The core one gives any channels in any type, but in version 3.1
 * lacks DWA compression and luminance with chroma. The RGBA one has those, as half floats only. */
#include "imageio/codecs/exr.h"

#include <ImfCRgbaFile.h>
#include <stdlib.h>
#include <string.h>

#define RGBA_FUNCTIONS(X)                                                                          \
    X(ImfOpenInputFile) X(ImfCloseInputFile) X(ImfInputSetFrameBuffer) X(ImfInputReadPixels)

static struct { RGBA_FUNCTIONS(IO_POINTER) } rgba;

struct io_exr io_exr;

typedef struct decoder {
    exr_context_t context;
    ImfInputFile *rgba_file;
    uint8_t *band; /* the rows of one chunk, or of one row of tiles */
    int band_frame, band_top, band_rows;
} decoder;

bool io_exr_open(sfu_error *error) {
    static const char *const names[] = {IO_EXR_FUNCTIONS(IO_NAME) NULL};
    static io_library library = {IO_EXR_CORE_PATH, names, &io_exr, NULL, false};
    return io_library_open(&library, error);
}

void io_exr_stay_quiet(exr_const_context_t context, exr_result_t code, const char *message) {
    (void)context, (void)code, (void)message;
}

int io_exr_find_name(const char *names, int count, const char *name) {
    for (int i = 0; i < count; i++, names += strlen(names) + 1)
        if (strcmp(names, name) == 0)
            return i;
    return -1;
}

static bool check(exr_result_t result, sfu_error *error) {
    return result == EXR_ERR_SUCCESS || io_fail(error, "truncated, damaged or unsupported EXR: %s",
                                                io_exr.exr_get_default_error_message(result));
}

/* Colours come first and alpha last. Chroma is made into colours, and has no place of its own. */
enum { RED, GREEN, BLUE, LUMINANCE, OTHER, ALPHA, CHROMA };

static int rank_of(const char *name) {
    int rank = io_exr_find_name("R\0G\0B\0Y\0\0A\0RY\0BY", CHROMA + 2, name);
    return rank < 0 ? OTHER : io_min(rank, CHROMA);
}

typedef struct census {
    int ranks[CHROMA + 1], types[EXR_PIXEL_LAST_TYPE];
    bool subsampled;
} census;

static bool name_channels(io_blob *own, const exr_attr_chlist_t *list, const census *found,
                          sfu_error *error) {
    if (found->ranks[CHROMA])
        return io_blob_append(own, "R\0G\0B\0A", sizeof "R\0G\0B\0A", error);
    for (int rank = RED; rank <= ALPHA; rank++) {
        for (int i = 0; i < list->num_channels; i++) {
            const char *name = list->entries[i].name.str;
            if (rank_of(name) == rank && !io_blob_append(own, name, strlen(name) + 1, error))
                return false;
        }
    }
    return true;
}

/* Whether an attribute "cryptomatte/KEY/name" of any part has this value. */
static bool names_cryptomatte(exr_const_context_t context, const char *layer, size_t length) {
    const exr_attribute_t *found;
    int32_t count;
    for (int part = 0; !io_exr.exr_get_attribute_count(context, part, &count); part++)
        for (int32_t i = 0; i < count; i++)
            if (!io_exr.exr_get_attribute_by_index(context, part, EXR_ATTR_LIST_FILE_ORDER, i,
                                                   &found) &&
                found->type == EXR_ATTR_STRING && strncmp(found->name, "cryptomatte/", 12) == 0 &&
                (size_t)found->string->length == length &&
                strncmp(found->string->str, layer, length) == 0)
                return true;
    return false;
}

/* Cryptomatte keeps ids and their coverage in the layers NAME00, NAME01 and so on. A channel that
 * names no layer belongs to that of its part's name. */
static bool is_cryptomatte(exr_const_context_t context, int part, const char *channel) {
    const char *dot = strrchr(channel, '.'), *layer = channel;
    if (!dot && (io_exr.exr_get_name(context, part, &layer) || !layer))
        return false;
    size_t length = dot ? (size_t)(dot - channel) : strlen(layer);
    return length > 2 && strspn(layer + length - 2, "0123456789") == 2 &&
           (strcasestr(layer, "crypto") || names_cryptomatte(context, layer, length - 2));
}

static bool find_ids(io_frame *frame, int part, sfu_error *error) {
    io_blob *own = &frame->metadata.own;
    size_t start = own->size;
    if (!io_blob_append(own, NULL, (size_t)frame->channels * sizeof(bool), error))
        return false;
    const exr_layout *layout = exr_layout_of(frame);
    bool *holds_ids = memset(own->data + start, 0, own->size - start);
    for (int i = 0; !layout->as_rgba && i < layout->channels->num_channels; i++) {
        const exr_attr_chlist_entry_t *entry = &layout->channels->entries[i];
        if (entry->pixel_type == EXR_PIXEL_UINT ||
            (entry->pixel_type == EXR_PIXEL_FLOAT &&
             is_cryptomatte(layout->context, part, entry->name.str))) {
            holds_ids[io_exr_find_name((const char *)(layout + 1), frame->channels,
                                       entry->name.str)] = true;
            frame->holds_ids = holds_ids;
        }
    }
    if (holds_ids[frame->channels - 1])
        frame->alpha = SFU_ALPHA_NONE;
    if (frame->holds_ids && frame->channels > 1)
        frame->model = IO_MODEL_BANDS;
    return true;
}

static void read_primaries(exr_const_context_t context, int part, io_colour_space *space) {
    exr_attr_chromaticities_t c;
    if (!io_exr.exr_attr_get_chromaticities(context, part, "chromaticities", &c))
        io_space_set_primaries(space, (io_primaries){{c.red_x, c.red_y},
                                                     {c.green_x, c.green_y},
                                                     {c.blue_x, c.blue_y},
                                                     {c.white_x, c.white_y}});
}

static bool add_part(io_source *source, exr_const_context_t context, int part, sfu_error *error) {
    exr_layout layout = {.context = context};
    exr_storage_t storage;
    exr_compression_t compression;
    const exr_attr_chlist_t *list;
    if (!check(io_exr.exr_get_storage(context, part, &storage), error) ||
        !check(io_exr.exr_get_compression(context, part, &compression), error) ||
        !check(io_exr.exr_get_channels(context, part, &list), error) ||
        !check(io_exr.exr_get_data_window(context, part, &layout.data_window), error) ||
        !check(io_exr.exr_get_display_window(context, part, &layout.display_window), error))
        return false;
    if (storage != EXR_STORAGE_SCANLINE && storage != EXR_STORAGE_TILED)
        return io_fail(error, "deep EXR is not supported");
    layout.channels = list;
    layout.compression = compression;
    census found = {0};
    int count = list->num_channels;
    for (int i = 0; i < count; i++) {
        found.ranks[rank_of(list->entries[i].name.str)]++;
        found.types[list->entries[i].pixel_type % EXR_PIXEL_LAST_TYPE]++;
        found.subsampled |= list->entries[i].x_sampling != 1 || list->entries[i].y_sampling != 1;
    }
    int rgb = found.ranks[RED] + found.ranks[GREEN] + found.ranks[BLUE],
        alpha = found.ranks[ALPHA] && count > 1;
    bool plain = !found.ranks[OTHER] && (found.ranks[LUMINANCE] ? rgb == 0 : rgb == 3);
    bool lossy = compression == EXR_COMPRESSION_DWAA || compression == EXR_COMPRESSION_DWAB;
    layout.as_rgba = part == 0 && plain && !found.types[EXR_PIXEL_UINT] &&
                     (found.types[EXR_PIXEL_HALF] == count || lossy);
    if (!layout.as_rgba && (found.subsampled || found.ranks[CHROMA]))
        return io_fail(error, "this EXR's subsampled channels are not supported");
    io_sample sample = layout.as_rgba || found.types[EXR_PIXEL_HALF] == count ? IO_F16
                       : found.types[EXR_PIXEL_UINT] == count                 ? IO_U32
                       : found.types[EXR_PIXEL_UINT] ? IO_F64 /* which holds them all */
                                                     : IO_F32;
    exr_attr_box2i_t window = layout.data_window;
    io_frame *frame = io_add_frame(source, (uint64_t)((int64_t)window.max.x - window.min.x + 1),
                                   (uint64_t)((int64_t)window.max.y - window.min.y + 1),
                                   found.ranks[CHROMA] ? 3 + alpha : count, sample, error);
    if (!frame)
        return false;
    frame->alpha = alpha ? SFU_ALPHA_PREMULTIPLIED : SFU_ALPHA_NONE;
    frame->model = plain || count == 1 ? IO_MODEL_PICTURE : IO_MODEL_BANDS;
    read_primaries(context, part, &frame->space);
    return io_blob_append(&frame->metadata.own, &layout, sizeof layout, error) &&
           name_channels(&frame->metadata.own, list, &found, error) && find_ids(frame, part, error);
}

static bool open_exr(io_source *source, sfu_error *error) {
    decoder *state = source->state;
    exr_context_initializer_t setup = EXR_DEFAULT_CONTEXT_INITIALIZER;
    setup.error_handler_fn = io_exr_stay_quiet;
    int parts = 0;
    bool ok = io_exr_open(error) &&
              check(io_exr.exr_start_read(&state->context,
                                          io_name_descriptor(source->descriptor).text, &setup),
                    error) &&
              check(io_exr.exr_get_count(state->context, &parts), error);
    for (int part = 0; ok && part < parts; part++)
        ok = add_part(source, state->context, part, error);
    for (int part = 0; ok && part < parts; part++)
        io_exr_note_dropped(source, part);
    source->loadable = ok && io_exr_has_depth(source) ? IO_EXTRA_DEPTH : 0;
    state->band_frame = -1;
    return ok;
}

static bool read_as_rgba(io_source *source, int y, int count, uint8_t *rows, sfu_error *error) {
    static const char *const names[] = {RGBA_FUNCTIONS(IO_NAME) NULL};
    static io_library library = {IO_EXR_PATH, names, &rgba, NULL, false};
    decoder *state = source->state;
    const io_frame *frame = source->frames;
    if (!io_library_open(&library, error))
        return false;
    if (!state->rgba_file)
        state->rgba_file = rgba.ImfOpenInputFile(io_name_descriptor(source->descriptor).text);
    size_t pixels = (size_t)count * frame->width, pixel = io_pixel_size(frame);
    ImfRgba *decoded = malloc(pixels * sizeof *decoded);
    if (!decoded)
        return io_no_memory(error);
    /* It wants the address that pixel (0, 0) would have. */
    exr_attr_v2i_t corner = exr_layout_of(frame)->data_window.min;
    int top = corner.y + y;
    uintptr_t origin =
        (uintptr_t)decoded - ((int64_t)top * frame->width + corner.x) * sizeof *decoded;
    bool ok =
        state->rgba_file &&
        rgba.ImfInputSetFrameBuffer(state->rgba_file, (ImfRgba *)origin, 1, (size_t)frame->width) &&
        rgba.ImfInputReadPixels(state->rgba_file, top, top + count - 1);
    size_t colours = io_frame_colours(frame) * sizeof(ImfHalf);
    if (ok)
        io_copy_strided(rows, pixel, decoded, sizeof *decoded, pixels, colours);
    if (ok && frame->alpha)
        io_copy_strided(rows + colours, pixel, &decoded->a, sizeof *decoded, pixels,
                        sizeof(ImfHalf));
    free(decoded);
    return ok || io_fail(error, "the EXR file is truncated or damaged");
}

/* A chunk's row is each channel's samples in turn, little-endian. */
static void unpack(const io_frame *frame, const exr_decode_pipeline_t *chunk, uint8_t *to) {
    const char *names = (const char *)(exr_layout_of(frame) + 1);
    const uint8_t *from = chunk->unpacked_buffer;
    size_t size = io_samples[frame->sample].size, pixel = io_pixel_size(frame);
    for (int y = 0; y < chunk->chunk.height; y++, to += io_row_size(frame)) {
        for (int i = 0; i < chunk->channel_count; i++) {
            const exr_coding_channel_info_t *channel = &chunk->channels[i];
            io_sample stored = exr_sample_of(channel->data_type);
            size_t step = io_samples[stored].size, width = (size_t)channel->width;
            uint8_t *first =
                to + io_exr_find_name(names, frame->channels, channel->channel_name) * size;
            bool as_stored = stored == frame->sample && !IO_BIG_ENDIAN;
            if (as_stored)
                io_copy_strided(first, pixel, from, step, width, size);
            for (size_t x = 0; !as_stored && x < width; x++) {
                _Alignas(float) uint8_t value[sizeof(float)];
                io_put_number(value, step, IO_BIG_ENDIAN,
                              io_get_number(from + x * step, step, false));
                double number;
                io_samples_load(stored, value, &number, 1);
                io_samples_store(frame->sample, &number, first + x * pixel, 1);
            }
            from += width * step;
        }
    }
}

static bool decode_chunk(exr_const_context_t context, int part, const exr_chunk_info_t *info,
                         const io_frame *frame, uint8_t *to, sfu_error *error) {
    exr_decode_pipeline_t chunk = EXR_DECODE_PIPELINE_INITIALIZER;
    bool ok = check(io_exr.exr_decoding_initialize(context, part, info, &chunk), error) &&
              check(io_exr.exr_decoding_choose_default_routines(context, part, &chunk), error);
    chunk.unpack_and_convert_fn = NULL;
    ok = ok && check(io_exr.exr_decoding_run(context, part, &chunk), error) &&
         check(chunk.unpacked_buffer &&
                       (info->compression || info->packed_size >= info->unpacked_size)
                   ? EXR_ERR_SUCCESS
                   : EXR_ERR_CORRUPT_CHUNK,
               error);
    if (ok)
        unpack(frame, &chunk, to);
    io_exr.exr_decoding_destroy(context, &chunk);
    return ok;
}

static bool fill_band(decoder *state, int part, const io_frame *frame, int y, sfu_error *error) {
    int32_t width = frame->width, height = 1;
    exr_const_context_t context = state->context;
    bool tiled = io_exr.exr_get_tile_sizes(context, part, 0, 0, &width, &height) == EXR_ERR_SUCCESS;
    if (!tiled && !check(io_exr.exr_get_scanlines_per_chunk(context, part, &height), error))
        return false;
    state->band_frame = -1;
    state->band_top = y - y % height;
    state->band_rows = io_min(height, frame->height - state->band_top);
    free(state->band);
    state->band = malloc(state->band_rows * io_row_size(frame));
    if (!state->band)
        return io_no_memory(error);
    int top = exr_layout_of(frame)->data_window.min.y + state->band_top;
    for (int x = 0; x < frame->width; x += width) {
        exr_chunk_info_t info;
        if (!check(tiled ? io_exr.exr_read_tile_chunk_info(context, part, x / width, y / height, 0,
                                                           0, &info)
                         : io_exr.exr_read_scanline_chunk_info(context, part, top, &info),
                   error) ||
            !check(info.height == state->band_rows && info.width == io_min(width, frame->width - x)
                       ? EXR_ERR_SUCCESS
                       : EXR_ERR_CORRUPT_CHUNK,
                   error) ||
            !decode_chunk(context, part, &info, frame, state->band + x * io_pixel_size(frame),
                          error))
            return false;
    }
    state->band_frame = part;
    return true;
}

static bool read_rows(io_source *source, int index, int y, int count, uint8_t *rows,
                      sfu_error *error) {
    decoder *state = source->state;
    const io_frame *frame = &source->frames[index];
    if (exr_layout_of(frame)->as_rgba)
        return read_as_rgba(source, y, count, rows, error);
    size_t row_size = io_row_size(frame);
    for (int end = y + count; y < end; y++, rows += row_size) {
        bool held = index == state->band_frame && y >= state->band_top &&
                    y < state->band_top + state->band_rows;
        if (!held && !fill_band(state, index, frame, y, error))
            return false;
        memcpy(rows, state->band + (y - state->band_top) * row_size, row_size);
    }
    return true;
}

static void close_exr(io_source *source) {
    decoder *state = source->state;
    if (state->context)
        io_exr.exr_finish(&state->context);
    if (state->rgba_file)
        rgba.ImfCloseInputFile(state->rgba_file);
    free(state->band);
}

const io_decoder io_exr_decoder = {.extension = "exr",
                                   .state_size = sizeof(decoder),
                                   .recognise = io_is_exr,
                                   .open = open_exr,
                                   .read_rows = read_rows,
                                   .read_extra = io_exr_read_depth,
                                   .close = close_exr};
