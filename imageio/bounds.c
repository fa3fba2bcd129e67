#include "imageio/bounds.h"

#include <inttypes.h>

enum { MOST_CHANNELS = 65535, METADATA_MB = 64, UNZIPPED_MB = 256, UNZIPPED_RATIO = 200 };

/* Each frame takes a few hundred bytes of memory, however small it is. */
enum { FRAMES_OF_ANY_FILE = 100000, BYTES_A_FRAME = 100, MOST_FRAMES = 1 << 20 };

/* The largest photos, from cameras that shift their sensor, have 400 million pixels. */
static const double most_pixels_decoded_whole = 5e8;

/* A frame of an animation can take a few bytes, and still be as large as the whole canvas. */
static const double animation_pixels = 1e8, animation_pixels_a_byte = 1e4;

bool io_check_size(io_source *source, uint64_t width, uint64_t height, uint64_t channels,
                   sfu_error *error) {
    if (width == 0 || height == 0 || channels == 0)
        return io_fail(error, "the picture is empty");
    source->too_large = true;
    if (source->max_pixels > 0 && (double)width * (double)height > source->max_pixels)
        return io_fail(error, "%" PRIu64 "x%" PRIu64 " is more than --max-pixels allows (%.0f)",
                       width, height, source->max_pixels);
    if (width > SFU_MAX_SIDE || height > SFU_MAX_SIDE)
        return io_fail(error, "%" PRIu64 "x%" PRIu64 " is past the limit of %d pixels a side",
                       width, height, SFU_MAX_SIDE);
    if (channels > MOST_CHANNELS)
        return io_fail(error, "%" PRIu64 " channels are past the limit of %d", channels,
                       MOST_CHANNELS);
    if ((double)width * (double)height * (double)channels * sizeof(double) > (double)PTRDIFF_MAX)
        return io_fail(error, "the picture is too large for this machine's addresses");
    source->too_large = false;
    return true;
}

bool io_check_frame_count(const io_source *source, sfu_error *error) {
    uint64_t allowed = FRAMES_OF_ANY_FILE + source->stored_size / BYTES_A_FRAME;
    int limit = allowed < MOST_FRAMES ? (int)allowed : MOST_FRAMES;
    return source->frame_count < limit ||
           io_fail(error, "its frames are past the limit of %d for a file of this size", limit);
}

bool io_count_metadata(io_source *source, uint64_t size, sfu_error *error) {
    source->metadata_bytes += size;
    return source->metadata_bytes <= source->size + METADATA_MB * UINT64_C(1000000) ||
           io_fail(error, "its text and metadata unpack to more than the limit of %d MB",
                   METADATA_MB);
}

bool io_check_frames(const io_source *source, sfu_error *error) {
    double total = 0;
    for (int i = 0; i < source->frame_count; i++) {
        const io_frame *frame = &source->frames[i];
        double pixels = (double)frame->width * frame->height;
        if (source->decoded_whole && !source->max_pixels_given &&
            pixels > most_pixels_decoded_whole)
            return io_fail(error,
                           "%dx%d is past the limit of %.0f pixels for a picture that is decoded "
                           "whole; --max-pixels sets another",
                           frame->width, frame->height, most_pixels_decoded_whole);
        total += pixels;
    }
    if (source->frame_count == 1 || !(source->animated || source->decoded_whole))
        return true;
    double limit = animation_pixels + animation_pixels_a_byte * (double)source->size;
    if (source->max_pixels_given ? source->max_pixels > limit : source->max_pixels < limit)
        limit = source->max_pixels > 0 ? source->max_pixels : limit;
    return total <= limit ||
           io_fail(error,
                   "its %d frames have %.0f pixels in all, past the limit of %.0f for a file of "
                   "this size; a larger --max-pixels allows them",
                   source->frame_count, total, limit);
}

bool io_check_unzipped(uint64_t packed, uint64_t unpacked, sfu_error *error) {
    return unpacked <= UNZIPPED_MB * UINT64_C(1000000) + UNZIPPED_RATIO * packed ||
           io_fail(error,
                   "it unzips to more than the limit of %d MB plus %d times its size; if that is "
                   "right, run gunzip on it first",
                   UNZIPPED_MB, UNZIPPED_RATIO);
}
