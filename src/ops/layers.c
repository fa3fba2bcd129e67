#include "ops/layers.h"

#include <stdlib.h>

void sfu_layers_free(sfu_layers *layers) {
    for (int i = 0; layers && i < layers->blur_count; i++)
        for (int k = 0; k < layers->kernel_count; k++)
            sfu_kernel_free(&layers->blurs[i].kernels[k]);
    free(layers);
}

sfu_operation sfu_blur_operation(const sfu_blur *blur, int kernel, sfu_size size, int planes,
                                 sfu_type type) {
    sfu_point reach = blur->kernels[kernel].anchor;
    return (sfu_operation){
        .format = {size, planes, planes, type, type, .border = SFU_BORDER_ZERO, .white = 1},
        .window = {SFU_WINDOW_SUM,
                   {reach.x, reach.y, reach.x, reach.y},
                   .sum = {1, {blur->kernels[kernel]}, SFU_METHOD_AUTO}}};
}
