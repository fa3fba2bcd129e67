#include "support/options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const scale_names[] = {"tiny", "small", "full"};

static _Noreturn void usage(const char *program, int status) {
    fprintf(status ? stderr : stdout,
            "usage: %s [OPTIONS]\n"
            "  --device NAME        default cpu\n"
            "  --filter A,B         only these of box, gaussian, sharpen, convolve, correlate,\n"
            "                       bokeh, kuwahara (the squares), sectors, pixelate, defocus,\n"
            "                       guided, bilateral\n"
            "  --scale SCALE        tiny (for simulators), small (for emulators) or full\n"
            "  --seed N             other random cases\n"
            "  --cases N            random cases of each filter\n"
            "  --case N             only this random case\n"
            "  --block-size N       GPU threads per block\n"
            "  --memory-budget N    GPU bytes for one run\n"
            "  --verbose            print each case before it runs\n",
            program);
    exit(status);
}

static long number(const char *program) {
    char *end;
    long value = strtol(optarg, &end, 10);
    if (*end || end == optarg || value < 0)
        usage(program, 2);
    return value;
}

static test_scale scale_named(const char *program) {
    for (test_scale s = SCALE_TINY; s <= SCALE_FULL; s++)
        if (strcmp(optarg, scale_names[s]) == 0)
            return s;
    usage(program, 2);
}

options options_parse(int count, char **arguments) {
    static const struct option known[] = {{"device", 1, NULL, 'd'},
                                          {"filter", 1, NULL, 'f'},
                                          {"scale", 1, NULL, 'z'},
                                          {"seed", 1, NULL, 's'},
                                          {"cases", 1, NULL, 'n'},
                                          {"case", 1, NULL, 'c'},
                                          {"block-size", 1, NULL, 'b'},
                                          {"memory-budget", 1, NULL, 'm'},
                                          {"verbose", 0, NULL, 'v'},
                                          {"help", 0, NULL, 'h'},
                                          {0}};
    const char *program = arguments[0];
    options given = {program, .scale = SCALE_FULL, .only_case = -1,
                     .context = {.struct_size = sizeof given.context, .device = "cpu"}};
    for (int key; (key = getopt_long(count, arguments, "v", known, NULL)) != -1;) {
        if (key == 'd')
            given.context.device = optarg;
        else if (key == 'f')
            given.filters = optarg;
        else if (key == 'z')
            given.scale = scale_named(program);
        else if (key == 's')
            given.seed = number(program);
        else if (key == 'n')
            given.cases = number(program);
        else if (key == 'c')
            given.only_case = number(program);
        else if (key == 'b')
            given.context.block_size = number(program);
        else if (key == 'm')
            given.context.memory_budget = number(program);
        else if (key == 'v')
            given.verbose = true;
        else
            usage(program, key == 'h' ? 0 : 2);
    }
    if (optind < count)
        usage(program, 2);
    return given;
}

bool options_select(const options *given, const char *filter) {
    return !given->filters || strstr(given->filters, filter);
}

sfu_context *context_open(sfu_context_params params) {
    sfu_context *context;
    sfu_error error;
    params.struct_size = sizeof params;
    if (sfu_context_create(&params, &context, &error) != SFU_OK) {
        fprintf(stderr, "FAILED: %s\n", error.message);
        exit(1);
    }
    return context;
}

bool context_is_cpu(const sfu_context *context) {
    return strncmp(sfu_context_device(context), "cpu", 3) == 0;
}
