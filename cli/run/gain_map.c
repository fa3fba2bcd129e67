/* A gain map is usually smaller than its picture. Each of its pixels is repeated up to the
 * picture's size, where radii, kernels, regions and masks all apply as they are. Each is then the
 * mean of its filtered repeats, so a pixel that no filter touches keeps its value. */
#include "run/gain_map.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "imageio/load.h"
#include "run/pipeline.h"

/* Which of the map's `count` columns or rows holds the centre of one of the picture's `size`. */
static int cell_of(int index, int size, int count) {
    return (int)((2 * (int64_t)index + 1) * count / (2 * (int64_t)size));
}

/* For each sample of a row of the picture's width, the index of its sample in a row of the map. */
static int *list_cells(int width, const sfu_image *map, sfu_error *error) {
    int *cells = cli_allocate((size_t)width * (size_t)map->channels * sizeof *cells, error);
    for (int x = 0; cells && x < width; x++)
        for (int c = 0; c < map->channels; c++)
            cells[x * map->channels + c] = cell_of(x, width, map->width) * map->channels + c;
    return cells;
}

/* ---- Enlarging ----------------------------------------------------------------------------- */

typedef struct map_source {
    cli_source base;
    sfu_image map, shape;
    int *cells;
    int y;
} map_source;

static bool next_frame(cli_source *base, sfu_image *shape, sfu_error *error) {
    (void)error;
    const map_source *source = (map_source *)base;
    *shape = source->y == 0 ? source->shape : (sfu_image){0};
    return true;
}

static bool read_rows(cli_source *base, const sfu_image *rows, sfu_error *error) {
    (void)error;
    map_source *source = (map_source *)base;
    const sfu_image *map = &source->map;
    const int *cells = source->cells;
    int samples = rows->width * rows->channels;
    for (int i = 0, last = -1; i < rows->height; i++) {
        int cell = cell_of(source->y++, source->shape.height, map->height);
        const uint8_t *from = (const uint8_t *)map->data + cell * map->row_stride;
        uint8_t *to = (uint8_t *)rows->data + i * rows->row_stride;
        if (cell == last)
            memcpy(to, to - rows->row_stride, (size_t)samples);
        for (int x = 0; cell != last && x < samples; x++)
            to[x] = from[cells[x]];
        last = cell;
    }
    return true;
}

/* ---- Reducing ------------------------------------------------------------------------------ */

typedef struct map_sink {
    cli_sink base;
    const map_source *source;
    sfu_image map;
    int *cells;
    uint8_t *row;          /* a filtered row, as bytes */
    uint32_t *columns;     /* the sums of the `gathered` rows that belong to one row of the map */
    double *sums, *counts; /* for that row of the map */
    int y, height, gathered;
} map_sink;

/* The map's side for an output side, which --valid makes shorter than the picture's. */
static int scale_side(int map, int picture, int output) {
    return io_max(1, io_min(output, (int)(((int64_t)map * output + picture / 2) / picture)));
}

static bool begin_frame(cli_sink *base, const sfu_image *shape, sfu_error *error) {
    map_sink *sink = (map_sink *)base;
    const map_source *source = sink->source;
    sfu_image *map = &sink->map;
    *map = sfu_image_packed(
        NULL, SFU_U8, scale_side(source->map.width, source->shape.width, shape->width),
        scale_side(source->map.height, source->shape.height, shape->height), shape->channels);
    size_t samples = (size_t)map->row_stride;
    sink->height = shape->height;
    map->data = cli_allocate(samples * (size_t)map->height, error);
    sink->cells = list_cells(shape->width, map, error);
    sink->row = cli_allocate((size_t)shape->width * (size_t)shape->channels, error);
    sink->columns =
        cli_allocate((size_t)shape->width * (size_t)shape->channels * sizeof *sink->columns, error);
    sink->sums = cli_allocate(samples * sizeof *sink->sums, error);
    sink->counts = cli_allocate(samples * sizeof *sink->counts, error);
    return map->data && sink->cells && sink->row && sink->columns && sink->sums && sink->counts;
}

static void store_means(map_sink *sink, int y, size_t samples) {
    for (size_t x = 0; x < samples; x++) {
        sink->sums[sink->cells[x]] += sink->columns[x];
        sink->counts[sink->cells[x]] += sink->gathered;
        sink->columns[x] = 0;
    }
    sink->gathered = 0;
    uint8_t *to = (uint8_t *)sink->map.data + y * sink->map.row_stride;
    for (int64_t x = 0; x < sink->map.row_stride; x++) {
        to[x] = (uint8_t)lround(sink->sums[x] / sink->counts[x]);
        sink->sums[x] = sink->counts[x] = 0;
    }
}

static bool write_rows(cli_sink *base, const sfu_image *rows, sfu_error *error) {
    (void)error;
    map_sink *sink = (map_sink *)base;
    size_t samples = (size_t)rows->width * (size_t)rows->channels;
    const uint8_t *row = sink->row;
    uint32_t *columns = sink->columns;
    for (int i = 0; i < rows->height; i++) {
        io_samples_cast(io_sample_of(rows->type), (const char *)rows->data + i * rows->row_stride,
                        IO_U8, sink->row, samples);
        for (size_t x = 0; x < samples; x++)
            columns[x] += row[x];
        sink->gathered++;
        int cell = cell_of(sink->y++, sink->height, sink->map.height);
        if (cell != cell_of(sink->y, sink->height, sink->map.height))
            store_means(sink, cell, samples);
    }
    return true;
}

static bool commit(cli_sink *base, sfu_error *error) {
    (void)base, (void)error;
    return true;
}

/* ---- The whole ----------------------------------------------------------------------------- */

static bool filter(const cli_recipe *recipe, const cli_source *photo, sfu_image *map,
                   sfu_error *error) {
    sfu_image size = io_reader_shape(photo->picture, 0);
    map_source source = {
        .base = {.next_frame = next_frame, .read = read_rows, .name = photo->name, .frames = 1},
        .map = *map,
        .shape = sfu_image_packed(NULL, SFU_U8, size.width, size.height, map->channels),
        .cells = list_cells(size.width, map, error)};
    map_sink sink = {.base = {.begin_frame = begin_frame, .write = write_rows, .commit = commit},
                     .source = &source};
    cli_meter meter = {0};
    cli_times times = {0};
    cli_chain chain;
    /* The chain takes the photo's depth map, and then the gain map's rows. */
    bool ok = cli_chain_init(&chain, recipe, photo, &meter, error) && source.cells;
    chain.source = &source.base;
    ok = ok && cli_pipeline_run(&source.base, NULL, &chain, &sink.base, &times, error);
    cli_chain_free(&chain);
    free(source.cells);
    free(sink.cells);
    free(sink.row);
    free(sink.columns);
    free(sink.sums);
    free(sink.counts);
    io_image_free(map);
    *map = sink.map;
    return ok;
}

bool cli_gain_map_filter(const cli_recipe *recipe, const cli_source *photo, cli_sink *sink,
                         sfu_error *error) {
    return !sink->gain_map ||
           (io_load_own_gain_map(photo->picture, sink->gain_map, error) &&
            (recipe->step_count == 0 || filter(recipe, photo, sink->gain_map, error)));
}
