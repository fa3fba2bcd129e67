#include "media/decoder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "media/video.h"

void cli_decoder_add_input(const cli_decoder *decoder, cli_child *child) {
    /* Given exactly the start of an MPEG stream, ffmpeg moves it to that of the tracks in use,
     * which would part the picture from the sound. */
    const double microsecond = 1e-6;
    cli_child_add(child, "-itsoffset %.6f", microsecond - decoder->clip.start);
    cli_child_add_input(child, decoder->file);
}

double cli_decoder_next_time(cli_decoder *decoder) {
    const cli_clip *clip = &decoder->clip;
    double tick = (double)clip->time_base.numerator / clip->time_base.denominator;

    /* The lines are "frame:0 pts:512 pts_time:0.04", with others between them. */
    char line[256], *number = NULL, *end = NULL;
    while (!number && fgets(line, sizeof line, decoder->times))
        if (strncmp(line, "frame:", 6) == 0)
            number = strstr(line, " pts:");
    long long time = number ? strtoll(number + 5, &end, 10) : 0;
    if (decoder->last_time >= 0 && (!number || end == number + 5))
        time = decoder->last_time + llround(clip->rate.denominator / (clip->rate.numerator * tick));
    decoder->last_time = time > decoder->last_time ? time : decoder->last_time + 1;
    return (double)decoder->last_time * tick;
}

static bool finish(cli_decoder *decoder, sfu_error *error) {
    /* ffmpeg logs these of a file that was cut short, and still reports success. */
    static const char *const symptoms[] = {"ended prematurely", "partial file", NULL};
    return cli_child_finish(&decoder->child, symptoms, decoder->reader.base.name, error);
}

static bool next_frame(cli_source *base, sfu_image *shape, sfu_error *error) {
    cli_decoder *decoder = (cli_decoder *)base;
    if (!cli_raw_reader_next(base, shape, error))
        return false;
    if (shape->height > 0)
        return true;
    return finish(decoder, error) &&
           (decoder->reader.frame > 1 || io_fail(error, "%s: holds no frame", base->name));
}

static void close_decoder(cli_source *base) {
    cli_decoder *decoder = (cli_decoder *)base;
    cli_child_free(&decoder->child);
    if (decoder->times)
        fclose(decoder->times);
    if (decoder->file >= 0)
        close(decoder->file);
    cli_raw_reader_free(&decoder->reader);
    free(decoder);
}

static void add_arguments(cli_decoder *decoder, int times) {
    const cli_clip *clip = &decoder->clip;
    cli_child *child = &decoder->child;
    char timing[200] = "";
    if (times >= 0) {
        /* The filter prints only frames that have some metadata. */
        snprintf(timing, sizeof timing,
                 "settb=%d/%d,metadata=delete,metadata=add:key=k:value=1,"
                 "metadata=print:direct=1:file=pipe\\\\:%d,",
                 clip->time_base.numerator, clip->time_base.denominator, times);
        cli_child_share(child, times);
    }
    cli_child_add(child, "ffmpeg -nostdin -v level+error -xerror -copyts -noautorotate");
    cli_decoder_add_input(decoder, child);
    cli_child_add(child,
                  "-map 0:%d -vf %sscale=%d:%d:in_color_matrix=%s:in_range=%s:%s,"
                  "format=%s%s%s%s",
                  clip->stream, timing, clip->size.width, clip->size.height,
                  cli_clip_scale_matrix(clip), cli_clip_scale_range(clip), CLI_SCALE_FLAGS,
                  decoder->reader.store.format->name, clip->turn.transpose ? ",transpose" : "",
                  clip->turn.flip_x ? ",hflip" : "", clip->turn.flip_y ? ",vflip" : "");
    /* Frames that are numbered afresh can neither clash nor be dropped on their way out. */
    cli_child_add(child, "-fps_mode passthrough -c:v rawvideo -bsf:v setts=ts=N -flush_packets 1 "
                         "-f rawvideo pipe:1");
}

static bool start(cli_decoder *decoder, bool timed, sfu_error *error) {
    const char *name = decoder->reader.base.name;
    int frames[2], times[2] = {-1, -1};
    if (!cli_pipe_open(frames, name, error))
        return false;
    decoder->reader.descriptor = frames[0];
    bool started = !timed || cli_pipe_open(times, name, error);
    if (started && timed && !(decoder->times = fdopen(times[0], "r"))) {
        started = cli_fail_errno(error, name);
        close(times[0]);
    }
    add_arguments(decoder, times[1]);
    started = started && cli_child_start(&decoder->child, -1, frames[1], name, error);
    close(frames[1]);
    if (times[1] >= 0)
        close(times[1]);
    return started;
}

static bool open_decoder(cli_decoder *decoder, const char *name, bool timed,
                         const cli_settings *settings, sfu_context *context, sfu_error *error) {
    cli_clip *clip = &decoder->clip;
    decoder->file = io_open_seekable(name, error); /* the clip is read three times */
    if (decoder->file < 0)
        return io_fail(error, "%s: %s", io_input_name(name), error->message);
    if (!cli_clip_probe(decoder->file, io_input_name(name), clip, error))
        return false;
    cli_raw_frames frames = {clip->size, cli_clip_frame_format(clip)};
    if (clip->turn.transpose)
        frames.size = (sfu_size){clip->size.height, clip->size.width};
    if (!cli_raw_reader_init(&decoder->reader, name, frames, settings, context, error))
        return false;
    decoder->reader.base.next_frame = next_frame;
    decoder->reader.base.close = close_decoder;
    decoder->reader.base.frames = clip->frames;
    return start(decoder, timed, error);
}

cli_source *cli_video_source(const char *name, bool timed, const cli_settings *settings,
                             sfu_context *context, sfu_error *error) {
    cli_decoder *decoder = cli_allocate(sizeof *decoder, error);
    if (!decoder)
        return NULL;
    decoder->reader.descriptor = -1;
    decoder->last_time = -1;
    if (open_decoder(decoder, name, timed, settings, context, error))
        return &decoder->reader.base;
    close_decoder(&decoder->reader.base);
    return NULL;
}
