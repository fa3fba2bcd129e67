/* What each item of metadata is about, which decides whether it goes into a filtered copy.
 *
 * The lists name what is known to be safe. An item without a topic is never copied, since it could
 * show the unfiltered picture, or describes how the old pixels were stored. */
#ifndef IO_TOPICS_H
#define IO_TOPICS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum io_topic {
    IO_TOPIC_NONE = 0,
    IO_TOPIC_PUBLIC = 1 << 0,   /* camera settings, dates, credits, georeferencing, science */
    IO_TOPIC_POSITION = 1 << 1, /* GPS coordinates and the names of places */
    IO_TOPIC_COMMENTS = 1 << 2, /* titles, captions, keywords and the names of people shown */
    IO_TOPIC_SOURCE = 1 << 3,   /* a diagram's source, text layers, prompts, the history of edits */
    IO_TOPIC_UNKNOWN = 1 << 4,  /* XMP in a namespace that is not listed */
    IO_TOPIC_GAIN_MAP = 1 << 5, /* how to apply a gain map, which is true only beside that map */
    IO_TOPIC_SYNTAX = 1 << 6,   /* RDF's own elements */
    IO_TOPIC_DAMAGED = 1 << 7,  /* XMP that cannot be parsed, and so is never copied */

    /* What could give away a part of the picture that was hidden. */
    IO_TOPICS_PRIVATE = IO_TOPIC_POSITION | IO_TOPIC_COMMENTS | IO_TOPIC_SOURCE,
    IO_TOPICS_COPIED = IO_TOPIC_PUBLIC | IO_TOPICS_PRIVATE | IO_TOPIC_UNKNOWN
} io_topic;

io_topic io_xmp_topic(const char *uri, const char *name);

/* All the topics that properties of this namespace have. */
unsigned io_xmp_namespace_topics(const char *uri);

/* `directory` is an io_directory. Layout tags (see metadata.h) are not listed here. */
io_topic io_exif_topic(int directory, unsigned id);

io_topic io_iptc_topic(unsigned record, unsigned dataset);

io_topic io_png_text_topic(const char *keyword);

/* Renderers make up their own attributes, so here an unknown name counts as public. */
io_topic io_exr_topic(const char *attribute);

/* Whether text holds a run of base64 or hexadecimal digits that is long enough to be a picture. */
bool io_is_encoded_data(const void *text, size_t size);

/* Whether bytes hold a JPEG, PNG, GIF or WebP file, as it is or in base64. */
bool io_holds_picture(const void *data, size_t size);

#endif
