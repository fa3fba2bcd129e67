#include "sheet/preview.h"

#include <math.h>
#include <stdlib.h>

#include "media/system.h"

/* Four cells of this width fit a screen of 1920 pixels, so that the crops are seen at full size. */
enum { VIEW_WIDTH = 456, VIEW_HEIGHT = 400, CROP_HEIGHT = 304 };

/* ---- Framing ------------------------------------------------------------------------------- */

/* Which of `count` equal parts of `size` pixels holds this one. */
static int part_of(int pixel, int size, int count) {
    return (int)((int64_t)pixel * count / size);
}

static int start_of(int part, int size, int count) {
    return (int)(((int64_t)part * size + count - 1) / count);
}

static int middle_of(int part, int size, int count) {
    return (start_of(part, size, count) + start_of(part + 1, size, count) - 1) / 2;
}

cli_framing cli_framing_for(sfu_size picture) {
    cli_framing framing = {.picture = picture, .reduced = picture};
    double scale = fmin((double)VIEW_WIDTH / picture.width, (double)VIEW_HEIGHT / picture.height);
    if (scale >= 1)
        return framing;
    framing.reduced = (sfu_size){io_max((int)lround(picture.width * scale), 1),
                                 io_max((int)lround(picture.height * scale), 1)};
    framing.crop.width = io_min(VIEW_WIDTH, picture.width);
    framing.crop.height = io_min(CROP_HEIGHT, picture.height);
    cli_framing_aim(&framing, (sfu_point){picture.width / 2, picture.height / 2});
    return framing;
}

void cli_framing_aim(cli_framing *framing, sfu_point centre) {
    sfu_rect *crop = &framing->crop;
    crop->x = io_max(io_min(centre.x - crop->width / 2, framing->picture.width - crop->width), 0);
    crop->y =
        io_max(io_min(centre.y - crop->height / 2, framing->picture.height - crop->height), 0);
}

/* Of two displayed pixels, in levels. Colour counts as far as both are opaque. */
static double difference(const uint8_t *a, const uint8_t *b) {
    int colours = abs(a[0] - b[0]) + abs(a[1] - b[1]) + abs(a[2] - b[2]);
    return colours * io_min(a[3], b[3]) / 255.0 + abs(a[3] - b[3]);
}

/* The original's own detail decides where the filter changes nothing. */
static void measure_change(const sfu_image *original, const sfu_image *result, float *change) {
    const double detail_weight = 0.01;
    const uint8_t *before = original->data, *after = result->data;
    for (int y = 0; y < original->height; y++)
        for (int x = 0; x < original->width; x++, before += 4, after += 4)
            *change++ = (float)(difference(before, after) +
                                (x > 0 ? detail_weight * difference(before, before - 4) : 0));
}

/* Towards the edges of a picture, where its subject seldom is, change counts half. */
static double centre_weight(int index, int count) {
    double offset = (2 * index + 1.0) / count - 1;
    return 1 - offset * offset / 2;
}

bool cli_framing_aim_at_change(cli_framing *framing, const sfu_image *original,
                               const sfu_image *result, sfu_error *error) {
    sfu_size size = framing->reduced, picture = framing->picture;
    size_t count = (size_t)size.width * (size_t)size.height;
    float *change = cli_allocate(2 * count * sizeof *change, error);
    if (!change)
        return false;
    measure_change(original, result, change);

    /* A Gaussian weighs the middle of the crop most, so that a small region ends up there. */
    sfu_gaussian_params blur = {
        .struct_size = sizeof blur,
        .sigma = SFU_SET_XY(0.25 * framing->crop.width * size.width / picture.width,
                            0.25 * framing->crop.height * size.height / picture.height),
        .border = SFU_BORDER_ZERO};
    sfu_image source = sfu_image_packed(change, SFU_F32, size.width, size.height, 1);
    sfu_image sums = sfu_image_packed(change + count, SFU_F32, size.width, size.height, 1);
    bool done = sfu_gaussian(NULL, &blur, &source, &sums, error) == SFU_OK;
    const float *sum = sums.data;
    double best = 0;
    for (int y = 0; done && y < size.height; y++) {
        for (int x = 0; x < size.width; x++) {
            double score = *sum++ * centre_weight(x, size.width) * centre_weight(y, size.height);
            if (score <= best)
                continue;
            best = score;
            cli_framing_aim(framing, (sfu_point){middle_of(x, picture.width, size.width),
                                                 middle_of(y, picture.height, size.height)});
        }
    }
    free(change);
    return done;
}

/* ---- Gathering ----------------------------------------------------------------------------- */

static bool allocate(sfu_image *image, int width, int height, sfu_error *error) {
    *image = sfu_image_packed(NULL, SFU_F64, width, height, sizeof(cli_pixel) / sizeof(double));
    image->data = cli_allocate((size_t)width * (size_t)height * sizeof(cli_pixel), error);
    return image->data;
}

static cli_pixel *row_of(const sfu_image *image, int y) {
    return (cli_pixel *)image->data + (size_t)y * (size_t)image->width;
}

bool cli_preview_begin(cli_preview *preview, const cli_framing *framing, const cli_display *display,
                       sfu_point origin, sfu_error *error) {
    int width = framing->picture.width;
    sfu_size reduced = framing->reduced;
    *preview = (cli_preview){
        .framing = *framing,
        .display = display,
        .next = origin,
        .row = cli_allocate((size_t)width * (size_t)display->channels * sizeof(double), error),
        .columns = cli_allocate((size_t)width * sizeof(int), error)};
    for (int x = 0; preview->columns && x < width; x++)
        preview->columns[x] = part_of(x, width, reduced.width);
    return preview->row && preview->columns &&
           allocate(&preview->reduced, reduced.width, reduced.height, error) &&
           allocate(&preview->samples, reduced.width, reduced.height, error) &&
           allocate(&preview->crop, framing->crop.width, framing->crop.height, error);
}

/* The pixel of the current row, which is `width` long, in a column of the picture. */
static cli_pixel pixel_at(const cli_preview *preview, int x, int width) {
    x -= preview->next.x;
    if (x < 0 || x >= width)
        return (cli_pixel){0};
    return cli_display_pixel(preview->display,
                             preview->row + (size_t)x * (size_t)preview->display->channels);
}

static void add_row(cli_preview *preview, int width) {
    sfu_size picture = preview->framing.picture, reduced = preview->framing.reduced;
    sfu_rect crop = preview->framing.crop;
    int y = preview->next.y, part = part_of(y, picture.height, reduced.height);
    cli_pixel *sums = row_of(&preview->reduced, part);
    for (int x = 0; x < picture.width; x++) {
        cli_pixel pixel = pixel_at(preview, x, width), *sum = &sums[preview->columns[x]];
        for (int c = 0; c < CLI_MOST_COLOURS; c++)
            sum->colours[c] += pixel.colours[c] * pixel.alpha;
        sum->alpha += pixel.alpha;
    }
    if (y == middle_of(part, picture.height, reduced.height))
        for (int x = 0; x < reduced.width; x++)
            row_of(&preview->samples, part)[x] =
                pixel_at(preview, middle_of(x, picture.width, reduced.width), width);
    if (y >= crop.y && y < crop.y + crop.height)
        for (int x = 0; x < crop.width; x++)
            row_of(&preview->crop, y - crop.y)[x] = pixel_at(preview, crop.x + x, width);
}

void cli_preview_add(cli_preview *preview, const sfu_image *rows) {
    for (int i = 0; i < rows->height; i++, preview->next.y++) {
        io_samples_load(io_sample_of(rows->type), (const char *)rows->data + i * rows->row_stride,
                        preview->row, (size_t)rows->width * (size_t)rows->channels);
        add_row(preview, rows->width);
    }
}

static int length_of(int part, int size, int count) {
    return start_of(part + 1, size, count) - start_of(part, size, count);
}

void cli_preview_finish(cli_preview *preview) {
    sfu_size picture = preview->framing.picture, reduced = preview->framing.reduced;
    cli_pixel *sum = preview->reduced.data;
    for (int y = 0; y < reduced.height; y++) {
        for (int x = 0; x < reduced.width; x++, sum++) {
            for (int c = 0; sum->alpha > 0 && c < CLI_MOST_COLOURS; c++)
                sum->colours[c] /= sum->alpha;
            sum->alpha /= (double)length_of(x, picture.width, reduced.width) *
                          length_of(y, picture.height, reduced.height);
        }
    }
}

void cli_preview_free(cli_preview *preview) {
    free(preview->reduced.data);
    free(preview->samples.data);
    free(preview->crop.data);
    free(preview->row);
    free(preview->columns);
    *preview = (cli_preview){0};
}
