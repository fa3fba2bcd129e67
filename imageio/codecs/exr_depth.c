/* A render's Z channel, as a depth map. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "imageio/codecs/exr.h"

/* 2 for the standard's name, 1 for one such as Blender's "ViewLayer.Depth.Z", and otherwise 0. The
 * Z of a normal or a position is no depth. */
static int rank_name(const char *part, const char *channel) {
    const char *dot = strrchr(channel, '.'), *last = dot ? dot + 1 : channel;
    bool named_depth = strcasestr(dot ? channel : part, "depth");
    if (strcmp(channel, "Z") == 0)
        return 2;
    return (named_depth && strcasecmp(last, "Z") == 0) || strcasecmp(last, "depth") == 0;
}

typedef struct place {
    int part, channel, rank;
} place;

static place find_depth(const io_source *source) {
    place best = {0};
    for (int part = 0; part < source->frame_count; part++) {
        const io_frame *frame = &source->frames[part];
        const exr_layout *layout = exr_layout_of(frame);
        const char *part_name = NULL, *name = (const char *)(layout + 1);
        if (io_exr.exr_get_name(layout->context, part, &part_name) || !part_name)
            part_name = "";
        /* A part with X, Y and Z holds vectors. */
        bool has_x = io_exr_find_name(name, frame->channels, "X") >= 0;
        for (int c = 0; !has_x && c < frame->channels; c++, name += strlen(name) + 1)
            if (rank_name(part_name, name) > best.rank)
                best = (place){part, c, rank_name(part_name, name)};
    }
    return best;
}

bool io_exr_has_depth(const io_source *source) {
    return find_depth(source).rank > 0;
}

/* Renderers store 0, infinity or a huge number where a ray hit nothing. A part may also cover less
 * than the picture does. All of these are infinitely far. */
bool io_exr_read_depth(io_source *source, io_extra extra, sfu_image *image, sfu_depth_kind *kind,
                       sfu_error *error) {
    (void)extra;
    place found = find_depth(source);
    const io_frame *picture = source->frames, *frame = &source->frames[found.part];
    exr_attr_v2i_t to = exr_layout_of(picture)->data_window.min;
    exr_attr_v2i_t from = exr_layout_of(frame)->data_window.min;
    *image = sfu_image_packed(NULL, SFU_F32, picture->width, picture->height, 1);
    *kind = SFU_DEPTH_DISTANCE;
    float *distances = image->data = malloc((size_t)image->row_stride * (size_t)image->height);
    uint8_t *row = malloc(io_row_size(frame));
    bool ok = (distances && row) || io_no_memory(error);
    for (int y = 0; ok && y < picture->height; y++, distances += picture->width) {
        int64_t own_y = (int64_t)y + to.y - from.y;
        bool inside = own_y >= 0 && own_y < frame->height;
        ok = !inside || source->decoder->read_rows(source, found.part, (int)own_y, 1, row, error);
        for (int x = 0; ok && x < picture->width; x++) {
            int64_t own_x = (int64_t)x + to.x - from.x;
            double z = 0;
            if (inside && own_x >= 0 && own_x < frame->width)
                io_samples_load(frame->sample,
                                row + (own_x * frame->channels + found.channel) *
                                          io_samples[frame->sample].size,
                                &z, 1);
            distances[x] = z == 0 ? INFINITY : (float)fabs(z); /* some cameras look along -Z */
        }
    }
    free(row);
    return ok;
}
