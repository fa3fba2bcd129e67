#include "imageio/load.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "imageio/codec.h"
#include "imageio/convert.h"
#include "imageio/formats.h"
#include "imageio/mask.h"
#include "imageio/matrix_text.h"
#include "imageio/plain_text.h"
#include "imageio/stacks.h"

/* An aperture picture is shrunk to its radius, so it may be larger than any kernel. */
#define MOST_WEIGHTS 1e8

void io_image_free(sfu_image *image) {
    free(image->data);
    image->data = NULL;
}

static bool load_frame(io_reader *reader, sfu_image *image, sfu_error *error) {
    *image = io_reader_shape(reader, 0);
    image->data = malloc((size_t)image->row_stride * (size_t)image->height);
    if (!image->data)
        return io_fail(error, "%s: out of memory", io_reader_source(reader)->name);
    return io_reader_read(reader, 0, 0, image, error);
}

/* Works in place: a grey row is shorter than a colour row, so it overwrites only rows already read.
 */
static bool make_grey(const io_source *source, sfu_image *image, sfu_error *error) {
    const io_frame *frame = source->frames;
    int colours = image->channels - (image->alpha != SFU_ALPHA_NONE);
    if (image->channels == 1)
        return true;
    if (colours != 1 && colours != 3 && frame->model != IO_MODEL_CMYK)
        return io_fail(error, "%s: it has %d channels, where one is needed", source->name, colours);
    double *row = malloc((size_t)image->width * image->channels * sizeof *row);
    if (!row)
        return io_fail(error, "%s: out of memory", source->name);
    io_sample sample = io_sample_of(image->type);
    double full = io_samples[sample].white;
    sfu_image grey = sfu_image_packed(image->data, image->type, image->width, image->height, 1);
    for (int y = 0; y < image->height; y++) {
        io_samples_load(sample, (char *)image->data + y * image->row_stride, row,
                        (size_t)image->width * image->channels);
        for (int x = 0; x < image->width; x++) {
            const double *pixel = row + (size_t)x * image->channels;
            double value = colours == 1   ? pixel[0]
                           : colours == 3 ? io_luma(pixel)
                                          : (full - io_luma(pixel)) * (1 - pixel[3] / full);
            row[x] = image->alpha == SFU_ALPHA_STRAIGHT ? value * pixel[colours] / full : value;
        }
        io_samples_store(sample, row, (char *)grey.data + y * grey.row_stride, (size_t)grey.width);
    }
    free(row);
    *image = grey;
    return true;
}

/* A missing depth is unknown, which NaN says. A missing weight is none, and keeps the file's type.
 */
static bool fill_holes(const io_source *source, bool is_depth, sfu_image *image, sfu_error *error) {
    const io_frame *frame = source->frames;
    if (!frame->missing.has_value && !frame->missing.has_mask)
        return true;
    io_sample given = io_sample_of(image->type);
    sfu_type type = io_samples[frame->sample].working;
    if (is_depth && !image->alpha && type != SFU_F64)
        type = SFU_F32;
    size_t count = (size_t)image->width * (size_t)image->channels;
    sfu_image filled = sfu_image_packed(NULL, type, image->width, image->height, image->channels);
    filled.alpha = image->alpha;
    filled.data = malloc((size_t)filled.row_stride * (size_t)filled.height);
    double *row = malloc(count * sizeof *row);
    double mark = frame->missing.stays_in_rows && !image->alpha ? frame->missing.value : NAN;
    bool ok = filled.data && row;
    for (int y = 0; ok && y < image->height; y++) {
        io_samples_load(given, (char *)image->data + y * image->row_stride, row, count);
        for (size_t i = 0; i < count; i++)
            if (isnan(row[i]) || row[i] == mark)
                row[i] = is_depth ? NAN : 0;
        io_samples_store(io_sample_of(type), row, (char *)filled.data + y * filled.row_stride,
                         count);
    }
    free(row);
    free(image->data);
    *image = filled;
    return ok || io_fail(error, "%s: out of memory", source->name);
}

/* Inks and any number of bands are no labels, so they are made grey, or refused. */
static bool make_mask(const io_source *source, sfu_image *image, sfu_error *error) {
    int colours = image->channels - (image->alpha != SFU_ALPHA_NONE);
    return (colours == 1 || colours == 3 || make_grey(source, image, error)) &&
           io_mask_from_picture(image, &(io_mask_traits){0}, error);
}

typedef enum purpose { COLOUR_WEIGHTS, GREY_WEIGHTS, DEPTHS, MASK } purpose;

/* Takes the reader, which may be NULL after a failed opening, and closes it. */
static bool load(io_reader *reader, purpose use, sfu_image *image, sfu_error *error) {
    *image = (sfu_image){0};
    bool ok = reader && load_frame(reader, image, error) &&
              fill_holes(io_reader_source(reader), use == DEPTHS, image, error) &&
              (use == COLOUR_WEIGHTS ||
               (use == MASK ? make_mask : make_grey)(io_reader_source(reader), image, error));
    io_reader_close(reader);
    if (!ok)
        io_image_free(image);
    return ok;
}

bool io_load_whole(io_reader *reader, bool grey, sfu_image *image, sfu_error *error) {
    return load(reader, grey ? GREY_WEIGHTS : COLOUR_WEIGHTS, image, error);
}

bool io_load_input(const char *name, sfu_number max_pixels, sfu_input_kind kind, sfu_image *image,
                   int *frames, sfu_error *error) {
    io_read_options options = {.max_pixels = max_pixels.value,
                               .max_pixels_given = max_pixels.is_set};
    io_reader *reader = io_reader_open(name, &options, error);
    *frames = reader ? io_reader_frames(reader) : 0;
    if (kind != SFU_INPUT_COLOURS)
        return load(reader, kind == SFU_INPUT_DEPTH ? DEPTHS : MASK, image, error);
    if (!load(reader, COLOUR_WEIGHTS, image, error))
        return false;
    image->channels -= image->alpha != SFU_ALPHA_NONE;
    image->alpha = SFU_ALPHA_NONE;
    return true;
}

bool io_load_own_depth(io_reader *photo, sfu_image *image, sfu_depth_kind *kind, sfu_error *error) {
    if (!io_reader_extra(photo, IO_EXTRA_DEPTH, image, kind, error))
        return false;
    const io_source *source = io_reader_source(photo);
    return image->data || !(source->frames->extras & IO_EXTRA_DEPTH) ||
           io_fail(error,
                   "%s: its depth map is of a kind that cannot be read; give --depth or --matte",
                   source->name);
}

bool io_load_own_matte(io_reader *photo, sfu_image *image, sfu_error *error) {
    return io_reader_extra(photo, IO_EXTRA_MATTE, image, &(sfu_depth_kind){0}, error);
}

bool io_load_own_gain_map(io_reader *photo, sfu_image *image, sfu_error *error) {
    return io_reader_extra(photo, IO_EXTRA_GAIN_MAP, image, &(sfu_depth_kind){0}, error);
}

static bool parse_weights(io_blob text, io_matrix_kind kind, sfu_image *image, sfu_error *error) {
    io_matrix matrix;
    if (!io_parse_matrix_text(text.data, text.size, kind, &matrix, error))
        return false;
    *image = sfu_image_packed(matrix.values, SFU_F64, matrix.width, matrix.height, 1);
    return true;
}

/* Some picture formats are text too: the plain Netpbm ones, FITS and SVG. */
static bool holds_kernel_text(const char *name, const io_source *file) {
    uint8_t head[512];
    size_t size = file->size < sizeof head ? (size_t)file->size : sizeof head;
    return io_read_at(file->descriptor, 0, head, size, NULL) &&
           (io_names_table(name) || io_is_text(head, size)) &&
           io_find_decoder(head, size) == &io_vips_decoder && !IO_STARTS(head, size, "<");
}

/* Reads all frames, which must be alike, one below the other. */
static bool load_slices(io_reader *reader, sfu_image *image, sfu_error *error) {
    const io_source *source = io_reader_source(reader);
    sfu_image first = io_reader_shape(reader, 0);
    if (io_stack_at(source, 0)->slices != source->frame_count || first.channels != 1)
        return io_fail(error, "%s: it must hold a single volume of one channel", source->name);
    if ((double)first.width * first.height * source->frame_count > MOST_WEIGHTS)
        return io_fail(error, "%s: it has more than %.0f weights", source->name, MOST_WEIGHTS);
    *image = first;
    image->height *= source->frame_count;
    if (!(image->data = malloc((size_t)image->row_stride * (size_t)image->height)))
        return io_fail(error, "%s: out of memory", source->name);
    for (int z = 0; z < source->frame_count; z++) {
        sfu_image slice = io_reader_shape(reader, z);
        if (slice.width != first.width || slice.height != first.height ||
            slice.type != first.type || slice.channels != 1)
            return io_fail(error, "%s: its pages differ in their size or type", source->name);
        slice.data = (char *)image->data + z * slice.height * slice.row_stride;
        if (!io_reader_read(reader, z, 0, &slice, error))
            return false;
    }
    bool ok = fill_holes(source, false, image, error);
    image->height = first.height;
    return ok;
}

/* Takes the reader, which may be NULL after a failed opening, and closes it. */
static bool load_picture_or_volume(io_reader *reader, bool colour, sfu_image *image, int *slices,
                                   sfu_error *error) {
    const io_stack *stack = reader ? io_stack_at(io_reader_source(reader), 0) : NULL;
    if (!stack || stack->slices == 1)
        return load(reader, colour ? COLOUR_WEIGHTS : GREY_WEIGHTS, image, error);
    *slices = stack->slices;
    bool ok = load_slices(reader, image, error);
    io_reader_close(reader);
    if (!ok)
        io_image_free(image);
    return ok;
}

static bool load_weights_file(const char *name, bool colour, sfu_image *image, int *slices,
                              sfu_error *error) {
    io_source file = {.descriptor = -1};
    io_blob text = {0};
    bool opened = io_open_file(&file, name, error),
         is_text = opened && holds_kernel_text(name, &file);
    bool ok = is_text && io_read_source(&file, &text, error) &&
              parse_weights(text, IO_KERNEL_FILE, image, error);
    io_blob_free(&text);
    if (opened && !is_text) {
        io_read_options options = {.max_pixels = MOST_WEIGHTS};
        if (!colour)
            options.axes = (io_axes){.guess = IO_THREE_ARE_ZYX, .wants_stacks = true};
        return load_picture_or_volume(io_reader_adopt(name, &file, &options, error), colour, image,
                                      slices, error);
    }
    if (file.descriptor >= 0)
        close(file.descriptor);
    if (!ok)
        io_blame(error, name);
    return ok;
}

bool io_names_weights_file(const char *argument) {
    if (strcmp(argument, "-") == 0 || access(argument, F_OK) == 0)
        return true;
    /* The text names a missing file if it ends in an extension, or if it is a single word with a
     * character that cannot be part of a number. */
    const char *dot = strrchr(argument, '.');
    if (dot && isalpha((unsigned char)dot[1]) && isalpha((unsigned char)dot[2]) &&
        !strpbrk(argument, "[("))
        return true;
    return !strpbrk(argument, " ,;[(\n") && argument[strspn(argument, "0123456789+-./eE")];
}

bool io_load_weights(const char *argument, bool colour, sfu_image *image, int *slices,
                     sfu_error *error) {
    *image = (sfu_image){0};
    *slices = 1;
    if (io_names_weights_file(argument))
        return load_weights_file(argument, colour, image, slices, error);
    return parse_weights((io_blob){(uint8_t *)argument, strlen(argument)}, IO_TYPED_KERNEL, image,
                         error);
}
