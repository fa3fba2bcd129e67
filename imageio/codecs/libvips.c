#include "imageio/codecs/libvips.h"

#include <string.h>

struct io_vips io_vips;

static void stay_quiet(const gchar *domain, GLogLevelFlags level, const gchar *message,
                       gpointer user) {
    (void)domain, (void)level, (void)message, (void)user;
}

static bool start(void) {
    io_vips.g_log_set_handler("VIPS", G_LOG_LEVEL_WARNING, stay_quiet, NULL);
    if (io_vips.vips_init("sfumato") != 0)
        return false;
    /* The cache goes by file names, and here those are descriptors, which are used again. */
    io_vips.vips_cache_set_max(0);
    return true;
}

bool io_vips_open(sfu_error *error) {
    static const char *const names[] = {IO_VIPS_FUNCTIONS(IO_NAME) NULL};
    static io_library library = {IO_VIPS_PATH, names, &io_vips, start, false};
    return io_library_open(&library, error);
}

bool io_vips_fail(const char *what, sfu_error *error) {
    char *lines = io_vips.vips_error_buffer_copy();
    /* The system's reason, such as a full disk, has a later line. */
    const char *reason = strstr(lines, " error: ");
    int first = (int)strcspn(lines, "\n");
    reason = reason && reason > lines + first ? reason + strlen(" error") : "";
    io_set_error(error, "%s: %.*s%.*s", what, first, lines, (int)strcspn(reason, "\n"), reason);
    io_vips.g_free(lines);
    return false;
}

VipsBandFormat io_vips_format(io_sample sample) {
    static const VipsBandFormat formats[IO_SAMPLE_COUNT] = {
        [IO_U8] = VIPS_FORMAT_UCHAR,   [IO_U16] = VIPS_FORMAT_USHORT,
        [IO_U32] = VIPS_FORMAT_UINT,   [IO_U64] = VIPS_FORMAT_NOTSET,
        [IO_I8] = VIPS_FORMAT_CHAR,    [IO_I16] = VIPS_FORMAT_SHORT,
        [IO_I32] = VIPS_FORMAT_INT,    [IO_I64] = VIPS_FORMAT_NOTSET,
        [IO_F16] = VIPS_FORMAT_NOTSET, [IO_F32] = VIPS_FORMAT_FLOAT,
        [IO_F64] = VIPS_FORMAT_DOUBLE, [IO_BOOL] = VIPS_FORMAT_NOTSET};
    return formats[sample];
}
