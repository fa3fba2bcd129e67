/* Compiles only if the library's declarations agree with the toolkit's. */
#include <cuda.h>

#include "gpu/drivers/cuda_api.h"

#define SAME_FUNCTION(result, name, parameters)                                                    \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result parameters), #name);
#define SAME_CONSTANT(name, value) _Static_assert((name) == (value), #name);

SFU_CUDA_FUNCTIONS(SAME_FUNCTION)
SFU_CUDA_CONSTANTS(SAME_CONSTANT)

/* A name that cuda.h redirects to a later version would load the earlier one. */
#define SPELLING(name) #name
#define EXPANDED_LENGTH(name) sizeof SPELLING(name)
#define IS_CURRENT(result, name, parameters)                                                       \
    _Static_assert(sizeof #name == EXPANDED_LENGTH(name), #name);
SFU_CUDA_FUNCTIONS(IS_CURRENT)
