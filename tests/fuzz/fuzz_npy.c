/* The header of a .npy file. */
#include "fuzz/target.h"
#include "imageio/npy_header.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    io_npy_header header;
    sfu_error error = {""};
    if (io_parse_npy_header(data, size, &header, &error))
        CHECK(header.axes >= 0 && header.axes <= IO_NPY_MOST_AXES && header.data_offset <= size);
    else
        check_one_line(error.message);
    return fuzz_verdict();
}
