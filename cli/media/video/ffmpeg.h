/* FFmpeg's libraries, opened when the first clip is met, and called as `av.function(...)`. What
 * differs between their versions, from 5.1 on, is settled here. */
#ifndef CLI_MEDIA_VIDEO_FFMPEG_H
#define CLI_MEDIA_VIDEO_FFMPEG_H

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/audio_fifo.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswresample/swresample.h>
#include <libswscale/swscale.h>

#include "imageio/library.h"

#define CLI_FFMPEG_6_1 (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100))
#define CLI_FFMPEG_7_1 (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 13, 100))

/* clang-format off */
#if CLI_FFMPEG_7_1
#define CLI_VERSIONED_FUNCTIONS(X) X(av_packet_side_data_new) X(avcodec_get_supported_config)
#elif CLI_FFMPEG_6_1
#define CLI_VERSIONED_FUNCTIONS(X) X(av_packet_side_data_new)
#else
#define CLI_VERSIONED_FUNCTIONS(X) X(av_stream_new_side_data)
#endif

/* Of libavformat, and of the libraries that it is linked to. */
#define CLI_AVFORMAT_FUNCTIONS(X) CLI_VERSIONED_FUNCTIONS(X)                                       \
    X(av_dict_copy) X(av_dict_free) X(av_dict_get) X(av_dict_parse_string) X(av_dict_set)          \
    X(av_dict_set_int) X(av_dynarray_add_nofree) X(av_frame_alloc) X(av_frame_copy_props)          \
    X(av_frame_free) X(av_frame_get_buffer) X(av_frame_get_side_data) X(av_frame_make_writable)    \
    X(av_frame_new_side_data) X(av_frame_ref) X(av_frame_unref) X(av_free)                         \
    X(av_get_media_type_string) X(av_get_pix_fmt_name) X(av_guess_sample_aspect_ratio)             \
    X(av_interleaved_write_frame) X(av_log_set_callback) X(av_mallocz) X(av_packet_alloc)          \
    X(av_packet_clone) X(av_packet_free) X(av_packet_get_side_data) X(av_packet_new_side_data)     \
    X(av_packet_rescale_ts) X(av_packet_unref) X(av_pix_fmt_desc_get) X(av_pix_fmt_desc_get_id)    \
    X(av_pix_fmt_desc_next) X(av_read_frame) X(av_rescale_q) X(av_strerror) X(av_write_trailer)    \
    X(av_audio_fifo_alloc) X(av_audio_fifo_free) X(av_audio_fifo_read) X(av_audio_fifo_size)       \
    X(av_audio_fifo_write) X(av_channel_layout_copy) X(av_channel_layout_default) X(av_new_packet) \
    X(av_opt_set) X(av_shrink_packet) X(avcodec_alloc_context3) X(avcodec_decode_subtitle2)        \
    X(avcodec_descriptor_get) X(avcodec_encode_subtitle) X(avcodec_find_best_pix_fmt_of_list)      \
    X(avcodec_find_decoder) X(avcodec_find_decoder_by_name) X(avcodec_find_encoder_by_name)        \
    X(avcodec_free_context) X(avcodec_get_name) X(avcodec_open2) X(avcodec_parameters_copy)        \
    X(avcodec_parameters_from_context) X(avcodec_parameters_to_context) X(avcodec_receive_frame)   \
    X(avcodec_receive_packet) X(avcodec_send_frame) X(avcodec_send_packet)                         \
    X(avformat_alloc_context) X(avformat_alloc_output_context2) X(avformat_close_input)            \
    X(avformat_find_stream_info) X(avformat_free_context) X(avformat_index_get_entries_count)      \
    X(avformat_index_get_entry) X(avformat_new_stream) X(avformat_open_input)                      \
    X(avformat_query_codec) X(avformat_write_header) X(avio_closep) X(avio_open) X(avio_size)      \
    X(avsubtitle_free) X(swr_alloc) X(swr_close) X(swr_convert_frame) X(swr_free)             \
    X(av_probe_input_buffer2)

#define CLI_SWSCALE_FUNCTIONS(X) X(sws_freeContext) X(sws_getCachedContext) X(sws_scale)
/* clang-format on */

extern struct cli_avformat { CLI_AVFORMAT_FUNCTIONS(IO_POINTER) } av;

extern struct cli_swscale { CLI_SWSCALE_FUNCTIONS(IO_POINTER) } sws;

bool cli_ffmpeg_open(sfu_error *error);

/* Whether `result`, of an FFmpeg call, is no error. If it is, the message is `failure` followed by
 * what FFmpeg has logged on this thread, or else by the meaning of the code. */
bool cli_ffmpeg_check(int result, const char *failure, sfu_error *error);

/* The first error that FFmpeg has logged on this thread since the last cli_ffmpeg_check, or "". */
const char *cli_ffmpeg_logged(void);
void cli_ffmpeg_clear_log(void);

/* Opens an open file again, with a position of its own. No name of a user's reaches FFmpeg, which
 * could take it for a URL. */
typedef struct cli_file_url {
    char text[48];
} cli_file_url;

cli_file_url cli_ffmpeg_url(int descriptor);

/* NULL if there is no such tag. Case is ignored. */
const char *cli_tag_value(const AVDictionary *tags, const char *key);

/* The first tag for NULL, and NULL after the last. */
const AVDictionaryEntry *cli_tag_next(const AVDictionary *tags, const AVDictionaryEntry *previous);

/* NULL past the last. */
const AVPacketSideData *cli_stream_side_data_at(const AVStream *stream, int index);
bool cli_stream_add_side_data(AVStream *stream, const AVPacketSideData *item, sfu_error *error);

/* AV_FIELD_PROGRESSIVE, AV_FIELD_TT or AV_FIELD_BB. */
enum AVFieldOrder cli_field_order(const AVFrame *frame);
void cli_set_field_order(AVFrame *frame, enum AVFieldOrder order);

/* They end with -1. NULL if the encoder takes any. */
const enum AVPixelFormat *cli_encoder_pixel_formats(const AVCodec *encoder);
const enum AVSampleFormat *cli_encoder_sample_formats(const AVCodec *encoder);

/* A context for decoding a track, which is still to be opened. NULL on failure. */
AVCodecContext *cli_ffmpeg_decoder(const AVCodec *codec, const AVStream *stream, sfu_error *error);

/* A context for the encoder of that name, which is still to be set up and opened. */
AVCodecContext *cli_ffmpeg_encoder(const char *name, const AVFormatContext *output,
                                   sfu_error *error);

#endif
