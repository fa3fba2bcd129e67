#include "imageio/side_files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "imageio/decoding.h"
#include "imageio/formats.h"
#include "imageio/output.h"
#include "imageio/xml_change.h"
#include "imageio/xmp.h"

enum { LARGEST_XML_MB = 64 };

bool io_find_side_file(const char *name, const char *suffix, io_side_name *found) {
    struct stat status;
    int length = snprintf(found->text, sizeof found->text, "%s%s", name, suffix);
    return length < (int)sizeof found->text && stat(found->text, &status) == 0 &&
           S_ISREG(status.st_mode);
}

static bool read_xml(const char *name, io_blob *xml, sfu_error *error) {
    io_source file = {0};
    if (!io_open_file(&file, name, error))
        return false;
    bool ok = file.size <= LARGEST_XML_MB * UINT64_C(1000000)
                  ? io_read_source(&file, xml, error)
                  : io_fail(error, "it is past the limit of %d MB", LARGEST_XML_MB);
    close(file.descriptor);
    return ok;
}

/* ---- Reading ------------------------------------------------------------------------------- */

static bool take_nodata(const io_xmp *tree, io_frame *frame, sfu_error *error) {
    int bands = 0;
    bool alike = true;
    double first = 0;
    for (int i = 0; i < tree->count; i++) {
        const char *text = (const char *)tree->nodes[i].text.data;
        if (!io_xmp_is(&tree->nodes[i], "", "NoDataValue") || !text)
            continue;
        char *end;
        double value = strtod(text, &end);
        if (end == text)
            return io_fail(error, "its NoDataValue is not a number");
        first = bands++ ? first : value;
        alike = alike && (value == first || (isnan(value) && isnan(first)));
    }
    if (bands == 0)
        return true;
    if (alike && bands >= io_frame_colours(frame)) {
        frame->missing.has_value = true;
        frame->missing.value = first;
        return true;
    }
    /* A palette's nodata index has become transparency or a mask, if the file itself names it. */
    return (bands == 1 && (frame->alpha || frame->missing.has_mask)) ||
           io_fail(error, "its nodata value is not the same for all channels; give one with "
                          "--nodata, or --nodata nan for none");
}

bool io_read_side_nodata(const char *name, io_frame *frame, sfu_error *error) {
    io_side_name side;
    if (!io_find_side_file(name, ".aux.xml", &side))
        return true;
    io_blob xml = {0};
    io_xmp tree = {0};
    bool ok = read_xml(side.text, &xml, error);
    if (ok && strstr((const char *)xml.data, "<NoDataValue"))
        ok = io_xmp_parse(xml.data, xml.size, &tree, error) &&
             (tree.count > 0 ? take_nodata(&tree, frame, error)
                             : io_fail(error, "its nodata value cannot be read; give --nodata"));
    io_xmp_free(&tree);
    io_blob_free(&xml);
    if (!ok)
        io_blame(error, "the .aux.xml file beside it");
    return ok;
}

/* ---- After writing ------------------------------------------------------------------------- */

typedef struct cleaning {
    bool keeps_marks, removed_any;
} cleaning;

static bool is_outdated(void *user, const char *element, const char **attributes) {
    cleaning *state = user;
    bool outdated = strcmp(element, "Histograms") == 0 ||
                    (strcmp(element, "NoDataValue") == 0 && !state->keeps_marks) ||
                    (strcmp(element, "MDI") == 0 &&
                     strncmp(io_xml_attribute(attributes, "key"), "STATISTICS_", 11) == 0);
    state->removed_any |= outdated;
    return outdated;
}

static bool replace_file(const char *name, io_blob content, sfu_error *error) {
    io_output *output = io_output_open(name, NULL, error);
    bool ok = output &&
              io_write_at(io_output_descriptor(output), 0, content.data, content.size, error) &&
              io_output_commit(output, error);
    io_output_close(output);
    return ok;
}

/* The rest of the file stays, since it may be the only record of the raster's coordinates. */
static void clean_xml(io_sink *sink, const char *name, bool keeps_marks) {
    cleaning state = {.keeps_marks = keeps_marks};
    io_blob xml = {0}, cleaned = {0};
    sfu_error ignored;
    bool ok = read_xml(name, &xml, &ignored) &&
              io_xml_change((const char *)xml.data, (xml_changes){is_outdated, NULL, &state},
                            &cleaned, &ignored);
    if (state.removed_any)
        io_note(sink, ok && cleaned.size > 0 && replace_file(name, cleaned, &ignored)
                          ? "what was out of date was removed from its .aux.xml file"
                          : "its .aux.xml file is out of date, and could not be corrected");
    io_blob_free(&xml);
    io_blob_free(&cleaned);
}

static void remove_side_file(io_sink *sink, const char *suffix) {
    io_side_name side;
    if (io_find_side_file(sink->name, suffix, &side))
        io_note(sink, "its %s file was out of date, and %s removed", suffix,
                unlink(side.text) == 0 ? "was" : "could not be");
}

/* That of map.png is map.pgw, map.pngw or map.wld. Capitals go with capitals. */
static bool has_world_file(const char *name) {
    const char *extension = io_extension(name);
    size_t length = strlen(extension);
    if (length == 0)
        return false;
    bool capitals = extension[0] >= 'A' && extension[0] <= 'Z';
    const char *w = capitals ? "W" : "w", usual[] = {extension[0], extension[length - 1], w[0], 0};
    io_side_name stem, found;
    snprintf(stem.text, sizeof stem.text, "%.*s", (int)(extension - name), name);
    return io_find_side_file(stem.text, usual, &found) || io_find_side_file(name, w, &found) ||
           io_find_side_file(stem.text, capitals ? "WLD" : "wld", &found);
}

static bool has_coordinates_in_xml(const char *name) {
    io_side_name side;
    io_blob xml = {0};
    sfu_error ignored;
    bool has = io_find_side_file(name, ".aux.xml", &side) && read_xml(side.text, &xml, &ignored) &&
               (strstr((const char *)xml.data, "<GeoTransform") ||
                strstr((const char *)xml.data, "<GCPList"));
    io_blob_free(&xml);
    return has;
}

static void note_coordinates(io_sink *sink, bool replaces_source) {
    bool moved = sink->origin.x != 0 || sink->origin.y != 0;
    if (!sink->source || !sink->source->has_path || (replaces_source ? !moved : sink->strip))
        return;
    const char *kind = has_world_file(sink->source->name)           ? "world"
                       : has_coordinates_in_xml(sink->source->name) ? ".aux.xml"
                                                                    : NULL;
    if (kind && replaces_source)
        io_note(sink, "the coordinates in its %s file do not allow for the crop", kind);
    else if (kind)
        io_note(sink, "the coordinates in the input's %s file were not copied", kind);
}

void io_update_side_files(io_sink *sink, bool replaces_source) {
    note_coordinates(sink, replaces_source);
    /* A format such as JPEG cannot mark its own holes, and still needs the side files for that. */
    const io_missing *own = &sink->frame.missing;
    bool keeps_marks =
        replaces_source && (sink->frame_count > 1 || !(own->has_value || own->has_mask));
    io_side_name side;
    if (io_find_side_file(sink->name, ".aux.xml", &side))
        clean_xml(sink, side.text, keeps_marks);
    if (!keeps_marks)
        remove_side_file(sink, ".msk");
    remove_side_file(sink, ".ovr");
}
