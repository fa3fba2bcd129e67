#include "media/containers.h"

#include <string.h>
#include <strings.h>

#include "imageio/bytes.h"
#include "media/video.h"

#define MP4                                                                                        \
    .muxer = "mp4 -movflags +faststart", .video = " h264 hevc vp9 ",                               \
    .sound = " aac mp3 ac3 eac3 alac opus ", .sound_encoder = "aac", .subtitles = " mov_text ",    \
    .has_rotation = true
#define TRANSPORT_STREAM                                                                           \
    .video = " h264 hevc ", .sound = " aac mp2 mp3 ac3 eac3 ", .sound_encoder = "ac3",             \
    .subtitles = " dvb_subtitle "

static const cli_container containers[] = {
    {"mp4", MP4},
    {"m4v", MP4},
    {"mov", .muxer = "mov -movflags +faststart", .video = " h264 hevc prores qtrle png ",
     .sound = " aac mp3 ac3 eac3 alac pcm_s16le pcm_s16be pcm_s24le pcm_s24be pcm_s32le pcm_f32le ",
     .sound_encoder = "aac", .subtitles = " mov_text ", .has_rotation = true},
    {"mkv", .muxer = "matroska", .video = " h264 hevc vp9 ffv1 prores huffyuv utvideo ",
     .sound = " aac mp2 mp3 ac3 eac3 dts truehd alac flac opus vorbis pcm_s16le pcm_s24le "
              "pcm_s32le pcm_f32le ",
     .sound_encoder = "flac",
     .subtitles = " subrip ass webvtt dvd_subtitle dvb_subtitle hdmv_pgs_subtitle "},
    {"webm", .muxer = "webm", .video = " vp9 ", .sound = " opus vorbis ",
     .sound_encoder = "libopus", .subtitles = " webvtt "},
    /* AVI has no times of display, so B-frames would make the picture late. */
    {"avi", .muxer = "avi -bf 0", .video = " h264 ffv1 huffyuv utvideo rawvideo png ",
     .sound = " mp2 mp3 ac3 aac pcm_s16le pcm_s24le pcm_u8 ", .sound_encoder = "pcm_s16le",
     .subtitles = "", .has_fixed_rate = true},
    {"ts", .muxer = "mpegts", TRANSPORT_STREAM},
    {"mts", .muxer = "mpegts -mpegts_m2ts_mode 1", TRANSPORT_STREAM},
    {"m2ts", .muxer = "mpegts -mpegts_m2ts_mode 1", TRANSPORT_STREAM},
    {"y4m", .muxer = "yuv4mpegpipe -strict -1", .video = " wrapped_avframe ", .sound = "",
     .subtitles = "", .has_fixed_rate = true},
};

static const char *const only_read[] = {"3gp", "dv",  "flv", "mpeg", "mpg",
                                        "mxf", "nut", "ogv", "vob",  "wmv"};

static const cli_codec codecs[] = {
    {"h264", "libx264 -preset fast", true},
    {"hevc", "libx265 -preset fast -x265-params log-level=error", true},
    {"vp9", "libvpx-vp9 -b:v 0 -row-mt 1 -cpu-used 4", true},
    {"prores", "prores_ks", false},
    {"ffv1", "ffv1", false},
    {"huffyuv", "huffyuv", false},
    {"utvideo", "utvideo", false},
    {"qtrle", "qtrle", false},
    {"png", "png", false},
    {"rawvideo", "rawvideo", false},
    {"wrapped_avframe", "wrapped_avframe", false},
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

bool cli_list_has(const char *list, const char *name) {
    size_t length = strlen(name);
    for (const char *found = list; length > 0 && (found = strstr(found, name)); found++)
        if (found[-1] == ' ' && found[length] == ' ')
            return true;
    return false;
}

const cli_codec *cli_container_codec(const cli_container *container, const char *codec) {
    const char *name = cli_list_has(container->video, codec) ? codec : container->video + 1;
    size_t length = strcspn(name, " ");
    const cli_codec *found = codecs;
    while (strlen(found->name) != length || strncmp(found->name, name, length) != 0)
        found++;
    return found;
}
