/* Copies a part's attributes. OpenEXR's own function for that would bring the preview too. */
#include "imageio/codecs/exr.h"

#include <stdlib.h>
#include <string.h>

#include "imageio/topics.h"

static bool is_among(const char *name, const char *const *names) {
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names;
}

/* The encoder sets these itself, or they describe the old pixels. */
static const char *const replaced[] = {"channels",
                                       "chromaticities",
                                       "chunkCount",
                                       "compression",
                                       "dataWindow",
                                       "displayWindow",
                                       "dwaCompressionLevel",
                                       "lineOrder",
                                       "name",
                                       "tiles",
                                       "type",
                                       "version",
                                       "oiio:AverageColor",
                                       "oiio:ConstantColor",
                                       "oiio:SHA-1",
                                       NULL};

/* Without these, the channels could not be understood. */
static bool explains_channels(const char *name) {
    static const char *const names[] = {"envmap",
                                        "idManifest",
                                        "multiView",
                                        "pixelAspectRatio",
                                        "screenWindowCenter",
                                        "screenWindowWidth",
                                        "view",
                                        NULL};
    return is_among(name, names) || strncmp(name, "cryptomatte/", 12) == 0;
}

static exr_result_t set_strings(exr_context_t context, int part, const exr_attribute_t *attribute) {
    const exr_attr_string_vector_t *list = attribute->stringvector;
    const char **texts = calloc((size_t)list->n_strings + 1, sizeof *texts);
    if (!texts)
        return EXR_ERR_OUT_OF_MEMORY;
    for (int i = 0; i < list->n_strings; i++)
        texts[i] = list->strings[i].str ? list->strings[i].str : "";
    exr_result_t result =
        io_exr.exr_attr_set_string_vector(context, part, attribute->name, list->n_strings, texts);
    free((void *)texts);
    return result;
}

#define SET(constant, suffix, ...)                                                                 \
    case EXR_ATTR_##constant:                                                                      \
        return io_exr.exr_attr_set_##suffix(context, part, a->name, __VA_ARGS__)

static exr_result_t set_attribute(exr_context_t context, int part, const exr_attribute_t *a) {
    switch (a->type) {
        SET(BOX2I, box2i, a->box2i);
        SET(BOX2F, box2f, a->box2f);
        SET(CHROMATICITIES, chromaticities, a->chromaticities);
        SET(DOUBLE, double, a->d);
        SET(ENVMAP, envmap, (exr_envmap_t)a->uc);
        SET(FLOAT, float, a->f);
        SET(FLOAT_VECTOR, float_vector, a->floatvector->length, a->floatvector->arr);
        SET(INT, int, a->i);
        SET(KEYCODE, keycode, a->keycode);
        SET(M33F, m33f, a->m33f);
        SET(M33D, m33d, a->m33d);
        SET(M44F, m44f, a->m44f);
        SET(M44D, m44d, a->m44d);
        SET(RATIONAL, rational, a->rational);
        SET(STRING, string, a->string->str ? a->string->str : "");
        SET(TIMECODE, timecode, a->timecode);
        SET(V2I, v2i, a->v2i);
        SET(V2F, v2f, a->v2f);
        SET(V2D, v2d, a->v2d);
        SET(V3I, v3i, a->v3i);
        SET(V3F, v3f, a->v3f);
        SET(V3D, v3d, a->v3d);
        SET(OPAQUE, user, a->type_name, a->opaque->size, a->opaque->packed_data);
    case EXR_ATTR_STRING_VECTOR:
        return set_strings(context, part, a);
    default: /* previews, and what says how pixels are stored */
        return EXR_ERR_SUCCESS;
    }
}

static io_topic topic_of(const exr_attribute_t *a) {
    bool holds_picture =
        a->type == EXR_ATTR_STRING
            ? io_holds_picture(a->string->str, (size_t)a->string->length)
            : a->type == EXR_ATTR_OPAQUE &&
                  io_holds_picture(a->opaque->packed_data, (size_t)a->opaque->size);
    return holds_picture ? IO_TOPIC_NONE : io_exr_topic(a->name);
}

void io_exr_note_dropped(io_source *source, int part) {
    io_frame *frame = &source->frames[part];
    const exr_attribute_t *attribute;
    int32_t count = 0;
    io_exr.exr_get_attribute_count(exr_layout_of(frame)->context, part, &count);
    for (int32_t i = 0; i < count; i++)
        if (!io_exr.exr_get_attribute_by_index(exr_layout_of(frame)->context, part,
                                               EXR_ATTR_LIST_FILE_ORDER, i, &attribute))
            io_keeps_topic(source, &frame->metadata, topic_of(attribute));
}

exr_result_t io_exr_copy_attributes(exr_context_t context, int part, const io_sink *sink) {
    exr_const_context_t source = exr_layout_of(&sink->source->frames[part])->context;
    int32_t count = 0;
    exr_result_t result = io_exr.exr_get_attribute_count(source, part, &count);
    for (int32_t i = 0; result == EXR_ERR_SUCCESS && i < count; i++) {
        const exr_attribute_t *attribute;
        result = io_exr.exr_get_attribute_by_index(source, part, EXR_ATTR_LIST_FILE_ORDER, i,
                                                   &attribute);
        if (result == EXR_ERR_SUCCESS && !is_among(attribute->name, replaced) &&
            (explains_channels(attribute->name) ||
             (!sink->strip && topic_of(attribute) & ~sink->source->drop_topics)))
            result = set_attribute(context, part, attribute);
    }
    return result;
}
