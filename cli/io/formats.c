#include "io/formats.h"

#include <string.h>
#include <strings.h>

#include "io/codec.h"

static const io_decoder *const decoders[] = {
    &io_jpeg_decoder, &io_png_decoder, &io_tiff_decoder, &io_npy_decoder, &io_pnm_decoder,
    &io_fits_decoder, &io_exr_decoder, &io_heif_decoder, &io_jxl_decoder, NULL};

static const io_encoder *const encoders[] = {&io_jpeg_encoder,
                                             &io_png_encoder,
                                             &io_tiff_encoder,
                                             &io_npy_encoder,
                                             &io_webp_encoder,
                                             &io_heic_encoder,
                                             &io_avif_encoder,
                                             &io_jxl_encoder,
                                             &io_gif_encoder,
                                             &io_exr_encoder,
                                             &io_radiance_encoder,
                                             &io_fits_encoder,
                                             &io_jpeg2000_encoder,
                                             &io_bmp_encoder,
                                             &io_pnm_encoder,
                                             &io_ppm_encoder,
                                             &io_pgm_encoder,
                                             &io_pbm_encoder,
                                             &io_pam_encoder,
                                             &io_pfm_encoder,
                                             &io_vips_encoder,
                                             &io_csv_encoder,
                                             NULL};

const io_decoder *io_find_decoder(const uint8_t *head, size_t size) {
    for (size_t i = 0; decoders[i]; i++)
        if (decoders[i]->recognise(head, size))
            return decoders[i];
    return &io_vips_decoder;
}

const io_encoder *io_find_encoder(const char *extension) {
    for (size_t i = 0; encoders[i]; i++)
        for (const char *const *known = encoders[i]->extensions; *known; known++)
            if (strcasecmp(*known, extension) == 0)
                return encoders[i];
    return NULL;
}

const char *io_extension(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && !strchr(dot, '/') ? dot + 1 : "";
}

bool io_can_read(const char *extension) {
    static const char *const read_only[] = {"fz", "svs", "psd", "mpo"};
    for (size_t i = 0; i < IO_COUNT(read_only); i++)
        if (strcasecmp(read_only[i], extension) == 0)
            return true;
    /* A table in a folder of pictures is a list of them more often than it is one. */
    return io_can_write(extension) && strcasecmp(extension, "csv") != 0;
}

bool io_can_write(const char *extension) {
    return io_find_encoder(extension) != NULL;
}

const char *io_writable_at(int index) {
    for (int i = 0; encoders[i]; i++)
        if (i == index)
            return encoders[i]->extensions[0];
    return NULL;
}
