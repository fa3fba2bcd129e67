#include "command/raw_formats.h"

#include <string.h>

static const cli_raw_format formats[] = {
    {"gray", SFU_U8, "y", false},         {"ya8", SFU_U8, "ya", false},
    {"rgb24", SFU_U8, "rgb", false},      {"bgr24", SFU_U8, "bgr", false},
    {"rgb0", SFU_U8, "rgb0", false},      {"bgr0", SFU_U8, "bgr0", false},
    {"0rgb", SFU_U8, "0rgb", false},      {"0bgr", SFU_U8, "0bgr", false},
    {"rgba", SFU_U8, "rgba", false},      {"bgra", SFU_U8, "bgra", false},
    {"argb", SFU_U8, "argb", false},      {"abgr", SFU_U8, "abgr", false},
    {"gbrp", SFU_U8, "gbr", true},        {"gbrap", SFU_U8, "gbra", true},
    {"gray16le", SFU_U16, "y", false},    {"ya16le", SFU_U16, "ya", false},
    {"rgb48le", SFU_U16, "rgb", false},   {"bgr48le", SFU_U16, "bgr", false},
    {"rgba64le", SFU_U16, "rgba", false}, {"bgra64le", SFU_U16, "bgra", false},
    {"gbrp16le", SFU_U16, "gbr", true},   {"gbrap16le", SFU_U16, "gbra", true},
    {"grayf32le", SFU_F32, "y", false},   {"gbrpf32le", SFU_F32, "gbr", true},
    {"gbrapf32le", SFU_F32, "gbra", true}};

const cli_raw_format *cli_raw_format_at(size_t index) {
    return index < sizeof formats / sizeof formats[0] ? &formats[index] : NULL;
}

const cli_raw_format *cli_raw_format_find(const char *name) {
    for (size_t i = 0; cli_raw_format_at(i); i++)
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
    return NULL;
}
