/* Small changes to OME's and GDAL's XML. All else keeps its bytes. */
#ifndef IO_XML_CHANGE_H
#define IO_XML_CHANGE_H

#include "imageio/bytes.h"

/* Element names come without their prefix. `attributes` holds names and values in turn. */
typedef struct xml_changes {
    bool (*removes)(void *user, const char *element, const char **attributes);
    /* Optional. Gives `value` itself to keep it, another value, or NULL to remove the attribute. */
    const char *(*value_of)(void *user, const char *element, const char *name, const char *value);
    void *user;
} xml_changes;

/* Leaves `changed` empty if the text is not well-formed. Free it whatever the result. */
bool io_xml_change(const char *xml, xml_changes changes, io_blob *changed, sfu_error *error);

/* The value of an attribute, or "". */
const char *io_xml_attribute(const char **attributes, const char *name);

#endif
