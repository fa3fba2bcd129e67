/* Instruction sets, and picking the inner loops that were compiled for one. */
#ifndef SFU_CPU_SIMD_ISA_H
#define SFU_CPU_SIMD_ISA_H

#include <stdbool.h>

/* SFU_EACH_ISA(X, ...) is X(isa, ...) for each set in this build, from the slowest. */
#if defined(SFU_PORTABLE_ONLY)
#define SFU_EACH_ISA(X, ...) X(generic, __VA_ARGS__)
#elif defined(__x86_64__)
#define SFU_HAS_AVX_SETS
#define SFU_EACH_ISA(X, ...) X(generic, __VA_ARGS__) X(avx2, __VA_ARGS__) X(avx512, __VA_ARGS__)
#elif defined(__aarch64__)
#define SFU_EACH_ISA(X, ...) X(generic, __VA_ARGS__) X(neon, __VA_ARGS__)
#else
#define SFU_EACH_ISA(X, ...) X(generic, __VA_ARGS__)
#endif

#define SFU_ISA_ENUM(isa, prefix) prefix##isa,
typedef enum sfu_isa { SFU_EACH_ISA(SFU_ISA_ENUM, SFU_ISA_) SFU_ISA_COUNT } sfu_isa;

const char *sfu_isa_name(sfu_isa isa);
bool sfu_isa_is_supported(sfu_isa isa);

/* The portable code can be built with wider vectors, to test that nothing assumes a width. */
#ifndef SFU_GENERIC_VECTOR_BYTES
#define SFU_GENERIC_VECTOR_BYTES 16
#endif

/* The width of each set's vectors, and the widest. Scratch is aligned to that at least. */
#define SFU_VECTOR_BYTES_generic SFU_GENERIC_VECTOR_BYTES
#define SFU_VECTOR_BYTES_avx2 32
#define SFU_VECTOR_BYTES_avx512 64
#define SFU_VECTOR_BYTES_neon 16
#define SFU_MAX_VECTOR_BYTES 64

static inline int sfu_isa_vector_bytes(sfu_isa isa) {
    static const int widths[] = {SFU_EACH_ISA(SFU_ISA_ENUM, SFU_VECTOR_BYTES_)};
    return widths[isa];
}

/* A family of inner loops is a struct `sfu_FAMILY_kernels` of function pointers. Its NAME_simd.c
 * defines it as KERNEL_TABLE(FAMILY), or as REAL_KERNEL_TABLE(FAMILY) if it is compiled for both
 * float and double. These macros declare the tables, and `sfu_FAMILY_kernels_for(isa)` or
 * `sfu_FAMILY_kernels_for(isa, is_double)`. */
#define SFU_TABLE_DECLARE(isa, family, suffix)                                                     \
    extern const sfu_##family##_kernels sfu_##family##_##isa##suffix;
#define SFU_TABLE_ADDRESS(isa, family, suffix) &sfu_##family##_##isa##suffix,

#define SFU_DECLARE_KERNELS(family)                                                                \
    SFU_EACH_ISA(SFU_TABLE_DECLARE, family, )                                                      \
    static inline const sfu_##family##_kernels *sfu_##family##_kernels_for(sfu_isa isa) {          \
        static const sfu_##family##_kernels *const tables[] = {                                    \
            SFU_EACH_ISA(SFU_TABLE_ADDRESS, family, )};                                            \
        return tables[isa];                                                                        \
    }

#define SFU_DECLARE_REAL_KERNELS(family)                                                           \
    SFU_EACH_ISA(SFU_TABLE_DECLARE, family, _f32)                                                  \
    SFU_EACH_ISA(SFU_TABLE_DECLARE, family, _f64)                                                  \
    static inline const sfu_##family##_kernels *sfu_##family##_kernels_for(sfu_isa isa,            \
                                                                           bool is_double) {       \
        static const sfu_##family##_kernels *const tables[2][SFU_ISA_COUNT] = {                    \
            {SFU_EACH_ISA(SFU_TABLE_ADDRESS, family, _f32)},                                       \
            {SFU_EACH_ISA(SFU_TABLE_ADDRESS, family, _f64)}};                                      \
        return tables[is_double][isa];                                                             \
    }

#endif
