#include "imageio/codecs/libvips.h"

#include <string.h>
#include <strings.h>

#include "imageio/formats.h"
#include "imageio/metadata.h"

enum { ROWS_AT_ONCE = 64 };

typedef struct decoder {
    const char *loader;
    io_plain_name path;
    int gif_frames;   /* as counted here */
    bool loses_black; /* through ImageMagick 6, the fourth ink of CMYK is always full */
    bool stacked;     /* an animation, which libvips gives as one tall image */
    VipsImage *image;
    int next_row; /* of the image */
} decoder;

static void release(decoder *state) {
    if (state->image)
        io_vips.g_object_unref(state->image);
    state->image = NULL;
}

/* Unpacks Radiance's pixels, and turns Lab and the like into sRGB. */
static bool make_plain(decoder *state) {
    VipsImage *loaded = state->image, *plain = NULL;
    int failed;
    if (loaded->Coding == VIPS_CODING_RAD)
        failed = io_vips.vips_call("rad2float", loaded, &plain, NULL);
    else if (loaded->Coding == VIPS_CODING_LABQ || loaded->Type == VIPS_INTERPRETATION_LAB ||
             loaded->Type == VIPS_INTERPRETATION_LABS || loaded->Type == VIPS_INTERPRETATION_XYZ)
        failed =
            io_vips.vips_call("colourspace", loaded, &plain,
                              loaded->BandFmt == VIPS_FORMAT_FLOAT   ? VIPS_INTERPRETATION_scRGB
                              : loaded->BandFmt == VIPS_FORMAT_UCHAR ? VIPS_INTERPRETATION_sRGB
                                                                     : VIPS_INTERPRETATION_RGB16,
                              NULL);
    else
        return true;
    io_vips.g_object_unref(loaded);
    state->image = plain;
    return !failed;
}

static bool load(decoder *state, int page, sfu_error *error) {
    release(state);
    state->next_row = 0;
    const char *option = state->stacked ? "n" : page > 0 ? "page" : NULL;
    if (io_vips.vips_call(state->loader, state->path.text, &state->image, "access",
                          VIPS_ACCESS_SEQUENTIAL, "fail_on", VIPS_FAIL_ON_ERROR, option,
                          state->stacked ? -1 : page, NULL) != 0 ||
        !make_plain(state))
        return io_vips_fail("truncated, damaged or not a picture", error);
    return true;
}

static int get_number(VipsImage *image, const char *name, int otherwise) {
    int value = otherwise;
    if (io_vips.vips_image_get_typeof(image, name))
        io_vips.vips_image_get_int(image, name, &value);
    return value;
}

static io_blob get_bytes(VipsImage *image, const char *name) {
    const void *data = NULL;
    size_t size = 0;
    if (io_vips.vips_image_get_typeof(image, name))
        io_vips.vips_image_get_blob(image, name, &data, &size);
    return (io_blob){(uint8_t *)data, size};
}

static bool read_metadata(VipsImage *image, io_frame *frame, sfu_error *error) {
    io_blob icc = get_bytes(image, VIPS_META_ICC_NAME), xmp = get_bytes(image, VIPS_META_XMP_NAME);
    io_blob exif = get_bytes(image, VIPS_META_EXIF_NAME);
    /* libvips counts per millimetre, and says 1 where the file says nothing. */
    if (image->Xres > 0 && image->Yres > 0 && image->Xres != 1)
        frame->metadata.resolution =
            (io_resolution){image->Xres * 10, image->Yres * 10, IO_UNIT_CM};
    frame->orientation = get_number(image, VIPS_META_ORIENTATION, 1) % 9;
    return io_blob_append(&frame->metadata.icc, icc.data, icc.size, error) &&
           io_read_xmp(&frame->metadata, xmp.data, xmp.size, error) &&
           io_read_exif(frame, exif.data, exif.size, error);
}

static bool add_frame(io_source *source, sfu_error *error) {
    decoder *state = source->state;
    VipsImage *image = state->image;
    io_sample sample = 0;
    while (sample < IO_SAMPLE_COUNT && io_vips_format(sample) != image->BandFmt)
        sample++;
    if (sample == IO_SAMPLE_COUNT)
        return io_fail(error, "complex samples are not supported");
    int height = state->stacked ? io_vips.vips_image_get_page_height(image) : image->Ysize;
    io_frame *frame = io_add_frame(source, image->Xsize, height, image->Bands, sample, error);
    if (!frame)
        return false;
    VipsInterpretation space = io_vips.vips_image_guess_interpretation(image);
    if (space == VIPS_INTERPRETATION_CMYK && state->loses_black)
        return io_fail(error, "this libvips misreads CMYK in this format; save it as TIFF or JPEG");
    if (space == VIPS_INTERPRETATION_CMYK && image->Bands <= 5) {
        frame->model = IO_MODEL_CMYK;
        frame->alpha = image->Bands == 5 ? SFU_ALPHA_STRAIGHT : SFU_ALPHA_NONE;
    } else if (space == VIPS_INTERPRETATION_MULTIBAND || image->Bands > 4 ||
               (io_sample_is_float(sample) && space != VIPS_INTERPRETATION_scRGB)) {
        frame->model = IO_MODEL_ARRAY; /* libvips's float alpha may run to 255 */
    } else {
        frame->alpha = io_usual_alpha(image->Bands);
    }
    if (state->stacked && source->frame_count > 1) {
        frame->orientation = source->frames->orientation;
        return true;
    }
    io_radiance_read_primaries(source, image, &frame->space);
    return read_metadata(image, frame, error);
}

/* libvips makes do with what there is of a GIF, so its blocks are followed to the trailer. */
static bool check_gif(const io_source *source, sfu_error *error) {
    enum { SCREEN_END = 13, DESCRIPTOR = 10, HAS_PALETTE = 0x80 };
    io_blob file = {0};
    if (!io_read_source(source, &file, error)) {
        io_blob_free(&file);
        return false;
    }
    size_t at = SCREEN_END;
    if (at < file.size && file.data[10] & HAS_PALETTE)
        at += 6U << (file.data[10] & 7);
    while (at < file.size && (file.data[at] == '!' || file.data[at] == ',')) {
        bool picture = file.data[at] == ',';
        ((decoder *)source->state)->gif_frames += picture;
        at += picture ? DESCRIPTOR : 2;
        if (picture && at < file.size)
            at += 1 + (file.data[at - 1] & HAS_PALETTE ? 6U << (file.data[at - 1] & 7) : 0);
        while (at < file.size && file.data[at] != 0)
            at += file.data[at] + 1U;
        at++;
    }
    bool whole = at < file.size;
    io_blob_free(&file);
    return whole || io_truncated(error);
}

/* libvips does not tell. An animation's frames are chunks with a header and then chunks of their
 * own, and one lossless frame counts. */
static bool is_lossless_webp(const io_source *source) {
    enum { FIRST_CHUNK = 12, FRAME_HEADER = 16 };
    uint8_t head[8];
    for (uint64_t at = FIRST_CHUNK; io_read_at(source->descriptor, at, head, sizeof head, NULL);) {
        if (IO_STARTS(head, sizeof head, "VP8L"))
            return true;
        uint64_t size = io_get_number(head + 4, 4, false);
        at += sizeof head + (IO_STARTS(head, sizeof head, "ANMF") ? FRAME_HEADER : size + size % 2);
    }
    return false;
}

static bool choose_loader(io_source *source, sfu_error *error) {
    static const char *const own_extensions[][2] = {
        {"gifload", "gif"},  {"webpload", "webp"}, {"radload", "hdr"}, {"jp2kload", "jp2"},
        {"tiffload", "tif"}, {"vipsload", "v"},    {"matload", "npy"}};
    decoder *state = source->state;
    const char *extension = io_extension(source->name);
    state->path = io_name_descriptor(source->descriptor);
    const char *type = io_vips.vips_foreign_find_load(state->path.text);
    state->loader = type ? io_vips.vips_nickname_find(io_vips.g_type_from_name(type)) : NULL;
    if (!state->loader) {
        io_vips_fail("", NULL);
        return io_fail(error, "it is not a picture in any known format");
    }
    for (size_t i = 0; i < IO_COUNT(own_extensions); i++)
        if (strcmp(state->loader, own_extensions[i][0]) == 0)
            source->extension = own_extensions[i][1];
    if (strcasecmp(extension, "bmp") == 0)
        source->extension = "bmp";
    state->loses_black = strcmp(type, "VipsForeignLoadMagickFile") == 0;
    bool gif = strcmp(state->loader, "gifload") == 0;
    bool webp = strcmp(state->loader, "webpload") == 0;
    state->stacked = gif || webp;
    source->lossless = webp && is_lossless_webp(source);
    source->decoded_whole = state->stacked || strstr("magickload svgload pdfload", state->loader);
    return !gif || check_gif(source, error);
}

/* After a Photoshop file's picture come its layers, which are no pages. */
static bool has_pages(const io_source *source) {
    const decoder *state = source->state;
    char head[4] = "";
    io_read_at(source->descriptor, 0, head, sizeof head, NULL);
    return strstr("tiffload pdfload magickload", state->loader) &&
           !IO_STARTS(head, sizeof head, "8BPS");
}

static bool open_any(io_source *source, sfu_error *error) {
    decoder *state = source->state;
    if (!io_vips_open(error) || !choose_loader(source, error) || !load(state, 0, error) ||
        !add_frame(source, error))
        return false;
    int pages = state->stacked      ? state->image->Ysize / source->frames->height
                : has_pages(source) ? get_number(state->image, VIPS_META_N_PAGES, 1)
                                    : 1;
    if (pages < state->gif_frames)
        return io_fail(error,
                       "libvips reads only %d of its %d frames; filter it as a video, by "
                       "naming an output such as .mkv",
                       pages, state->gif_frames);
    for (int page = 1; page < pages; page++)
        if (!(state->stacked || load(state, page, error)) || !add_frame(source, error))
            return false;
    int *delays, count = 0;
    source->animated = state->stacked && pages > 1;
    source->loops = get_number(state->image, "loop", 0);
    if (source->animated && io_vips.vips_image_get_typeof(state->image, "delay"))
        io_vips.vips_image_get_array_int(state->image, "delay", &delays, &count);
    for (int i = 0; i < count && i < pages; i++)
        source->frames[i].delay = delays[i];
    return true;
}

static bool start(io_source *source, int index, sfu_error *error) {
    decoder *state = source->state;
    const io_frame *frame = &source->frames[index];
    int top = state->stacked ? index * frame->height : 0;
    bool usable =
        state->image && state->next_row <= top && (state->stacked || source->frame_count == 1);
    if (!usable && !load(state, index, error))
        return false;
    VipsImage *image = state->image;
    if (image->Xsize != frame->width || image->Bands != frame->channels ||
        image->BandFmt != io_vips_format(frame->sample) || image->Ysize < top + frame->height)
        return io_changed(error);
    return true;
}

static bool read_rows(io_source *source, int index, int y, int count, uint8_t *rows,
                      sfu_error *error) {
    decoder *state = source->state;
    const io_frame *frame = &source->frames[index];
    size_t row_size = io_row_size(frame);
    /* A region belongs to the thread that made it, and each call may come from another. */
    VipsRegion *region = io_vips.vips_region_new(state->image);
    bool ok = region;
    int top = y + (state->stacked ? index * frame->height : 0);
    state->next_row = top + count;
    for (int done = 0; ok && done < count; done += ROWS_AT_ONCE) {
        VipsRect rect = {0, top + done, frame->width, io_min(ROWS_AT_ONCE, count - done)};
        ok = io_vips.vips_region_prepare(region, &rect) == 0;
        if (ok)
            io_copy_strided(rows + done * row_size, row_size, region->data,
                            VIPS_REGION_LSKIP(region), rect.height, row_size);
    }
    if (region)
        io_vips.g_object_unref(region);
    return ok || io_vips_fail("truncated or damaged", error);
}

static void close_any(io_source *source) {
    release(source->state);
}

const io_decoder io_vips_decoder = {.extension = "png",
                                    .state_size = sizeof(decoder),
                                    .open = open_any,
                                    .start = start,
                                    .read_rows = read_rows,
                                    .close = close_any};
