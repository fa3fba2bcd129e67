/* Reads the packets of one local file, and tells a file that is cut short from a whole one. */
#ifndef CLI_MEDIA_VIDEO_DEMUXER_H
#define CLI_MEDIA_VIDEO_DEMUXER_H

#include "media/video/ffmpeg.h"

typedef struct cli_demuxer {
    int descriptor; /* borrowed */
    AVIOContext *file;
    AVFormatContext *format;
    AVStream *video;                  /* the first track of moving pictures */
    int64_t last_position, last_size; /* of the packet furthest into the file */
    double time_read;                 /* when the latest packet ends, in seconds */
} cli_demuxer;

/* The file can lead to no other file and no network: playlists and the like are refused. Several
 * demuxers may share a descriptor. Close the demuxer whatever the result. */
bool cli_demuxer_open(cli_demuxer *demuxer, int descriptor, sfu_error *error);

/* Replaces the packet with the next one, or sets `ended`. */
bool cli_demuxer_read(cli_demuxer *demuxer, AVPacket *packet, bool *ended, sfu_error *error);

void cli_demuxer_close(cli_demuxer *demuxer);

static inline bool cli_is_cover_art(const AVStream *stream) {
    return stream->disposition & AV_DISPOSITION_ATTACHED_PIC;
}

#endif
