#include "imageio/gzip.h"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "imageio/bounds.h"
#include "imageio/codec.h"
#include "imageio/formats.h"
#include "imageio/output.h"
#include "imageio/unread_formats.h"

enum { BLOCK_SIZE = 1 << 16, HEADER_SIZE = 16 * BLOCK_SIZE };

/* gzread, but -1 for a truncated file too. */
static int read_block(gzFile zipped, uint8_t *block) {
    int got = gzread(zipped, block, BLOCK_SIZE), status;
    gzerror(zipped, &status);
    return status == Z_OK ? got : -1;
}

/* Unzips into a new scratch file. If libvips will read the zipped file itself, none is made, and
 * the bytes are only counted against the limit. */
static bool copy_all(gzFile zipped, uint64_t packed, io_source *copy, io_header_check check,
                     sfu_error *error) {
    uint8_t block[BLOCK_SIZE];
    int got = read_block(zipped, block);
    const char *refusal = got > 0 ? io_find_refusal(block, (size_t)got) : NULL;
    if (refusal)
        return io_fail(error, "%s", refusal);
    if (got > 0 && io_find_decoder(block, (size_t)io_min(got, IO_HEAD_SIZE)) != &io_vips_decoder) {
        copy->descriptor = io_scratch_file(error);
        if (copy->descriptor < 0)
            return false;
    }
    for (; got > 0; got = read_block(zipped, block)) {
        bool kept = copy->descriptor >= 0;
        if (kept && !io_write_at(copy->descriptor, copy->size, block, (size_t)got, error))
            return io_fail(error, "unzipping it to TMPDIR: %s", error->message);
        copy->size += (uint64_t)got;
        if ((kept && copy->size == HEADER_SIZE && !check(copy, error)) ||
            !io_check_unzipped(packed, copy->size, error))
            return false;
    }
    return got == 0 || io_fail(error, "the gzip file is truncated or damaged");
}

bool io_unzip(io_source *source, io_header_check check, sfu_error *error) {
    lseek(source->descriptor, 0, SEEK_SET);
    int descriptor = fcntl(source->descriptor, F_DUPFD_CLOEXEC, 3);
    gzFile zipped = gzdopen(descriptor, "rb");
    if (!zipped) {
        close(descriptor);
        return io_no_memory(error);
    }
    io_source copy = *source;
    copy.descriptor = -1;
    copy.size = 0;
    bool ok = copy_all(zipped, source->size, &copy, check, error);
    gzclose(zipped);
    if (copy.descriptor >= 0) {
        close(source->descriptor);
        *source = copy;
    }
    return ok;
}
