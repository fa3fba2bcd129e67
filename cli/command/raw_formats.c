#include "command/raw_formats.h"

#include <string.h>

static const cli_raw_format formats[] = {
    {"gray", SFU_U8, .samples = "y"},
    {"ya8", SFU_U8, .samples = "ya"},
    {"rgb24", SFU_U8, .samples = "rgb"},
    {"bgr24", SFU_U8, .samples = "bgr"},
    {"rgb0", SFU_U8, .samples = "rgb0"},
    {"bgr0", SFU_U8, .samples = "bgr0"},
    {"0rgb", SFU_U8, .samples = "0rgb"},
    {"0bgr", SFU_U8, .samples = "0bgr"},
    {"rgba", SFU_U8, .samples = "rgba"},
    {"bgra", SFU_U8, .samples = "bgra"},
    {"argb", SFU_U8, .samples = "argb"},
    {"abgr", SFU_U8, .samples = "abgr"},
    {"gbrp", SFU_U8, .samples = "gbr", .planar = true},
    {"gbrap", SFU_U8, .samples = "gbra", .planar = true},
    {"gray16le", SFU_U16, .samples = "y"},
    {"ya16le", SFU_U16, .samples = "ya"},
    {"rgb48le", SFU_U16, .samples = "rgb"},
    {"bgr48le", SFU_U16, .samples = "bgr"},
    {"rgba64le", SFU_U16, .samples = "rgba"},
    {"bgra64le", SFU_U16, .samples = "bgra"},
    {"gbrp16le", SFU_U16, .samples = "gbr", .planar = true},
    {"gbrap16le", SFU_U16, .samples = "gbra", .planar = true},
    {"grayf32le", SFU_F32, .samples = "y"},
    {"gbrpf32le", SFU_F32, .samples = "gbr", .planar = true},
    {"gbrapf32le", SFU_F32, .samples = "gbra", .planar = true},
    {"yuv420p", SFU_U8, "Y U V", .yuv = {8, .subsampling = {2, 2}}},
    {"yuv422p", SFU_U8, "Y U V", .yuv = {8, .subsampling = {2, 1}}},
    {"yuv444p", SFU_U8, "Y U V", .yuv = {8, .subsampling = {1, 1}}},
    {"yuv411p", SFU_U8, "Y U V", .yuv = {8, .subsampling = {4, 1}}},
    {"yuv440p", SFU_U8, "Y U V", .yuv = {8, .subsampling = {1, 2}}},
    {"yuvj420p", SFU_U8, "Y U V", .yuv = {8, .subsampling = {2, 2}, .full_range = true}},
    {"yuvj422p", SFU_U8, "Y U V", .yuv = {8, .subsampling = {2, 1}, .full_range = true}},
    {"yuvj444p", SFU_U8, "Y U V", .yuv = {8, .subsampling = {1, 1}, .full_range = true}},
    {"yuva420p", SFU_U8, "Y U V A", .yuv = {8, .subsampling = {2, 2}}},
    {"yuva422p", SFU_U8, "Y U V A", .yuv = {8, .subsampling = {2, 1}}},
    {"yuva444p", SFU_U8, "Y U V A", .yuv = {8, .subsampling = {1, 1}}},
    {"yuv420p10le", SFU_U16, "Y U V", .yuv = {10, .subsampling = {2, 2}}},
    {"yuv422p10le", SFU_U16, "Y U V", .yuv = {10, .subsampling = {2, 1}}},
    {"yuv444p10le", SFU_U16, "Y U V", .yuv = {10, .subsampling = {1, 1}}},
    {"yuv420p12le", SFU_U16, "Y U V", .yuv = {12, .subsampling = {2, 2}}},
    {"yuv422p12le", SFU_U16, "Y U V", .yuv = {12, .subsampling = {2, 1}}},
    {"yuv444p12le", SFU_U16, "Y U V", .yuv = {12, .subsampling = {1, 1}}},
    {"yuv420p16le", SFU_U16, "Y U V", .yuv = {16, .subsampling = {2, 2}}},
    {"yuv422p16le", SFU_U16, "Y U V", .yuv = {16, .subsampling = {2, 1}}},
    {"yuv444p16le", SFU_U16, "Y U V", .yuv = {16, .subsampling = {1, 1}}},
    {"yuva444p10le", SFU_U16, "Y U V A", .yuv = {10, .subsampling = {1, 1}}},
    {"nv12", SFU_U8, "Y UV", .yuv = {8, .subsampling = {2, 2}}},
    {"nv21", SFU_U8, "Y VU", .yuv = {8, .subsampling = {2, 2}}},
    {"p010le", SFU_U16, "Y UV", .yuv = {10, .subsampling = {2, 2}, .shift = 6}},
    {"yuyv422", SFU_U8, "YUYV", .yuv = {8, .subsampling = {2, 1}}},
    {"uyvy422", SFU_U8, "UYVY", .yuv = {8, .subsampling = {2, 1}}},
};

const cli_raw_format *cli_raw_format_at(size_t index) {
    return index < sizeof formats / sizeof formats[0] ? &formats[index] : NULL;
}

const cli_raw_format *cli_raw_format_find(const char *name) {
    for (size_t i = 0; cli_raw_format_at(i); i++)
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
    return NULL;
}
