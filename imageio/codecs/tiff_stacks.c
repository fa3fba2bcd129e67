#include "imageio/codecs/tiff_stacks.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "imageio/metadata.h"
#include "imageio/stacks.h"
#include "imageio/xml_change.h"

const char *io_tiff_description(const io_frame *frame) {
    const io_tag *tag = io_find_tag(&frame->metadata, IO_MAIN_TAGS, IO_TAG_DESCRIPTION);
    return tag ? (const char *)tag->value.data : "";
}

/* Applies the user's names, if they have a z. They must agree with a Z in the description. Where
 * that has none and they name z alone, the slowest axis serves, such as time. */
static bool apply_names(io_axes given, io_frame_axes *axes, sfu_error *error) {
    int named = io_named_z(given, axes), slowest = io_slowest_long_axis(axes);
    if (!io_axes_name_z(given) || slowest < 0)
        return true;
    if (axes->z >= 0 && axes->lengths[axes->z] > 1)
        return named < 0 || named == axes->z ||
               io_fail(error,
                       "its metadata and --axes %s disagree on which axis is z; --axes zyx follows "
                       "the metadata",
                       given.names);
    if (named < 0 && io_named_frame_axes(given) > 1)
        return io_fail(error, "its metadata has no Z, and its pages do not lie along the axes %s",
                       given.names);
    axes->z = named < 0 ? slowest : named;
    return true;
}

/* Adds a stack, unless the file lacks its pages. */
static bool add_described(io_source *source, io_frame_axes axes, bool *fits, sfu_error *error) {
    double frames = io_frames_along(&axes);
    *fits &= frames >= 1 && frames <= source->frame_count - io_stacked_frames(source);
    for (int i = 0; i < axes.count; i++)
        *fits &= axes.lengths[i] >= 1;
    return !*fits ||
           (apply_names(source->axes, &axes, error) && io_add_stack(source, &axes, error));
}

/* A whole number, or `otherwise` if the text starts with none. */
static double number_in(const char *text, double otherwise) {
    return isdigit((unsigned char)text[0]) ? (double)strtoull(text, NULL, 10) : otherwise;
}

/* ---- ImageJ -------------------------------------------------------------------------------- */

static double imagej_length(const char *description, const char *key) {
    const char *line = strstr(description, key);
    return line ? number_in(line + strlen(key), 1) : 1;
}

static io_frame_axes imagej_axes(const io_source *source, const char *description) {
    io_frame_axes axes = {3,
                          .z = 1,
                          {imagej_length(description, "\nframes="),
                           imagej_length(description, "\nslices="),
                           imagej_length(description, "\nchannels=")}};
    if (io_frames_along(&axes) == 1)
        axes.lengths[axes.z] = source->frame_count;
    return axes;
}

/* ---- OME ----------------------------------------------------------------------------------- */

/* Each Pixels element is a series, whose pages follow those of the one before. */
typedef struct ome_reader {
    io_source *source;
    bool fits, ok;
    sfu_error *error;
    int first; /* page of the current series */
    io_frame_axes axes;
    char names[3];
} ome_reader;

/* Reads an attribute such as SizeZ or FirstT. */
static double ome_number(const char **attributes, const char *prefix, char axis, double otherwise) {
    char name[8];
    snprintf(name, sizeof name, "%s%c", prefix, axis);
    return number_in(io_xml_attribute(attributes, name), otherwise);
}

static void read_series(ome_reader *reader, const char **attributes) {
    io_source *source = reader->source;
    const char *order = io_xml_attribute(attributes, "DimensionOrder"); /* such as XYCZT */
    reader->first = io_stacked_frames(source);
    reader->fits &= strlen(order) == 5 && reader->first < source->frame_count;
    if (!reader->fits)
        return;
    reader->axes = (io_frame_axes){3, .z = -1};
    for (int i = 0; i < 3; i++) {
        char name = reader->names[i] = order[4 - i];
        int length = (int)fmin(ome_number(attributes, "Size", name, 1), INT_MAX);
        int on_a_page = source->frames[reader->first].channels; /* SizeC counts them too */
        reader->axes.lengths[i] =
            name == 'C' && length % on_a_page == 0 ? length / on_a_page : length;
        if (name == 'Z')
            reader->axes.z = i;
    }
    reader->ok = reader->ok && add_described(source, reader->axes, &reader->fits, reader->error);
}

/* Whether a run of planes starts at the page that the order of the axes gives it. */
static bool is_in_order(const ome_reader *reader, const char **attributes) {
    double index = 0;
    for (int i = 0; i < reader->axes.count; i++)
        index =
            index * reader->axes.lengths[i] + ome_number(attributes, "First", reader->names[i], 0);
    return number_in(io_xml_attribute(attributes, "IFD"), 0) == reader->first + index;
}

static bool read_element(void *user, const char *element, const char **attributes) {
    ome_reader *reader = user;
    if (strcmp(element, "Pixels") == 0)
        read_series(reader, attributes);
    else if (strcmp(element, "TiffData") == 0)
        reader->fits &= is_in_order(reader, attributes);
    return false;
}

static bool read_ome(io_source *source, const char *xml, bool *fits, sfu_error *error) {
    ome_reader reader = {source, true, true, .error = error};
    io_blob copy = {0};
    bool ok = io_xml_change(xml, (xml_changes){read_element, NULL, &reader}, &copy, error);
    io_blob_free(&copy);
    *fits = reader.fits;
    return ok && reader.ok;
}

/* ---- tifffile, and plain pages ------------------------------------------------------------- */

/* tifffile describes each series on its first page, as {"shape": [...]}. */
static bool starts_series(const io_frame *frame) {
    return io_tiff_description(frame)[0] == '{';
}

/* The axes that count the pages of the series that starts at page `first`. There are none if it has
 * only one page, or not as many as its shape says. */
static io_frame_axes shaped_axes(const io_source *source, int first) {
    const io_frame *frame = &source->frames[first];
    io_frame_axes axes = {.z = -1};
    if (!starts_series(frame))
        return axes;
    int pages = 1;
    while (first + pages < source->frame_count && !starts_series(&source->frames[first + pages]))
        pages++;
    char *at = strchr(io_tiff_description(frame), '[');
    while (at && (*at == '[' || *at == ',') && axes.count < IO_MOST_FRAME_AXES &&
           io_frames_along(&axes) < pages)
        axes.lengths[axes.count++] = (double)strtoull(at + 1, &at, 10);
    return io_frames_along(&axes) == pages ? axes : (io_frame_axes){.z = -1};
}

/* tifffile's letters for the axes, such as "TZYX", or "" if there are too few. */
static const char *shaped_letters(const char *json, int count) {
    static const char key[] = "\"axes\": \"";
    const char *found = strstr(json, key), *letters = found ? found + strlen(key) : "";
    return (int)strcspn(letters, "\"") >= count ? letters : "";
}

static bool add_shaped(io_source *source, io_frame_axes axes, const char *json, sfu_error *error) {
    const char *letters = shaped_letters(json, axes.count);
    for (int i = 0; *letters && i < axes.count; i++)
        if (toupper((unsigned char)letters[i]) == 'Z')
            axes.z = i;
    int slowest = io_slowest_long_axis(&axes);
    if (axes.z < 0 && io_named_z(source->axes, &axes) < 0 && slowest != axes.count - 1)
        return io_fail(error,
                       "its pages lie along %d axes, and it does not say which is z; name them, "
                       "as in --axes %s",
                       axes.count, axes.count == 2 ? "tzyx" : "tzcyx");
    if (!apply_names(source->axes, &axes, error))
        return false;
    /* Q and I are tifffile's letters for an axis of unknown meaning. */
    if (axes.z < 0 && (!*letters || strchr("QI", toupper((unsigned char)letters[slowest]))))
        axes.z = slowest;
    return io_add_stack(source, &axes, error);
}

static bool add_pages(io_source *source, sfu_error *error) {
    if (io_named_frame_axes(source->axes) > 1)
        return io_fail(error, "it does not say how many of its pages lie along each of the axes %s",
                       source->axes.names);
    return io_add_stack(source, &(io_frame_axes){1, 0, {source->frame_count}}, error);
}

static bool has_shaped_stack(const io_source *source) {
    for (int i = 0; i < source->frame_count; i++)
        if (shaped_axes(source, i).count > 0)
            return true;
    return false;
}

/* Each series is a stack of its own, and so is each page that belongs to none. */
static bool add_series(io_source *source, sfu_error *error) {
    bool ok = true;
    for (int first = 0; ok && first < source->frame_count; first = io_stacked_frames(source)) {
        io_frame_axes axes = shaped_axes(source, first);
        ok = axes.count
                 ? add_shaped(source, axes, io_tiff_description(&source->frames[first]), error)
                 : io_add_stack(source, &axes, error);
    }
    return ok;
}

bool io_tiff_find_stacks(io_source *source, sfu_error *error) {
    const char *description = io_tiff_description(source->frames);
    bool is_imagej = strncmp(description, "ImageJ=", 7) == 0, fits = true;
    if (!is_imagej && !io_tiff_is_ome(description))
        return has_shaped_stack(source) ? add_series(source, error) : add_pages(source, error);
    if (!(is_imagej ? add_described(source, imagej_axes(source, description), &fits, error)
                    : read_ome(source, description, &fits, error)))
        return false;
    if (fits && io_stacked_frames(source) == source->frame_count)
        return true;
    io_blob_free(&source->stacks);
    return io_axes_name_z(source->axes)
               ? add_pages(source, error)
               : io_fail(error,
                         "its pages are not those that its %s describes, or not in that order; "
                         "--axes zyx takes each page for a slice",
                         is_imagej ? "ImageJ header" : "OME-XML");
}
