#include "media/raw_yuv.h"

#include <string.h>

#include "media/frame_convert.h"

static const char plane_letters[] = "YUVA";

static cli_layout layout_of(const cli_raw_format *format) {
    return (cli_layout){.model = CLI_YUV,
                        .bits = format->yuv.bits,
                        .alpha = SFU_ALPHA_STRAIGHT,
                        .has_alpha = strchr(format->samples, 'A'),
                        .full_range = format->yuv.full_range,
                        .matrix = CLI_BT601,
                        .subsampling = format->yuv.subsampling};
}

static int plane_of(char letter) {
    return (int)(strchr(plane_letters, letter) - plane_letters);
}

/* Lays the view's planes over `bytes`, unless that is NULL, and gives the size of them all. */
static size_t lay_out(const cli_raw_format *format, char *bytes, cli_frame *view) {
    int64_t size = 0, sample = (int64_t)sfu_type_size(format->type);
    for (const char *group = format->samples; *group; group += strspn(group, " ")) {
        /* The letters of a group repeat along each row, as often as its chroma, if it has any. */
        int length = (int)strcspn(group, " ");
        sfu_image repeats = view->planes[plane_of(group[length > 1 && group[0] == 'Y'])];
        int64_t row_bytes = repeats.width * (length * sample);
        for (int i = length - 1; bytes && i >= 0; i--) {
            sfu_image *plane = &view->planes[plane_of(group[i])];
            bool occurs_twice = length > 1 && group[i] == 'Y';
            plane->data = bytes + size + i * sample;
            plane->pixel_stride = length * sample / (occurs_twice ? 2 : 1);
            plane->row_stride = row_bytes;
        }
        size += row_bytes * repeats.height;
        group += length;
    }
    return (size_t)size;
}

size_t cli_raw_yuv_bytes(const cli_raw_format *format, sfu_size size) {
    cli_layout layout = layout_of(format);
    cli_frame view = cli_frame_shape(&layout, size);
    return lay_out(format, NULL, &view);
}

bool cli_raw_yuv_unpack(const cli_raw_format *format, sfu_size size, char *bytes, cli_frame *frame,
                        sfu_error *error) {
    cli_layout layout = layout_of(format);
    cli_frame view = cli_frame_shape(&layout, size);
    size_t count = lay_out(format, bytes, &view) / sizeof(uint16_t);
    uint16_t *words = (uint16_t *)bytes;
    for (size_t i = 0; format->yuv.shift && i < count; i++)
        words[i] >>= format->yuv.shift;
    return cli_frame_reserve(frame, &layout, size, error) &&
           cli_frame_convert(&view, frame, (cli_conversion){0}, error);
}

bool cli_raw_yuv_pack(const cli_raw_format *format, const cli_frame *frame, char *bytes,
                      sfu_error *error) {
    cli_layout layout = layout_of(format);
    cli_frame view = cli_frame_shape(&layout, frame->size);
    size_t size = lay_out(format, bytes, &view);
    /* In rows of an odd width, the packed formats have one luma sample to spare. */
    if (frame->size.width % 2 != 0)
        memset(bytes, 0, size);
    if (!cli_frame_convert(frame, &view, (cli_conversion){.interpolates = true}, error))
        return false;
    uint16_t *words = (uint16_t *)bytes;
    for (size_t i = 0; format->yuv.shift && i < size / sizeof *words; i++)
        words[i] = (uint16_t)(words[i] << format->yuv.shift);
    return true;
}
