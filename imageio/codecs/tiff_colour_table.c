#include "imageio/codecs/tiff_colour_table.h"

#include <string.h>

/* A table of an unusual length is written under this unassigned number, and renumbered later. */
enum { PROVISIONAL_TAG = 331, MOST_ENTRIES = 4096, LARGEST_TABLE = 3 * 65536 };

/* An entry is a number and a type of 2 bytes each, a count, and a value or its offset. */
typedef struct directory {
    bool big_endian;
    size_t word, entry_size; /* a word is 4 bytes, or 8 in BigTIFF */
    uint64_t start, next;    /* the offsets of the entries, and of the next directory */
    size_t count;
    io_blob entries;
} directory;

static bool read_directory(const tiff_file *file, uint64_t offset, directory *found,
                           sfu_error *error) {
    bool big = TIFFIsBigTIFF(file->tiff);
    size_t word = big ? 8 : 4, count_size = big ? 8 : 2;
    uint8_t bytes[8] = {0};
    *found = (directory){.big_endian = TIFFIsBigEndian(file->tiff),
                         .word = word,
                         .entry_size = 4 + 2 * word,
                         .start = offset + count_size};
    if (!io_read_at(file->descriptor, offset, bytes, count_size, error))
        return false;
    uint64_t count = io_get_number(bytes, count_size, found->big_endian);
    found->count = count < MOST_ENTRIES ? (size_t)count : MOST_ENTRIES;
    size_t size = found->count * found->entry_size;
    if (io_read_at(file->descriptor, found->start + size, bytes, word, NULL))
        found->next = io_get_number(bytes, word, found->big_endian);
    return io_blob_append(&found->entries, NULL, size, error) &&
           io_read_at(file->descriptor, found->start, found->entries.data, size, error);
}

/* The first entry whose number is from `least` to `most`, or NULL. */
static uint8_t *find_entry(const directory *in, unsigned least, unsigned most) {
    for (size_t i = 0; i < in->count; i++) {
        uint8_t *entry = in->entries.data + i * in->entry_size;
        uint64_t id = io_get_number(entry, 2, in->big_endian);
        if (id >= least && id <= most)
            return entry;
    }
    return NULL;
}

static uint64_t count_of(const directory *in, const uint8_t *entry) {
    return entry ? io_get_number(entry + 4, in->word, in->big_endian) : 0;
}

uint64_t io_tiff_field_count(const tiff_file *file, unsigned id) {
    directory current;
    uint64_t count = read_directory(file, TIFFCurrentDirOffset(file->tiff), &current, NULL)
                         ? count_of(&current, find_entry(&current, id, id))
                         : 0;
    io_blob_free(&current.entries);
    return count;
}

bool io_tiff_read_colour_table(const tiff_file *file, io_blob *table, sfu_error *error) {
    directory current;
    bool ok = read_directory(file, TIFFCurrentDirOffset(file->tiff), &current, error);
    const uint8_t *entry = ok ? find_entry(&current, TIFFTAG_COLORMAP, TIFFTAG_COLORMAP) : NULL;
    uint64_t count = count_of(&current, entry);
    if (count >= 6 && count <= LARGEST_TABLE && count % 3 == 0 &&
        io_get_number(entry + 2, 2, current.big_endian) == TIFF_SHORT) {
        uint64_t offset = io_get_number(entry + 4 + current.word, current.word, current.big_endian);
        size_t start = table->size, size = (size_t)count * sizeof(uint16_t);
        ok = io_blob_append(table, NULL, size, error) &&
             io_read_at(file->descriptor, offset, table->data + start, size, error);
        if (ok && current.big_endian != IO_BIG_ENDIAN)
            io_swap_bytes(table->data + start, sizeof(uint16_t), (size_t)count);
    }
    io_blob_free(&current.entries);
    return ok;
}

bool io_tiff_set_colour_table(TIFF *tiff, io_blob table, int bits, bool is_palette) {
    const uint16_t *red = (const uint16_t *)table.data;
    size_t colours = table.size / (3 * sizeof *red);
    if (bits <= 16 && colours == (size_t)1 << bits) {
        if (is_palette)
            TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_PALETTE);
        TIFFSetField(tiff, TIFFTAG_COLORMAP, red, red + colours, red + 2 * colours);
        return false;
    }
    if (colours > 256)
        return false; /* it was made for another type */
    TIFFFieldInfo field = {
        PROVISIONAL_TAG, TIFF_VARIABLE2, TIFF_VARIABLE2, TIFF_SHORT, FIELD_CUSTOM, 1, 1, "table"};
    TIFFMergeFieldInfo(tiff, &field, 1);
    TIFFSetField(tiff, PROVISIONAL_TAG, (uint32_t)(3 * colours), red);
    return true;
}

/* Entries are sorted by their numbers. */
static void renumber(directory *in, uint8_t *entry) {
    uint8_t moved[20], *place = find_entry(in, TIFFTAG_COLORMAP, UINT16_MAX);
    memcpy(moved, entry, in->entry_size);
    io_put_number(moved, 2, in->big_endian, TIFFTAG_COLORMAP);
    memmove(place + in->entry_size, place, (size_t)(entry - place));
    memcpy(place, moved, in->entry_size);
}

bool io_tiff_finish_colour_tables(const tiff_file *file, sfu_error *error) {
    size_t word = TIFFIsBigTIFF(file->tiff) ? 8 : 4;
    uint8_t first[8] = {0};
    bool ok = io_read_at(file->descriptor, word, first, word, error);
    for (uint64_t offset = io_get_number(first, word, TIFFIsBigEndian(file->tiff)); ok && offset;) {
        directory page;
        ok = read_directory(file, offset, &page, error);
        uint8_t *entry = ok ? find_entry(&page, PROVISIONAL_TAG, PROVISIONAL_TAG) : NULL;
        if (entry) {
            renumber(&page, entry);
            ok = io_write_at(file->descriptor, page.start, page.entries.data, page.entries.size,
                             error);
        }
        offset = page.next;
        io_blob_free(&page.entries);
    }
    return ok;
}
