/* Parsing has three steps: skip the title lines, scan the rest to learn what its commas and
 * semicolons mean, and read the numbers. Text that could mean two matrices is refused. */
#include "imageio/matrix_text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "imageio/plain_text.h"
#include "imageio/thousands.h"

#define DIGITS "0123456789"
#define OPENERS "[({"
#define CLOSERS "])}"
#define SEPARATORS " ,;\"\n" OPENERS CLOSERS

typedef struct parser {
    const char *text;   /* from its very start, for line numbers */
    const char *marked; /* the same text, with its tabs, typographic spaces and apostrophes */
    io_matrix_kind kind;
    bool semicolon_cells, decimal_commas;
    const char *numeric_title; /* one that is mostly numbers, and so may be a mistyped row */
    int title_cells;
    double factor;
    double *values;
    size_t count, room;
    int width, height, cells; /* `cells` are those of the row so far */
    const char *row_start;
    sfu_error *error;
} parser;

static bool is_in(char character, const char *set) {
    return character && strchr(set, character);
}

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static const char *next_line(const char *at) {
    at += strcspn(at, "\n");
    return at + (*at == '\n');
}

/* Reports the cause with the line of `at`, and the word at that place. */
static bool refuse(const parser *state, const char *at, size_t length, const char *cause) {
    int line = 1;
    for (const char *before = state->text; before < at; before++)
        line += *before == '\n';
    char place[32] = "";
    if (state->kind != IO_TYPED_KERNEL || line > 1)
        snprintf(place, sizeof place, "line %d: ", line);
    if (length == 0)
        return io_fail(state->error, "%s%s", place, cause);
    return io_fail(state->error, "%s'%.*s' %s", place, length > 40 ? 40 : (int)length, at, cause);
}

/* ---- Numbers ------------------------------------------------------------------------------- */

/* These give the text after the number, or NULL if none starts at `at`. */

static const char *read_decimal(const char *at, bool commas, double *value) {
    const char *digits = at + is_in(*at, "+-"), *end = digits + strspn(digits, DIGITS);
    if (*end == '.' || (commas && *end == ',' && is_digit(end[1])))
        end += 1 + strspn(end + 1, DIGITS);
    if (end == digits || (end == digits + 1 && *digits == '.'))
        return NULL;
    if (is_in(*end, "eE") && is_digit(end[1 + is_in(end[1], "+-")]))
        end += 2 + strspn(end + 2, DIGITS);
    char copy[400];
    if ((size_t)(end - at) >= sizeof copy)
        return NULL;
    for (const char *from = at; from < end; from++)
        copy[from - at] = (char)(*from == ',' ? '.' : *from);
    copy[end - at] = '\0';
    *value = strtod(copy, NULL);
    return end + is_in(*end, "fF"); /* as in C */
}

/* NaN and infinity, as NumPy, R, MATLAB and spreadsheets spell them. */
static const char *read_non_finite(const char *at, double *value) {
    static const char *const words[] = {"inf", "infinity", "nan", "na", "n/a", "#n/a"};
    const char *word = at + is_in(*at, "+-");
    size_t length = strcspn(word, SEPARATORS);
    for (size_t i = 0; i < IO_COUNT(words); i++) {
        if (length == strlen(words[i]) && strncasecmp(word, words[i], length) == 0) {
            *value = words[i][0] != 'i' ? NAN : *at == '-' ? -INFINITY : INFINITY;
            return word + length;
        }
    }
    return NULL;
}

static const char *read_number(const char *at, bool commas, double *value) {
    const char *end = read_decimal(at, commas, value);
    const char *slash = end ? end + strspn(end, " ") : "";
    if (*slash != '/')
        return end;
    double divisor = 1;
    end = read_decimal(slash + 1 + strspn(slash + 1, " "), commas, &divisor);
    *value /= divisor;
    return end;
}

/* ---- Titles -------------------------------------------------------------------------------- */

/* Code before a bracket, such as "K = np.array(" or "float k[3][3] = ". */
static const char *after_code(const char *line, size_t length) {
    const char *equals = memchr(line, '=', length), *at = line + strspn(line, " ");
    if (!isalpha((unsigned char)*at) && *at != '_')
        return NULL;
    if (equals && equals < line + strcspn(line, ","))
        at = equals + 1 + strspn(equals + 1, " ");
    const char *name = at;
    if (isalpha((unsigned char)*at))
        while (isalnum((unsigned char)*at) || is_in(*at, "._"))
            at++;
    if (at > name)
        return *at == '(' && at[1 + strspn(at + 1, " \n")] == '[' ? at : NULL;
    return is_in(line[strcspn(line, OPENERS "\n")], OPENERS) &&
                   is_in(at[strspn(at, DIGITS " ./*")], OPENERS)
               ? at
               : NULL;
}

/* Digits with a byte that is not UTF-8, such as a minus sign of an old code page. */
static bool is_garbled_number(const char *word, size_t size) {
    return size > 1 && strspn(word, DIGITS ".+-?") >= size && memchr(word, '?', size) &&
           !memmem(word, size, "??", 2);
}

/* Gives the start of the numbers. */
static const char *skip_titles(parser *state) {
    const char *line = state->text;
    for (; *line; line = next_line(line)) {
        size_t length = strcspn(line, "\n");
        const char *code = after_code(line, length);
        if (code)
            return code;
        int numbers = 0, words = 0, cells = 0;
        for (const char *at = line; *at && *at != '\n';) {
            size_t size = strcspn(at, SEPARATORS);
            bool letters = false, digits = false;
            for (size_t i = 0; i < size; i++) {
                letters |= (isalpha((unsigned char)at[i]) && !is_in(at[i], "eEfF")) || at[i] == '?';
                digits |= is_digit(at[i]);
            }
            bool number = read_non_finite(at, &(double){0}) ||
                          (digits && !letters && !isalpha((unsigned char)*at));
            numbers += number || is_garbled_number(at, size);
            words += !number && (letters || isalpha((unsigned char)*at));
            cells += size > 0;
            at += size > 0 ? size : 1;
        }
        bool brackets = is_in(line[strspn(line, " ")], OPENERS);
        if ((numbers > 0 && (words == 0 || brackets)) || (brackets && words == 0) ||
            state->kind == IO_TYPED_KERNEL)
            break;
        if (numbers > 0 && numbers >= words && cells > state->title_cells) {
            state->numeric_title = line;
            state->title_cells = cells;
        }
    }
    return line;
}

/* ---- Commas and semicolons ----------------------------------------------------------------- */

typedef struct punctuation {
    int lines, semicolon_lines; /* those with numbers; those with a semicolon between two */
    bool brackets, points, spaces;
    bool listing_commas; /* one that cannot be a decimal comma */
    bool plain_word;     /* a number without a comma */
    const char *comma_word, *thousands_word, *whole_part_word, *fraction_word;
} punctuation;

static void scan_word(punctuation *found, const char *word, size_t length) {
    const char *comma = memchr(word, ',', length);
    found->points |= memchr(word, '.', length) != NULL;
    found->plain_word |= !comma;
    if (!comma)
        return;
    const char *digits = word + is_in(*word, "+-");
    size_t whole = strspn(digits, DIGITS), fraction = strspn(comma + 1, DIGITS);
    if (digits + whole != comma || whole == 0 || fraction == 0 ||
        memchr(comma + 1, ',', length - (size_t)(comma + 1 - word))) {
        found->listing_commas = true;
        return;
    }
    found->comma_word = found->comma_word ? found->comma_word : word;
    if (fraction == 3 && whole <= 3 && *digits != '0')
        found->thousands_word = word;
    else
        found->fraction_word = word;
    if (*digits != '0')
        found->whole_part_word = word;
}

static punctuation scan_punctuation(const char *text) {
    punctuation found = {.brackets = strpbrk(text, OPENERS) != NULL};
    for (const char *at = text; *at; at = next_line(at)) {
        bool numbers = false, semicolon = false, separated = false, adjoining = false;
        while (*at && *at != '\n') {
            size_t length = strcspn(at, " ;\"\n" OPENERS CLOSERS);
            if (length > 0) {
                scan_word(&found, at, length);
                found.spaces |= adjoining && *at != '/';
                separated |= semicolon;
                numbers = true;
                adjoining = at[length - 1] != '/';
            } else if (*at != ' ') {
                semicolon |= numbers && *at == ';';
                adjoining = false;
            }
            at += length > 0 ? length : 1;
        }
        found.lines += numbers;
        found.semicolon_lines += separated;
    }
    return found;
}

static bool check_thousands(const parser *state, const char *text) {
    io_grouped_number number =
        io_find_grouped_number(state->marked + (text - state->text), state->decimal_commas);
    if (!number.start)
        return true;
    return refuse(state, state->text + (number.start - state->marked), number.length,
                  "seems to have a thousands separator; save the numbers without those, and with "
                  "a point for any decimals");
}

static bool choose_dialect(parser *state, const char *text) {
    punctuation found = scan_punctuation(text);
    const char *word = found.comma_word;
    size_t length = word ? strcspn(word, " ;\"\n") : 0;
    bool commas = word && !found.listing_commas;
    bool cells = found.semicolon_lines > 0 && state->kind != IO_TYPED_KERNEL && !found.brackets &&
                 !found.spaces && !found.listing_commas;
    if (cells && found.lines == 1)
        return refuse(state, text, 0,
                      "semicolons could end rows or part one row's cells; write each row on a "
                      "line of its own, with spaces between the numbers");
    state->semicolon_cells = cells;
    state->decimal_commas = commas && (cells || found.spaces);
    if (state->kind != IO_TYPED_KERNEL && !found.brackets && !check_thousands(state, text))
        return false;
    if (state->decimal_commas && found.points)
        return refuse(state, word, length, "has a decimal comma, but other numbers have a point");
    if (state->decimal_commas && found.thousands_word && !found.fraction_word && !cells)
        return refuse(state, word, length,
                      "could have a decimal comma or a thousands mark; write a point, or no mark");
    /* One column of fractions, or two columns of which the first is all zeros? */
    if (commas && !state->decimal_commas && !found.whole_part_word && !found.points &&
        !found.brackets && !strchr(text, '"') && strspn(strchr(word, ',') + 1, "0") < length &&
        (found.plain_word || strtol(strchr(word, ',') + 1, NULL, 10) > 1 || length > 3))
        return refuse(state, word, length,
                      "could be one number or two; write a decimal point, or a space between them");
    return true;
}

/* ---- Rows ---------------------------------------------------------------------------------- */

static bool end_row(parser *state) {
    if (state->cells > 0 && state->height > 0 && state->cells != state->width) {
        char cause[160];
        bool grouped = !state->decimal_commas && io_find_possible_group(state->text).start;
        snprintf(cause, sizeof cause, "ragged: row %d has %d number%s, but row 1 has %d%s",
                 state->height + 1, state->cells, state->cells == 1 ? "" : "s", state->width,
                 grouped ? "; if commas separate thousands, save the numbers without them" : "");
        return refuse(state, state->row_start, 0, cause);
    }
    if (state->cells > 0) {
        state->width = state->cells;
        state->height++;
    }
    state->cells = 0;
    return true;
}

static bool add_value(parser *state, const char *at, double value) {
    int limit = io_matrix_longest_side(state->kind);
    if (state->cells == limit || state->height == limit) {
        char cause[64];
        snprintf(cause, sizeof cause, "it is past the limit of %d numbers a side", limit);
        return refuse(state, at, 0, cause);
    }
    if (state->count == state->room) {
        state->room = 2 * state->room + 64;
        double *grown = realloc(state->values, state->room * sizeof *grown);
        if (!grown)
            return io_no_memory(state->error);
        state->values = grown;
    }
    state->row_start = state->cells++ == 0 ? at : state->row_start;
    state->values[state->count++] = value;
    return true;
}

/* Reads the number at `*at`, and moves past it. */
static bool take_number(parser *state, const char **at, bool quoted, double *value) {
    const char *start = *at;
    /* Within the quotes of one cell, a comma is no separator. */
    const char *end = quoted ? read_number(start, true, value) : NULL;
    if (!end || end[strspn(end, " ")] != '"')
        end = read_number(start, state->decimal_commas, value);
    bool is_table = state->kind == IO_TABLE_FILE;
    if (!end && is_table)
        end = read_non_finite(start, value);
    if (!end || (*end && !is_in(*end, SEPARATORS "*")))
        return refuse(state, start, strcspn(start, SEPARATORS),
                      start[strcspn(start, SEPARATORS "?")] == '?'
                          ? "is not a number; if it looks like one, save the file as UTF-8"
                          : "is not a number");
    if (!isfinite(*value) && !is_table)
        return refuse(state, start, (size_t)(end - start), "is not a finite number");
    *at = end;
    return true;
}

/* A factor may come before or after the brackets, as in "1/16 * [...]" or "[...] / 16". */
static bool take_factor(parser *state, const char **at) {
    const char *start = *at;
    bool after = state->count > 0, divides = after && *start == '/';
    if (after && !is_in(*start, "*/"))
        return refuse(state, start, strcspn(start, SEPARATORS), "stands outside the brackets");
    *at += after ? 1 + strspn(start + 1, " ") : 0;
    double value;
    if (!take_number(state, at, false, &value))
        return false;
    *at += after ? 0 : strspn(*at, " *\n");
    if (!after && !is_in(**at, OPENERS))
        return refuse(state, start, strcspn(start, SEPARATORS), "stands outside the brackets");
    state->factor = divides ? state->factor / value : state->factor * value;
    return true;
}

static bool refuse_empty_cell(const parser *state, const char *at) {
    return refuse(state, at, 0,
                  state->kind == IO_TABLE_FILE ? "a cell is empty; write nan for a missing value"
                                               : "a cell is empty; write 0 for no weight");
}

static bool read_rows(parser *state, const char *at) {
    bool bracketed = strpbrk(at, OPENERS), quoted = false, ok = true;
    int depth = 0, squares = 0, marks = 0; /* `marks` counts the separators since the last number */
    int indent = 0;                        /* empty cells before each row */
    const char *empty_row = NULL;
    while (ok && *at) {
        char mark = *at;
        size_t rule = strspn(at, "-=:+ ");
        double value;
        if (mark == ',' || (mark == ';' && state->semicolon_cells)) {
            marks++, at++;
        } else if (is_in(mark, ";\n" OPENERS CLOSERS)) {
            int step = is_in(mark, OPENERS) - is_in(mark, CLOSERS);
            depth += step;
            /* In a table, that is how pandas writes a row of NaN. */
            if (state->kind == IO_TABLE_FILE && marks > 0 && state->cells == 0 &&
                state->height > 0 && !bracketed)
                empty_row = at;
            squares += is_in(mark, "()") ? 0 : step;
            /* NumPy wraps long rows, each of which has brackets of its own. */
            ok = depth < 0 ? refuse(state, at, 1, "closes no bracket")
                           : (mark == '\n' && squares > 1) || end_row(state);
            marks = 0, quoted = false, at++;
        } else if (mark == ' ' || mark == '"') {
            quoted ^= mark == '"', at++;
        } else if (rule >= 3 && state->cells == 0 && (!at[rule] || at[rule] == '\n') &&
                   strspn(at, "-=:+") >= 3) {
            at += rule; /* a rule drawn between a table's rows */
        } else if (bracketed && squares == 0 && depth == 1 && strncmp(at, "dtype", 5) == 0) {
            at += strcspn(at, ")");
        } else if (bracketed && depth == 0) {
            ok = take_factor(state, &at);
        } else {
            indent = state->count == 0 ? marks : indent;
            const char *start = at;
            ok = !empty_row && (state->cells > 0 ? marks <= 1 : marks == indent || bracketed)
                     ? take_number(state, &at, quoted, &value) && add_value(state, start, value)
                     : refuse_empty_cell(state, empty_row ? empty_row : at);
            marks = 0;
        }
    }
    return ok && (depth == 0 || refuse(state, at, 0, "a bracket is not closed")) && end_row(state);
}

static bool parse(parser *state) {
    const char *numbers = skip_titles(state);
    if (!choose_dialect(state, numbers) || !read_rows(state, numbers))
        return false;
    const char *title = state->numeric_title;
    if (title && (state->count == 0 || state->title_cells >= state->width))
        return refuse(state, title, strcspn(title, "\n"),
                      "is not a row of numbers; if it is a title, start it with #");
    if (state->count == 0)
        return io_fail(state->error, "it holds no rows of numbers");
    for (size_t i = 0; i < state->count; i++) {
        state->values[i] *= state->factor;
        if (!isfinite(state->values[i]) && state->kind != IO_TABLE_FILE)
            return io_fail(state->error, "the factor makes the weights infinite");
    }
    return true;
}

/* The parser knows one kind of space, and one kind of quote. */
static char *without_marks(const char *marked) {
    char *text = strdup(marked);
    for (char *at = text; at && (at = strpbrk(at, "\t\v'")); at++)
        *at = *at == '\'' ? '"' : ' ';
    return text;
}

bool io_parse_matrix_text(const uint8_t *bytes, size_t size, io_matrix_kind kind, io_matrix *matrix,
                          sfu_error *error) {
    char *marked = io_plain_text(bytes, size, error), *text = marked ? without_marks(marked) : NULL;
    parser state = {.text = text, .marked = marked, .kind = kind, .factor = 1, .error = error};
    bool ok = marked && (text ? parse(&state) : io_no_memory(error));
    *matrix = ok ? (io_matrix){state.values, state.width, state.height} : (io_matrix){0};
    if (!ok)
        free(state.values);
    free(text);
    free(marked);
    return ok;
}
