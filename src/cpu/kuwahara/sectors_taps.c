#include "cpu/kuwahara/sectors_taps.h"

/* ---- Strips of pixels ---- */

void sfu_make_strip(const sfu_sector_tile *tile, sfu_span span, int plane, void *strip) {
    const void *rows[SFU_TALLEST_STRIP];
    for (int32_t i = 0; i < tile->strip_height; i++)
        rows[i] = sfu_sector_row(tile, span.y + i, plane);
    tile->kernels->to_strip(rows, span.x - tile->input.x, strip, span.width);
}

void sfu_strip_maker_set_up(sfu_strip_maker *maker, const sfu_sector_tile *tile, sfu_arena *arena) {
    const sfu_format *format = &tile->job->operation->format;
    int32_t reach = sfu_sector_reach(&tile->job->operation->window.sector);
    *maker = (sfu_strip_maker){
        .tile = tile,
        .reach = {SFU_MIN(reach, format->size.width - 1), SFU_MIN(reach, format->size.height - 1)},
        .plane_count = sfu_valid_plane(format->channels) + 1};
    size_t count = tile->rect.height + 2 * maker->reach.y;
    maker->strips = sfu_arena_take(arena, count * maker->plane_count * tile->strip_bytes);
}

void sfu_strip_maker_start(sfu_strip_maker *maker) {
    maker->next_row = maker->next_strip = maker->top = maker->tile->rect.y - maker->reach.y;
}

/* The columns that the taps cover, counted from the input's left. */
typedef struct columns {
    int32_t first, count;
} columns;

static columns columns_of(const sfu_strip_maker *maker) {
    const sfu_sector_tile *tile = maker->tile;
    int32_t halo = tile->rect.x - tile->input.x;
    int32_t first = (halo - maker->reach.x) / SFU_SECTOR_LANES * SFU_SECTOR_LANES;
    return (columns){first, halo + tile->rect.width + maker->reach.x - first};
}

static char *strip_at(const sfu_strip_maker *maker, int32_t column, int32_t y, int plane) {
    size_t index = (size_t)(y - maker->top) * maker->plane_count + plane;
    return maker->strips + index * maker->tile->strip_bytes +
           (size_t)column * SFU_STRIP_COLUMN_BYTES;
}

static void find_energy(const sfu_strip_maker *maker, int channels, int32_t y) {
    const sfu_sector_tile *tile = maker->tile;
    columns used = columns_of(maker);
    sfu_sectors_kernels_for(tile->job->cpu->isa, false)
        ->find_energy(sfu_sector_row(tile, y, 0) + used.first * tile->real_size, tile->stride,
                      channels, used.count);
}

static bool is_in_use(const sfu_strip_maker *maker, const sfu_sector_strip *strip, int plane) {
    if (plane == strip->channels)
        return strip->has_non_finite || strip->has_energy;
    return plane != sfu_valid_plane(strip->channels) || maker->tile->has_gaps;
}

/* Makes the strips that start in row y. */
static void make_strips(const sfu_strip_maker *maker, const sfu_sector_strip *strip, int32_t y) {
    const sfu_sector_tile *tile = maker->tile;
    columns used = columns_of(maker);
    sfu_span span = {tile->input.x + used.first, y, used.count};
    for (int plane = 0; plane < maker->plane_count; plane++)
        if (is_in_use(maker, strip, plane))
            sfu_make_strip(tile, span, plane, strip_at(maker, used.first, y, plane));
}

sfu_tap_strips sfu_make_tap_strips(sfu_strip_maker *maker, const sfu_sector_strip *strip,
                                   int32_t y) {
    const sfu_sector_tile *tile = maker->tile;
    for (; maker->next_strip <= y + maker->reach.y; maker->next_strip++) {
        while (strip->has_energy && maker->next_row < maker->next_strip + tile->strip_height)
            find_energy(maker, strip->channels, maker->next_row++);
        make_strips(maker, strip, maker->next_strip);
    }
    return (sfu_tap_strips){maker->reach, strip_at(maker, tile->rect.x - tile->input.x, y, 0),
                            strip->stride * maker->plane_count};
}

/* ---- The pyramid ---- */

/* A bound on the blocks that the search for one cell's taps can meet. */
static size_t most_blocks(const sfu_sector *sector) {
    int top = sfu_top_block_level(sector);
    int32_t reach = sfu_sector_reach(sector) + SFU_SECTOR_CELL;
    size_t across = 2 * (size_t)(reach >> top) + 2, count = across * across;
    for (int level = top; level > 0; level--) {
        double furthest_split = sqrt(sfu_split_factor(sector, level) * SFU_MAX_CONTRAST);
        across = 2 * (size_t)((int32_t)fmin(furthest_split, reach) >> level) + 2;
        count += 4 * across * across;
    }
    return count;
}

void sfu_pyramid_set_up(sfu_pyramid *pyramid, const sfu_sector_tile *tile, sfu_arena *arena) {
    const sfu_sector *sector = &tile->job->operation->window.sector;
    int channels = tile->job->operation->format.channels;
    pyramid->top = sfu_top_block_level(sector);
    pyramid->contrast_scale = sfu_contrast_scale(&tile->job->operation->format);
    pyramid->levels[0] = (sfu_block_level){tile->rows, tile->stride, tile->row_stride};
    for (int n = 1; n <= pyramid->top; n++) {
        sfu_block_level *level = &pyramid->levels[n];
        level->stride =
            (ptrdiff_t)(sfu_row_pitch((tile->input.width >> n) * sizeof(float)) / sizeof(float));
        level->row_stride = level->stride * sfu_variance_plane(channels, channels + 1);
        level->planes =
            sfu_arena_take(arena, level->row_stride * tile->real_size * (tile->input.height >> n));
    }
    size_t most = most_blocks(sector);
    for (size_t i = 0; i < SFU_COUNT(pyramid->lists); i++)
        pyramid->lists[i] = sfu_arena_take(arena, most * sizeof(sfu_point));
    pyramid->leaves = sfu_arena_take(arena, most * SFU_LEAF_REALS(channels + 1) * tile->real_size);
    pyramid->origins = sfu_arena_take(arena, (size_t)(channels + 1) * SFU_MAX_VECTOR_BYTES);
}

void sfu_pyramid_build(sfu_pyramid *pyramid, const sfu_sector_tile *tile,
                       const sfu_sector_strip *strip) {
    pyramid->size = (sfu_size){tile->input.width, tile->input.height};
    sfu_sector_blocks_kernels_for(tile->job->cpu->isa, tile->real_size == sizeof(double))
        ->build(strip, pyramid);
}
