#include "imageio/plain_text.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

/* The encoding that a byte order mark names, as iconv calls it. */
static const char *marked_encoding(const uint8_t *bytes, size_t size) {
    if (IO_STARTS(bytes, size, "\xff\xfe\0\0") || IO_STARTS(bytes, size, "\0\0\xfe\xff"))
        return "UTF-32";
    if (IO_STARTS(bytes, size, "\xff\xfe") || IO_STARTS(bytes, size, "\xfe\xff"))
        return "UTF-16";
    return NULL;
}

bool io_is_text(const uint8_t *bytes, size_t size) {
    enum { END_OF_FILE = 0x1a };
    size_t i = 0;
    while (i < size && (bytes[i] >= ' ' || (bytes[i] >= '\t' && bytes[i] <= '\r') ||
                        bytes[i] == END_OF_FILE || bytes[i] == 0))
        i++;
    return i == size || marked_encoding(bytes, size);
}

static bool to_utf8(const uint8_t *bytes, size_t size, io_blob *text, sfu_error *error) {
    const char *encoding = marked_encoding(bytes, size);
    if (!io_blob_append(text, encoding ? NULL : bytes, encoding ? 2 * size : size, error))
        return false;
    if (!encoding)
        return true;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return io_fail(error, "this system cannot read %s; save the file as UTF-8", encoding);
    char *from = (char *)bytes, *to = (char *)text->data;
    size_t room = text->size;
    bool ok = iconv(converter, &from, &size, &to, &room) != (size_t)-1;
    iconv_close(converter);
    text->size -= room;
    return ok || io_fail(error, "it is marked as %s, but is not valid %s", encoding, encoding);
}

/* The characters from `first` to `last` stand for `plain`, or for nothing if that is 0. */
typedef struct replacement {
    const char *first, *last;
    char plain;
    bool counts_up; /* each next character stands for the next in ASCII */
} replacement;

static const replacement replacements[] = {
    {"\r\n", "\r\n", '\n', false},
    {"\r", "\r", '\n', false},
    {"\xc2\x85", "\xc2\x85", '\n', false},
    {u8"\u2028", u8"\u2028", '\n', false},
    {"\x1a", "\x1a", 0, false},
    {u8"\ufeff", u8"\ufeff", 0, false},
    {u8"\u200b", u8"\u200f", 0, false},
    {"\t", "\t", '\t', false},
    {"|", "|", '\t', false},
    {"\v", "\f", ' ', false},
    {u8"\u3000", u8"\u3000", ' ', false},
    {u8"\u00a0", u8"\u00a0", '\v', false},
    {u8"\u2000", u8"\u200a", '\v', false},
    {u8"\u202f", u8"\u202f", '\v', false},
    {u8"\u2010", u8"\u2014", '-', false},
    {u8"\u2212", u8"\u2212", '-', false},
    {u8"\u2018", u8"\u201b", '\'', false},
    {u8"\u201c", u8"\u201f", '"', false},
    {u8"\u00b7", u8"\u00b7", '*', false},
    {u8"\u00d7", u8"\u00d7", '*', false},
    {u8"\u2044", u8"\u2044", '/', false},
    {u8"\u2215", u8"\u2215", '/', false},
    {u8"\uff01", u8"\uff3f", '!', true}, /* full-width forms */
    {u8"\uff40", u8"\uff5e", '`', true},
};

/* Gives the ASCII for the character at `*at`, or 0 if it is invisible, and moves past it. */
static char take_character(const char **at) {
    const char *start = (*at)++;
    if ((*start >= ' ' && *start <= '~' && *start != '|') || *start == '\n' || *start == '\0')
        return *start;
    for (const replacement *r = replacements; r < replacements + IO_COUNT(replacements); r++) {
        size_t length = strlen(r->first);
        if (strncmp(start, r->first, length) >= 0 && strncmp(start, r->last, length) <= 0) {
            *at = start + length;
            return (char)(r->plain + (r->counts_up ? start[length - 1] - r->first[length - 1] : 0));
        }
    }
    return '?';
}

static void blank_comments(char *text) {
    for (char *at = text; *at; at++) {
        /* Straight after a number, % is a per cent sign; in a cell, #N/A is a spreadsheet's. */
        bool after_digit = at > text && at[-1] >= '0' && at[-1] <= '9';
        bool cell_error = at[0] == '#' && at[1] >= 'A' && at[1] <= 'Z' && at[2] >= '/' &&
                          at[2] <= 'Z' && strchr("!?A", at[strcspn(at, ",;\n\t ") - 1]);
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

char *io_plain_text(const uint8_t *bytes, size_t size, sfu_error *error) {
    io_blob utf8 = {0};
    if (!to_utf8(bytes, size, &utf8, error)) {
        io_blob_free(&utf8);
        return NULL;
    }
    char *text = (char *)utf8.data, *to = text;
    text[utf8.size] = '\0';
    for (const char *at = text; at < text + utf8.size;) {
        char plain = take_character(&at);
        if (plain)
            *to++ = plain;
    }
    *to = '\0';
    blank_comments(text);
    return text;
}
