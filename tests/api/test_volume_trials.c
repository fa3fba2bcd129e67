/* Random filters on random volumes. A part of the output, computed from exactly its input against a
 * guard page, equals that of the whole run; and every failed allocation gives a clean error. */
#include <string.h>

#include "api/allocator.h"
#include "base/geometry.h"
#include "base/types.h"
#include "support/check.h"
#include "support/guarded.h"
#include "support/random.h"

enum { TRIALS = 600, TRIALS_WITH_FAULTS = 40 };

typedef struct trial {
    const char *filter;
    union {
        sfu_gaussian_params gaussian;
        sfu_median_params median;
        sfu_morphology_params morphology;
        sfu_tophat_params tophat;
    } params;
    sfu_z_params z;
    sfu_volume like;
    sfu_cuboid part;
} trial;

typedef struct block {
    guarded memory;
    sfu_volume volume;
    sfu_cuboid place;
} block;

static block block_create(const trial *t, sfu_cuboid place, bool at_end) {
    const sfu_image *like = &t->like.slice;
    sfu_image slice = sfu_image_packed(NULL, (sfu_type)like->type, place.rect.width,
                                       place.rect.height, like->channels);
    slice.alpha = like->alpha;
    int64_t stride = slice.row_stride * slice.height;
    guarded memory = guarded_create((size_t)(stride * place.slices), at_end);
    slice.data = memory.data;
    return (block){memory, {sizeof(sfu_volume), place.slices, stride, slice}, place};
}

/* Sample number i of a block, as its number in the whole volume, which wraps round. */
static int64_t number_in_whole(const trial *t, const block *b, int64_t i) {
    const sfu_image *whole = &t->like.slice;
    sfu_rect rect = b->place.rect;
    int32_t pixel = (int32_t)(i / whole->channels), row = pixel / rect.width;
    int64_t x = sfu_border_index(SFU_BORDER_WRAP, rect.x + pixel % rect.width, whole->width);
    int64_t y = sfu_border_index(SFU_BORDER_WRAP, rect.y + row % rect.height, whole->height);
    int64_t z = sfu_border_index(SFU_BORDER_WRAP, b->place.z + row / rect.height, t->like.slices);
    return ((z * whole->height + y) * whole->width + x) * whole->channels + i % whole->channels;
}

static int64_t samples_in(const block *b) {
    return (int64_t)(b->memory.size / sfu_types[b->volume.slice.type].size);
}

static void *sample_at(const block *b, int64_t i) {
    return (char *)b->memory.data + (size_t)i * sfu_types[b->volume.slice.type].size;
}

static sfu_status run(const trial *t, const sfu_volume_plan *plan, sfu_cuboid output, bool at_end,
                      block *result) {
    block source = block_create(t, sfu_volume_plan_input(plan, output), at_end);
    for (int64_t i = 0; i < samples_in(&source); i++) {
        rng noise = {.state = (uint64_t)number_in_whole(t, &source, i)};
        sfu_sample_set(sample_at(&source, i), t->like.slice.type, random_int(&noise, 0, 40));
    }
    *result = block_create(t, output, at_end);
    sfu_volume_run_params params = {.struct_size = sizeof params,
                                    .source_origin = {source.place.rect.x, source.place.rect.y},
                                    .destination_origin = {output.rect.x, output.rect.y},
                                    .source_z = source.place.z,
                                    .destination_z = output.z,
                                    .source = &source.volume,
                                    .destination = &result->volume};
    sfu_status status = sfu_volume_plan_run(plan, &params, &check_error);
    guarded_free(&source.memory);
    return status;
}

static void draw_range(rng *r, int32_t length, int32_t *first, int32_t *count) {
    *first = random_int(r, 0, length - 1);
    *count = random_int(r, 1, length - *first);
}

#define DRAW_COMMON(params)                                                                        \
    do {                                                                                           \
        (params).struct_size = sizeof(params);                                                     \
        (params).border = random_int(r, 0, SFU_BORDER_WRAP);                                       \
        (params).border_y = random_one_in(r, 3) ? random_int(r, 1, SFU_BORDER_WRAP) : 0;           \
        (params).nodata = (sfu_number){7, random_one_in(r, 4)};                                    \
        if (random_one_in(r, 4))                                                                   \
            (params).border = flat_border;                                                         \
    } while (0)

#define DRAW_FOOTPRINT(params)                                                                     \
    do {                                                                                           \
        DRAW_COMMON(params);                                                                       \
        (params).size = (sfu_pair)SFU_SET_XY(sides[0], sides[1]);                                  \
        (params).footprint.name = random_one_in(r, 3) ? "disc" : NULL;                             \
        t.z.size = (sfu_number)SFU_SET(sides[2]);                                                  \
    } while (0)

static trial draw_trial(rng *r) {
    static const char *const filters[] = {"gaussian", "median",  "median",
                                          "dilate",   "opening", "tophat"};
    static const sfu_type types[] = {SFU_U8, SFU_U16, SFU_I16, SFU_F16, SFU_F32, SFU_F64};
    trial t = {RANDOM_PICK(r, filters), .z = {.struct_size = sizeof t.z}};
    sfu_type type = RANDOM_PICK(r, types);
    int32_t width = random_one_in(r, 3) ? random_int(r, 64, 140) : random_size(r, 1, 30);
    int32_t height = random_size(r, 1, 12);
    int32_t channels = random_one_in(r, 3) ? random_int(r, 2, 5) : 1;
    t.like = (sfu_volume){sizeof t.like, random_size(r, 1, 14),
                          .slice = sfu_image_packed(NULL, type, width, height, channels)};
    t.like.slice.alpha = channels > 1 && random_one_in(r, 2) ? SFU_ALPHA_STRAIGHT : SFU_ALPHA_NONE;
    draw_range(r, width, &t.part.rect.x, &t.part.rect.width);
    draw_range(r, height, &t.part.rect.y, &t.part.rect.height);
    draw_range(r, t.like.slices, &t.part.z, &t.part.slices);

    int32_t flat_border = random_int(r, SFU_BORDER_ZERO, SFU_BORDER_CONSTANT), sides[3];
    int kind = random_int(r, 0, 29);
    for (int i = 0; i < 3; i++)
        sides[i] = kind == 0 ? 11 : kind < 10 ? 3 : random_int(r, 1, 5);
    t.z.border = random_one_in(r, 4) ? flat_border : random_int(r, 0, SFU_BORDER_WRAP);
    if (strcmp(t.filter, "gaussian") == 0) {
        DRAW_COMMON(t.params.gaussian);
        t.params.gaussian.sigma = (sfu_pair)SFU_SET_XY(sides[0] / 5.0, sides[1] / 5.0);
        t.z.sigma = (sfu_number)SFU_SET(sides[2] / 5.0);
    } else if (strcmp(t.filter, "median") == 0) {
        DRAW_FOOTPRINT(t.params.median);
    } else if (strcmp(t.filter, "tophat") == 0) {
        DRAW_FOOTPRINT(t.params.tophat);
    } else {
        DRAW_FOOTPRINT(t.params.morphology);
    }
    return t;
}

static sfu_status create(const trial *t, sfu_volume_plan **plan) {
    return sfu_volume_plan_create(NULL, t->filter, &t->params, &t->z, &t->like, 0, plan,
                                  &check_error);
}

static void check_part(const trial *t, int seed) {
    sfu_volume_plan *plan;
    if (!CHECK_OK(create(t, &plan)))
        return;
    block whole, part;
    sfu_cuboid all = {{0, 0, t->like.slice.width, t->like.slice.height}, 0, t->like.slices};
    CHECK_OK(run(t, plan, all, seed % 2, &whole));
    CHECK_OK(run(t, plan, t->part, seed % 2, &part));
    int64_t wrong = 0;
    for (int64_t i = 0; i < samples_in(&part); i++)
        wrong += memcmp(sample_at(&part, i), sample_at(&whole, number_in_whole(t, &part, i)),
                        sfu_types[t->like.slice.type].size) != 0;
    CHECK_THAT(wrong == 0, "trial %d, %s: %lld samples differ", seed,
               sfu_volume_plan_describe(plan), (long long)wrong);
    guarded_free(&whole.memory);
    guarded_free(&part.memory);
    sfu_volume_plan_destroy(plan);
}

static void check_failed_requests(const trial *t, int seed) {
    sfu_cuboid voxel = {{t->part.rect.x, t->part.rect.y, 1, 1}, t->part.z, 1};
    for (faults fault = {.fail_at = 1};; fault.fail_at += 1 + fault.fail_at / 20) {
        sfu_volume_plan *plan;
        allocator_watch(fault);
        sfu_status status = create(t, &plan);
        if (status == SFU_OK) {
            block result;
            status = run(t, plan, voxel, true, &result);
            guarded_free(&result.memory);
        }
        sfu_volume_plan_destroy(plan);
        usage used = allocator_stop();
        CHECK_THAT(used.leaked == 0 &&
                       (status == SFU_OK || (status == SFU_ERROR_MEMORY && used.failed)),
                   "trial %d, request %ld: status %d, %ld blocks leaked", seed, fault.fail_at,
                   status, used.leaked);
        if (!used.failed)
            return;
    }
}

int main(void) {
    for (int seed = 0; seed < TRIALS; seed++) {
        trial t = draw_trial(&(rng){.state = (uint64_t)seed});
        check_part(&t, seed);
        if (seed < TRIALS_WITH_FAULTS)
            check_failed_requests(&t, seed);
    }
    return check_summary();
}
