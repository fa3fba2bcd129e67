/* The metadata of a TIFF page that is being written. */
#include "imageio/codecs/tiff_file.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "imageio/codecs/tiff_science.h"
#include "imageio/metadata.h"

static void set_tag(TIFF *tiff, const io_tag *tag) {
    bool text = tag->type == IO_TYPE_TEXT;
    if (!TIFFFindField(tiff, tag->id, TIFF_ANY) &&
        io_tag_word_size(tag->type) == io_tag_type_size(tag->type)) {
        short count = text ? TIFF_VARIABLE : TIFF_VARIABLE2;
        TIFFFieldInfo field = {tag->id, count, count, tag->type, FIELD_CUSTOM, 1, !text, "copied"};
        TIFFMergeFieldInfo(tiff, &field, 1);
    }
    /* The arguments that libtiff takes depend on how it has the tag described. */
    const TIFFField *field = TIFFFindField(tiff, tag->id, tag->type);
    if (field && TIFFFieldPassCount(field))
        TIFFSetField(tiff, tag->id, tag->count, tag->value.data);
    else if (field && text)
        TIFFSetField(tiff, tag->id, tag->value.data);
}

static bool set_main_tags(TIFF *tiff, io_sink *sink, sfu_error *error) {
    const io_metadata *metadata = &sink->frame.metadata;
    bool ok = true;
    for (size_t i = 0; ok && i < metadata->tag_count; i++) {
        io_tag tag = metadata->tags[i];
        if (tag.directory != IO_MAIN_TAGS)
            continue;
        io_blob corrected = {0};
        if (io_tag_is_layout(&tag)) {
            ok = io_tiff_correct_tag(sink, &tag, &corrected, error);
            tag.value = corrected;
            tag.count = (uint32_t)(corrected.size / io_tag_type_size(tag.type));
        }
        /* Text that was rewritten has its closing zero just past its size. */
        if (corrected.size > 0 && tag.type == IO_TYPE_TEXT)
            tag.count = (uint32_t)strlen((const char *)corrected.data) + 1;
        if (ok && tag.value.size > 0)
            set_tag(tiff, &tag);
        io_blob_free(&corrected);
    }
    return ok;
}

static void set_nodata(TIFF *tiff, const io_frame *frame) {
    double value = frame->missing.value;
    char text[32];
    if (isnan(value))
        strcpy(text, "nan");
    else if (frame->sample == IO_U64 || frame->sample == IO_I64) {
        uint64_t whole;
        io_samples_store(frame->sample, &value, &whole, 1);
        snprintf(text, sizeof text, frame->sample == IO_U64 ? "%" PRIu64 : "%" PRId64, whole);
    } else
        snprintf(text, sizeof text, "%.17g", value);
    uint32_t count = (uint32_t)strlen(text) + 1;
    set_tag(
        tiff,
        &(io_tag){IO_MAIN_TAGS, TIFF_GDAL_NODATA, IO_TYPE_TEXT, count, {(uint8_t *)text, count}});
}

/* libtiff writes only the EXIF tags that it knows, so these directories are put in the file here.
 * It appends all else after them. */
static bool set_exif(tiff_file *file, const io_frame *frame, sfu_error *error) {
    uint64_t end = TIFFGetSizeProc(file->tiff)(file), exif, gps;
    io_tiff_bytes out = {.start = end + end % 2,
                         .big_endian = TIFFIsBigEndian(file->tiff),
                         .big_tiff = TIFFIsBigTIFF(file->tiff)};
    bool ok = io_write_directory(frame, IO_EXIF_TAGS, &out, &exif, error) &&
              io_write_directory(frame, IO_GPS_TAGS, &out, &gps, error) &&
              io_write_at(file->descriptor, out.start, out.bytes.data, out.bytes.size, error);
    if (ok && exif)
        TIFFSetField(file->tiff, TIFFTAG_EXIFIFD, exif);
    if (ok && gps)
        TIFFSetField(file->tiff, TIFFTAG_GPSIFD, gps);
    io_blob_free(&out.bytes);
    return ok;
}

static void set_bytes(TIFF *tiff, uint32_t tag, io_blob bytes) {
    if (bytes.size > 0)
        TIFFSetField(tiff, tag, (uint32_t)bytes.size, bytes.data);
}

bool io_tiff_set_metadata(tiff_file *file, io_sink *sink, sfu_error *error) {
    const io_metadata *metadata = &sink->frame.metadata;
    if (metadata->resolution.x > 0) {
        TIFFSetField(file->tiff, TIFFTAG_XRESOLUTION, metadata->resolution.x);
        TIFFSetField(file->tiff, TIFFTAG_YRESOLUTION, metadata->resolution.y);
        TIFFSetField(file->tiff, TIFFTAG_RESOLUTIONUNIT, metadata->resolution.unit);
    }
    if (sink->frame.missing.has_value)
        set_nodata(file->tiff, &sink->frame);
    set_bytes(file->tiff, TIFFTAG_ICCPROFILE, metadata->icc);
    set_bytes(file->tiff, TIFFTAG_XMLPACKET, metadata->xmp);
    set_bytes(file->tiff, TIFFTAG_RICHTIFFIPTC, metadata->iptc);
    return metadata->tag_count == 0 ||
           (set_main_tags(file->tiff, sink, error) && set_exif(file, &sink->frame, error));
}
