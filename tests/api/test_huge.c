/* Images of more than 2^31 samples, in address space that costs almost no memory. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "api/allocator.h"
#include "support/check.h"
#include "support/compare.h"
#include "support/pictures.h"
#include "support/trial.h"

static sfu_context *context;

static char *reserve(size_t size, int protection) {
    void *start = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

/* The bottom right corner of 1,000,000 x 2,000 RGB, more than 2^32 bytes from the first pixel. A
 * window that sees only the corner must give what the corner gives as an image of its own. */
static void test_far_corner(char *memory, trial t) {
    enum { WIDTH = SFU_MAX_SIDE, HEIGHT = 2000, SIDE = 96, PART = 24 };
    t.source = picture_painted(SFU_U8, SIDE, SIDE, 3, PATTERN_PHOTO, 5);
    check_context("the far corner: %s", trial_describe(&t));
    sfu_image source = sfu_image_packed(memory, SFU_U8, WIDTH, HEIGHT, 3);
    sfu_image corner = sfu_image_crop(&source, (sfu_rect){WIDTH - SIDE, HEIGHT - SIDE, SIDE, SIDE});
    image_write(&corner, &t.source);
    ref_expectation expected = ref_filter(t.filter, &t.params, NULL, &t.source, SFU_U8);

    /* In place and with a region, so that nothing else is to be touched or copied. */
    sfu_rect part = {WIDTH - PART, HEIGHT - PART, PART, PART};
    t.params.common.region = part;
    t.params.common.struct_size = sfu_filter_find(t.filter)->params_size;
    sfu_run_params run = {sizeof run, .source = &source, .destination = &source};
    sfu_plan *plan = NULL;
    allocator_watch((faults){.ceiling = 256 * MEGABYTE});
    bool done =
        CHECK_OK(sfu_plan_create(context, t.filter, &t.params, &source, 0, &plan, &check_error)) &&
        CHECK_OK(sfu_plan_run(plan, &run, &check_error));
    allocator_stop();
    sfu_image written = sfu_image_crop(&source, part);
    ref_picture got = image_read(&written);
    if (done)
        check_expected(&got, (sfu_point){SIDE - PART, SIDE - PART}, &expected, "the corner");
    sfu_plan_destroy(plan);
    ref_picture_free(&got);
    ref_expectation_free(&expected);
    trial_free(&t);
}

/* One run over 65,536 x 32,832 samples. The source is one row, repeated by a stride of 0. The
 * destination is one block of rows, mapped over and over, and then a last block of its own. */
static bool test_whole_run(void) {
    enum { WIDTH = 65536, BLOCK_ROWS = 64, BLOCKS = 513 };
    const size_t block = (size_t)WIDTH * BLOCK_ROWS;
    check_context("box on 2^31 + 2^22 samples");
    char *memory = reserve(block * BLOCKS, PROT_READ | PROT_WRITE);
    int file = memfd_create("block", 0);
    if (!memory || file < 0 || ftruncate(file, block) != 0)
        return false;
    for (size_t i = 0; i < BLOCKS - 1; i++)
        if (mmap(memory + i * block, block, PROT_READ | PROT_WRITE,
                 MAP_SHARED | MAP_FIXED | MAP_POPULATE, file, 0) == MAP_FAILED)
            return false;

    static uint8_t row[WIDTH], wanted[WIDTH];
    for (int x = 0; x < WIDTH; x++) {
        row[x] = x % 4 == 0 ? 90 : 0;
        wanted[x] = x % 4 == 2 ? 0 : 30;
    }
    sfu_image destination = sfu_image_packed(memory, SFU_U8, WIDTH, BLOCK_ROWS * BLOCKS, 1);
    sfu_image source = destination;
    source.data = row;
    source.row_stride = 0;
    sfu_box_params box = {sizeof box, .border = SFU_BORDER_WRAP};
    allocator_watch((faults){.ceiling = 64 * MEGABYTE});
    CHECK_OK(sfu_box(context, &box, &source, &destination, &check_error));
    allocator_stop();
    for (size_t y = destination.height - 2 * BLOCK_ROWS; y < (size_t)destination.height; y++)
        CHECK(memcmp(memory + y * WIDTH, wanted, WIDTH) == 0);
    munmap(memory, block * BLOCKS);
    close(file);
    return true;
}

int main(int count, char **arguments) {
    static const trial trials[] = {
        {"box", .params.box.radius = SFU_SET(9)},
        {"gaussian", .params.gaussian.sigma = SFU_SET_XY(1, 1)},
        {"gaussian", .params.gaussian.sigma = SFU_SET_XY(14, 14)},
        {"bokeh", .params.bokeh = {.radius = SFU_SET(3), .method = SFU_METHOD_DIRECT}},
        {"bokeh", .params.bokeh = {.radius = SFU_SET(9), .method = SFU_METHOD_FFT}},
        {"median", .params.median.radius = SFU_SET(2)},
        {"erode", .params.morphology.radius = SFU_SET(4)},
        {"kuwahara", .params.kuwahara.radius = SFU_SET(4)},
        {"kuwahara", .params.kuwahara = {.radius = SFU_SET(2), .style = SFU_STYLE_ANISOTROPIC}},
    };
    options given = options_parse(count, arguments);
    given.context.threads = 2;
    context = context_open(given.context);
    char *sparse = reserve((size_t)6e9, PROT_READ | PROT_WRITE);
    for (size_t i = 0; sparse && i < COUNT_OF(trials); i++)
        test_far_corner(sparse, trials[i]);
    bool had_room = sparse && (given.scale < SCALE_FULL || test_whole_run());
    sfu_context_destroy(context);
    if (had_room || check_failures())
        return check_summary();
    puts("skipped: this system does not lend gigabytes of address space");
    return EXIT_SKIPPED;
}
