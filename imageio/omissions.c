#include "imageio/omissions.h"

#include <string.h>

#include "imageio/topics.h"

typedef struct named_bit {
    unsigned bit;
    const char *name;
} named_bit;

enum { LATER_FRAMES = 1 << 30 };

static const named_bit extra_names[] = {{IO_EXTRA_DEPTH, "depth map"},
                                        {IO_EXTRA_MATTE, "matte"},
                                        {IO_EXTRA_GAIN_MAP, "HDR gain map"},
                                        {IO_EXTRA_VIEW, "second view"},
                                        {IO_EXTRA_VIDEO, "motion-photo video"},
                                        {IO_EXTRA_SOUND, "sound"},
                                        {IO_EXTRA_ORIGINAL, "unedited original"},
                                        {IO_EXTRA_LAYERS, "layers"},
                                        {IO_EXTRA_PAIRING, "stereo pairing"},
                                        {IO_EXTRA_OTHER, "auxiliary images"},
                                        {LATER_FRAMES, "later frames"},
                                        {0, NULL}};

static const named_bit topic_names[] = {{IO_TOPIC_POSITION, "position"},
                                        {IO_TOPIC_COMMENTS, "comments"},
                                        {IO_TOPIC_SOURCE, "embedded text"},
                                        {IO_TOPIC_UNKNOWN, "XMP of unknown kinds"},
                                        {0, NULL}};

static void append(char *text, size_t size, const char *more) {
    snprintf(text + strlen(text), size - strlen(text), "%s", more);
}

/* Appends "its a, b and c". */
static void append_list(char *text, size_t size, const named_bit *names, unsigned bits) {
    for (bool first = true; names->name; names++) {
        if (!(bits & names->bit))
            continue;
        bits &= ~names->bit;
        append(text, size, first ? "its " : bits ? ", " : " and ");
        append(text, size, names->name);
        first = false;
    }
}

static void append_notice(io_omissions *found, const named_bit *names, unsigned bits,
                          const char *advice) {
    if (!bits)
        return;
    append(found->notice, sizeof found->notice, found->notice[0] ? "; " : "");
    append(found->notice, sizeof found->notice, "written without ");
    append_list(found->notice, sizeof found->notice, names, bits);
    append(found->notice, sizeof found->notice, advice);
}

io_omissions io_find_omissions(const io_sink *sink) {
    io_omissions found = {0};
    const io_source *source = sink->source;
    if (!source)
        return found;
    unsigned extras = 0, topics = 0;
    for (int i = 0; i < sink->frame_count; i++) {
        extras |= source->frames[i].extras;
        topics |= source->frames[i].metadata.left_out;
    }
    if (io_keeps_gain_map(sink))
        extras &= ~(unsigned)IO_EXTRA_GAIN_MAP;
    append_list(found.lost, sizeof found.lost, extra_names,
                extras | (sink->frame_count < source->frame_count ? LATER_FRAMES : 0));
    append_notice(&found, extra_names, extras, "");

    /* Nobody expects metadata after --strip, or in a format that holds none. */
    if (sink->strip || !(sink->same_format || sink->encoder->holds & IO_PROFILE))
        return found;
    append_notice(&found, topic_names, topics & (IO_TOPICS_PRIVATE | IO_TOPIC_UNKNOWN),
                  topics & IO_TOPICS_PRIVATE
                      ? ", which could give away what is hidden (see --keep-metadata)"
                      : " (see --keep-metadata)");
    append_notice(&found, (const named_bit[]){{IO_TOPIC_DAMAGED, "damaged XMP"}, {0, NULL}},
                  topics & IO_TOPIC_DAMAGED, "");
    return found;
}
