#include "command/nearest.h"

#include <ctype.h>
#include <string.h>

/* Longer than any valid name, so what is cut off changes no choice. */
enum { MAX_LENGTH = 40 };

static int least(int a, int b) {
    return a < b ? a : b;
}

static int differ(char a, char b) {
    return tolower((unsigned char)a) != tolower((unsigned char)b);
}

void cli_nearest_offer(cli_nearest *nearest, const char *name) {
    const char *typed = nearest->typed;
    int rows = nearest->length < MAX_LENGTH ? (int)nearest->length : MAX_LENGTH;
    int columns = (int)strnlen(name, MAX_LENGTH);

    /* Insertions, deletions, changes and swaps of neighbours between each pair of beginnings. */
    int edits[MAX_LENGTH + 1][MAX_LENGTH + 1] = {{0}};
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            int best = least(edits[i - 1][j], edits[i][j - 1]) + 1;
            best = least(best, edits[i - 1][j - 1] + differ(typed[i - 1], name[j - 1]));
            if (i > 1 && j > 1 && typed[i - 1] == name[j - 2] && typed[i - 2] == name[j - 1])
                best = least(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    }
    int distance = 2 * edits[rows][columns];
    if (rows >= 3 && rows < columns)
        distance = least(distance, 2 * edits[rows][rows] + 1);
    if (!nearest->name || distance < nearest->distance) {
        nearest->name = name;
        nearest->distance = distance;
    }
}
