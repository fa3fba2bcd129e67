#include "imageio/codecs/tiff_stacks.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "imageio/stacks.h"
#include "imageio/xml_change.h"

/* Adds a stack, unless the file lacks its pages. Where the description has no Z axis but the user
 * names one, the slowest axis serves, such as time. */
static bool add_described(io_source *source, io_frame_axes axes, bool *fits, sfu_error *error) {
    double frames = io_frames_along(&axes);
    *fits &= frames >= 1 && frames <= source->frame_count - io_stacked_frames(source);
    for (int i = 0; i < axes.count; i++)
        *fits &= axes.lengths[i] >= 1;
    if ((axes.z < 0 || axes.lengths[axes.z] == 1) && io_axes_name_z(source->axes))
        axes.z = io_slowest_long_axis(&axes);
    return !*fits || io_add_stack(source, &axes, error);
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

/* The axes of tifffile's {"shape": [...]} that count pages. There are none if the file has other
 * pages too. */
static io_frame_axes shaped_axes(const io_source *source, const char *json) {
    io_frame_axes axes = {.z = -1};
    char *at = strchr(json, '[');
    while (at && (*at == '[' || *at == ',') && axes.count < IO_MOST_FRAME_AXES &&
           io_frames_along(&axes) < source->frame_count)
        axes.lengths[axes.count++] = (double)strtoull(at + 1, &at, 10);
    return io_frames_along(&axes) == source->frame_count ? axes : (io_frame_axes){.z = -1};
}

/* The place of z in such letters as "TZYX", or -1. */
static int place_of_z(const char *names, int count) {
    int place = (int)strcspn(names, "zZyY\"");
    return place < count && tolower((unsigned char)names[place]) == 'z' ? place : -1;
}

static bool add_shaped(io_source *source, io_frame_axes axes, const char *json, sfu_error *error) {
    static const char key[] = "\"axes\": \"";
    const char *own = strstr(json, key), *given = source->axes.names;
    if (own)
        axes.z = place_of_z(own + strlen(key), axes.count);
    if (axes.z < 0 && given && (int)strcspn(given, "y") == axes.count)
        axes.z = place_of_z(given, axes.count);
    int slowest = io_slowest_long_axis(&axes);
    if (axes.z < 0 && slowest != axes.count - 1)
        return io_fail(error,
                       "its pages lie along %d axes, and it does not say which is z; name them, "
                       "as in --axes %s",
                       axes.count, axes.count == 2 ? "tzyx" : "tzcyx");
    axes.z = axes.z < 0 ? slowest : axes.z;
    return io_add_stack(source, &axes, error);
}

static bool add_pages(io_source *source, sfu_error *error) {
    const char *names = source->axes.names;
    if (names && strcspn(names, "y") > 1)
        return io_fail(error, "it does not say how many of its pages lie along each of the axes %s",
                       names);
    return io_add_stack(source, &(io_frame_axes){1, 0, {source->frame_count}}, error);
}

bool io_tiff_find_stacks(io_source *source, const char *description, sfu_error *error) {
    bool is_imagej = strncmp(description, "ImageJ=", 7) == 0, fits = true;
    if (!is_imagej && !io_tiff_is_ome(description)) {
        io_frame_axes axes = shaped_axes(source, description[0] == '{' ? description : "");
        return axes.count ? add_shaped(source, axes, description, error) : add_pages(source, error);
    }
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
