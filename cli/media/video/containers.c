#include "media/video/containers.h"

#include <string.h>
#include <strings.h>

#include "imageio/bytes.h"

#define MP4                                                                                        \
    .muxer = "mp4", .video = " h264 hevc vp9 av1 ",                                                \
    .other_tracks = " aac mp3 ac3 eac3 alac opus mov_text gpmd ", .sound_encoder = "aac",          \
    .text_encoder = "mov_text", .cover = CLI_COVER_AS_TRACK, .is_quicktime = true
#define TRANSPORT_STREAM                                                                           \
    .muxer = "mpegts", .video = " h264 hevc ",                                                     \
    .other_tracks = " aac mp2 mp3 ac3 eac3 dvb_subtitle klv timed_id3 ", .sound_encoder = "ac3"

static const cli_container containers[] = {
    {"mp4", MP4},
    {"m4v", MP4},
    {"mov", .muxer = "mov", .video = " h264 hevc prores qtrle png ",
     .video_with_alpha = " prores qtrle png ",
     .other_tracks = " aac mp3 ac3 eac3 alac pcm_s16le pcm_s16be pcm_s24le pcm_s24be pcm_s32le "
                     "pcm_f32le mov_text gpmd ",
     .sound_encoder = "aac", .text_encoder = "mov_text", .is_quicktime = true},
    {"mkv", .muxer = "matroska", .video = " h264 hevc vp9 av1 ffv1 prores huffyuv utvideo ",
     .video_with_alpha = " vp9 ffv1 prores huffyuv utvideo ",
     .other_tracks = " aac mp2 mp3 ac3 eac3 dts truehd alac flac opus vorbis pcm_s16le pcm_s16be "
                     "pcm_s24le pcm_s24be pcm_s32le pcm_f32le subrip ass webvtt dvd_subtitle "
                     "dvb_subtitle hdmv_pgs_subtitle ",
     .sound_encoder = "flac", .text_encoder = "subrip", .cover = CLI_COVER_AS_ATTACHMENT},
    {"webm", .muxer = "webm", .video = " vp9 av1 ", .video_with_alpha = " vp9 ",
     .other_tracks = " opus vorbis webvtt ", .sound_encoder = "libopus", .text_encoder = "webvtt"},
    {"avi", .muxer = "avi", .video = " h264 ffv1 huffyuv utvideo rawvideo png ",
     .video_with_alpha = " ffv1 huffyuv utvideo rawvideo png ",
     .other_tracks = " mp2 mp3 ac3 aac pcm_s16le pcm_s24le pcm_u8 ", .sound_encoder = "pcm_s16le",
     .has_fixed_rate = true},
    {"ts", TRANSPORT_STREAM},
    {"mts", TRANSPORT_STREAM, .options = "mpegts_m2ts_mode=1"},
    {"m2ts", TRANSPORT_STREAM, .options = "mpegts_m2ts_mode=1"},
    {"y4m", .muxer = "yuv4mpegpipe", .video = " rawvideo ", .has_fixed_rate = true},
};

static const char *const only_read[] = {"3gp", "dv",  "flv", "mpeg", "mpg",
                                        "mxf", "nut", "ogv", "vob",  "wmv"};

static const cli_codec codecs[] = {
    {"h264", .encoder = "libx264", .highest_crf = 51, .speed_option = "preset"},
    {"hevc", .encoder = "libx265", .highest_crf = 51, .speed_option = "preset"},
    {"vp9", .encoder = "libvpx-vp9", .options = "b=0:row-mt=1", .highest_crf = 63,
     .speed_option = "cpu-used", .slowest = 0, .fastest = 8},
    {"av1", .encoder = "libaom-av1", .options = "b=0:row-mt=1", .highest_crf = 63,
     .speed_option = "cpu-used", .slowest = 2, .fastest = 8, .only_on_request = true},
    {"prores", .encoder = "prores_ks"},
    {"ffv1", .encoder = "ffv1"},
    {"huffyuv", .encoder = "huffyuv"},
    {"utvideo", .encoder = "utvideo"},
    {"qtrle", .encoder = "qtrle"},
    {"png", .encoder = "png"},
    {"rawvideo", .encoder = "rawvideo"},
};

const cli_container *cli_container_find(const char *extension) {
    for (int i = 0; i < (int)IO_COUNT(containers); i++)
        if (strcasecmp(containers[i].extension, extension) == 0)
            return &containers[i];
    return NULL;
}

bool cli_video_can_write(const char *extension) {
    return cli_container_find(extension) != NULL;
}

bool cli_video_can_read(const char *extension) {
    for (int i = 0; i < (int)IO_COUNT(only_read); i++)
        if (strcasecmp(only_read[i], extension) == 0)
            return true;
    return cli_video_can_write(extension);
}

const char *cli_video_writable_at(int index) {
    return index < (int)IO_COUNT(containers) ? containers[index].extension : NULL;
}

const cli_codec *cli_codec_find(const char *name) {
    for (size_t i = 0; i < IO_COUNT(codecs); i++)
        if (strcmp(codecs[i].name, name) == 0 || strcmp(codecs[i].encoder, name) == 0)
            return &codecs[i];
    return NULL;
}

const cli_codec *cli_codec_first(const char *list) {
    char name[16];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(list + 1, " "), list + 1);
    return cli_codec_find(name);
}
