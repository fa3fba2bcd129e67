/* Between FFmpeg's pixel formats and frames of planes. */
#ifndef CLI_MEDIA_VIDEO_PIXELS_H
#define CLI_MEDIA_VIDEO_PIXELS_H

#include "media/frame.h"
#include "media/video/ffmpeg.h"

/* The layout that holds a picture's samples, by its pixel format and colour labels. */
cli_layout cli_pixels_layout(const AVFrame *picture);

/* The plainest pixel format that holds a layout. It can be viewed. */
enum AVPixelFormat cli_pixels_format_for(const cli_layout *layout);

/* Whether each sample is a byte, or the low bits of a word in this machine's byte order. */
bool cli_pixels_can_view(enum AVPixelFormat format);

/* A view of a picture in such a format. */
cli_frame cli_pixels_view(const AVFrame *picture);

/* Gives `picture` pixels that can be written, in the format and size that it states. */
bool cli_pixels_reserve(AVFrame *picture, sfu_error *error);

/* Copies between pictures of one colour model through libswscale, for the formats that cannot be
 * viewed and for a clip that changes its size. `*scaler` starts as NULL, and is the caller's. */
bool cli_pixels_repack(struct SwsContext **scaler, const AVFrame *from, AVFrame *to,
                       sfu_error *error);

#endif
