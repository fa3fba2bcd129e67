#include "media/video/audit.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "media/video/side_data.h"
#include "media/video/tags.h"

static bool add(AVDictionary **parts, bool is_present, const char *name) {
    return !is_present || av.av_dict_set(parts, name, "", 0) >= 0;
}

/* MP4 and MOV give every track these, and report some tags a second time under their language. */
static bool is_automatic(const AVDictionary *tags, const AVDictionaryEntry *tag) {
    char key[64];
    snprintf(key, sizeof key, "%.*s", (int)strcspn(tag->key, "-"), tag->key);
    return strcasecmp(tag->key, "handler_name") == 0 || strcmp(tag->value, "und") == 0 ||
           (strlen(key) < strlen(tag->key) && cli_tag_value(tags, key));
}

static bool add_tags(AVDictionary **parts, const AVDictionary *tags, const cli_settings *settings) {
    bool added = true;
    for (const AVDictionaryEntry *tag = NULL; added && (tag = cli_tag_next(tags, tag));) {
        char name[100];
        snprintf(name, sizeof name, "the tag %s", tag->key);
        added = add(parts, cli_tag_is_wanted(tag, settings) && !is_automatic(tags, tag),
                    strcasecmp(tag->key, "timecode") == 0 ? "the timecode" : name);
    }
    return added;
}

static bool has_cover_art(const AVFormatContext *format) {
    for (unsigned i = 0; i < format->nb_streams; i++)
        if (cli_is_cover_art(format->streams[i]))
            return true;
    return false;
}

bool cli_audit_list(const cli_decoder *decoder, const cli_settings *settings, AVDictionary **parts,
                    sfu_error *error) {
    AVFormatContext *format = decoder->demuxer.format;
    AVStream *video = decoder->demuxer.video;
    const AVFrame *picture = decoder->picture;
    AVRational aspect = av.av_guess_sample_aspect_ratio(format, video, decoder->picture);
    /* Without a label, players take colours for sRGB or BT.709, which hardly differ. */
    bool has_unusual_primaries = picture->color_primaries > AVCOL_PRI_UNSPECIFIED;
    bool has_unusual_curve =
        picture->color_trc > AVCOL_TRC_UNSPECIFIED && picture->color_trc != AVCOL_TRC_IEC61966_2_1;
    bool is_yuv = decoder->layout.model == CLI_YUV;

    bool added =
        add(parts, cli_decoder_field_order(decoder) != AV_FIELD_PROGRESSIVE, "the field order") &&
        add(parts, aspect.num != 0 && aspect.num != aspect.den, "the pixel shape") &&
        add(parts, has_unusual_primaries, "the label of its primaries") &&
        add(parts, has_unusual_curve, "the label of its transfer curve") &&
        add(parts, is_yuv && picture->colorspace != AVCOL_SPC_UNSPECIFIED,
            "the label of its matrix") &&
        add(parts, is_yuv && decoder->layout.full_range, "the label of its full range") &&
        add(parts, !settings->strip && format->nb_chapters > 0, "the chapters") &&
        add(parts, !settings->strip && !settings->hides && has_cover_art(format), "the cover art");
    for (int kind = 0; added && cli_side_data_name(kind); kind++)
        added = add(parts, cli_side_data_is_present(decoder, kind), cli_side_data_name(kind));
    return (added && add_tags(parts, format->metadata, settings) &&
            add_tags(parts, video->metadata, settings)) ||
           io_no_memory(error);
}

bool cli_audit_file(int descriptor, const AVDictionary *expected, const cli_settings *settings,
                    cli_report *report, sfu_error *error) {
    if (!expected)
        return true;
    cli_decoder decoder;
    AVDictionary *found = NULL;
    bool read = cli_decoder_open(&decoder, descriptor, false, INFINITY, error) &&
                cli_audit_list(&decoder, settings, &found, error);
    for (int kind = 0; read && cli_side_data_name(kind); kind++)
        read = add(&found, cli_side_data_is_unreadable(&decoder, kind), cli_side_data_name(kind)) ||
               io_no_memory(error);
    for (const AVDictionaryEntry *part = NULL; read && (part = cli_tag_next(expected, part));)
        if (!cli_tag_value(found, part->key))
            cli_phrases_add(&report->lost, "%s", part->key);
    av.av_dict_free(&found);
    cli_decoder_close(&decoder);
    return read || io_fail(error, "it cannot be read back: %s", error->message);
}
