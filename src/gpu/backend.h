/* The two GPU back ends. Neither loads its driver until it is listed or opened. */
#ifndef SFU_GPU_BACKEND_H
#define SFU_GPU_BACKEND_H

#include "ops/backend.h"

extern const sfu_backend sfu_backend_cuda, sfu_backend_opencl;

#endif
