/* Takes the place of each codec that the build left out, so that its files are refused by name. */
#include "imageio/codec.h"

#define ABSENT_DECODER(codec, format, package)                                                     \
    static bool refuse_##codec(io_source *source, sfu_error *error) {                              \
        (void)source;                                                                              \
        return io_absent(error, format, package);                                                  \
    }                                                                                              \
    const io_decoder io_##codec##_decoder = {                                                      \
        .state_size = 1, .recognise = io_is_##codec, .open = refuse_##codec}

#define ABSENT_ENCODER(codec, format, package, ...)                                                \
    const io_encoder io_##codec##_encoder = {                                                      \
        .name = (format), .extensions = {__VA_ARGS__}, .absent = (package)}

#ifndef IO_WITH_TIFF
ABSENT_DECODER(tiff, "TIFF", "libtiff-dev");
ABSENT_ENCODER(tiff, "TIFF", "libtiff-dev", "tif", "tiff", "btf", "tf8");
#endif

#ifndef IO_WITH_HEIF
ABSENT_DECODER(heif, "HEIC or AVIF", "libheif-dev");
ABSENT_ENCODER(heic, "HEIC", "libheif-dev", "heic", "heif", "hif");
ABSENT_ENCODER(avif, "AVIF", "libheif-dev", "avif");
#endif

#ifndef IO_WITH_JXL
ABSENT_DECODER(jxl, "JPEG XL", "libjxl-dev");
ABSENT_ENCODER(jxl, "JPEG XL", "libjxl-dev", "jxl");
#endif

#ifndef IO_WITH_EXR
ABSENT_DECODER(exr, "EXR", "libopenexr-dev");
ABSENT_ENCODER(exr, "EXR", "libopenexr-dev", "exr");
#endif

#ifndef IO_WITH_FITS
ABSENT_DECODER(fits, "FITS", "libcfitsio-dev");
ABSENT_ENCODER(fits, "FITS", "libcfitsio-dev", "fits", "fit", "fts");
#endif

#ifndef IO_WITH_VIPS
/* NULL for any other file, which libvips might or might not have read. */
static const char *name_format(const uint8_t *head, size_t size) {
    if (IO_STARTS(head, size, "RIFF") && size > 8 && IO_STARTS(head + 8, size - 8, "WEBP"))
        return "WebP";
    if (IO_STARTS(head, size, "GIF8"))
        return "GIF";
    if (IO_STARTS(head, size, "#?R"))
        return "Radiance HDR";
    if (IO_STARTS(head, size, "\0\0\0\x0cjP  ") || IO_STARTS(head, size, "\xff\x4f\xff\x51"))
        return "JPEG 2000";
    if (IO_STARTS(head, size, "BM"))
        return "BMP";
    return io_is_tiff(head, size) ? "this kind of TIFF" : NULL;
}

static bool refuse_vips(io_source *source, sfu_error *error) {
    uint8_t head[12];
    size_t size = source->size < sizeof head ? (size_t)source->size : sizeof head;
    if (!io_read_at(source->descriptor, 0, head, size, error))
        return false;
    const char *format = name_format(head, size);
    return format ? io_absent(error, format, "libvips-dev")
                  : io_fail(error, "it is not a picture in any format of this build; for more "
                                   "formats, install libvips-dev and build sfumato again");
}

const io_decoder io_vips_decoder = {.state_size = 1, .open = refuse_vips};
ABSENT_ENCODER(webp, "WebP", "libvips-dev", "webp");
ABSENT_ENCODER(gif, "GIF", "libvips-dev", "gif");
ABSENT_ENCODER(radiance, "Radiance HDR", "libvips-dev", "hdr");
ABSENT_ENCODER(jpeg2000, "JPEG 2000", "libvips-dev", "jp2");
ABSENT_ENCODER(bmp, "BMP", "libvips-dev", "bmp");
ABSENT_ENCODER(vips, "libvips's own format", "libvips-dev", "v", "vips");
#endif
