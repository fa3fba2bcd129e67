/* What ffprobe tells of a video file. */
#ifndef CLI_MEDIA_CLIP_H
#define CLI_MEDIA_CLIP_H

#include "command/raw_formats.h"

/* One of ffmpeg's names, of letters, digits, _ and - only; empty if it is unknown. */
typedef struct cli_word {
    char text[32];
} cli_word;

typedef struct cli_ratio {
    int numerator, denominator;
} cli_ratio;

/* What turns the stored picture upright: first the transposition, then the flips. */
typedef struct cli_turn {
    bool transpose, flip_x, flip_y;
} cli_turn;

#define CLI_MAX_TRACKS 32

typedef struct cli_clip {
    int stream; /* the index of the video */
    sfu_size size;
    cli_turn turn;
    cli_word codec, tag, pixel_format, range, matrix, primaries, transfer, chroma_location;
    cli_ratio time_base, rate, pixel_aspect;
    double start;  /* the file's first time, in seconds */
    double frames; /* an estimate, or 0 */
    cli_word sound[CLI_MAX_TRACKS], subtitles[CLI_MAX_TRACKS]; /* codecs */
    int sound_count, subtitle_count;
} cli_clip;

bool cli_clip_probe(int descriptor, const char *name, cli_clip *clip, sfu_error *error);

bool cli_clip_is_rgb(const cli_clip *clip);
bool cli_clip_is_grey(const cli_clip *clip);

/* The raw format that holds the clip's channels and depth. */
const cli_raw_format *cli_clip_frame_format(const cli_clip *clip);

/* The clip's matrix and range, as the scale filter names them. */
const char *cli_clip_scale_matrix(const cli_clip *clip);
const char *cli_clip_scale_range(const cli_clip *clip);

/* Without these flags, the scale filter rounds down and darkens the picture on each trip. */
#define CLI_SCALE_FLAGS "flags=bicubic+accurate_rnd+full_chroma_int+full_chroma_inp"

#endif
