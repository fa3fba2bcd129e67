/* Encodes filtered frames as their clip was encoded, as far as the output's container allows. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "imageio/output.h"
#include "media/containers.h"
#include "media/decoder.h"
#include "media/matroska.h"
#include "media/video.h"

typedef struct encoder {
    cli_sink base;
    const char *name;
    const cli_settings *settings;
    const cli_container *container;
    cli_decoder *decoder;
    io_output *output;
    cli_child child;
    int frames; /* the pipe to the child, or -1 */
    sfu_error notice;
} encoder;

static void add_notice(encoder *self, const char *what, const char *detail) {
    const char *before = self->base.notice ? self->base.notice : self->name;
    io_set_error(&self->notice, "%s%s %s%s", before, self->base.notice ? ";" : ":", what, detail);
    self->base.notice = self->notice.message;
}

/* The anticlockwise turn that the output's header can ask of a player. A mirrored clip, or one in
 * a container with no such field, is stored upright instead. */
static int kept_rotation(const encoder *self) {
    cli_turn turn = self->decoder->clip.turn;
    if (!self->container->has_rotation || (turn.transpose != turn.flip_x) != turn.flip_y)
        return 0;
    return turn.transpose ? (turn.flip_y ? 90 : -90) : turn.flip_x ? 180 : 0;
}

/* The clip, with the colours that the output will have. */
static cli_clip choose_colours(encoder *self, const cli_codec *codec, const sfu_image *shape) {
    cli_clip clip = self->decoder->clip;
    if (cli_clip_is_rgb(&clip) && strcmp(codec->name, clip.codec.text) != 0) {
        clip.pixel_format = (cli_word){"yuv420p"};
        clip.matrix = (cli_word){"bt709"};
        clip.range = (cli_word){"tv"};
    }
    /* These encoders share no colour sample with half a pixel. */
    char *sampling = strstr(clip.pixel_format.text, "42");
    if (sampling && strncmp(codec->name, "h", 1) == 0 &&
        (shape->width % 2 != 0 || shape->height % 2 != 0))
        sampling[1] = sampling[2] = '4';
    if (strcmp(clip.pixel_format.text, self->decoder->clip.pixel_format.text) != 0)
        add_notice(self, "the pixel format became ", clip.pixel_format.text);
    return clip;
}

static void add_tag(cli_child *child, const char *option, const cli_word *value) {
    if (value->text[0])
        cli_child_add(child, "%s %s", option, value->text);
}

static void add_video(encoder *self, const sfu_image *shape) {
    cli_child *child = &self->child;
    const cli_codec *codec = cli_container_codec(self->container, self->decoder->clip.codec.text);
    cli_clip clip = choose_colours(self, codec, shape);

    cli_turn back = kept_rotation(self) ? clip.turn : (cli_turn){0};
    cli_ratio aspect = clip.pixel_aspect;
    if (clip.turn.transpose && !back.transpose && aspect.numerator > 0)
        aspect = (cli_ratio){aspect.denominator, aspect.numerator};
    cli_child_add(child,
                  "-map 0:0 -vf %s%s%sscale=out_color_matrix=%s:out_range=%s:%s,"
                  "setsar=%d/%d:max=65535",
                  back.flip_x ? "hflip," : "", back.flip_y ? "vflip," : "",
                  back.transpose ? "transpose," : "", cli_clip_scale_matrix(&clip),
                  cli_clip_scale_range(&clip), CLI_SCALE_FLAGS, aspect.numerator,
                  aspect.denominator);

    if (strcmp(codec->name, "h264") == 0 && cli_clip_is_rgb(&clip))
        cli_child_add(child, "-c:v libx264rgb -pix_fmt rgb24");
    else
        cli_child_add(child, "-c:v %s -pix_fmt %s", codec->encoder, clip.pixel_format.text);
    if (codec->takes_crf)
        cli_child_add(child, "-crf %d", (int)self->settings->crf.value);
    /* Apple's players take HEVC under this tag only. */
    if (strcmp(codec->name, "hevc") == 0 && self->container->has_rotation)
        cli_child_add(child, "-tag:v hvc1");

    add_tag(child, "-color_range", &clip.range);
    add_tag(child, "-color_primaries", &clip.primaries);
    add_tag(child, "-chroma_sample_location", &clip.chroma_location);
    /* ffprobe and ffmpeg have different names for these. */
    if (strncmp(clip.transfer.text, "bt470", 5) == 0)
        clip.transfer =
            clip.transfer.text[5] == 'm' ? (cli_word){"gamma22"} : (cli_word){"gamma28"};
    add_tag(child, "-color_trc", &clip.transfer);
    add_tag(child, "-colorspace", cli_clip_is_rgb(&clip) ? &(cli_word){"rgb"} : &clip.matrix);

    cli_ratio tick = self->container->has_fixed_rate
                         ? (cli_ratio){clip.rate.denominator, clip.rate.numerator}
                         : clip.time_base;
    cli_child_add(child, "-fps_mode:v passthrough -enc_time_base:v %d/%d", tick.numerator,
                  tick.denominator);
}

static void add_other_tracks(encoder *self) {
    const cli_clip *clip = &self->decoder->clip;
    const cli_container *container = self->container;
    cli_child *child = &self->child;
    if (clip->sound_count > 0 && !container->sound_encoder) {
        add_notice(self, "the sound was left out", "");
    } else if (clip->sound_count > 0) {
        cli_child_add(child, "-map 1:a -c:a copy");
        bool told = false;
        for (int i = 0; i < clip->sound_count; i++) {
            if (cli_list_has(container->sound, clip->sound[i].text))
                continue;
            cli_child_add(child, "-c:a:%d %s", i, container->sound_encoder);
            if (!told)
                add_notice(self, "the sound was encoded anew, with ", container->sound_encoder);
            told = true;
        }
    }

    int kept = 0;
    for (int i = 0; i < clip->subtitle_count; i++) {
        if (cli_list_has(container->subtitles, clip->subtitles[i].text)) {
            cli_child_add(child, "-map 1:s:%d", i);
            kept++;
        }
    }
    if (kept < clip->subtitle_count)
        add_notice(self, "subtitles that it cannot hold were left out", "");
    int metadata = self->settings->strip ? -1 : 1;
    cli_child_add(child, "-c:s copy -map_metadata %d -map_chapters %d", metadata, metadata);
}

static bool start(encoder *self, const sfu_image *shape, sfu_error *error) {
    cli_child *child = &self->child;
    int output = io_output_descriptor(self->output), ends[2];
    cli_child_add(child, "ffmpeg -nostdin -v level+warning -y -copyts -noautorotate "
                         "-protocol_whitelist pipe -f matroska -i pipe:0");
    cli_decoder_add_input(self->decoder, child);
    add_video(self, shape);
    add_other_tracks(self);
    cli_child_add(child, "-f %s file:/dev/fd/%d", self->container->muxer, output);
    cli_child_share(child, output);

    if (!cli_pipe_open(ends, self->name, error))
        return false;
    self->frames = ends[1];
    bool started = cli_child_start(child, ends[0], -1, self->name, error);
    close(ends[0]);
    return started;
}

static bool finish(encoder *self, sfu_error *error) {
    /* ffmpeg logs these when the disk fills at the very end, and still reports success. */
    static const char *const symptoms[] = {"Error writing", "Error closing", NULL};
    close(self->frames);
    self->frames = -1;
    return cli_child_finish(&self->child, symptoms, self->name, error);
}

static bool send_bytes(encoder *self, const void *data, size_t size, sfu_error *error) {
    if (io_write_fully(self->frames, data, size))
        return true;
    return finish(self, error) && io_fail(error, "%s: ffmpeg stopped early", self->name);
}

static bool begin_frame(cli_sink *base, const sfu_image *shape, sfu_error *error) {
    encoder *self = (encoder *)base;
    if (self->frames < 0) {
        cli_matroska header =
            cli_matroska_header(shape, self->decoder->clip.rate, kept_rotation(self));
        if (!start(self, shape, error) || !send_bytes(self, header.bytes, header.size, error))
            return false;
    }
    cli_matroska head = cli_matroska_frame(cli_decoder_next_time(self->decoder),
                                           cli_row_bytes(shape) * (size_t)shape->height);
    return send_bytes(self, head.bytes, head.size, error);
}

static bool write_rows(cli_sink *base, const sfu_image *rows, sfu_error *error) {
    return send_bytes((encoder *)base, rows->data, cli_row_bytes(rows) * (size_t)rows->height,
                      error);
}

static bool commit(cli_sink *base, sfu_error *error) {
    encoder *self = (encoder *)base;
    if (!finish(self, error))
        return false;
    const char *said = self->child.said;
    if (said && strstr(said, "Incompatible pixel format"))
        add_notice(self, "the pixel format was changed, since the encoder lacks ",
                   self->decoder->clip.pixel_format.text);
    return io_output_commit(self->output, error);
}

static void close_encoder(cli_sink *base) {
    encoder *self = (encoder *)base;
    cli_child_free(&self->child);
    if (self->frames >= 0)
        close(self->frames);
    io_output_close(self->output);
    free(self);
}

cli_sink *cli_video_sink(const char *name, const char *extension, const cli_settings *settings,
                         cli_source *source, sfu_error *error) {
    io_output *output = io_output_open(name, NULL, error);
    encoder *self = output ? cli_allocate(sizeof *self, error) : NULL;
    if (!self) {
        io_output_close(output);
        return NULL;
    }
    *self = (encoder){.base = {.begin_frame = begin_frame,
                               .write = write_rows,
                               .commit = commit,
                               .close = close_encoder},
                      .name = io_output_name(name),
                      .settings = settings,
                      .container = cli_container_find(extension),
                      .decoder = (cli_decoder *)source,
                      .output = output,
                      .frames = -1};
    return &self->base;
}
