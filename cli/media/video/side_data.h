/* What a clip says about its pictures beside their pixels: HDR levels, projection, stereo mode and
 * the like. FFmpeg calls it side data, and finds it with the track or with each picture. */
#ifndef CLI_MEDIA_VIDEO_SIDE_DATA_H
#define CLI_MEDIA_VIDEO_SIDE_DATA_H

#include "media/video/decoder.h"

/* Gathers what holds for the whole clip and is still true after filtering, as the side data of an
 * empty packet. The decoder is at its first picture. */
bool cli_side_data_gather(const cli_decoder *decoder, bool with_rotation, AVPacket *gathered,
                          sfu_error *error);

/* Copies what an encoder may write along with each picture. */
bool cli_side_data_copy(const AVFrame *from, AVFrame *to, sfu_error *error);

/* Such as "the stereo mode". Kinds count from 0, and this gives NULL past the last. */
const char *cli_side_data_name(int kind);

bool cli_side_data_is_present(const cli_decoder *decoder, int kind);

/* Whether FFmpeg cannot read the kind from this codec, though the encoder always writes it. */
bool cli_side_data_is_unreadable(const cli_decoder *decoder, int kind);

/* Appends the gathered HDR10 data to the parameters of x264 or x265, which write it into the video
 * itself, where players look for it. */
void cli_side_data_describe_hdr(const AVPacket *gathered, bool for_x265, char *parameters,
                                size_t size);

#endif
