#include "ops/layers.h"

#include <stdlib.h>

void sfu_layers_free(sfu_layers *layers) {
    for (int i = 0; layers && i < layers->blur_count; i++)
        for (int k = 0; k < layers->kernel_count; k++)
            sfu_kernel_free(&layers->blurs[i].kernels[k]);
    free(layers);
}
