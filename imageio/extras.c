#include "imageio/extras.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "imageio/codec.h"
#include "imageio/load.h"

unsigned io_extra_of_type(const char *type) {
    static const struct {
        const char *word;
        unsigned extra;
    } words[] = {{"auxid:1", 0},
                 {"alpha", 0},
                 {"thumbnail", 0},
                 {"auxid:2", IO_EXTRA_DEPTH},
                 {"depth", IO_EXTRA_DEPTH},
                 {"disparity", IO_EXTRA_DEPTH},
                 {"gainmap", IO_EXTRA_GAIN_MAP},
                 {"matte", IO_EXTRA_MATTE}};
    for (size_t i = 0; i < IO_COUNT(words); i++)
        if (strcasestr(type, words[i].word))
            return words[i].extra;
    return IO_EXTRA_OTHER;
}

bool io_is_portrait_matte(const char *type) {
    return strcasestr(type, "portraiteffectsmatte");
}

bool io_is_jpeg_or_png(const uint8_t *head, size_t size) {
    return io_jpeg_decoder.recognise(head, size) || io_png_decoder.recognise(head, size);
}

bool io_load_embedded(const io_source *photo, io_blob file, io_extra extra, sfu_image *image,
                      sfu_error *error) {
    const char *name = extra == IO_EXTRA_DEPTH   ? "its depth map"
                       : extra == IO_EXTRA_MATTE ? "its matte"
                                                 : "its gain map";
    if (!io_is_jpeg_or_png(file.data, file.size))
        return io_fail(error, "%s is neither JPEG nor PNG", name);
    io_source inner = {.descriptor = memfd_create("embedded", MFD_CLOEXEC), .size = file.size};
    if (inner.descriptor < 0)
        return io_fail(error, "%s: %s", name, strerror(errno));
    if (!io_write_at(inner.descriptor, 0, file.data, file.size, error)) {
        close(inner.descriptor);
        return false;
    }
    io_read_options options = {.max_pixels = photo->max_pixels,
                               .max_pixels_given = photo->max_pixels_given,
                               .orientation = io_max(photo->frames->orientation, 1)};
    inner.decoded_whole = true; /* for its limits, since it is loaded whole */
    return io_load_whole(io_reader_adopt(name, &inner, &options, error), extra != IO_EXTRA_GAIN_MAP,
                         image, error);
}

bool io_scale_distances(sfu_image *image, double near, double far, sfu_error *error) {
    size_t count = (size_t)image->width * (size_t)image->height;
    io_sample sample = io_sample_of(image->type);
    float *distances = malloc(count * sizeof *distances);
    if (!distances)
        return io_no_memory(error);
    io_samples_cast(sample, image->data, IO_F32, distances, count);
    for (size_t i = 0; i < count; i++)
        distances[i] = (float)(near + (far - near) * distances[i] / io_samples[sample].white);
    free(image->data);
    *image = sfu_image_packed(distances, SFU_F32, image->width, image->height, 1);
    return true;
}
