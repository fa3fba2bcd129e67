#include "media/video/pixels.h"

#include <string.h>

static cli_matrix matrix_of(enum AVColorSpace space) {
    switch (space) {
    case AVCOL_SPC_BT709:
        return CLI_BT709;
    case AVCOL_SPC_BT2020_NCL:
    case AVCOL_SPC_BT2020_CL:
        return (cli_matrix){0.2627f, 0.0593f};
    case AVCOL_SPC_SMPTE240M:
        return (cli_matrix){0.212f, 0.087f};
    case AVCOL_SPC_FCC:
        return (cli_matrix){0.30f, 0.11f};
    default: /* A clip that does not say goes out and back by one matrix, and still does not say. */
        return CLI_BT601;
    }
}

static cli_layout layout_of(const AVPixFmtDescriptor *format) {
    bool is_rgb = format->flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL);
    return (cli_layout){.model = is_rgb                      ? CLI_RGB
                                 : format->nb_components < 3 ? CLI_GREY
                                                             : CLI_YUV,
                        .bits = io_min(io_max(format->comp[0].depth, 8), 16),
                        .alpha = SFU_ALPHA_STRAIGHT,
                        .has_alpha = format->flags & AV_PIX_FMT_FLAG_ALPHA,
                        .full_range = strncmp(format->name, "yuvj", 4) == 0,
                        .subsampling = {1 << format->log2_chroma_w, 1 << format->log2_chroma_h}};
}

cli_layout cli_pixels_layout(const AVFrame *picture) {
    const AVPixFmtDescriptor *format = av.av_pix_fmt_desc_get(picture->format);
    cli_layout layout = layout_of(format);
    if (format->flags & AV_PIX_FMT_FLAG_BAYER)
        layout.bits = 16;
    layout.full_range |= picture->color_range == AVCOL_RANGE_JPEG;
    layout.matrix = matrix_of(picture->colorspace);
    enum AVChromaLocation place = picture->chroma_location;
    layout.cosited_x = place == AVCHROMA_LOC_LEFT || place == AVCHROMA_LOC_TOPLEFT ||
                       place == AVCHROMA_LOC_BOTTOMLEFT;
    layout.cosited_y = place == AVCHROMA_LOC_TOPLEFT || place == AVCHROMA_LOC_TOP;
    return layout;
}

bool cli_pixels_can_view(enum AVPixelFormat id) {
    const AVPixFmtDescriptor *format = av.av_pix_fmt_desc_get(id);
    const uint64_t unusual = AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_BITSTREAM |
                             AV_PIX_FMT_FLAG_HWACCEL | AV_PIX_FMT_FLAG_BAYER;
    int depth = format->comp[0].depth;
    bool is_swapped = depth > 8 && !(format->flags & AV_PIX_FMT_FLAG_BE) == IO_BIG_ENDIAN;
    if ((format->flags & (unusual | AV_PIX_FMT_FLAG_FLOAT)) || depth < 8 || depth > 16 ||
        is_swapped || id == AV_PIX_FMT_UYYVYY411)
        return false;
    for (int i = 0; i < format->nb_components; i++)
        if (format->comp[i].depth != depth || format->comp[i].shift != 0)
            return false;
    return true;
}

/* What a format has to spare when it holds the layout, or -1 if it cannot. */
static int waste_of(const AVPixFmtDescriptor *format, const cli_layout *wanted) {
    cli_layout given = layout_of(format);
    if (!cli_pixels_can_view(av.av_pix_fmt_desc_get_id(format)) || given.full_range ||
        given.model != wanted->model || given.has_alpha != wanted->has_alpha ||
        given.bits < wanted->bits)
        return -1;
    if (given.model != CLI_YUV)
        return given.bits - wanted->bits;
    sfu_point has = given.subsampling, needs = wanted->subsampling;
    if (format->comp[2].plane != 2 || has.x > needs.x || has.y > needs.y)
        return -1;
    return given.bits - wanted->bits + 16 * (needs.x - has.x + needs.y - has.y);
}

enum AVPixelFormat cli_pixels_format_for(const cli_layout *layout) {
    const AVPixFmtDescriptor *best = NULL;
    for (const AVPixFmtDescriptor *format = NULL; (format = av.av_pix_fmt_desc_next(format));) {
        int waste = waste_of(format, layout);
        if (waste >= 0 && (!best || waste < waste_of(best, layout)))
            best = format;
    }
    return av.av_pix_fmt_desc_get_id(best);
}

cli_frame cli_pixels_view(const AVFrame *picture) {
    const AVPixFmtDescriptor *format = av.av_pix_fmt_desc_get(picture->format);
    cli_layout layout = cli_pixels_layout(picture);
    cli_frame view = cli_frame_shape(&layout, (sfu_size){picture->width, picture->height});
    for (int i = 0; i < cli_plane_count(&layout); i++) {
        const AVComponentDescriptor *component = &format->comp[i];
        view.planes[i].data = picture->data[component->plane] + component->offset;
        view.planes[i].row_stride = picture->linesize[component->plane];
        view.planes[i].pixel_stride = component->step;
    }
    return view;
}

bool cli_pixels_reserve(AVFrame *picture, sfu_error *error) {
    int result =
        picture->buf[0] ? av.av_frame_make_writable(picture) : av.av_frame_get_buffer(picture, 0);
    return cli_ffmpeg_check(result, "there is no room for a frame", error);
}

bool cli_pixels_repack(struct SwsContext **scaler, const AVFrame *from, AVFrame *to,
                       sfu_error *error) {
    const int flags = SWS_BICUBIC | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP;
    *scaler = sws.sws_getCachedContext(*scaler, from->width, from->height, from->format, to->width,
                                       to->height, to->format, flags, NULL, NULL, NULL);
    if (!*scaler)
        return io_fail(error, "FFmpeg cannot convert %s to %s",
                       av.av_get_pix_fmt_name(from->format), av.av_get_pix_fmt_name(to->format));
    return cli_pixels_reserve(to, error) &&
           cli_ffmpeg_check(sws.sws_scale(*scaler, (const uint8_t *const *)from->data,
                                          from->linesize, 0, from->height, to->data, to->linesize),
                            "a frame cannot be converted", error);
}
