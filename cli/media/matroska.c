#include "media/matroska.h"

#include <math.h>
#include <string.h>

enum {
    ID_EBML = 0x1A45DFA3,
    ID_DOC_TYPE = 0x4282,
    ID_SEGMENT = 0x18538067,
    ID_INFO = 0x1549A966,
    ID_TIMESTAMP_SCALE = 0x2AD7B1,
    ID_TRACKS = 0x1654AE6B,
    ID_TRACK = 0xAE,
    ID_TRACK_NUMBER = 0xD7,
    ID_TRACK_TYPE = 0x83,
    ID_CODEC = 0x86,
    ID_DEFAULT_DURATION = 0x23E383,
    ID_VIDEO = 0xE0,
    ID_PIXEL_WIDTH = 0xB0,
    ID_PIXEL_HEIGHT = 0xBA,
    ID_FOURCC = 0x2EB524,
    ID_PROJECTION = 0x7670,
    ID_POSE_ROLL = 0x7675,
    ID_CLUSTER = 0x1F43B675,
    ID_TIMESTAMP = 0xE7,
    ID_SIMPLE_BLOCK = 0xA3
};

/* Every size takes eight bytes, the first of which says so. */
static const uint64_t size_mark = (uint64_t)1 << 56, unknown_size = ((uint64_t)1 << 56) - 1;

static void put_integer(cli_matroska *out, uint64_t value, int bytes) {
    while (bytes-- > 0)
        out->bytes[out->size++] = (unsigned char)(value >> 8 * bytes);
}

static void put_head(cli_matroska *out, uint32_t id, uint64_t size) {
    put_integer(out, id, id >> 24 ? 4 : id >> 16 ? 3 : id >> 8 ? 2 : 1);
    put_integer(out, size_mark | size, 8);
}

static void put_number(cli_matroska *out, uint32_t id, uint64_t value) {
    put_head(out, id, 8);
    put_integer(out, value, 8);
}

static void put_bytes(cli_matroska *out, uint32_t id, const void *bytes, size_t size) {
    put_head(out, id, size);
    memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
}

static void put_children(cli_matroska *out, uint32_t id, const cli_matroska *children) {
    put_bytes(out, id, children->bytes, children->size);
}

static cli_matroska describe_video(const sfu_image *shape, int degrees) {
    /* ffmpeg's codes for packed frames, by depth and channels. */
    static const unsigned char codes[2][4][4] = {
        {{'Y', '8', '0', '0'}, {'Y', '2', 0, 8}, {'R', 'G', 'B', 24}, {'R', 'G', 'B', 'A'}},
        {{'Y', '1', 0, 16}, {'Y', '2', 0, 16}, {'R', 'G', 'B', 48}, {'R', 'B', 'A', 64}}};
    cli_matroska video = {0}, projection = {0};
    put_number(&video, ID_PIXEL_WIDTH, (uint64_t)shape->width);
    put_number(&video, ID_PIXEL_HEIGHT, (uint64_t)shape->height);
    put_bytes(&video, ID_FOURCC, codes[shape->type == SFU_U16][shape->channels - 1], 4);
    if (degrees != 0) {
        double roll = degrees;
        uint64_t bits;
        memcpy(&bits, &roll, sizeof bits);
        put_number(&projection, ID_POSE_ROLL, bits);
        put_children(&video, ID_PROJECTION, &projection);
    }
    return video;
}

cli_matroska cli_matroska_header(const sfu_image *shape, cli_ratio rate, int degrees) {
    cli_matroska out = {0}, document = {0}, info = {0}, tracks = {0}, track = {0};
    cli_matroska video = describe_video(shape, degrees);
    put_bytes(&document, ID_DOC_TYPE, "matroska", strlen("matroska"));
    put_number(&info, ID_TIMESTAMP_SCALE, 1); /* times are in nanoseconds */
    put_number(&track, ID_TRACK_NUMBER, 1);
    put_number(&track, ID_TRACK_TYPE, 1);
    put_bytes(&track, ID_CODEC, "V_UNCOMPRESSED", strlen("V_UNCOMPRESSED"));
    put_number(&track, ID_DEFAULT_DURATION,
               (uint64_t)llround(1e9 * rate.denominator / rate.numerator));
    put_children(&track, ID_VIDEO, &video);
    put_children(&tracks, ID_TRACK, &track);

    put_children(&out, ID_EBML, &document);
    put_head(&out, ID_SEGMENT, unknown_size);
    put_children(&out, ID_INFO, &info);
    put_children(&out, ID_TRACKS, &tracks);
    return out;
}

cli_matroska cli_matroska_frame(double seconds, size_t frame_bytes) {
    cli_matroska out = {0}, cluster = {0};
    put_number(&cluster, ID_TIMESTAMP, (uint64_t)llround(seconds * 1e9));
    put_head(&cluster, ID_SIMPLE_BLOCK, 4 + frame_bytes);
    put_integer(&cluster, 0x81000080, 4); /* track 1, at the cluster's time, a key frame */

    put_head(&out, ID_CLUSTER, cluster.size + frame_bytes);
    memcpy(out.bytes + out.size, cluster.bytes, cluster.size);
    out.size += cluster.size;
    return out;
}
