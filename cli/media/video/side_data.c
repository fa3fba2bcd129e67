#include "media/video/side_data.h"

#include <libavutil/mastering_display_metadata.h>
#include <libavutil/stereo3d.h>
#include <math.h>
#include <string.h>

enum { NONE = -1 };

/* Where a kind has both types, they hold the same struct. */
static const struct kind {
    const char *name;
    int of_track;   /* an AVPacketSideDataType */
    int of_picture; /* an AVFrameSideDataType */
    bool is_copied;
} kinds[] = {
    {"the HDR mastering display", AV_PKT_DATA_MASTERING_DISPLAY_METADATA,
     AV_FRAME_DATA_MASTERING_DISPLAY_METADATA, true},
    {"the HDR light levels", AV_PKT_DATA_CONTENT_LIGHT_LEVEL, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL,
     true},
    {"the 360-degree projection", AV_PKT_DATA_SPHERICAL, NONE, true},
    {"the stereo mode", AV_PKT_DATA_STEREO3D, AV_FRAME_DATA_STEREO3D, true},
    {"the colour profile", AV_PKT_DATA_ICC_PROFILE, AV_FRAME_DATA_ICC_PROFILE, true},
    {"the closed captions", NONE, AV_FRAME_DATA_A53_CC, true},
    {"the HDR10+ data", NONE, AV_FRAME_DATA_DYNAMIC_HDR_PLUS, true},
    /* No encoder here writes its data for each picture, without which the track's label is false.
     */
    {"the Dolby Vision data", AV_PKT_DATA_DOVI_CONF, AV_FRAME_DATA_DOVI_RPU_BUFFER, false},
#if LIBAVCODEC_VERSION_MAJOR >= 61
    {"the viewing environment", AV_PKT_DATA_AMBIENT_VIEWING_ENVIRONMENT,
     AV_FRAME_DATA_AMBIENT_VIEWING_ENVIRONMENT, true},
#endif
#if CLI_FFMPEG_7_1
    {"the cropping", AV_PKT_DATA_FRAME_CROPPING, NONE, true},
#endif
};

/* The track's, or else the current picture's. It has no data if there is neither. */
static AVPacketSideData find(const cli_decoder *decoder, const struct kind *kind) {
    const AVPacketSideData *item;
    for (int i = 0; (item = cli_stream_side_data_at(decoder->demuxer.video, i)); i++)
        if ((int)item->type == kind->of_track)
            return *item;
    const AVFrameSideData *own =
        kind->of_picture == NONE ? NULL
                                 : av.av_frame_get_side_data(decoder->picture, kind->of_picture);
    return own ? (AVPacketSideData){own->data, own->size, kind->of_track} : (AVPacketSideData){0};
}

bool cli_side_data_is_present(const cli_decoder *decoder, int kind) {
    AVPacketSideData item = find(decoder, &kinds[kind]);
    return item.data && (item.type != AV_PKT_DATA_STEREO3D ||
                         ((const AVStereo3D *)item.data)->type != AV_STEREO3D_2D);
}

bool cli_side_data_is_unreadable(const cli_decoder *decoder, int kind) {
    bool is_hdr10 = kinds[kind].of_track == AV_PKT_DATA_MASTERING_DISPLAY_METADATA ||
                    kinds[kind].of_track == AV_PKT_DATA_CONTENT_LIGHT_LEVEL;
    return !CLI_FFMPEG_6_1 && is_hdr10 && decoder->codec->codec_id == AV_CODEC_ID_H264;
}

const char *cli_side_data_name(int kind) {
    return kind < (int)IO_COUNT(kinds) ? kinds[kind].name : NULL;
}

static bool gather(const cli_decoder *decoder, const struct kind *kind, AVPacket *gathered,
                   sfu_error *error) {
    AVPacketSideData item = find(decoder, kind);
    if (!item.data || !kind->is_copied || kind->of_track == NONE)
        return true;
    uint8_t *data = av.av_packet_new_side_data(gathered, item.type, item.size);
    if (data)
        memcpy(data, item.data, item.size);
    return data || io_no_memory(error);
}

bool cli_side_data_gather(const cli_decoder *decoder, bool with_rotation, AVPacket *gathered,
                          sfu_error *error) {
    for (size_t i = 0; i < IO_COUNT(kinds); i++)
        if (!gather(decoder, &kinds[i], gathered, error))
            return false;
    const struct kind rotation = {"the rotation", AV_PKT_DATA_DISPLAYMATRIX, NONE, with_rotation};
    return gather(decoder, &rotation, gathered, error);
}

bool cli_side_data_copy(const AVFrame *from, AVFrame *to, sfu_error *error) {
    for (size_t i = 0; i < IO_COUNT(kinds); i++) {
        if (!kinds[i].is_copied || kinds[i].of_picture == NONE)
            continue;
        const AVFrameSideData *item = av.av_frame_get_side_data(from, kinds[i].of_picture);
        AVFrameSideData *copy = item ? av.av_frame_new_side_data(to, item->type, item->size) : NULL;
        if (item && !copy)
            return io_no_memory(error);
        if (item)
            memcpy(copy->data, item->data, item->size);
    }
    return true;
}

/* In the units of SMPTE ST 2086. */
static long chromaticity(AVRational value) {
    return lround(av_q2d(value) * 50000);
}

static long luminance(AVRational value) {
    return lround(av_q2d(value) * 10000);
}

void cli_side_data_describe_hdr(const AVPacket *gathered, bool for_x265, char *parameters,
                                size_t size) {
    const AVMasteringDisplayMetadata *display = (const void *)av.av_packet_get_side_data(
        gathered, AV_PKT_DATA_MASTERING_DISPLAY_METADATA, NULL);
    const AVContentLightMetadata *levels =
        (const void *)av.av_packet_get_side_data(gathered, AV_PKT_DATA_CONTENT_LIGHT_LEVEL, NULL);
    size_t used = strlen(parameters);
    if (display && display->has_primaries && display->has_luminance) {
        const AVRational *red = display->display_primaries[0], *white = display->white_point;
        const AVRational *green = display->display_primaries[1];
        const AVRational *blue = display->display_primaries[2];
        snprintf(parameters + used, size - used,
                 "%s%s=G(%ld,%ld)B(%ld,%ld)R(%ld,%ld)WP(%ld,%ld)L(%ld,%ld)", used ? ":" : "",
                 for_x265 ? "master-display" : "mastering-display", chromaticity(green[0]),
                 chromaticity(green[1]), chromaticity(blue[0]), chromaticity(blue[1]),
                 chromaticity(red[0]), chromaticity(red[1]), chromaticity(white[0]),
                 chromaticity(white[1]), luminance(display->max_luminance),
                 luminance(display->min_luminance));
    }
    used = strlen(parameters);
    if (levels)
        snprintf(parameters + used, size - used, "%s%s=%u,%u", used ? ":" : "",
                 for_x265 ? "max-cll" : "cll", levels->MaxCLL, levels->MaxFALL);
}
