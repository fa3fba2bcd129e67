#include "io/formats.h"

#include <string.h>

const char *io_extension(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && !strchr(dot, '/') ? dot + 1 : "";
}
