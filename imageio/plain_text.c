#include "imageio/plain_text.h"

#include <stdlib.h>
#include <string.h>

typedef enum encoding { UTF8, UTF16_LITTLE, UTF16_BIG } encoding;

/* Without a byte order mark, UTF-16 shows in the zeros that go with its first two characters. */
static encoding guess_encoding(const uint8_t *bytes, size_t size) {
    if (IO_STARTS(bytes, size, "\xff\xfe") || (size >= 4 && bytes[0] && !bytes[1] && !bytes[3]))
        return UTF16_LITTLE;
    if (IO_STARTS(bytes, size, "\xfe\xff") || (size >= 4 && bytes[1] && !bytes[0] && !bytes[2]))
        return UTF16_BIG;
    return UTF8;
}

/* A byte that is not UTF-8 is taken for Windows-1252. */
static unsigned next_character(const uint8_t **at, const uint8_t *end, encoding kind) {
    const uint8_t *bytes = *at;
    size_t left = (size_t)(end - bytes);
    if (kind != UTF8 && left >= 2) {
        *at += 2;
        return (unsigned)io_get_number(bytes, 2, kind == UTF16_BIG);
    }
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : bytes[0] >= 0xc2 ? 2 : 0;
    unsigned character = bytes[0] & (0x7fU >> length);
    size_t got = 1;
    for (; got < length && got < left && (bytes[got] & 0xc0) == 0x80; got++)
        character = character << 6 | (bytes[got] & 0x3fU);
    *at += got == length ? length : 1;
    return got == length ? character : bytes[0] == 0x96 ? '-' : bytes[0];
}

bool io_is_text(const uint8_t *bytes, size_t size) {
    enum { END_OF_FILE = 0x1a };
    encoding kind = guess_encoding(bytes, size);
    for (const uint8_t *at = bytes; at < bytes + size;) {
        unsigned character = next_character(&at, bytes + size, kind);
        if (character < '\t' || (character > '\r' && character < ' ' && character != END_OF_FILE))
            return false;
    }
    return true;
}

/* 0 for what is invisible. */
static char to_ascii(unsigned character) {
    if (character >= 0xff01 && character <= 0xff5e) /* full-width forms */
        character -= 0xfee0;
    if (character == '\n' || character == '\r' || character == 0x85 || character == 0x2028)
        return '\n';
    if (character == 0xfeff || character == 0x1a || (character >= 0x200b && character <= 0x200f))
        return 0;
    if (character == 0x2212 || (character >= 0x2010 && character <= 0x2014))
        return '-';
    if ((character >= '\t' && character <= '\f') || character == '|' || character == 0xa0 ||
        character == 0x202f || character == 0x3000 || (character >= 0x2000 && character <= 0x200a))
        return ' ';
    if (character == '\'' || (character >= 0x2018 && character <= 0x201f))
        return '"';
    if (character == 0xd7 || character == 0xb7)
        return '*';
    if (character == 0x2044 || character == 0x2215)
        return '/';
    return (char)(character >= ' ' && character < 0x7f ? character : '?');
}

static void blank_comments(char *text) {
    for (char *at = text; *at; at++) {
        /* Straight after a number, % is a per cent sign; in a cell, #N/A is a spreadsheet's. */
        bool after_digit = at > text && at[-1] >= '0' && at[-1] <= '9';
        bool cell_error = at[0] == '#' && at[1] >= 'A' && at[1] <= 'Z' && at[2] >= '/' &&
                          at[2] <= 'Z' && strchr("!?A", at[strcspn(at, ",;\n ") - 1]);
        const char *end = NULL;
        if ((*at == '#' && !cell_error) || (*at == '%' && !after_digit) ||
            strncmp(at, "//", 2) == 0 || strncmp(at, "```", 3) == 0)
            end = at + strcspn(at, "\n");
        if (strncmp(at, "/*", 2) == 0) {
            end = strstr(at + 2, "*/");
            if (!end)
                return; /* the parser will complain of it */
            end += 2;
        }
        for (char *blank = at; end && blank < end; blank++)
            *blank = *blank == '\n' ? '\n' : ' ';
    }
}

char *io_plain_text(const uint8_t *bytes, size_t size) {
    char *text = calloc(size + 1, 1), *to = text;
    if (!text)
        return NULL;
    encoding kind = guess_encoding(bytes, size);
    unsigned previous = 0;
    for (const uint8_t *at = bytes; at < bytes + size;) {
        unsigned character = next_character(&at, bytes + size, kind);
        char plain = to_ascii(character);
        if (plain && !(character == '\n' && previous == '\r'))
            *to++ = plain;
        previous = character;
    }

    blank_comments(text);
    return text;
}
