/* Finds a TIFF file's frames, and their masks, among its directories. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "imageio/codecs/tiff_colour_table.h"
#include "imageio/codecs/tiff_rows.h"
#include "imageio/codecs/tiff_stacks.h"
#include "imageio/metadata.h"
#include "imageio/unread_formats.h"

enum { METAMORPH_PLANES = 33629 };

/* A mask is a page of its own, or else the indices of a palette, one of which is nodata. */
typedef struct frame_place {
    tiff_place samples, mask;
    int mask_channels;
    uint8_t missing; /* in the mask */
} frame_place;

typedef struct decoder {
    tiff_rows pages;
    tiff_rows masks; /* opened when first needed; it also visits subdirectories */
    io_blob places;  /* one for each frame */
} decoder;

static frame_place *place_of(const io_source *source, int index) {
    return (frame_place *)((decoder *)source->state)->places.data + index;
}

/* ---- Describing pages ---------------------------------------------------------------------- */

static bool check_page(io_source *source, TIFF *tiff, const tiff_page *found, sfu_error *error) {
    uint16_t photometric = found->photometric;
    uint32_t depth = 1;
    TIFFGetFieldDefaulted(tiff, TIFFTAG_IMAGEDEPTH, &depth);
    if (!TIFFIsCODECConfigured(found->compression))
        return io_fail(error, "TIFF compression %d is not supported", found->compression);
    if (depth > 1)
        return io_fail(error, "a TIFF volume (ImageDepth %u) is not supported", depth);
    if (io_tiff_sample(found) == IO_SAMPLE_COUNT || (found->palette[0] && found->samples > 1))
        return io_fail(error, "TIFF with %d samples of %d bits in format %d is not supported",
                       found->samples, found->bits, found->format);
    if (photometric == PHOTOMETRIC_CIELAB || photometric == PHOTOMETRIC_LOGLUV)
        source->instead = &io_vips_decoder;
    if (photometric > PHOTOMETRIC_YCBCR ||
        (photometric == PHOTOMETRIC_YCBCR &&
         (found->samples != 3 || io_tiff_sample(found) != IO_U8)))
        return io_fail(error, "TIFF's photometric interpretation %d is not supported", photometric);
    return (found->block_width > 0 && found->block_height > 0) || io_fail(error, "damaged TIFF");
}

static void describe_channels(TIFF *tiff, const tiff_page *found, bool ome, io_frame *frame) {
    uint16_t extras = 0, *kinds = NULL;
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extras, &kinds);
    int own = found->photometric == PHOTOMETRIC_SEPARATED                           ? 4
              : found->photometric > PHOTOMETRIC_MINISBLACK && frame->channels >= 3 ? 3
                                                                                    : 1;
    if (extras > 0 && kinds[extras - 1] <= EXTRASAMPLE_UNASSALPHA && !ome && frame->channels > own)
        frame->alpha = kinds[extras - 1] == EXTRASAMPLE_ASSOCALPHA   ? SFU_ALPHA_PREMULTIPLIED
                       : kinds[extras - 1] == EXTRASAMPLE_UNASSALPHA ? SFU_ALPHA_STRAIGHT
                                                                     : SFU_ALPHA_NONE;
    frame->model = io_frame_colours(frame) != own ? IO_MODEL_BANDS
                   : own == 4                     ? IO_MODEL_CMYK
                                                  : IO_MODEL_PICTURE;
}

/* In a microscope's file, and with more than 8 bits, a palette's indices are intensities. */
static bool has_display_table(const io_source *source, TIFF *tiff) {
    uint16_t bits = 0;
    const char *description = source->frames ? io_tiff_description(source->frames) : "";
    if (!source->frames)
        TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description);
    TIFFGetField(tiff, TIFFTAG_BITSPERSAMPLE, &bits);
    return bits > 8 ||
           (bits == 8 && (!strncmp(description, "ImageJ=", 7) || io_tiff_is_ome(description)));
}

static bool is_sparse(TIFF *tiff) {
    uint32_t blocks = TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    for (uint32_t block = 0; block < blocks; block++)
        if (io_tiff_block_is_absent(tiff, block))
            return true;
    return false;
}

static void find_nodata(const tiff_page *found, io_frame *frame, frame_place *place) {
    const io_tag *tag = io_find_tag(&frame->metadata, IO_MAIN_TAGS, TIFF_GDAL_NODATA);
    char *end = NULL;
    double value = tag ? strtod((const char *)tag->value.data, &end) : 0;
    if (!tag || end == (char *)tag->value.data)
        return;
    bool is_small = frame->sample == IO_U8 || frame->sample == IO_U16;
    if (is_small && !(io_sample_holds(frame->sample, value) && value < ldexp(1, found->bits)))
        return;
    if (found->palette[0]) {
        place->mask = (tiff_place){.directory = place->samples.directory, .keeps_indices = true};
        place->mask_channels = 1;
        place->missing = (uint8_t)value;
        frame->missing.has_mask = true;
        return;
    }
    if (io_samples[frame->sample].kind == 'u' && io_sample_holds(frame->sample, value)) {
        uint64_t stored;
        io_samples_store(frame->sample, &value, &stored, 1);
        io_tiff_normalise(found, &(io_frame){.channels = 1, .sample = frame->sample}, &stored, 1);
        io_samples_load(frame->sample, &stored, &value, 1);
    }
    frame->missing = (io_missing){.has_value = true, .value = value};
}

static bool add_page(io_source *source, const tiff_file *file, sfu_error *error) {
    decoder *state = source->state;
    TIFF *tiff = file->tiff;
    frame_place place = {.samples = {.directory = TIFFCurrentDirOffset(tiff),
                                     .keeps_indices = has_display_table(source, tiff)}};
    tiff_page found = io_tiff_page(tiff, place.samples.keeps_indices);
    if (!check_page(source, tiff, &found, error))
        return false;
    io_frame *frame =
        io_add_frame(source, found.width, found.height, found.palette[0] ? 3 : found.samples,
                     io_tiff_sample(&found), error);
    tiff_storage storage = {.compression = found.compression,
                            .tiled = TIFFIsTiled(tiff),
                            .planar = found.planes > 1,
                            .rgb = found.photometric == PHOTOMETRIC_RGB,
                            .palette = found.photometric == PHOTOMETRIC_PALETTE,
                            .sparse = is_sparse(tiff)};
    bool names_extra_samples;
    if (!frame || !io_blob_append(&frame->metadata.own, &storage, sizeof storage, error) ||
        (frame->channels == 1 && found.bits >= 8 &&
         !io_tiff_read_colour_table(file, &frame->metadata.own, error)) ||
        !io_read_tiff_tags(frame, source->descriptor, source->size, place.samples.directory,
                           &names_extra_samples, error))
        return false;
    find_nodata(&found, frame, &place);
    if (!io_blob_append(&state->places, &place, sizeof place, error))
        return false;
    describe_channels(tiff, &found, io_tiff_is_ome(io_tiff_description(source->frames)), frame);
    if (!names_extra_samples && found.photometric == PHOTOMETRIC_RGB && found.samples == 4) {
        frame->model = IO_MODEL_PICTURE; /* as OpenCV writes RGBA */
        frame->alpha = SFU_ALPHA_STRAIGHT;
    }
    if (storage.palette && frame->channels == 1)
        frame->caveat = "its colour table was left out";
    frame->is_array = frame->channels == 1 || io_sample_is_float(frame->sample) ||
                      found.photometric <= PHOTOMETRIC_MINISBLACK;
    uint32_t size, blocks = TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    if (TIFFGetStrileOffset(tiff, blocks - 1) + TIFFGetStrileByteCount(tiff, blocks - 1) >
        source->size)
        return io_truncated(error);
    void *data;
    return io_tiff_read_colorimetry(tiff, frame, error) &&
           (!TIFFGetField(tiff, TIFFTAG_ICCPROFILE, &size, &data) ||
            io_blob_append(&frame->metadata.icc, data, size, error)) &&
           (!TIFFGetField(tiff, TIFFTAG_XMLPACKET, &size, &data) ||
            io_read_xmp(&frame->metadata, data, size, error)) &&
           (!TIFFGetField(tiff, TIFFTAG_RICHTIFFIPTC, &size, &data) ||
            io_read_iptc(&frame->metadata, data, size, error));
}

/* ---- Stacks with one directory ------------------------------------------------------------- */

/* The product of the shape that tifffile gives in its JSON. */
static double samples_in_shape(const char *json) {
    double samples = 1;
    for (char *at = strchr(json, '['); at && (*at == '[' || *at == ',');)
        samples *= (double)strtoull(at + 1, &at, 10);
    return samples;
}

/* ImageJ past 4 GB, tifffile on request and MetaMorph always describe only a stack's first page.
 * The others follow it without a gap. */
static double stack_length(const io_source *source, const tiff_file *file) {
    const io_frame *frame = &source->frames[source->frame_count - 1];
    const char *description = io_tiff_description(frame),
               *images = strstr(description, "\nimages=");
    if (images && source->frame_count == 1 && TIFFLastDirectory(file->tiff))
        return strtod(images + 8, NULL);
    if (description[0] == '{' && strstr(description, "\"truncated\": true"))
        return samples_in_shape(description) / frame->width / frame->height / frame->channels;
    return TIFFLastDirectory(file->tiff) ? (double)io_tiff_field_count(file, METAMORPH_PLANES) : 1;
}

static bool add_rest_of_stack(io_source *source, const tiff_file *file, sfu_error *error) {
    int first = source->frame_count - 1;
    double length = stack_length(source, file);
    if (!(length >= 2))
        return true;
    frame_place place = *place_of(source, first);
    tiff_page page = io_tiff_page(file->tiff, true);
    if (page.compression != COMPRESSION_NONE || TIFFIsTiled(file->tiff) ||
        page.photometric == PHOTOMETRIC_YCBCR)
        return io_fail(error, "this stack has no page for each of its images; save it as OME-TIFF");
    uint64_t step = TIFFScanlineSize64(file->tiff) * page.height * page.planes;
    if ((double)TIFFGetStrileOffset(file->tiff, 0) + length * (double)step > (double)source->size)
        return io_truncated(error);
    for (uint64_t i = 1; i < (uint64_t)length; i++) {
        io_frame like = source->frames[first];
        io_frame *frame =
            io_add_frame(source, page.width, page.height, like.channels, like.sample, error);
        if (!frame)
            return false;
        *frame = like;
        frame->metadata = (io_metadata){.resolution = like.metadata.resolution};
        place.samples.shift = place.mask.shift = i * step;
        if (!io_blob_append(&frame->metadata.own, like.metadata.own.data, like.metadata.own.size,
                            error) ||
            !io_blob_append(&((decoder *)source->state)->places, &place, sizeof place, error))
            return false;
    }
    return true;
}

/* ---- Going through the directories --------------------------------------------------------- */

/* Thumbnails, the smaller levels of a pyramid, and masks. */
static bool is_preview(TIFF *tiff) {
    uint32_t kind = 0;
    TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
    return kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
}

/* Such a file starts with a preview, which must not pass for the picture. */
static bool is_camera_raw(const io_source *source, TIFF *tiff) {
    char maker[2] = {0};
    uint16_t count;
    void *data;
    io_read_at(source->descriptor, 8, maker, sizeof maker, NULL);
    return (memcmp(maker, "CR", 2) == 0 && TIFFCurrentDirOffset(tiff) == 16) ||
           TIFFGetField(tiff, TIFFTAG_DNGVERSION, &data) ||
           (is_preview(tiff) && TIFFGetField(tiff, TIFFTAG_SUBIFD, &count, &data));
}

/* A mask belongs to the page before it. */
static bool add_mask(io_source *source, TIFF *tiff, sfu_error *error) {
    io_frame *frame = &source->frames[source->frame_count - 1];
    tiff_page found = io_tiff_page(tiff, true);
    if (found.width != (uint32_t)frame->width || found.height != (uint32_t)frame->height ||
        io_tiff_sample(&found) != IO_U8 || found.block_width == 0 || found.block_height == 0)
        return io_fail(error, "its mask does not fit its picture");
    frame_place *place = place_of(source, source->frame_count - 1);
    place->mask = (tiff_place){.directory = TIFFCurrentDirOffset(tiff), .keeps_indices = true};
    place->mask_channels = found.samples;
    place->missing = 0;
    frame->missing.has_mask = true;
    return true;
}

static bool visit_directory(io_source *source, const tiff_file *file, sfu_error *error) {
    uint32_t kind = 0;
    TIFFGetField(file->tiff, TIFFTAG_SUBFILETYPE, &kind);
    if (kind & FILETYPE_MASK && !(kind & FILETYPE_REDUCEDIMAGE) && source->frame_count > 0)
        return add_mask(source, file->tiff, error);
    bool only_page = source->frame_count == 0 && TIFFLastDirectory(file->tiff);
    return (!only_page && is_preview(file->tiff)) ||
           (add_page(source, file, error) && add_rest_of_stack(source, file, error));
}

static bool open_second_handle(io_source *source, sfu_error *error) {
    tiff_file *file = &((decoder *)source->state)->masks.file;
    return file->tiff || io_tiff_open(file, source->descriptor, "rm", error);
}

/* These are mostly a pyramid's levels, but may be masks, or pictures in their own right. */
static bool visit_subdirectories(io_source *source, sfu_error *error) {
    decoder *state = source->state;
    uint16_t count = 0;
    uint64_t *offsets = NULL;
    TIFFGetField(state->pages.file.tiff, TIFFTAG_SUBIFD, &count, &offsets);
    for (uint16_t i = 0; i < count; i++) {
        if (!open_second_handle(source, error))
            return false;
        if (offsets[i] && TIFFSetSubDirectory(state->masks.file.tiff, offsets[i]) &&
            !visit_directory(source, &state->masks.file, error))
            return false;
    }
    return true;
}

static bool find_pages(io_source *source, sfu_error *error) {
    decoder *state = source->state;
    if (!io_tiff_open(&state->pages.file, source->descriptor, "rm", error))
        return false;
    TIFF *tiff = state->pages.file.tiff;
    if (is_camera_raw(source, tiff))
        return io_fail(error, IO_CAMERA_RAW);
    for (;;) {
        if (state->pages.file.ran_out)
            return io_truncated(error);
        if (!visit_directory(source, &state->pages.file, error) ||
            !visit_subdirectories(source, error))
            return false;
        const char *description = source->frames ? io_tiff_description(source->frames) : "";
        const char *stack = strstr(description, "\nimages=");
        /* Past the first, an Aperio slide's pages are previews, though not marked as such. */
        if (TIFFLastDirectory(tiff) || strncmp(description, "Aperio", 6) == 0)
            return !stack || strtol(stack + 8, NULL, 10) <= source->frame_count ||
                   io_fail(error, "this ImageJ stack has no page for each of its images; save "
                                  "it as OME-TIFF");
        state->pages.file.cause.message[0] = '\0';
        if (!TIFFReadDirectory(tiff))
            return io_tiff_fail(&state->pages.file, error);
    }
}

static bool open_tiff(io_source *source, sfu_error *error) {
    return find_pages(source, error) && (!source->axes.wants_stacks || source->frame_count == 0 ||
                                         io_tiff_find_stacks(source, error));
}

/* ---- Decoding ------------------------------------------------------------------------------ */

static bool read_rows(io_source *source, int index, int y, int count, uint8_t *rows,
                      sfu_error *error) {
    return io_tiff_read_rows(&((decoder *)source->state)->pages, place_of(source, index)->samples,
                             &source->frames[index], y, count, rows, error);
}

static bool read_mask(io_source *source, int index, int y, int count, uint8_t *rows,
                      sfu_error *error) {
    const frame_place *place = place_of(source, index);
    io_frame mask = {.width = source->frames[index].width,
                     .height = source->frames[index].height,
                     .channels = place->mask_channels,
                     .sample = IO_U8,
                     .missing = {.has_value = true, .value = place->missing}};
    uint8_t *row = malloc(io_row_size(&mask));
    bool ok = (row || io_no_memory(error)) && open_second_handle(source, error);
    for (int end = y + count; ok && y < end; y++) {
        ok = io_tiff_read_rows(&((decoder *)source->state)->masks, place->mask, &mask, y, 1, row,
                               error);
        for (int x = 0; ok && x < mask.width; x++)
            *rows++ = row[(size_t)x * mask.channels] != place->missing;
    }
    free(row);
    return ok;
}

static void close_tiff(io_source *source) {
    decoder *state = source->state;
    io_tiff_rows_close(&state->pages);
    io_tiff_rows_close(&state->masks);
    io_blob_free(&state->places);
}

const io_decoder io_tiff_decoder = {.extension = "tif",
                                    .state_size = sizeof(decoder),
                                    .recognise = io_is_tiff,
                                    .open = open_tiff,
                                    .read_rows = read_rows,
                                    .read_mask = read_mask,
                                    .close = close_tiff};
