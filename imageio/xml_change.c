#include "imageio/xml_change.h"

#include <expat.h>
#include <string.h>

typedef struct editor {
    XML_Parser parser;
    xml_changes changes;
    const char *xml;
    size_t done;       /* how much of it has been copied or passed over */
    int removed_depth; /* within an element that is being removed */
    io_blob *out;
    bool ok;
    sfu_error *error;
} editor;

const char *io_xml_attribute(const char **attributes, const char *name) {
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return attributes[1];
    return "";
}

static void put(editor *state, const char *text, size_t size) {
    state->ok = state->ok && io_blob_append(state->out, text, size, state->error);
}

static void put_text(editor *state, const char *text) {
    put(state, text, strlen(text));
}

static size_t tag_end(const editor *state) {
    return (size_t)XML_GetCurrentByteIndex(state->parser) +
           (size_t)XML_GetCurrentByteCount(state->parser);
}

/* Copies all that lies before the current tag, and passes over the tag. */
static void skip_tag(editor *state) {
    size_t start = (size_t)XML_GetCurrentByteIndex(state->parser);
    put(state, state->xml + state->done, start > state->done ? start - state->done : 0);
    state->done = tag_end(state);
}

static void put_attribute(editor *state, const char *name, const char *value) {
    put_text(state, " ");
    put_text(state, name);
    put_text(state, "=\"");
    for (size_t plain; *value; value += plain + (value[plain] != '\0')) {
        char reference[8] = "";
        plain = strcspn(value, "&<\"\t\n\r");
        if (value[plain])
            snprintf(reference, sizeof reference, "&#%d;", value[plain]);
        put(state, value, plain);
        put_text(state, reference);
    }
    put_text(state, "\"");
}

static void on_start(void *user, const char *name, const char **attributes) {
    editor *state = user;
    xml_changes changes = state->changes;
    const char *element = strchr(name, ':') ? strchr(name, ':') + 1 : name;
    if (state->removed_depth > 0 || changes.removes(changes.user, element, attributes)) {
        if (state->removed_depth++ == 0)
            skip_tag(state);
        return;
    }
    bool differs = false;
    for (const char **at = attributes; changes.value_of && *at; at += 2)
        differs |= changes.value_of(changes.user, element, at[0], at[1]) != at[1];
    if (!differs)
        return;
    skip_tag(state);
    put_text(state, "<");
    put_text(state, name);
    for (const char **at = attributes; *at; at += 2) {
        const char *value = changes.value_of(changes.user, element, at[0], at[1]);
        if (value)
            put_attribute(state, at[0], value);
    }
    put_text(state, state->xml[state->done - 2] == '/' ? "/>" : ">");
}

static void on_end(void *user, const char *name) {
    (void)name;
    editor *state = user;
    /* An element that closes itself has no end tag, and was passed over whole. */
    if (state->removed_depth > 0 && --state->removed_depth == 0 &&
        XML_GetCurrentByteCount(state->parser) > 0)
        state->done = tag_end(state);
}

/* Neither OME nor GDAL uses one, and its entities would have no place in the text. */
static void on_doctype(void *user, const char *name, const char *system, const char *public,
                       int has_subset) {
    (void)name, (void)system, (void)public, (void)has_subset;
    XML_StopParser(((editor *)user)->parser, XML_FALSE);
}

bool io_xml_change(const char *xml, xml_changes changes, io_blob *changed, sfu_error *error) {
    editor state = {.parser = XML_ParserCreate(NULL),
                    .changes = changes,
                    .xml = xml,
                    .out = changed,
                    .ok = true,
                    .error = error};
    if (!state.parser)
        return io_no_memory(error);
    XML_SetUserData(state.parser, &state);
    XML_SetElementHandler(state.parser, on_start, on_end);
    XML_SetStartDoctypeDeclHandler(state.parser, on_doctype);
    if (XML_Parse(state.parser, xml, (int)strlen(xml), XML_TRUE) == XML_STATUS_OK)
        put_text(&state, xml + state.done);
    else
        io_blob_free(changed);
    XML_ParserFree(state.parser);
    return state.ok;
}
