/* The CPU as a device: its instruction sets and its threads. */
#include "cpu/cpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/error.h"
#include "base/system.h"
#include "cpu/planner.h"

#define ISA_NAME(isa, prefix) prefix #isa,

const char *sfu_isa_name(sfu_isa isa) {
    static const char *const names[] = {SFU_EACH_ISA(ISA_NAME, "")};
    return names[isa];
}

#ifdef SFU_HAS_AVX_SETS
/* Older compilers' __builtin_cpu_supports does not know this feature. */
static bool has_f16c(void) {
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && ecx & bit_F16C;
}
#endif

bool sfu_isa_is_supported(sfu_isa isa) {
#ifdef SFU_HAS_AVX_SETS
    if (isa == SFU_ISA_avx2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && has_f16c();
    /* The processors before VBMI slow their clocks for wide vectors, and are left to AVX2. */
    if (isa == SFU_ISA_avx512)
        return __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
               has_f16c();
#endif
    return isa < SFU_ISA_COUNT;
}

static sfu_isa fastest_isa(void) {
    int isa = SFU_ISA_COUNT - 1;
    while (!sfu_isa_is_supported((sfu_isa)isa))
        isa--;
    return (sfu_isa)isa;
}

static void list(sfu_device_visitor visit, void *user) {
    char name[32], description[64];
    int cores = sfu_usable_cores();
    snprintf(description, sizeof description, "%d %s, using %s", cores,
             cores == 1 ? "core" : "cores", sfu_isa_name(fastest_isa()));
    visit(user, &(sfu_device_info){"cpu", description, 1});
    for (int isa = 0; isa < SFU_ISA_COUNT; isa++) {
        bool usable = sfu_isa_is_supported((sfu_isa)isa);
        snprintf(name, sizeof name, "cpu:%s", sfu_isa_name((sfu_isa)isa));
        const char *what = isa == SFU_ISA_generic ? "portable vector code"
                           : usable               ? "this processor's own vector instructions"
                                                  : "this processor lacks these instructions";
        visit(user, &(sfu_device_info){name, what, usable});
    }
}

static sfu_status find_isa(const char *name, sfu_isa *found, sfu_error *error) {
    for (int isa = 0; isa < SFU_ISA_COUNT; isa++) {
        *found = (sfu_isa)isa;
        if (strcmp(sfu_isa_name(*found), name) == 0 && sfu_isa_is_supported(*found))
            return SFU_OK;
    }
    return SFU_FAIL(error, SFU_ERROR_DEVICE, "there is no device 'cpu:%.40s' here; cpu is cpu:%s",
                    name, sfu_isa_name(fastest_isa()));
}

static void close_cpu(sfu_device *device) {
    sfu_pool_destroy(((sfu_cpu *)device)->pool);
    free(device);
}

static sfu_status open_cpu(const char *which, const sfu_context_params *params, sfu_device **device,
                           sfu_error *error) {
    sfu_isa isa = fastest_isa();
    if (which)
        SFU_TRY(find_isa(which, &isa, error));
    sfu_cpu *cpu = calloc(1, sizeof *cpu);
    if (!cpu)
        return SFU_NO_MEMORY(error);
    cpu->device.backend = &sfu_backend_cpu;
    snprintf(cpu->device.name, sizeof cpu->device.name, "cpu:%s", sfu_isa_name(isa));
    cpu->isa = isa;
    cpu->pool = sfu_pool_create(params->threads ? params->threads : sfu_usable_cores());
    if (!cpu->pool) {
        free(cpu);
        return SFU_NO_MEMORY(error);
    }
    *device = &cpu->device;
    return SFU_OK;
}

const sfu_backend sfu_backend_cpu = {
    .name = "cpu",
    .list = list,
    .open = open_cpu,
    .close = close_cpu,
    .prepare = sfu_cpu_prepare,
    .release = sfu_cpu_release,
    .run = sfu_cpu_run,
    .copy = sfu_cpu_copy,
    .blend = sfu_cpu_blend,
};
