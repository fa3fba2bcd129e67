#include "media/video/tags.h"

#include <ctype.h>
#include <string.h>

#include "media/word_list.h"

/* These describe the old file's encoding, and the muxer writes its own. */
static const char technical[] =
    " encoder major_brand minor_version compatible_brands vendor_id "
    "duration bps number_of_frames number_of_bytes alpha_mode "
    "_statistics_tags _statistics_writing_app "
    "_statistics_writing_date_utc stereo_mode rotate uid "
    "generation_uid product_uid material_package_umid file_package_umid "
    "operational_pattern_ul product_version_num toolkit_version_num application_platform ";

/* What a track cannot be used without, so that not even --strip takes it. */
static const char essential[] = " language filename mimetype ";

/* Known to tell neither a place nor what the picture showed. */
static const char harmless[] = " title artist album_artist album author composer performer genre "
                               "track disc show season_number episode_id episode_sort network "
                               "copyright publisher date creation_time creationdate timecode "
                               "reel_name handler_name make manufacturer model software version "
                               "firmware fps media_type ";

/* The tags that have fixed fields. */
#define QUICKTIME_FIELDS                                                                           \
    " title artist album date comment genre copyright location creation_time timecode "
static const char mov_fields[] = QUICKTIME_FIELDS "make model keywords ";
static const char mp4_fields[] = QUICKTIME_FIELDS
    "album_artist composer description synopsis grouping "
    "lyrics show episode_id episode_sort season_number network keywords media_type hd_video "
    "gapless_playback compilation track disc ";

/* A key in lower case, without its maker's prefix or its language: "model" for
 * "com.apple.quicktime.model", and "location" for "LOCATION-eng". */
static bool is_listed(const char *list, const char *key) {
    char word[64];
    const char *dot = strrchr(key, '.');
    snprintf(word, sizeof word, "%s", dot ? dot + 1 : key);
    size_t length = strlen(word);
    if (length > 4 && word[length - 4] == '-')
        word[length - 4] = '\0';
    for (char *letter = word; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return cli_list_has(list, word);
}

static bool is_of_interest(const AVDictionaryEntry *tag, const cli_settings *settings) {
    if (is_listed(technical, tag->key) || !tag->value[0])
        return false;
    return !settings->strip || is_listed(essential, tag->key);
}

bool cli_tag_is_wanted(const AVDictionaryEntry *tag, const cli_settings *settings) {
    bool is_safe = is_listed(essential, tag->key) ||
                   (is_listed(harmless, tag->key) && !strcasestr(tag->key, "location"));
    return is_of_interest(tag, settings) && (is_safe || !cli_settings_drop_private(settings));
}

bool cli_tags_copy(AVDictionary **to, const AVDictionary *from, const cli_settings *settings,
                   cli_report *report, sfu_error *error) {
    for (const AVDictionaryEntry *tag = NULL; (tag = cli_tag_next(from, tag));) {
        if (!is_of_interest(tag, settings))
            continue;
        if (!cli_tag_is_wanted(tag, settings))
            cli_phrases_add(&report->withheld, "the tag %s", tag->key);
        /* FFmpeg can read an XMP packet, but not write one. */
        else if (strcmp(tag->key, "xmp") != 0 && av.av_dict_set(to, tag->key, tag->value, 0) < 0)
            return io_no_memory(error);
    }
    return true;
}

bool cli_tags_copy_file(AVFormatContext *to, const AVFormatContext *from, int64_t start,
                        const cli_settings *settings, cli_report *report, sfu_error *error) {
    for (unsigned i = 0; !settings->strip && i < from->nb_chapters; i++) {
        const AVChapter *old = from->chapters[i];
        AVChapter *chapter = av.av_mallocz(sizeof *chapter);
        if (!chapter ||
            av.av_dynarray_add_nofree(&to->chapters, (int *)&to->nb_chapters, chapter)) {
            av.av_free(chapter);
            return io_no_memory(error);
        }
        int64_t shift = av.av_rescale_q(start, AV_TIME_BASE_Q, old->time_base);
        *chapter = (AVChapter){.id = old->id,
                               .time_base = old->time_base,
                               .start = FFMAX(old->start - shift, 0),
                               .end = FFMAX(old->end - shift, 0)};
        if (!cli_tags_copy(&chapter->metadata, old->metadata, settings, report, error))
            return false;
    }
    return cli_tags_copy(&to->metadata, from->metadata, settings, report, error);
}

bool cli_tags_need_free_keys(const AVFormatContext *output) {
    const char *fields = strcmp(output->oformat->name, "mov") == 0 ? mov_fields : mp4_fields;
    for (const AVDictionaryEntry *tag = NULL; (tag = cli_tag_next(output->metadata, tag));)
        if (strchr(tag->key, '.') || !is_listed(fields, tag->key))
            return true;
    return false;
}
