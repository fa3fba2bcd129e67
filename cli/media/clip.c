#include "media/clip.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "imageio/output.h"
#include "media/child.h"
#include "media/system.h"

/* The report has lines such as streams.stream.0.pix_fmt="yuv420p". Stream -1 is the file itself.
 * Gives what follows the = and the quote, or "". */
static const char *look_up(const char *report, int stream, const char *key) {
    char line[128];
    if (stream < 0)
        snprintf(line, sizeof line, "\nformat.%s=", key);
    else
        snprintf(line, sizeof line, "\nstreams.stream.%d.%s=", stream, key);
    const char *found = strstr(report, line);
    if (!found)
        return "";
    found += strlen(line);
    return found + (*found == '"');
}

static cli_word word_of(const char *report, int stream, const char *key) {
    const char *text = look_up(report, stream, key);
    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_-");
    cli_word word = {""};
    bool known = strncmp(text, "unknown", 7) != 0 && strncmp(text, "unspecified", 11) != 0 &&
                 strncmp(text, "reserved", 8) != 0;
    if (known && text[length] == '"' && length < sizeof word.text)
        memcpy(word.text, text, length);
    return word;
}

static double number_of(const char *report, int stream, const char *key) {
    return strtod(look_up(report, stream, key), NULL);
}

static cli_ratio ratio_of(const char *report, int stream, const char *key, cli_ratio otherwise) {
    char *end;
    long numerator = strtol(look_up(report, stream, key), &end, 10);
    long denominator = *end == '/' || *end == ':' ? strtol(end + 1, NULL, 10) : 0;
    return numerator > 0 && denominator > 0 ? (cli_ratio){(int)numerator, (int)denominator}
                                            : otherwise;
}

static cli_turn turn_of(const char *report, int stream) {
    for (int i = 0; i < 16; i++) {
        char key[64];
        snprintf(key, sizeof key, "side_data_list.side_data.%d.displaymatrix", i);

        /* Its first two rows, "LABEL: a b u", send (x, y) to (a x + c y, b x + d y). */
        const char *text = look_up(report, stream, key);
        long rows[2][2];
        int count = 0;
        for (char *end; count < 2 && (text = strchr(text, ':')); text = end, count++) {
            rows[count][0] = strtol(text + 1, &end, 10);
            rows[count][1] = strtol(end, &end, 10);
        }
        if (count < 2)
            continue;
        bool transpose = labs(rows[0][1]) > labs(rows[0][0]);
        return (cli_turn){transpose, rows[transpose][0] < 0, rows[!transpose][1] < 0};
    }
    return (cli_turn){0};
}

static void describe_video(const char *report, int stream, cli_clip *clip) {
    clip->stream = stream;
    clip->size = (sfu_size){(int32_t)number_of(report, stream, "width"),
                            (int32_t)number_of(report, stream, "height")};
    clip->turn = turn_of(report, stream);
    clip->codec = word_of(report, stream, "codec_name");
    clip->tag = word_of(report, stream, "codec_tag_string");
    clip->pixel_format = word_of(report, stream, "pix_fmt");
    clip->range = word_of(report, stream, "color_range");
    clip->matrix = word_of(report, stream, "color_space");
    clip->primaries = word_of(report, stream, "color_primaries");
    clip->transfer = word_of(report, stream, "color_transfer");
    clip->chroma_location = word_of(report, stream, "chroma_location");
    clip->time_base = ratio_of(report, stream, "time_base", (cli_ratio){1, 90000});
    clip->pixel_aspect = ratio_of(report, stream, "sample_aspect_ratio", (cli_ratio){0, 1});

    /* The nominal rate is the grid that all times lie on. That of an interlaced or jittery clip is
     * finer than its frames, and then the average is the better guess. */
    cli_ratio nominal = ratio_of(report, stream, "r_frame_rate", (cli_ratio){25, 1});
    cli_ratio average = ratio_of(report, stream, "avg_frame_rate", nominal);
    double nominal_rate = (double)nominal.numerator / nominal.denominator;
    double average_rate = (double)average.numerator / average.denominator;
    bool interlaced = strchr("tb", word_of(report, stream, "field_order").text[0] | ' ');
    clip->rate = interlaced || (nominal_rate > 210 && average_rate < 70) ? average : nominal;

    clip->start = number_of(report, -1, "start_time");
    clip->frames = number_of(report, stream, "nb_frames");
    if (clip->frames <= 0)
        clip->frames = number_of(report, -1, "duration") * average_rate;
}

static bool read_report(const char *report, const char *name, cli_clip *clip, sfu_error *error) {
    *clip = (cli_clip){.stream = -1};
    for (int i = 0; look_up(report, i, "codec_type")[0]; i++) {
        cli_word type = word_of(report, i, "codec_type"), codec = word_of(report, i, "codec_name");
        if (strcmp(type.text, "video") == 0) {
            if (clip->stream < 0 && number_of(report, i, "disposition.attached_pic") == 0)
                describe_video(report, i, clip);
        } else if (clip->sound_count == CLI_MAX_TRACKS || clip->subtitle_count == CLI_MAX_TRACKS) {
            return io_fail(error, "%s: too many tracks of sound or subtitles", name);
        } else if (strcmp(type.text, "audio") == 0) {
            clip->sound[clip->sound_count++] = codec;
        } else if (strcmp(type.text, "subtitle") == 0) {
            clip->subtitles[clip->subtitle_count++] = codec;
        }
    }
    if (clip->stream < 0)
        return io_fail(error, "%s: holds no video", name);
    if (clip->size.width <= 0 || clip->size.height <= 0 || !clip->pixel_format.text[0])
        return io_fail(error, "%s: ffmpeg cannot decode its video", name);
    return true;
}

bool cli_clip_probe(int descriptor, const char *name, cli_clip *clip, sfu_error *error) {
    int output = io_scratch_file(error);
    if (output < 0)
        return io_fail(error, "%s: %s", name, error->message);
    cli_child child = {0};
    cli_child_add(&child, "ffprobe -v level+error -of flat -show_streams -show_format");
    cli_child_add_input(&child, descriptor);
    bool probed = cli_child_start(&child, -1, output, name, error) &&
                  cli_child_finish(&child, NULL, name, error);
    if (probed) {
        char *report = cli_read_text(output);
        probed = report ? read_report(report, name, clip, error) : cli_fail_errno(error, name);
        free(report);
    }
    cli_child_free(&child);
    close(output);
    return probed;
}

static bool format_holds(const cli_clip *clip, const char *const *parts) {
    for (; *parts; parts++)
        if (strstr(clip->pixel_format.text, *parts))
            return true;
    return false;
}

bool cli_clip_is_rgb(const cli_clip *clip) {
    return format_holds(clip, (const char *const[]){"rgb", "bgr", "gbr", "pal8", NULL});
}

bool cli_clip_is_grey(const cli_clip *clip) {
    return format_holds(clip, (const char *const[]){"gray", "ya8", "ya16", "mono", NULL});
}

const cli_raw_format *cli_clip_frame_format(const cli_clip *clip) {
    /* The scale filter makes planar RGB three times as fast as packed. */
    static const char *const names[2][2][2] = {{{"gbrp", "gbrp16le"}, {"gbrap", "gbrap16le"}},
                                               {{"gray", "gray16le"}, {"ya8", "ya16le"}}};
    bool alpha = format_holds(clip, (const char *const[]){"yuva", "ayuv", "rgba", "bgra", "argb",
                                                          "abgr", "gbrap", "ya8", "ya16", NULL});
    /* Only samples of more than a byte have a byte order. */
    bool deep = format_holds(clip, (const char *const[]){"le", "be", NULL});
    return cli_raw_format_find(names[cli_clip_is_grey(clip)][alpha][deep]);
}

const char *cli_clip_scale_matrix(const cli_clip *clip) {
    static const char *const names[] = {"bt709", "bt2020", "smpte240m", "fcc"};
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
        if (strstr(clip->matrix.text, names[i]))
            return names[i];
    /* A clip that does not say goes out and back by the same matrix, and still does not say. */
    return "bt601";
}

const char *cli_clip_scale_range(const cli_clip *clip) {
    bool full = strcmp(clip->range.text, "pc") == 0 || strstr(clip->pixel_format.text, "yuvj") ||
                cli_clip_is_rgb(clip) || cli_clip_is_grey(clip);
    return full ? "pc" : "tv";
}
