/* XMP packets, parsed by expat. Names count by their namespace, whatever prefix a file gives it. */
#ifndef IO_XMP_H
#define IO_XMP_H

#include "imageio/bytes.h"

#define IO_NS_RDF "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
#define IO_NS_GAIN_MAP "http://ns.adobe.com/hdr-gain-map/1.0/"
#define IO_NS_APPLE_PIXELS "http://ns.apple.com/pixeldatainfo/1.0/"
#define IO_NS_GOOGLE "http://ns.google.com/photos/"

/* A declaration has only a `uri` and a `prefix`. A missing part of a name is "". */
typedef struct io_xmp_node {
    enum { IO_XMP_ELEMENT, IO_XMP_ATTRIBUTE, IO_XMP_DECLARATION } kind;
    char *uri;
    const char *name, *prefix;
    io_blob text;
    int parent; /* an index, or -1 */
    int end;    /* the index after its last descendant */
} io_xmp_node;

/* The nodes in document order: an element, its declarations and attributes, then its children. */
typedef struct io_xmp {
    io_xmp_node *nodes;
    int count;
} io_xmp;

/* A packet that is not well formed, or has a DTD, gives no nodes. Only a lack of memory fails. */
bool io_xmp_parse(const void *data, size_t size, io_xmp *xmp, sfu_error *error);

void io_xmp_free(io_xmp *xmp);

/* Whether the node has this name, and a namespace that starts with `uri`. */
bool io_xmp_is(const io_xmp_node *node, const char *uri, const char *name);

/* The text of the first such element or attribute, or NULL. `within` is the index of the element to
 * search, or 0 for the whole packet. */
const char *io_xmp_find(const io_xmp *xmp, int within, const char *uri, const char *name);

/* Appends a packet of the properties whose io_topic is among `topics`; nothing if there are none.
 * `addition` is NULL, or an rdf:Description to put in. The topics of the properties that were left
 * out are added to `left_out`. */
bool io_xmp_write(const io_xmp *xmp, unsigned topics, const char *addition, io_blob *packet,
                  unsigned *left_out, sfu_error *error);

#endif
