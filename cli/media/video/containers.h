/* The kinds of video file, what each can hold, and the codecs that can be written. Lists are of
 * FFmpeg's codec names. This much is known without FFmpeg. */
#ifndef CLI_MEDIA_VIDEO_CONTAINERS_H
#define CLI_MEDIA_VIDEO_CONTAINERS_H

#include "media/word_list.h"

/* How a container holds cover art. */
typedef enum cli_cover { CLI_NO_COVER, CLI_COVER_AS_TRACK, CLI_COVER_AS_ATTACHMENT } cli_cover;

typedef struct cli_container {
    const char *extension;
    const char *muxer, *options; /* options are KEY=VALUE:KEY=VALUE, or NULL */
    const char *video;           /* a clip keeps its codec if that is listed, or gets the first */
    const char *video_with_alpha;
    const char *other_tracks;  /* the codecs of sound, subtitles and data that can be copied */
    const char *sound_encoder; /* for other sound; NULL if there can be none */
    const char *text_encoder;  /* for other subtitles of text; NULL if there can be none */
    cli_cover cover;
    bool is_quicktime; /* MP4 or MOV, which hold a rotation */
    bool has_fixed_rate;
} cli_container;

typedef struct cli_codec {
    const char *name; /* as FFmpeg and --codec have it */
    const char *encoder, *options;
    int highest_crf; /* 0 if it takes none */
    /* For --preset: the option that takes its name, or else a speed from `slowest` to `fastest`. */
    const char *speed_option;
    int slowest, fastest;
    bool only_on_request; /* too slow to be chosen just because the input has it */
} cli_codec;

/* Extensions have no dot, and their case is ignored. */
bool cli_video_can_read(const char *extension);
bool cli_video_can_write(const char *extension);

/* The extensions that can be written. NULL past the last. */
const char *cli_video_writable_at(int index);

/* NULL unless it can be written. */
const cli_container *cli_container_find(const char *extension);

/* By its own name or its encoder's. NULL if there is none. */
const cli_codec *cli_codec_find(const char *name);

/* The first codec of a list of video codecs. */
const cli_codec *cli_codec_first(const char *list);

#endif
