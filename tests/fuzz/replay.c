/* Stands in for libFuzzer: gives a target each line of a corpus file, in upper-case hexadecimal. */
#include <stdio.h>
#include <string.h>

#include "fuzz/target.h"

static int digit(char letter) {
    return letter <= '9' ? letter - '0' : letter - 'A' + 10;
}

int main(int count, char **arguments) {
    FILE *corpus = count == 2 ? fopen(arguments[1], "r") : NULL;
    if (!corpus) {
        fprintf(stderr, "usage: %s CORPUS.hex\n", arguments[0]);
        return 2;
    }
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, corpus) > 0;) {
        size_t size = strspn(line, "0123456789ABCDEF") / 2;
        if (size == 0)
            continue;
        /* Of the exact size, so that a sanitizer sees a read past its end. */
        uint8_t *data = malloc(size);
        if (!CHECK(data))
            break;
        for (size_t i = 0; i < size; i++)
            data[i] = digit(line[2 * i]) * 16 + digit(line[2 * i + 1]);
        LLVMFuzzerTestOneInput(data, size);
        free(data);
    }
    free(line);
    fclose(corpus);
    return check_summary();
}
