/* Decodes the video track of a file. Messages lack the file's name. */
#ifndef CLI_MEDIA_VIDEO_DECODER_H
#define CLI_MEDIA_VIDEO_DECODER_H

#include "media/frame.h"
#include "media/video/demuxer.h"

/* Start it zeroed. */
typedef struct cli_packet_list {
    AVPacket **packets;
    int count;
} cli_packet_list;

void cli_packet_list_free(cli_packet_list *list);

typedef struct cli_decoder {
    cli_demuxer demuxer;
    AVCodecContext *codec;
    AVPacket *packet;
    AVFrame *picture;             /* the current one, which has a width of 0 after the last */
    bool has_packet, has_picture; /* some packet has been sent; some picture has been decoded */
    bool starts_between_keys;     /* as a recording may, whose first packets cannot be decoded */
    bool keeps_other_tracks;
    cli_packet_list other_packets; /* those that have been read, for the caller to take */

    /* As of the first picture, and as stored. Later pictures are converted to these. */
    sfu_size size;
    cli_layout layout;
    cli_turn turn;

    struct SwsContext *scaler;
    AVFrame *repacked;
} cli_decoder;

/* Also decodes the first picture. Close the decoder whatever the result. */
bool cli_decoder_open(cli_decoder *decoder, int descriptor, bool keeps_other_tracks,
                      double max_pixels, sfu_error *error);

bool cli_decoder_next(cli_decoder *decoder, sfu_error *error);

/* A view of the current picture, upright. It lasts until the next call. */
bool cli_decoder_view(cli_decoder *decoder, cli_frame *view, sfu_error *error);

/* Frames a second, if they were evenly spaced. */
AVRational cli_decoder_rate(const cli_decoder *decoder);

/* That of the track, or else of the current picture: AV_FIELD_PROGRESSIVE, _TT or _BB. */
enum AVFieldOrder cli_decoder_field_order(const cli_decoder *decoder);

void cli_decoder_close(cli_decoder *decoder);

#endif
