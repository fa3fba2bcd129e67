/* EXIF, XMP and IPTC. Only what topics.h knows to be safe is taken as they are read. Damaged
 * metadata is skipped; only a lack of memory is an error. */
#ifndef IO_METADATA_H
#define IO_METADATA_H

#include "imageio/frame.h"
#include "imageio/topics.h"

enum { IO_TAG_DESCRIPTION = 270, IO_TAG_IMAGEJ_DATA = 50839 };

enum {
    IO_TYPE_TEXT = 2,
    IO_TYPE_SHORT = 3,
    IO_TYPE_LONG = 4,
    IO_TYPE_RATIONAL = 5,
    IO_TYPE_SIGNED_RATIONAL = 10
};

/* Takes the tags, the orientation and, if the frame has none yet, the resolution from an EXIF
 * block, with or without its "Exif" prefix. */
bool io_read_exif(io_frame *frame, const uint8_t *data, size_t size, sfu_error *error);

/* The same from a box of HEIF or JPEG XL, which starts with the block's offset. Its orientation is
 * not taken: those formats have their own, which their libraries apply. */
bool io_read_boxed_exif(io_frame *frame, io_blob box, sfu_error *error);

/* The same from the directory at `offset` of a TIFF file. It also tells whether that has the
 * ExtraSamples field, which libtiff makes up where it is missing. */
bool io_read_tiff_tags(io_frame *frame, int descriptor, uint64_t file_size, uint64_t offset,
                       bool *names_extra_samples, sfu_error *error);

/* Appends `prefix_size` bytes of prefix and the frame's EXIF block; nothing if it has no tags. */
bool io_write_exif(const io_frame *frame, const char *prefix, size_t prefix_size, io_blob *block,
                   sfu_error *error);

/* Directories as they will lie in a TIFF file or an EXIF block. */
typedef struct io_tiff_bytes {
    io_blob bytes;
    uint64_t start; /* the even offset that the first of the bytes will have */
    bool big_endian, big_tiff;
} io_tiff_bytes;

/* Appends a directory and those it points to, and gives its offset, or 0 if it has no tags. */
bool io_write_directory(const io_frame *frame, io_directory directory, io_tiff_bytes *out,
                        uint64_t *offset, sfu_error *error);

/* The bytes in one value of a TIFF type, or 0 for a type that is not kept. */
size_t io_tag_type_size(unsigned type);

/* The bytes that change places with the byte order: half of a fraction's. */
size_t io_tag_word_size(unsigned type);

/* Whether a main tag says how a scientific TIFF's pages and pixels are laid out or placed. */
bool io_tag_is_layout(const io_tag *tag);

const io_tag *io_find_tag(const io_metadata *metadata, io_directory directory, unsigned id);

bool io_read_xmp(io_metadata *metadata, const void *data, size_t size, sfu_error *error);
bool io_read_iptc(io_metadata *metadata, const void *data, size_t size, sfu_error *error);

/* Takes the IPTC record, and no thumbnail, from Photoshop's list of resources. */
bool io_read_photoshop(io_metadata *metadata, const uint8_t *data, size_t size, sfu_error *error);

/* Removes the tags, XMP properties and IPTC datasets that have any of these io_topic. */
bool io_metadata_drop(io_metadata *metadata, unsigned topics, sfu_error *error);

/* The bytes that it holds, or has been parsed from. */
uint64_t io_metadata_size(const io_metadata *metadata);

void io_metadata_free(io_metadata *metadata);

#endif
