/* Filters several frames with one plan, on the device named on the command line. */
#include <sfumato.h>
#include <stdio.h>
#include <string.h>

enum { WIDTH = 320, HEIGHT = 180, FRAMES = 3 };

static uint8_t pixels[HEIGHT][WIDTH][3], result[HEIGHT][WIDTH][3];

int main(int argc, char **argv) {
    const char *device = argc > 1 ? argv[1] : "cpu";
    sfu_image frame = sfu_image_packed(pixels, SFU_U8, WIDTH, HEIGHT, 3);
    sfu_image out = sfu_image_packed(result, SFU_U8, WIDTH, HEIGHT, 3);
    sfu_error error;

    sfu_context *context = NULL;
    sfu_context_params setup = {.struct_size = sizeof setup, .device = device};
    sfu_status status = sfu_context_create(&setup, &context, &error);

    sfu_plan *plan = NULL;
    sfu_bokeh_params lens = {
        .struct_size = sizeof lens, .radius = SFU_SET(12), .blades = SFU_SET(6)};
    if (status == SFU_OK)
        status = sfu_plan_create(context, "bokeh", &lens, &frame, 0, &plan, &error);

    sfu_run_params run = {.struct_size = sizeof run, .source = &frame, .destination = &out};
    for (int i = 0; i < FRAMES && status == SFU_OK; i++) {
        memset(pixels, 60 * i, sizeof pixels); /* the next frame */
        status = sfu_plan_run(plan, &run, &error);
        printf("frame %d starts with %d\n", i, result[0][0][0]);
    }
    sfu_plan_destroy(plan);
    sfu_context_destroy(context);

    if (status != SFU_OK)
        fprintf(stderr, "%s\n", error.message);
    return status != SFU_OK;
}
