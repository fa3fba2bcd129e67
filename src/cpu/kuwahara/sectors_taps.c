#include "cpu/kuwahara/sectors_taps.h"

/* Outputs are a strip's height apart, and taps a step: this is the greatest common divisor. */
static int32_t spacing_for(const sfu_sector_tile *tile, sfu_tap_grid grid) {
    return grid.step % tile->strip_height == 0 ? tile->strip_height : grid.step % 2 == 0 ? 2 : 1;
}

void sfu_tap_maker_set_up(sfu_tap_maker *maker, const sfu_sector_tile *tile, sfu_tap_grid grid,
                          sfu_arena *arena) {
    const sfu_format *format = &tile->job->operation->format;
    int32_t step = grid.step;
    *maker = (sfu_tap_maker){
        .tile = tile,
        .grid = grid,
        .reach = {SFU_MIN(grid.reach, (format->size.width - 1 + step / 2) / step),
                  SFU_MIN(grid.reach, (format->size.height - 1 + step / 2) / step)},
        .plane_count = sfu_variance_plane(format->channels, step > 1 ? format->channels + 1 : 0)};
    size_t count = (tile->rect.height + 2 * maker->reach.y * step) / spacing_for(tile, grid);
    maker->strips = sfu_arena_take(arena, count * maker->plane_count * tile->strip_bytes);
    if (step > 1) {
        size_t row_bytes = maker->plane_count * tile->stride * tile->real_size;
        maker->half_merged = sfu_arena_take(arena, row_bytes);
        sfu_arena_take_rows(arena, maker->merged, SFU_TALLEST_STRIP, row_bytes);
    }
}

void sfu_tap_maker_start(sfu_tap_maker *maker) {
    maker->top = maker->tile->rect.y - maker->reach.y * maker->grid.step;
    maker->next_row = maker->next_strip = maker->top;
    maker->spacing = spacing_for(maker->tile, maker->grid);
}

/* The columns that the taps and their blocks cover, counted from the input's left. */
typedef struct columns {
    int32_t first, count;
} columns;

static columns columns_of(const sfu_tap_maker *maker) {
    const sfu_sector_tile *tile = maker->tile;
    int32_t halo = tile->rect.x - tile->input.x;
    int32_t reach = maker->reach.x * maker->grid.step + maker->grid.step / 2;
    int32_t first = (halo - reach) / SFU_SECTOR_LANES * SFU_SECTOR_LANES;
    return (columns){first, halo + tile->rect.width + reach - first};
}

static char *row_of_taps(const sfu_tap_maker *maker, int32_t y) {
    return maker->grid.step > 1 ? maker->merged[(y - maker->top) % SFU_TALLEST_STRIP]
                                : sfu_sector_row(maker->tile, y, 0);
}

static char *strip_at(const sfu_tap_maker *maker, int32_t column, int32_t y, int plane) {
    size_t index = (size_t)((y - maker->top) / maker->spacing) * maker->plane_count + plane;
    return maker->strips + index * maker->tile->strip_bytes +
           (size_t)column * SFU_STRIP_COLUMN_BYTES;
}

static bool has_energy(const sfu_tap_maker *maker, const sfu_sector_strip *strip) {
    return strip->has_energy && (maker->grid.hole > 0 || strip->grid_count == 1);
}

static void make_row(const sfu_tap_maker *maker, const sfu_sector_strip *strip, int32_t y) {
    const sfu_sector_tile *tile = maker->tile;
    columns used = columns_of(maker);
    ptrdiff_t start = used.first * tile->real_size;
    char *row = row_of_taps(maker, y) + start;
    if (maker->grid.step > 1) {
        sfu_block_merge merge = {.step = maker->grid.step,
                                 .apart = tile->row_stride,
                                 .stride = tile->stride,
                                 .channels = strip->channels,
                                 .planes = strip->channels + strip->has_non_finite};
        tile->kernels->merge_blocks(&merge, sfu_sector_row(tile, y, 0) + start, maker->half_merged,
                                    used.count);
        merge.apart = 1;
        merge.has_variances = true;
        tile->kernels->merge_blocks(&merge, maker->half_merged, row, used.count);
    }
    if (has_energy(maker, strip))
        sfu_sectors_kernels_for(tile->job->cpu->isa, false)
            ->find_energy(row, tile->stride, strip->channels, maker->grid.step > 1, used.count);
}

static bool is_in_use(const sfu_tap_maker *maker, const sfu_sector_strip *strip, int plane) {
    int channels = strip->channels;
    if (plane == channels)
        return strip->has_non_finite || has_energy(maker, strip);
    if (plane == sfu_valid_plane(channels))
        return maker->tile->has_gaps;
    return plane != sfu_variance_plane(channels, channels) || strip->has_non_finite;
}

/* Makes the strips that start in row y. */
static void make_strips(const sfu_tap_maker *maker, const sfu_sector_strip *strip, int32_t y) {
    const sfu_sector_tile *tile = maker->tile;
    columns used = columns_of(maker);
    const void *rows[SFU_TALLEST_STRIP];
    for (int32_t i = 0; i < tile->strip_height; i++)
        rows[i] = row_of_taps(maker, y + i);
    for (int plane = 0; plane < maker->plane_count; plane++)
        if (is_in_use(maker, strip, plane))
            tile->kernels->to_strip(rows, plane * tile->stride + used.first,
                                    strip_at(maker, used.first, y, plane), used.count);
}

sfu_tap_strips sfu_make_taps(sfu_tap_maker *maker, const sfu_sector_strip *strip, int32_t y) {
    const sfu_sector_tile *tile = maker->tile;
    int32_t step = maker->grid.step;
    for (; maker->next_strip <= y + maker->reach.y * step; maker->next_strip += maker->spacing) {
        for (; maker->next_row < maker->next_strip + tile->strip_height; maker->next_row++)
            make_row(maker, strip, maker->next_row);
        make_strips(maker, strip, maker->next_strip);
    }
    return (sfu_tap_strips){maker->grid, maker->reach,
                            strip_at(maker, tile->rect.x - tile->input.x, y, 0),
                            strip->stride * maker->plane_count * (step / maker->spacing)};
}
