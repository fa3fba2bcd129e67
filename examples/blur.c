/* Blurs a row of five pixels in one call. */
#include <sfumato.h>
#include <stdio.h>

int main(void) {
    uint8_t pixels[5] = {0, 0, 90, 0, 0}, result[5];
    sfu_image in = sfu_image_packed(pixels, SFU_U8, 5, 1, 1);
    sfu_image out = sfu_image_packed(result, SFU_U8, 5, 1, 1);
    sfu_box_params box = {.struct_size = sizeof box, .radius = SFU_SET(1)};
    sfu_error error;
    if (sfu_box(NULL, &box, &in, &out, &error) != SFU_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("%d %d %d %d %d\n", result[0], result[1], result[2], result[3], result[4]);
    return 0;
}
