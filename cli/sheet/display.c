#include "sheet/display.h"

#include <stdlib.h>
#include <string.h>

#include "imageio/convert.h"

/* Of an array's values, this share at each end may lie beyond black and white. */
static const double clipped_share = 0.002;

static void describe_picture(cli_display *display, const io_reader *reader, int index) {
    const io_frame *frame = &io_reader_source(reader)->frames[index];
    sfu_number nodata = io_reader_nodata(reader, index);
    bool has_own_scale =
        frame->sample == IO_U16 || io_sample_is_float(frame->sample) || frame->sample == IO_BOOL;
    display->alpha = display->alpha ? display->alpha : frame->alpha;
    display->scale = frame->sample;
    display->nodata = nodata.is_set ? nodata.value : NAN;
    display->is_array = frame->sample != IO_U8 && (frame->is_array || !has_own_scale);
    display->space = *io_reader_space(reader, index);
    if (frame->model == IO_MODEL_CMYK) {
        display->colours = 4;
        display->ink_profile = frame->metadata.icc;
        display->inverted_ink = io_reader_inverts_ink(reader, index);
    }
}

cli_display cli_display_for(const cli_source *source, int frame, const sfu_image *shape,
                            const cli_settings *settings) {
    cli_display display = {.channels = shape->channels,
                           .alpha = (sfu_alpha)shape->alpha,
                           .scale = io_sample_of(shape->type),
                           .nodata = settings->nodata.is_set ? settings->nodata.value : NAN,
                           .range = settings->range,
                           .space = source->space};
    if (source->picture)
        describe_picture(&display, source->picture, frame);
    if (display.colours == 0)
        display.colours = display.channels - (display.alpha != SFU_ALPHA_NONE) < 3 ? 1 : 3;
    if (display.colours < 3)
        display.space.primaries = (io_primaries){0};
    display.white = io_samples[display.scale].white;
    if (display.range.x == display.range.y) /* one number is the white */
        display.range.x = 0;
    display.is_array = display.is_array && !display.range.is_set;
    return display;
}

/* ---- The range of an array ----------------------------------------------------------------- */

static int compare_values(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static void fit_sorted(cli_display *display, const double *values, size_t count) {
    size_t clipped = (size_t)(clipped_share * (double)count);
    if (values[clipped] == values[count - 1 - clipped])
        clipped = 0;
    double low = values[clipped], high = values[count - 1 - clipped], median = values[count / 2];
    sfu_pair *range = &display->range;
    if (range->is_set && median >= range->x && median <= range->y)
        return;
    *range = (sfu_pair)SFU_SET_XY(low, high > low ? high : low + fmax(fabs(low), 1));
}

bool cli_display_fit(cli_display *display, const sfu_image *pixels, sfu_error *error) {
    if (!display->is_array)
        return true;
    size_t total = (size_t)pixels->width * (size_t)pixels->height, count = 0;
    double *values = cli_allocate(total * (size_t)display->colours * sizeof *values, error);
    if (!values)
        return false;
    const cli_pixel *pixel = pixels->data;
    for (size_t i = 0; i < total; i++)
        for (int c = 0; pixel[i].alpha > 0 && c < display->colours; c++)
            values[count++] = pixel[i].colours[c];
    qsort(values, count, sizeof *values, compare_values);
    if (count > 0)
        fit_sorted(display, values, count);
    free(values);
    return true;
}

/* ---- Showing ------------------------------------------------------------------------------- */

/* `row` is room for the colours and alpha of `width` pixels. */
static void show_row(const cli_display *display, const io_conversion *conversion,
                     const cli_pixel *pixels, double *row, uint8_t *shown) {
    sfu_pair range = display->range;
    const io_sample_info *scale = &io_samples[conversion->from.scale];
    double *value = row;
    for (int x = 0; x < conversion->width; x++) {
        for (int c = 0; c < display->colours; c++)
            *value++ = range.is_set
                           ? (pixels[x].colours[c] - range.x) / (range.y - range.x) * scale->white
                           : pixels[x].colours[c];
        *value++ = pixels[x].alpha * scale->white;
    }
    io_convert_row(conversion, row, shown);
}

bool cli_display_show(const cli_display *display, const sfu_image *pixels, double exposure,
                      sfu_image *shown, sfu_error *error) {
    bool has_range = display->range.is_set;
    io_conversion conversion = {
        .from = {.sample = IO_F64,
                 .scale = has_range ? IO_U8 : display->scale,
                 .space = has_range ? (io_colour_space){0} : display->space,
                 .colours = display->colours,
                 .alpha = SFU_ALPHA_STRAIGHT},
        .to = {.sample = IO_U8, .scale = IO_U8, .colours = 3, .alpha = SFU_ALPHA_STRAIGHT},
        .width = pixels->width,
        .gain = exp2(exposure),
        .inverted_ink = display->inverted_ink,
        .cmyk_to_rgb = display->colours == 4,
        .ink_profile = display->ink_profile};
    *shown = sfu_image_packed(NULL, SFU_U8, pixels->width, pixels->height, 4);
    if (pixels->width == 0)
        return true;
    shown->data = cli_allocate((size_t)shown->row_stride * (size_t)shown->height, error);
    double *row = cli_allocate((size_t)pixels->width * sizeof(cli_pixel), error);
    bool ready = shown->data && row && io_conversion_start(&conversion, error);
    for (int y = 0; ready && y < pixels->height; y++)
        show_row(display, &conversion,
                 (const cli_pixel *)pixels->data + (size_t)y * (size_t)pixels->width, row,
                 (uint8_t *)shown->data + y * shown->row_stride);
    io_conversion_end(&conversion);
    free(row);
    return ready;
}
