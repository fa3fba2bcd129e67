/* sfumato-manual, which the build runs to make the man page and the completions. */
#include <string.h>

#include "manual/pages.h"

static const struct {
    const char *name;
    void (*write)(FILE *stream);
} pages[] = {{"man", cli_write_man_page},
             {"bash", cli_write_bash_completion},
             {"zsh", cli_write_zsh_completion},
             {"reference", cli_write_reference},
             {"record", cli_write_record}};

int main(int argc, char **argv) {
    for (size_t i = 0; argc == 2 && i < sizeof pages / sizeof pages[0]; i++) {
        if (strcmp(argv[1], pages[i].name) == 0) {
            pages[i].write(stdout);
            return fflush(stdout) != 0 || ferror(stdout);
        }
    }
    fputs("usage: sfumato-manual man|bash|zsh|reference|record\n", stderr);
    return 2;
}
