/* Compiles only if the library's declarations agree with Khronos's. */
#define CL_TARGET_OPENCL_VERSION 120
#include "gpu/drivers/opencl_api.h"

#include <CL/cl.h>

#define MATCHES(result, name, parameters)                                                          \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
#define EQUALS(name, value) _Static_assert((name) == (value), #name);

SFU_OPENCL_FUNCTIONS(MATCHES)
SFU_OPENCL_CONSTANTS(EQUALS)
EQUALS(CL_DEVICE_TYPE_ALL, SFU_CL_DEVICE_TYPE_ALL)
