#include <string.h>

#include "imageio/topics.h"
#include "imageio/xmp.h"

typedef struct writer {
    const io_xmp *xmp;
    unsigned topics, left_out;
    const char *addition;
    bool has_property;
    FILE *text;
} writer;

static void put_escaped(FILE *text, const char *value) {
    for (; value && *value; value++) {
        const char *entity = *value == '&'   ? "&amp;"
                             : *value == '<' ? "&lt;"
                             : *value == '>' ? "&gt;"
                             : *value == '"' ? "&quot;"
                                             : NULL;
        if (entity)
            fputs(entity, text);
        else if ((unsigned char)*value < ' ')
            fprintf(text, "&#x%X;", (unsigned)*value);
        else
            putc(*value, text);
    }
}

static void put_name(FILE *text, const char *before, const io_xmp_node *node) {
    fprintf(text, "%s%s%s%s", before, node->prefix, node->prefix[0] ? ":" : "", node->name);
}

static void put_value(FILE *text, const char *value) {
    fputs("=\"", text);
    put_escaped(text, value);
    putc('"', text);
}

static bool is_kept(writer *out, const io_xmp_node *node) {
    unsigned topic = io_xmp_topic(node->uri, node->name);
    if (io_is_encoded_data(node->text.data, node->text.size))
        return false;
    if (topic == IO_TOPIC_SYNTAX)
        return true;
    out->left_out |= topic & ~out->topics;
    out->has_property |= topic & out->topics;
    return topic & out->topics;
}

/* The parser has bounded the depth of this recursion. */
static void put_element(writer *out, int index) {
    const io_xmp_node *nodes = out->xmp->nodes, *element = &nodes[index];
    put_name(out->text, "<", element);
    int i = index + 1;
    for (; i < element->end && nodes[i].kind != IO_XMP_ELEMENT; i++) {
        const io_xmp_node *node = &nodes[i];
        if (node->kind == IO_XMP_ATTRIBUTE && is_kept(out, node)) {
            put_name(out->text, " ", node);
            put_value(out->text, (const char *)node->text.data);
        } else if (node->kind == IO_XMP_DECLARATION &&
                   io_xmp_namespace_topics(node->uri) & (out->topics | IO_TOPIC_SYNTAX)) {
            fprintf(out->text, " xmlns%s%s", node->prefix[0] ? ":" : "", node->prefix);
            put_value(out->text, node->uri);
        }
    }
    putc('>', out->text);
    if (i == element->end)
        put_escaped(out->text, (const char *)element->text.data);
    for (; i < element->end; i = nodes[i].end)
        if (is_kept(out, &nodes[i]))
            put_element(out, i);
    if (out->addition && io_xmp_is(element, IO_NS_RDF, "RDF")) {
        fputs(out->addition, out->text);
        out->addition = NULL;
        out->has_property = true;
    }
    put_name(out->text, "</", element);
    putc('>', out->text);
}

bool io_xmp_write(const io_xmp *xmp, unsigned topics, const char *addition, io_blob *packet,
                  unsigned *left_out, sfu_error *error) {
    char *text = NULL;
    io_blob written = {0};
    writer out = {xmp, topics, 0, addition, false, open_memstream(&text, &written.size)};
    if (!out.text)
        return io_no_memory(error);
    fputs("<?xpacket begin=\"\xef\xbb\xbf\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>", out.text);
    if (xmp->count > 0 && is_kept(&out, xmp->nodes))
        put_element(&out, 0);
    fputs("<?xpacket end=\"w\"?>", out.text);
    bool ok = !ferror(out.text);
    ok = (fclose(out.text) == 0 && ok) || io_no_memory(error);
    written.data = (uint8_t *)text;
    ok = ok && (!out.has_property || io_blob_append(packet, written.data, written.size, error));
    io_blob_free(&written);
    *left_out |= out.left_out;
    return ok;
}
