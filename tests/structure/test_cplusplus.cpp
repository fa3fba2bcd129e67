// The header compiles as strict C++11, and its functions link.
#include <sfumato.h>

int main() {
    unsigned char pixels[] = {0, 0, 10, 0, 0};
    sfu_image image = sfu_image_packed(pixels, SFU_U8, 5, 1, 1);
    sfu_box_params box = {};
    box.struct_size = sizeof box;
    box.radius = SFU_SET(2);
    return sfu_box(nullptr, &box, &image, &image, nullptr) == SFU_OK && pixels[2] == 2 ? 0 : 1;
}
