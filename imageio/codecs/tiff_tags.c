/* The metadata of a TIFF page that is being written. */
#include "imageio/codecs/tiff_file.h"

#include <string.h>

#include "imageio/metadata.h"

/* Gives an attribute a new value in each of the OME-XML's Pixels elements. */
static bool set_in_pixels(io_blob *xml, const char *attribute, const char *value,
                          sfu_error *error) {
    io_blob edited = {0};
    const char *rest = (const char *)xml->data;
    bool ok = true;
    for (const char *at = rest; ok && (at = strstr(at, "Pixels ")); at++) {
        const char *found = memmem(at, strcspn(at, ">"), attribute, strlen(attribute));
        if (!found || found < rest)
            continue;
        found += strlen(attribute);
        ok = io_blob_append(&edited, rest, (size_t)(found - rest), error) &&
             io_blob_append(&edited, value, strlen(value), error);
        rest = found + strcspn(found, "\"");
    }
    ok = ok && io_blob_append(&edited, rest, strlen(rest), error);
    io_blob_free(xml);
    *xml = edited;
    return ok;
}

static bool set_ome_description(TIFF *tiff, const io_frame *frame, io_blob original,
                                sfu_error *error) {
    const io_sample_info *sample = &io_samples[frame->sample];
    char width[16], height[16], bits[16], type[32];
    snprintf(width, sizeof width, "%d", frame->width);
    snprintf(height, sizeof height, "%d", frame->height);
    snprintf(bits, sizeof bits, "%d", (int)sample->size * 8);
    snprintf(type, sizeof type, "%sint%s", sample->kind == 'u' ? "u" : "", bits);
    io_blob xml = {0};
    bool ok = io_blob_append(&xml, original.data, original.size, error) &&
              set_in_pixels(&xml, " SizeX=\"", width, error) &&
              set_in_pixels(&xml, " SizeY=\"", height, error) &&
              set_in_pixels(&xml, " Type=\"", sample->kind == 'f' ? sample->name : type, error) &&
              set_in_pixels(&xml, " SignificantBits=\"", bits, error);
    if (ok)
        TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, xml.data);
    io_blob_free(&xml);
    return ok;
}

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
    const io_frame *frame = &sink->frame, *original = &sink->source->frames[sink->index];
    bool moved = frame->width != original->width || frame->height != original->height ||
                 original->orientation > 1;
    for (size_t i = 0; i < frame->metadata.tag_count; i++) {
        const io_tag *tag = &frame->metadata.tags[i];
        if (tag->directory != IO_MAIN_TAGS)
            continue;
        bool layout = io_tag_is_layout(tag), description = tag->id == IO_TAG_DESCRIPTION;
        const char *text = (const char *)tag->value.data;
        if (layout && description && strstr(text, "SizeX=\"") &&
            (moved || frame->sample != original->sample)) {
            if (!set_ome_description(tiff, frame, tag->value, error))
                return false;
        } else if (layout && description && text[0] == '{') {
            /* tifffile's note of the array's shape holds only for pages stored as they were. */
            tiff_storage storage = {0};
            if (sink->same_format)
                memcpy(&storage, original->metadata.own.data, sizeof storage);
            if (sink->same_format && !moved && !storage.planar &&
                frame->channels == original->channels)
                set_tag(tiff, tag);
        } else if (layout && !description && moved) {
            io_note(sink, "map coordinates and overlays were left out, as the pixels have moved");
        } else {
            set_tag(tiff, tag);
        }
    }
    return true;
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
    set_bytes(file->tiff, TIFFTAG_ICCPROFILE, metadata->icc);
    set_bytes(file->tiff, TIFFTAG_XMLPACKET, metadata->xmp);
    set_bytes(file->tiff, TIFFTAG_RICHTIFFIPTC, metadata->iptc);
    return metadata->tag_count == 0 ||
           (set_main_tags(file->tiff, sink, error) && set_exif(file, &sink->frame, error));
}
