/* The command line's parser. The input is its arguments, with a zero byte after each. */
#include <string.h>

#include "command/parser.h"
#include "fuzz/target.h"

enum { MOST_ARGUMENTS = 64 };

static void check_command(const cli_command *command) {
    if (command->action != CLI_ACTION_FILTER)
        return;
    CHECK(command->input_count > 0 && !command->output != !command->settings.out_dir);
    for (int i = 0; i < command->input_count; i++)
        CHECK(command->inputs[i]);
    for (const cli_step *step = command->steps; step < command->steps + command->step_count;
         step++) {
        uint32_t struct_size;
        memcpy(&struct_size, step->params, sizeof struct_size);
        CHECK(struct_size == step->filter->params_size);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* Each has memory of its own, so that a sanitizer sees a read past its end. */
    char *arguments[MOST_ARGUMENTS + 1] = {strdup("sfumato")};
    int count = 1;
    for (size_t at = 0; at < size && count < MOST_ARGUMENTS; at += strlen(arguments[count++]) + 1)
        arguments[count] = strndup((const char *)data + at, size - at);

    cli_command command;
    sfu_error error = {""};
    cli_status status = cli_command_parse(count, (const char *const *)arguments, &command, &error);
    if (status == CLI_DONE)
        check_command(&command);
    else
        CHECK(status == CLI_USAGE && *error.message);
    cli_command_free(&command);
    while (count > 0)
        free(arguments[--count]);
    return fuzz_verdict();
}
