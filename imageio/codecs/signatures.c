/* The signatures of the optional codecs' formats. A build without a codec still knows its files. */
#include <string.h>

#include "imageio/codec.h"

bool io_is_tiff(const uint8_t *head, size_t size) {
    return IO_STARTS(head, size, "II*\0") || IO_STARTS(head, size, "MM\0*") ||
           IO_STARTS(head, size, "II+\0") || IO_STARTS(head, size, "MM\0+");
}

bool io_is_fits(const uint8_t *head, size_t size) {
    return IO_STARTS(head, size, "SIMPLE  =");
}

bool io_is_exr(const uint8_t *head, size_t size) {
    return IO_STARTS(head, size, "v/1\1");
}

bool io_is_heif(const uint8_t *head, size_t size) {
    static const char *const brands[] = {"heic", "heix", "mif1", "msf1", "avif", "avis"};
    for (size_t i = 0; size >= 12 && memcmp(head + 4, "ftyp", 4) == 0 && i < IO_COUNT(brands); i++)
        if (memmem(head, size, brands[i], 4))
            return true;
    return false;
}

bool io_is_jxl(const uint8_t *head, size_t size) {
    return IO_STARTS(head, size, "\xff\x0a") || IO_STARTS(head, size, "\0\0\0\x0cJXL ");
}
