#include "imageio/decoding.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "imageio/bounds.h"
#include "imageio/metadata.h"
#include "imageio/seekable.h"

bool io_open_file(io_source *file, const char *name, sfu_error *error) {
    file->descriptor = io_open_seekable(name, error);
    if (file->descriptor < 0)
        return false;
    struct stat status = {0};
    fstat(file->descriptor, &status);
    file->has_path = strcmp(name, "-") != 0;
    file->size = (uint64_t)status.st_size;
    return true;
}

bool io_count_last_metadata(io_source *source, sfu_error *error) {
    return source->frame_count == 0 ||
           io_count_metadata(
               source, io_metadata_size(&source->frames[source->frame_count - 1].metadata), error);
}

io_frame *io_add_frame(io_source *source, uint64_t width, uint64_t height, uint64_t channels,
                       io_sample sample, sfu_error *error) {
    if (!io_check_size(source, width, height, channels, error) ||
        !io_check_frame_count(source, error) || !io_count_last_metadata(source, error))
        return NULL;
    size_t count = (size_t)source->frame_count;
    if ((count & (count - 1)) == 0) {
        io_frame *grown = realloc(source->frames, (count ? 2 * count : 1) * sizeof *grown);
        if (!grown) {
            (void)io_no_memory(error);
            return NULL;
        }
        source->frames = grown;
    }
    io_frame *frame = &source->frames[source->frame_count++];
    *frame = (io_frame){
        .width = (int)width, .height = (int)height, .channels = (int)channels, .sample = sample};
    return frame;
}

bool io_read_source(const io_source *source, io_blob *bytes, sfu_error *error) {
    bytes->data = source->size < SIZE_MAX ? malloc(source->size + 1) : NULL;
    if (!bytes->data)
        return io_no_memory(error);
    bytes->size = source->size;
    bytes->data[bytes->size] = 0;
    return io_read_at(source->descriptor, 0, bytes->data, bytes->size, error);
}

bool io_keeps_topic(const io_source *source, io_metadata *metadata, unsigned topic) {
    metadata->left_out |= topic & source->drop_topics;
    return topic & ~source->drop_topics;
}
