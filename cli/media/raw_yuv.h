/* The bytes of one headerless YUV frame. Such frames are BT.601, as ffmpeg takes them to be. */
#ifndef CLI_MEDIA_RAW_YUV_H
#define CLI_MEDIA_RAW_YUV_H

#include "command/raw_formats.h"
#include "media/frame.h"

size_t cli_raw_yuv_bytes(const cli_raw_format *format, sfu_size size);

/* Fills a frame from `bytes`, which it may overwrite. */
bool cli_raw_yuv_unpack(const cli_raw_format *format, sfu_size size, char *bytes, cli_frame *frame,
                        sfu_error *error);

/* Stores a frame of any layout in `bytes`. A YUV frame keeps its matrix. */
bool cli_raw_yuv_pack(const cli_raw_format *format, const cli_frame *frame, char *bytes,
                      sfu_error *error);

#endif
