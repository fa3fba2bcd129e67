/* The arguments of the kernels in blocks.cl. */
#ifndef SFU_GPU_PIXELATE_ARGUMENTS_H
#define SFU_GPU_PIXELATE_ARGUMENTS_H

typedef struct gpu_blocks_args {
    gpu_planes in, out;
    gpu_number scale;  /* of each term of a sum; or of a whole sum, when it is spread */
    i32 width, height; /* of a block, in samples of the larger planes */
    i32 image_width, image_height;
} gpu_blocks_args;

#endif
