/* pixelate: each pixel becomes the mean of its block. */
#include "filters/filter.h"

/* By default, this many blocks span the longest side. */
#define BLOCKS_ACROSS_REGION 8
#define BLOCKS_ACROSS_IMAGE 64
#define LEAST_DEFAULT_SIZE 2

static const sfu_param_info table[] = {
    SFU_ROW(sfu_pixelate_params, size, SFU_PARAM_PAIR, .name = "size", .value_name = "WxH",
            .help = "the blocks' width and height", .whole = 1, SFU_RANGE(1, SFU_MAX_SIDE),
            SFU_DEFAULT_DEPENDS("1/8 of the longest side of a region, or 1/64 of the image's")),
    SFU_BORDER_ROW(SFU_BORDER_RENORMALIZE, "renormalize",
                   "has no effect: blocks are clipped to the image"),
    SFU_LAST_ROWS(sfu_pixelate_params, SFU_LIGHT_STORED, "stored"),
};

static int32_t longest_side(sfu_rects rects) {
    int32_t longest = 0;
    for (size_t i = 0; i < rects.count; i++)
        longest = SFU_MAX(longest, SFU_MAX(rects.items[i].width, rects.items[i].height));
    return longest;
}

static int32_t default_size(const sfu_pixelate_params *params, sfu_size image) {
    int32_t side = SFU_MAX(longest_side(params->regions), longest_side(params->ellipses));
    side = SFU_MAX(side, longest_side((sfu_rects){&params->region, 1}));
    int32_t size = side ? side / BLOCKS_ACROSS_REGION
                        : SFU_MAX(image.width, image.height) / BLOCKS_ACROSS_IMAGE;
    return SFU_MAX(size, LEAST_DEFAULT_SIZE);
}

static sfu_status build(const sfu_params *params, sfu_stages *stages, sfu_error *error) {
    sfu_size image = stages->format.size;
    sfu_pair size = params->pixelate.size;
    if (!size.is_set)
        size.x = size.y = default_size(&params->pixelate, image);
    sfu_size block = {SFU_MIN((int32_t)size.x, image.width),
                      SFU_MIN((int32_t)size.y, image.height)};

    /* Nothing outside the image is read, and this border asks for no work at the edges. */
    sfu_format_set_border(&stages->format, SFU_BORDER_NEAREST);
    sfu_operation *operation;
    SFU_TRY(sfu_stages_add_last(stages, SFU_WINDOW_BLOCK, &operation, error));
    operation->window.block = block;
    operation->window.halo =
        (sfu_halo){block.width - 1, block.height - 1, block.width - 1, block.height - 1};
    return SFU_OK;
}

const sfu_filter sfu_filter_pixelate = {
    .info = {"pixelate", "flat blocks, as for hiding a face", sizeof(sfu_pixelate_params), 0},
    .params = table,
    .param_count = SFU_COUNT(table),
    .build = build,
};
