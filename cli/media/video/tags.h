/* Which of a clip's tags go into its output. */
#ifndef CLI_MEDIA_VIDEO_TAGS_H
#define CLI_MEDIA_VIDEO_TAGS_H

#include "command/command.h"
#include "media/video/ffmpeg.h"
#include "media/video/report.h"

/* Whether the output is meant to have the tag. */
bool cli_tag_is_wanted(const AVDictionaryEntry *tag, const cli_settings *settings);

/* Copies the wanted tags, and reports those that are withheld. */
bool cli_tags_copy(AVDictionary **to, const AVDictionary *from, const cli_settings *settings,
                   cli_report *report, sfu_error *error);

/* The same for a whole file, with its chapters. `start` is the time that becomes 0, in
 * AV_TIME_BASE. */
bool cli_tags_copy_file(AVFormatContext *to, const AVFormatContext *from, int64_t start,
                        const cli_settings *settings, cli_report *report, sfu_error *error);

/* Whether an MP4 or MOV needs its table of free keys, as it does for a phone's tags. Fewer programs
 * read that than the fixed fields. */
bool cli_tags_need_free_keys(const AVFormatContext *output);

#endif
