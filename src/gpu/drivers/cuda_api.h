/* The part of CUDA's driver API that is used, so that building needs no toolkit. A test checks each
 * line against cuda.h. Its enumerations are `unsigned` here. */
#ifndef SFU_GPU_DRIVERS_CUDA_API_H
#define SFU_GPU_DRIVERS_CUDA_API_H

#include <stddef.h>

typedef struct CUctx_st *cuda_context;
typedef struct CUmod_st *cuda_module;
typedef struct CUfunc_st *cuda_function;
typedef struct CUstream_st *cuda_stream;
typedef struct CUevent_st *cuda_event;
typedef unsigned long long cuda_address;

/* clang-format off */
#define SFU_CUDA_CONSTANTS(C) \
    C(CUDA_ERROR_OUT_OF_MEMORY, 2) \
    C(CUDA_ERROR_NOT_INITIALIZED, 3) \
    C(CUDA_ERROR_STUB_LIBRARY, 34) \
    C(CUDA_ERROR_NO_DEVICE, 100) \
    C(CUDA_ERROR_NO_BINARY_FOR_GPU, 209) \
    C(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222) \
    C(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16) \
    C(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
    C(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
    C(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0) \
    C(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9) \
    C(CU_STREAM_DEFAULT, 0) \
    C(CU_STREAM_CAPTURE_STATUS_NONE, 0) \
    C(CU_EVENT_DISABLE_TIMING, 2)

#define SFU_CUDA_FUNCTIONS(F) \
    F(unsigned, cuInit, (unsigned)) \
    F(unsigned, cuDriverGetVersion, (int *)) \
    F(unsigned, cuGetErrorString, (unsigned, const char **)) \
    F(unsigned, cuDeviceGetCount, (int *)) \
    F(unsigned, cuDeviceGet, (int *, int)) \
    F(unsigned, cuDeviceGetName, (char *, int, int)) \
    F(unsigned, cuDeviceGetAttribute, (int *, unsigned, int)) \
    F(unsigned, cuDeviceTotalMem_v2, (size_t *, int)) \
    F(unsigned, cuDevicePrimaryCtxRetain, (cuda_context *, int)) \
    F(unsigned, cuDevicePrimaryCtxRelease_v2, (int)) \
    F(unsigned, cuCtxPushCurrent_v2, (cuda_context)) \
    F(unsigned, cuCtxPopCurrent_v2, (cuda_context *)) \
    F(unsigned, cuCtxSynchronize, (void)) \
    F(unsigned, cuModuleLoadData, (cuda_module *, const void *)) \
    F(unsigned, cuModuleUnload, (cuda_module)) \
    F(unsigned, cuModuleGetFunction, (cuda_function *, cuda_module, const char *)) \
    F(unsigned, cuFuncGetAttribute, (int *, unsigned, cuda_function)) \
    F(unsigned, cuMemAlloc_v2, (cuda_address *, size_t)) \
    F(unsigned, cuMemFree_v2, (cuda_address)) \
    F(unsigned, cuMemAllocHost_v2, (void **, size_t)) \
    F(unsigned, cuMemFreeHost, (void *)) \
    F(unsigned, cuPointerGetAttribute, (void *, unsigned, cuda_address)) \
    F(unsigned, cuMemcpyHtoDAsync_v2, (cuda_address, const void *, size_t, cuda_stream)) \
    F(unsigned, cuMemcpyDtoHAsync_v2, (void *, cuda_address, size_t, cuda_stream)) \
    F(unsigned, cuStreamCreate, (cuda_stream *, unsigned)) \
    F(unsigned, cuStreamDestroy_v2, (cuda_stream)) \
    F(unsigned, cuStreamIsCapturing, (cuda_stream, unsigned *)) \
    F(unsigned, cuStreamWaitEvent, (cuda_stream, cuda_event, unsigned)) \
    F(unsigned, cuEventCreate, (cuda_event *, unsigned)) \
    F(unsigned, cuEventDestroy_v2, (cuda_event)) \
    F(unsigned, cuEventRecord, (cuda_event, cuda_stream)) \
    F(unsigned, cuEventSynchronize, (cuda_event)) \
    F(unsigned, cuLaunchKernel, (cuda_function, unsigned, unsigned, unsigned, unsigned, unsigned, \
                                 unsigned, unsigned, cuda_stream, void **, void **))
/* clang-format on */

#define SFU_CUDA_CONSTANT(name, value) SFU_##name = (value),
enum { SFU_CUDA_CONSTANTS(SFU_CUDA_CONSTANT) };

#endif
