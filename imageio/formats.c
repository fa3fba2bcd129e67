#include "imageio/formats.h"

#include <string.h>
#include <strings.h>

#include "imageio/codec.h"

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

static bool is_among(const char *extension, const char *const *extensions) {
    while (*extensions && strcasecmp(*extensions, extension) != 0)
        extensions++;
    return *extensions;
}

const io_decoder *io_find_decoder(const uint8_t *head, size_t size) {
    for (size_t i = 0; decoders[i]; i++)
        if (decoders[i]->recognise(head, size))
            return decoders[i];
    return &io_vips_decoder;
}

const io_encoder *io_find_encoder(const char *extension) {
    for (size_t i = 0; encoders[i]; i++)
        if (is_among(extension, encoders[i]->extensions))
            return encoders[i];
    return NULL;
}

const char *io_extension(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && !strchr(dot, '/') ? dot + 1 : "";
}

size_t io_stem_length(const char *name) {
    const char *last = io_extension(name), *inner = NULL;
    if (last[0] == '\0')
        return strlen(name);
    size_t length = (size_t)(last - 1 - name);
    if (strcasecmp(last, "gz") == 0 || strcasecmp(last, "fz") == 0)
        inner = memrchr(name, '.', length);
    return inner && inner != name ? (size_t)(inner - name) : length;
}

bool io_names_table(const char *name) {
    return is_among(io_extension(name), (const char *const[]){"csv", "tsv", "txt", NULL});
}

bool io_names_picture(const char *name) {
    const char *extension = io_extension(name);
    /* A CSV or text file in a folder of pictures usually lists them, so it is not taken for one. */
    return (io_can_write(extension) && !io_names_table(name)) ||
           is_among(extension, (const char *const[]){"fz", "svs", "psd", "mpo", NULL}) ||
           is_among(name + io_stem_length(name),
                    (const char *const[]){".fits.gz", ".fit.gz", ".fts.gz", ".npy.gz", NULL});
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
