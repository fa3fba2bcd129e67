#include <expat.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "imageio/xmp.h"

enum { MOST_NODES = 1 << 18, DEEPEST = 64, LONGEST_NAME = 300, SEPARATOR = '\n' };

typedef struct parser {
    XML_Parser expat;
    io_xmp *xmp;
    int current; /* the open element, or -1 */
    int depth;
    bool started; /* `current` was added for its declarations, and has no name yet */
    enum { PARSING, COMPLETE, REFUSED, NO_MEMORY } state;
} parser;

static void stop(parser *p, int state) {
    if (p->state == PARSING)
        p->state = state;
    XML_StopParser(p->expat, XML_FALSE);
}

static io_xmp_node *add_node(parser *p, int kind) {
    io_xmp *xmp = p->xmp;
    size_t count = (size_t)xmp->count;
    if (p->state != PARSING || count == MOST_NODES) {
        stop(p, REFUSED);
        return NULL;
    }
    if ((count & (count - 1)) == 0) {
        io_xmp_node *grown = realloc(xmp->nodes, (count ? 2 * count : 1) * sizeof *grown);
        if (!grown) {
            stop(p, NO_MEMORY);
            return NULL;
        }
        xmp->nodes = grown;
    }
    xmp->nodes[count] = (io_xmp_node){.kind = kind, .parent = p->current, .end = ++xmp->count};
    return &xmp->nodes[count];
}

static void set_name(parser *p, io_xmp_node *node, const char *uri, size_t uri_size,
                     const char *name, size_t name_size, const char *prefix) {
    if (uri_size + name_size + strlen(prefix) > LONGEST_NAME) {
        stop(p, REFUSED);
        return;
    }
    node->uri = calloc(uri_size + name_size + strlen(prefix) + 3, 1);
    if (!node->uri) {
        stop(p, NO_MEMORY);
        return;
    }
    memcpy(node->uri, uri, uri_size);
    node->name = memcpy(node->uri + uri_size + 1, name, name_size);
    node->prefix = memcpy(node->uri + uri_size + name_size + 2, prefix, strlen(prefix));
}

/* expat gives a name as "name", "uri name" or "uri name prefix", joined by the separator. */
static void split_name(parser *p, io_xmp_node *node, const char *joined) {
    const char *first = strchr(joined, SEPARATOR), *name = first ? first + 1 : joined;
    const char *second = strchr(name, SEPARATOR);
    set_name(p, node, joined, first ? (size_t)(first - joined) : 0, name,
             second ? (size_t)(second - name) : strlen(name), second ? second + 1 : "");
}

static void add_text(parser *p, io_xmp_node *node, const char *text, size_t size) {
    if (!io_blob_append(&node->text, text, size, NULL))
        stop(p, NO_MEMORY);
}

/* An element's declarations are reported before the element itself. */
static bool open_element(parser *p) {
    if (!p->started && ++p->depth > DEEPEST)
        stop(p, REFUSED);
    if (!p->started && add_node(p, IO_XMP_ELEMENT))
        p->current = p->xmp->count - 1;
    p->started = true;
    return p->state == PARSING;
}

static void on_declaration(void *user, const char *prefix, const char *uri) {
    parser *p = user;
    io_xmp_node *node = open_element(p) ? add_node(p, IO_XMP_DECLARATION) : NULL;
    if (node)
        set_name(p, node, uri ? uri : "", uri ? strlen(uri) : 0, "", 0, prefix ? prefix : "");
}

static void on_start(void *user, const char *name, const char **attributes) {
    parser *p = user;
    if (!open_element(p))
        return;
    p->started = false;
    split_name(p, &p->xmp->nodes[p->current], name);
    for (io_xmp_node *node; *attributes && (node = add_node(p, IO_XMP_ATTRIBUTE));
         attributes += 2) {
        split_name(p, node, attributes[0]);
        add_text(p, node, attributes[1], strlen(attributes[1]));
    }
}

static void on_text(void *user, const char *text, int size) {
    parser *p = user;
    if (p->state == PARSING)
        add_text(p, &p->xmp->nodes[p->current], text, (size_t)size);
}

/* What follows the root element is padding, which is often not XML. */
static void on_end(void *user, const char *name) {
    (void)name;
    parser *p = user;
    if (p->state != PARSING)
        return;
    p->xmp->nodes[p->current].end = p->xmp->count;
    p->current = p->xmp->nodes[p->current].parent;
    if (--p->depth == 0)
        stop(p, COMPLETE);
}

static void on_doctype(void *user, const char *name, const char *system, const char *public,
                       int has_subset) {
    (void)name, (void)system, (void)public, (void)has_subset;
    stop(user, REFUSED);
}

bool io_xmp_parse(const void *data, size_t size, io_xmp *xmp, sfu_error *error) {
    *xmp = (io_xmp){0};
    if (size == 0 || size > INT_MAX)
        return true;
    parser p = {.expat = XML_ParserCreateNS(NULL, SEPARATOR), .xmp = xmp, .current = -1};
    if (!p.expat)
        return io_no_memory(error);
    XML_SetUserData(p.expat, &p);
    XML_SetReturnNSTriplet(p.expat, XML_TRUE);
    XML_SetStartNamespaceDeclHandler(p.expat, on_declaration);
    XML_SetElementHandler(p.expat, on_start, on_end);
    XML_SetCharacterDataHandler(p.expat, on_text);
    XML_SetStartDoctypeDeclHandler(p.expat, on_doctype);
    XML_Parse(p.expat, data, (int)size, XML_TRUE);
    XML_ParserFree(p.expat);
    if (p.state != COMPLETE)
        io_xmp_free(xmp);
    return p.state != NO_MEMORY || io_no_memory(error);
}

void io_xmp_free(io_xmp *xmp) {
    for (int i = 0; i < xmp->count; i++) {
        free(xmp->nodes[i].uri);
        io_blob_free(&xmp->nodes[i].text);
    }
    free(xmp->nodes);
    *xmp = (io_xmp){0};
}

bool io_xmp_is(const io_xmp_node *node, const char *uri, const char *name) {
    return strcmp(node->name, name) == 0 && strncmp(node->uri, uri, strlen(uri)) == 0;
}

const char *io_xmp_find(const io_xmp *xmp, int within, const char *uri, const char *name) {
    for (int i = within; i < xmp->count && i < xmp->nodes[within].end; i++)
        if (io_xmp_is(&xmp->nodes[i], uri, name))
            return xmp->nodes[i].text.data ? (const char *)xmp->nodes[i].text.data : "";
    return NULL;
}
