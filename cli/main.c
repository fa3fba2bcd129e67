#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "command/parser.h"
#include "imageio/output.h"
#include "manual/help.h"
#include "run/batch.h"
#include "run/console.h"

static void end_on_signal(int number) {
    io_output_remove_all();
    cli_console_abandon();
    signal(number, SIG_DFL);
    raise(number);
}

static void handle_signals(void) {
    /* A closed pipe or a file size limit then fails a write, which is cleaned up after. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU, SIGABRT};
    struct sigaction action = {.sa_handler = end_on_signal}, inherited;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < sizeof endings / sizeof endings[0]; i++)
        if (sigaction(endings[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(endings[i], &action, NULL);
}

/* If a standard stream is closed, the next file would get its number, and messages would land in a
 * picture. Opened the wrong way round, the stream still fails when it is used. */
static void reserve_standard_streams(void) {
    for (int descriptor = 0; descriptor <= 2; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", descriptor == 0 ? O_WRONLY : O_RDONLY);
}

static void print_device(void *user, const sfu_device_info *info) {
    const cli_settings *settings = user;
    if (info->usable)
        printf("%-12s %s\n", info->name, info->description);
    else if (!settings->quiet && fflush(stdout) == 0)
        cli_console_say("%s is unavailable: %s", info->name, info->description);
}

static cli_status perform(cli_command *command) {
    switch (command->action) {
    case CLI_ACTION_FILTER:
        return cli_batch_run(command);
    case CLI_ACTION_DEVICES:
        sfu_devices(print_device, &command->settings);
        break;
    case CLI_ACTION_HELP:
        cli_help_print(stdout, command->topic);
        break;
    case CLI_ACTION_VERSION:
        printf("sfumato %s\n", sfu_version());
        break;
    }
    if (fflush(stdout) == 0 && !ferror(stdout))
        return CLI_DONE;
    cli_console_say("standard output: %s", strerror(errno));
    return CLI_FAILED;
}

int main(int argc, char **argv) {
    reserve_standard_streams();
    handle_signals();
    if (argc < 2) {
        cli_help_print(stderr, NULL);
        return CLI_USAGE;
    }

    cli_command command;
    sfu_error error;
    cli_status status = cli_command_parse(argc, (const char *const *)argv, &command, &error);
    if (status == CLI_DONE)
        status = perform(&command);
    else
        cli_console_say("%s", error.message);
    cli_command_free(&command);
    return (int)status;
}
