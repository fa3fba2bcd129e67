/* The part of OpenCL 1.2 that is used, so that building needs no headers. A test checks each line
 * against CL/cl.h. */
#ifndef SFU_GPU_DRIVERS_OPENCL_API_H
#define SFU_GPU_DRIVERS_OPENCL_API_H

#include <stddef.h>
#include <stdint.h>

typedef struct _cl_platform_id *ocl_platform;
typedef struct _cl_device_id *ocl_device;
typedef struct _cl_context *ocl_context;
typedef struct _cl_command_queue *ocl_queue;
typedef struct _cl_mem *ocl_memory;
typedef struct _cl_program *ocl_program;
typedef struct _cl_kernel *ocl_kernel;
typedef struct _cl_event *ocl_event;

/* clang-format off */
#define SFU_OPENCL_CONSTANTS(C) \
    C(CL_MEM_OBJECT_ALLOCATION_FAILURE, -4) \
    C(CL_OUT_OF_RESOURCES, -5) \
    C(CL_OUT_OF_HOST_MEMORY, -6) \
    C(CL_BUILD_PROGRAM_FAILURE, -11) \
    C(CL_INVALID_BUFFER_SIZE, -61) \
    C(CL_DEVICE_TYPE_GPU, 4) \
    C(CL_DEVICE_TYPE, 0x1000) \
    C(CL_DEVICE_MAX_COMPUTE_UNITS, 0x1002) \
    C(CL_DEVICE_MAX_WORK_GROUP_SIZE, 0x1004) \
    C(CL_DEVICE_MAX_WORK_ITEM_SIZES, 0x1005) \
    C(CL_DEVICE_MAX_MEM_ALLOC_SIZE, 0x1010) \
    C(CL_DEVICE_SINGLE_FP_CONFIG, 0x101B) \
    C(CL_DEVICE_GLOBAL_MEM_SIZE, 0x101F) \
    C(CL_DEVICE_LOCAL_MEM_SIZE, 0x1023) \
    C(CL_DEVICE_ENDIAN_LITTLE, 0x1026) \
    C(CL_DEVICE_AVAILABLE, 0x1027) \
    C(CL_DEVICE_COMPILER_AVAILABLE, 0x1028) \
    C(CL_DEVICE_NAME, 0x102B) \
    C(CL_DEVICE_VERSION, 0x102F) \
    C(CL_DEVICE_PLATFORM, 0x1031) \
    C(CL_DEVICE_DOUBLE_FP_CONFIG, 0x1032) \
    C(CL_CONTEXT_PLATFORM, 0x1084) \
    C(CL_FP_INF_NAN, 2) \
    C(CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, 128) \
    C(CL_MEM_READ_WRITE, 1) \
    C(CL_MEM_ALLOC_HOST_PTR, 16) \
    C(CL_MAP_READ, 1) \
    C(CL_MAP_WRITE, 2) \
    C(CL_PROGRAM_BUILD_LOG, 0x1183) \
    C(CL_KERNEL_WORK_GROUP_SIZE, 0x11B0)

#define SFU_CL_DEVICE_TYPE_ALL 0xFFFFFFFFu

/* The events to wait for, and the one to make. */
#define OCL_EVENTS uint32_t, const ocl_event *, ocl_event *

#define SFU_OPENCL_FUNCTIONS(F) \
    F(int32_t, clGetPlatformIDs, (uint32_t, ocl_platform *, uint32_t *)) \
    F(int32_t, clGetDeviceIDs, (ocl_platform, uint64_t, uint32_t, ocl_device *, uint32_t *)) \
    F(int32_t, clGetDeviceInfo, (ocl_device, uint32_t, size_t, void *, size_t *)) \
    F(ocl_context, clCreateContext, (const intptr_t *, uint32_t, const ocl_device *, \
        void (*)(const char *, const void *, size_t, void *), void *, int32_t *)) \
    F(ocl_queue, clCreateCommandQueue, (ocl_context, ocl_device, uint64_t, int32_t *)) \
    F(int32_t, clReleaseCommandQueue, (ocl_queue)) \
    F(ocl_memory, clCreateBuffer, (ocl_context, uint64_t, size_t, void *, int32_t *)) \
    F(int32_t, clReleaseMemObject, (ocl_memory)) \
    F(ocl_program, clCreateProgramWithSource, (ocl_context, uint32_t, const char **, \
        const size_t *, int32_t *)) \
    F(int32_t, clBuildProgram, (ocl_program, uint32_t, const ocl_device *, const char *, \
        void (*)(ocl_program, void *), void *)) \
    F(int32_t, clGetProgramBuildInfo, (ocl_program, ocl_device, uint32_t, size_t, void *, \
        size_t *)) \
    F(int32_t, clReleaseProgram, (ocl_program)) \
    F(ocl_kernel, clCreateKernel, (ocl_program, const char *, int32_t *)) \
    F(int32_t, clReleaseKernel, (ocl_kernel)) \
    F(int32_t, clGetKernelWorkGroupInfo, (ocl_kernel, ocl_device, uint32_t, size_t, void *, \
        size_t *)) \
    F(int32_t, clSetKernelArg, (ocl_kernel, uint32_t, size_t, const void *)) \
    F(int32_t, clEnqueueNDRangeKernel, (ocl_queue, ocl_kernel, uint32_t, const size_t *, \
        const size_t *, const size_t *, OCL_EVENTS)) \
    F(int32_t, clEnqueueWriteBuffer, (ocl_queue, ocl_memory, uint32_t, size_t, size_t, \
        const void *, OCL_EVENTS)) \
    F(int32_t, clEnqueueReadBuffer, (ocl_queue, ocl_memory, uint32_t, size_t, size_t, void *, \
        OCL_EVENTS)) \
    F(void *, clEnqueueMapBuffer, (ocl_queue, ocl_memory, uint32_t, uint64_t, size_t, size_t, \
        OCL_EVENTS, int32_t *)) \
    F(int32_t, clEnqueueUnmapMemObject, (ocl_queue, ocl_memory, void *, OCL_EVENTS)) \
    F(int32_t, clEnqueueMarkerWithWaitList, (ocl_queue, OCL_EVENTS)) \
    F(int32_t, clWaitForEvents, (uint32_t, const ocl_event *)) \
    F(int32_t, clReleaseEvent, (ocl_event)) \
    F(int32_t, clFlush, (ocl_queue)) \
    F(int32_t, clFinish, (ocl_queue))
/* clang-format on */

#define SFU_OPENCL_CONSTANT(name, value) SFU_##name = (value),
enum { SFU_OPENCL_CONSTANTS(SFU_OPENCL_CONSTANT) };

#endif
