/* The list of codecs, and all that a codec needs. */
#ifndef IO_CODEC_H
#define IO_CODEC_H

#include "imageio/decoding.h"
#include "imageio/sink.h"

extern const io_decoder io_jpeg_decoder, io_png_decoder, io_tiff_decoder, io_npy_decoder,
    io_pnm_decoder, io_fits_decoder, io_exr_decoder, io_heif_decoder, io_jxl_decoder,
    io_csv_decoder, io_vips_decoder;

extern const io_encoder io_jpeg_encoder, io_png_encoder, io_tiff_encoder, io_npy_encoder,
    io_pnm_encoder, io_ppm_encoder, io_pgm_encoder, io_pbm_encoder, io_pam_encoder, io_pfm_encoder,
    io_fits_encoder, io_exr_encoder, io_heic_encoder, io_avif_encoder, io_jxl_encoder,
    io_webp_encoder, io_gif_encoder, io_radiance_encoder, io_jpeg2000_encoder, io_bmp_encoder,
    io_vips_encoder, io_csv_encoder;

/* The `recognise` functions of the optional codecs. */
bool io_is_tiff(const uint8_t *head, size_t size);
bool io_is_fits(const uint8_t *head, size_t size);
bool io_is_exr(const uint8_t *head, size_t size);
bool io_is_heif(const uint8_t *head, size_t size);
bool io_is_jxl(const uint8_t *head, size_t size);

/* Refuses a format whose codec was left out of the build, given its name and Debian's package. */
#define io_absent(error, format, package)                                                          \
    io_fail(error, "this build cannot handle %s; install %s, and build sfumato again", format,     \
            package)

#endif
