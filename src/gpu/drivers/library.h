/* Opening a driver at run time, so that the same binary runs where there is none. */
#ifndef SFU_GPU_DRIVERS_LIBRARY_H
#define SFU_GPU_DRIVERS_LIBRARY_H

#include "base/system.h"
#include "sfumato.h"

/* For a list of F(result, name, parameters): a struct's members, and their names in that order. */
#define SFU_FUNCTION_MEMBER(result, name, parameters) result(*name) parameters; /* NOLINT */
#define SFU_FUNCTION_NAME(result, name, parameters) #name,

/* Fills a struct of function pointers. The library then stays loaded: drivers start threads. */
sfu_status sfu_load_functions(const char *file, const char *const names[], size_t count,
                              void *functions, sfu_error *error);

#endif
