/* Stands in for video in a build without FFmpeg. */
#include "media/video/video.h"

static void *refuse(const char *name, sfu_error *error) {
    io_set_error(error,
                 "%s: this sfumato was built without video; install libavformat-dev, "
                 "libavcodec-dev, libswscale-dev and libswresample-dev, and build it again",
                 name);
    return NULL;
}

cli_source *cli_video_source(const char *name, bool for_video_sink, const cli_settings *settings,
                             sfu_error *error) {
    (void)for_video_sink, (void)settings;
    return refuse(io_input_name(name), error);
}

cli_sink *cli_video_sink(const char *name, const char *extension, bool replaces_input,
                         const cli_settings *settings, cli_source *source, sfu_error *error) {
    (void)extension, (void)replaces_input, (void)settings, (void)source;
    return refuse(io_output_name(name), error);
}
