/* Filters an image strip by strip, and never holds all of it. */
#include <sfumato.h>
#include <stdio.h>

enum { WIDTH = 200, HEIGHT = 3000, STRIP = 256 };

static int rows_written, rows_wrong;

/* These two stand for a file. Each row holds its own number, so the means are known. */
static void read_rows(const sfu_image *rows, int first) {
    for (int i = 0; i < rows->height * WIDTH; i++)
        ((uint16_t *)rows->data)[i] = first + i / WIDTH;
}

static void write_rows(const sfu_image *rows, int first) {
    for (int y = first; y < first + rows->height; y++, rows_written++) {
        int mean = ((y < 10 ? 0 : y - 10) + (y + 10 < HEIGHT ? y + 10 : HEIGHT - 1) + 1) / 2;
        rows_wrong += ((const uint16_t *)rows->data)[(y - first) * WIDTH] != mean;
    }
}

static sfu_status filter_strip(const sfu_plan *plan, sfu_rect strip, sfu_error *error) {
    sfu_rect needed = sfu_plan_input_rect(plan, strip);
    sfu_image in = sfu_image_packed(NULL, SFU_U16, needed.width, needed.height, 1);
    sfu_image out = sfu_image_packed(NULL, SFU_U16, strip.width, strip.height, 1);
    sfu_status status = sfu_image_alloc(NULL, &in, error);
    if (status == SFU_OK)
        status = sfu_image_alloc(NULL, &out, error);
    if (status == SFU_OK) {
        read_rows(&in, needed.y);
        sfu_run_params run = {.struct_size = sizeof run,
                              .source = &in,
                              .source_origin = {needed.x, needed.y},
                              .destination = &out,
                              .destination_origin = {strip.x, strip.y}};
        status = sfu_plan_run(plan, &run, error);
    }
    if (status == SFU_OK)
        write_rows(&out, strip.y);
    sfu_image_free(NULL, &in);
    sfu_image_free(NULL, &out);
    return status;
}

int main(void) {
    sfu_image whole = sfu_image_packed(NULL, SFU_U16, WIDTH, HEIGHT, 1);
    sfu_box_params box = {.struct_size = sizeof box, .radius = SFU_SET(10)};
    sfu_plan *plan = NULL;
    sfu_error error;
    sfu_status status = sfu_plan_create(NULL, "box", &box, &whole, 0, &plan, &error);
    for (int y = 0; y < HEIGHT && status == SFU_OK; y += STRIP) {
        sfu_rect strip = {0, y, WIDTH, HEIGHT - y < STRIP ? HEIGHT - y : STRIP};
        status = filter_strip(plan, strip, &error);
    }
    sfu_plan_destroy(plan);
    if (status != SFU_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("%d rows, of which %d are wrong\n", rows_written, rows_wrong);
    return 0;
}
