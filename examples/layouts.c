/* Filters a toolkit's surface without a copy, into planes of floats. */
#include <sfumato.h>
#include <stdio.h>

enum { WIDTH = 3, HEIGHT = 2, PITCH = 16 };

int main(void) {
    /* Each row holds two red pixels and a clear one, and then padding. */
    uint8_t surface[HEIGHT][PITCH] = {{0, 0, 255, 255, 0, 0, 255, 255},
                                      {0, 0, 255, 255, 0, 0, 255, 255}};
    float planes[4][HEIGHT][WIDTH];

    sfu_image in = sfu_image_packed(surface, SFU_U8, WIDTH, HEIGHT, 4);
    in.row_stride = PITCH;
    in.order = SFU_ORDER_BGRA;
    in.alpha = SFU_ALPHA_PREMULTIPLIED;
    sfu_image out = sfu_image_planar(planes, SFU_F32, WIDTH, HEIGHT, 4);
    out.alpha = SFU_ALPHA_PREMULTIPLIED;

    sfu_error error;
    if (sfu_box(NULL, NULL, &in, &out, &error) != SFU_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("red %.1f, blue %.1f, alpha %.1f\n", planes[0][0][1], planes[2][0][1], planes[3][0][1]);
    return 0;
}
