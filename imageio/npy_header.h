/* The header of NumPy's .npy format, versions 1 to 3. It needs only bytes.c and samples.c. */
#ifndef IO_NPY_HEADER_H
#define IO_NPY_HEADER_H

#include "imageio/bytes.h"
#include "imageio/samples.h"

#define IO_NPY_MAGIC "\x93NUMPY"

enum { IO_NPY_MOST_AXES = 5, IO_NPY_LONGEST_HEADER = 1 << 16 };

typedef struct io_npy_header {
    io_sample sample;
    bool big_endian, fortran_order;
    int axes;
    uint64_t shape[IO_NPY_MOST_AXES];
    size_t data_offset;
} io_npy_header;

/* `bytes` are the file's first, up to IO_NPY_LONGEST_HEADER of them. */
bool io_parse_npy_header(const uint8_t *bytes, size_t size, io_npy_header *header,
                         sfu_error *error);

#endif
