#include "imageio/codecs/tiff_science.h"

#include <stdlib.h>
#include <string.h>

#include "imageio/metadata.h"
#include "imageio/xml_change.h"

enum {
    PIXEL_SCALE = 33550,
    TIE_POINTS = 33922,
    TRANSFORMATION = 34264,
    GDAL_METADATA = 42112,
    RPC_COEFFICIENTS = 50844,
    IMAGEJ_SIZES = 50838
};

/* How the page differs from its original. */
typedef struct change {
    io_sink *sink;
    bool turned, cut, retyped;
    bool rescaled; /* the numbers are on another scale */
    char text[32]; /* the value last given to an attribute */
} change;

static change find_change(io_sink *sink) {
    const io_frame *frame = &sink->frame, *original = &sink->source->frames[sink->index];
    bool turned = original->orientation > 1, retyped = frame->sample != original->sample;
    return (change){.sink = sink,
                    .turned = turned,
                    .cut = !turned &&
                           (frame->width != original->width || frame->height != original->height),
                    .retyped = retyped,
                    .rescaled = sink->rescaled};
}

static bool append_text(io_blob *value, const char *text, sfu_error *error) {
    return io_blob_append(value, text, strlen(text), error);
}

/* ---- OME ----------------------------------------------------------------------------------- */

/* Each run of planes may name its file, by a UUID element. */
typedef struct ome_files {
    char first[256];
    bool several;
} ome_files;

static bool note_file(void *user, const char *element, const char **attributes) {
    ome_files *files = user;
    const char *name = io_xml_attribute(attributes, "FileName");
    files->several |= strcmp(element, "BinaryOnly") == 0;
    if (strcmp(element, "UUID") == 0 && !files->first[0])
        snprintf(files->first, sizeof files->first, "%s", name);
    else if (strcmp(element, "UUID") == 0)
        files->several |= strncmp(files->first, name, sizeof files->first - 1) != 0;
    return false;
}

static bool is_moved_outline(void *user, const char *element, const char **attributes) {
    (void)attributes;
    const change *how = user;
    return (how->cut || how->turned) && (!strcmp(element, "ROI") || !strcmp(element, "ROIRef"));
}

/* Planes that name no file lie in the file that holds the XML, whatever that is called. */
static bool is_untrue_in_one_file(void *user, const char *element, const char **attributes) {
    return strcmp(element, "UUID") == 0 || is_moved_outline(user, element, attributes);
}

static const char *pixels_value(void *user, const char *element, const char *name,
                                const char *value) {
    change *how = user;
    const io_frame *frame = &how->sink->frame;
    const io_sample_info *sample = &io_samples[frame->sample];
    int bits = (int)sample->size * 8;
    bool moved = how->cut || how->turned;
    if (strcmp(element, "Pixels") != 0)
        return value;
    if (moved && (strcmp(name, "SizeX") == 0 || strcmp(name, "SizeY") == 0)) {
        /* The file may hold images of other sizes, which lose as many pixels. */
        const io_frame *original = &how->sink->source->frames[how->sink->index];
        bool across = name[4] == 'X';
        long size = across ? frame->width : frame->height;
        if (!how->turned)
            size += strtol(value, NULL, 10) - (across ? original->width : original->height);
        snprintf(how->text, sizeof how->text, "%ld", size);
    } else if (how->retyped && strcmp(name, "SignificantBits") == 0) {
        snprintf(how->text, sizeof how->text, "%d", bits);
    } else if (how->retyped && strcmp(name, "Type") == 0 && sample->kind == 'f') {
        return sample->name;
    } else if (how->retyped && strcmp(name, "Type") == 0) {
        snprintf(how->text, sizeof how->text, "%sint%d", sample->kind == 'u' ? "u" : "", bits);
    } else {
        return value;
    }
    return how->text;
}

static const char *value_in_one_file(void *user, const char *element, const char *name,
                                     const char *value) {
    bool is_identity = strcmp(element, "OME") == 0 && strcmp(name, "UUID") == 0;
    return is_identity ? NULL : pixels_value(user, element, name, value);
}

static const char *last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool correct_ome(change *how, const char *xml, io_blob *value, sfu_error *error) {
    io_sink *sink = how->sink;
    if (!how->cut && !how->turned && !how->retyped && !strstr(xml, "UUID"))
        return append_text(value, xml, error);
    ome_files files = {0};
    if (!io_xml_change(xml, (xml_changes){note_file, NULL, &files}, value, error))
        return false;
    bool is_sound = value->size > 0;
    io_blob_free(value);
    /* The files of a set name each other. That stays true of copies that keep their names. */
    bool keeps_name = strcmp(last_part(sink->name), last_part(sink->source->name)) == 0;
    if (!is_sound || (files.several && !keeps_name)) {
        io_note(sink, "the OME-XML was left out, as it %s",
                is_sound ? "names the input's files; --out-dir keeps it" : "is damaged");
        return true;
    }
    xml_changes changes = files.several
                              ? (xml_changes){is_moved_outline, pixels_value, how}
                              : (xml_changes){is_untrue_in_one_file, value_in_one_file, how};
    return io_xml_change(xml, changes, value, error);
}

/* ---- ImageJ and tifffile ------------------------------------------------------------------- */

/* Lines of "key=value". `min` and `max` are the range on display, and `cf` calibrates the values.
 */
static bool correct_imagej(const change *how, const char *text, io_blob *value, sfu_error *error) {
    bool ok = true;
    for (size_t length; ok && *text; text += length) {
        length = strcspn(text, "\n") + (strchr(text, '\n') != NULL);
        bool across = IO_STARTS(text, length, "xorigin=");
        if (how->cut && (across || IO_STARTS(text, length, "yorigin="))) {
            char line[48];
            int shift = across ? how->sink->origin.x : how->sink->origin.y;
            snprintf(line, sizeof line, "%.8s%.15g\n", text, strtod(text + 8, NULL) - shift);
            ok = append_text(value, line, error);
        } else if (!how->rescaled ||
                   !(IO_STARTS(text, length, "min=") || IO_STARTS(text, length, "max=") ||
                     IO_STARTS(text, length, "cf="))) {
            ok = io_blob_append(value, text, length, error);
        }
    }
    return ok;
}

/* ImageJ's binary data starts with a list of what it holds, as numbers in the file's byte order. */
static bool has_imagej_outlines(const io_metadata *metadata) {
    const io_tag *sizes = io_find_tag(metadata, IO_MAIN_TAGS, IMAGEJ_SIZES);
    const io_tag *data = io_find_tag(metadata, IO_MAIN_TAGS, IO_TAG_IMAGEJ_DATA);
    if (!sizes || !data || sizes->type != IO_TYPE_LONG)
        return true;
    size_t size = *(const uint32_t *)sizes->value.data;
    size = size < data->value.size ? size : data->value.size;
    static const char *const kinds[] = {"roi ", " ior", "over", "revo"};
    for (size_t i = 0; i < IO_COUNT(kinds); i++)
        if (memmem(data->value.data, size, kinds[i], 4))
            return true;
    return false;
}

/* tifffile's note of the array's shape holds only for pages stored as they were. */
static bool correct_shape(const change *how, const char *json, io_blob *value, sfu_error *error) {
    static const char one_directory[] = ", \"truncated\": true";
    const io_sink *sink = how->sink;
    const io_frame *original = &sink->source->frames[sink->index];
    if (!sink->same_format || how->cut || how->turned || tiff_storage_of(original)->planar ||
        sink->frame.channels != original->channels)
        return true;
    const char *found = strstr(json, one_directory);
    return io_blob_append(value, json, found ? (size_t)(found - json) : strlen(json), error) &&
           (!found || append_text(value, found + strlen(one_directory), error));
}

/* ---- GeoTIFF and GDAL ---------------------------------------------------------------------- */

static bool is_untrue_item(void *user, const char *element, const char **attributes) {
    const change *how = user;
    const char *name = io_xml_attribute(attributes, "name");
    const char *role = io_xml_attribute(attributes, "role");
    return strcmp(element, "Item") == 0 &&
           (strncmp(name, "STATISTICS_", 11) == 0 || strstr(name, "actual_range") ||
            (how->rescaled && (!strcmp(role, "scale") || !strcmp(role, "offset"))));
}

static void shift_coordinates(const io_sink *sink, const io_tag *tag, double *numbers) {
    double x = sink->origin.x, y = sink->origin.y;
    const io_tag *scale = io_find_tag(&sink->frame.metadata, IO_MAIN_TAGS, PIXEL_SCALE);
    bool has_scale = scale && scale->type == TIFF_DOUBLE && scale->count >= 2;
    if (tag->id == TIE_POINTS && tag->count == 6 && has_scale) {
        const double *size = (const double *)scale->value.data;
        numbers[3] += x * size[0];
        numbers[4] -= y * size[1];
    } else if (tag->id == TIE_POINTS) {
        /* Each is a pixel's three coordinates, and then the map's. */
        for (size_t i = 0; i + 6 <= tag->count; i += 6) {
            numbers[i] -= x;
            numbers[i + 1] -= y;
        }
    } else if (tag->id == TRANSFORMATION && tag->count == 16) {
        for (double *row = numbers; row < numbers + 12; row += 4)
            row[3] += x * row[0] + y * row[1];
    } else if (tag->id == RPC_COEFFICIENTS && tag->count >= 4) {
        numbers[2] -= y;
        numbers[3] -= x;
    }
}

bool io_tiff_correct_tag(io_sink *sink, const io_tag *tag, io_blob *value, sfu_error *error) {
    change how = find_change(sink);
    const char *text = (const char *)tag->value.data;
    if (tag->id == IO_TAG_DESCRIPTION)
        return text[0] == '{'                     ? correct_shape(&how, text, value, error)
               : strncmp(text, "ImageJ=", 7) == 0 ? correct_imagej(&how, text, value, error)
                                                  : correct_ome(&how, text, value, error);
    /* A value that marks samples is written from the frame's `missing`. One that the type cannot
     * hold marks nothing, and stays as it was. */
    io_missing missing = sink->source->frames[sink->index].missing;
    if (tag->id == TIFF_GDAL_NODATA)
        return missing.has_value || missing.has_mask || missing.is_given || how.retyped ||
               append_text(value, text, error);
    if (tag->id == GDAL_METADATA && sink->altered)
        return io_xml_change(text, (xml_changes){is_untrue_item, NULL, &how}, value, error);
    bool is_imagej = tag->id == IMAGEJ_SIZES || tag->id == IO_TAG_IMAGEJ_DATA;
    if (is_imagej ? (how.cut || how.turned) && has_imagej_outlines(&sink->frame.metadata)
                  : how.turned && tag->id != GDAL_METADATA) {
        io_note(sink, "%s were left out, as the pixels have moved",
                is_imagej ? "ImageJ's overlays and labels" : "map coordinates");
        return true;
    }
    if (!io_blob_append(value, tag->value.data, tag->value.size, error))
        return false;
    if (how.cut && tag->type == TIFF_DOUBLE)
        shift_coordinates(sink, tag, (double *)value->data);
    return true;
}
