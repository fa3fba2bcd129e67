/* Shared libraries that are loaded with dlopen when a file first needs them. Linking libvips,
 * libheif and the rest would add about as much time to every run as it takes to filter a photo.
 * Usage:
 *
 *     #define FUNCTIONS(X) X(heif_init) X(heif_context_alloc)
 *     struct { FUNCTIONS(IO_POINTER) } heif;
 *     static const char *const names[] = {FUNCTIONS(IO_NAME) NULL};
 *     static io_library library = {IO_HEIF_PATH, names, &heif}; */
#ifndef IO_LIBRARY_H
#define IO_LIBRARY_H

#include "imageio/bytes.h"

#define IO_POINTER(function) __typeof__(function) *(function);
#define IO_NAME(function) #function,

typedef struct io_library {
    const char *path; /* where the build found it; failing that, dlopen searches by file name */
    const char *const *names;
    void *pointers;      /* one for each name */
    bool (*start)(void); /* optional; called once */
    bool ready;
} io_library;

bool io_library_open(io_library *library, sfu_error *error);

#endif
