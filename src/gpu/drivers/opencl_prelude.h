/* The kernel language, in OpenCL 1.2's terms. The driver defines HAS_DOUBLE and IS_GPU. */
typedef uchar u8;
typedef ushort u16;
typedef int i32;
typedef uint u32;
typedef long i64;
typedef ulong u64;

#if HAS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#pragma OPENCL FP_CONTRACT OFF

#define GLOBAL __global
#define LOCAL __local
#define ROLLED _Pragma("unroll 1")

/* Inlining and unrolling keep a GPU's arrays in registers. On a CPU they only slow the compiler. */
#if IS_GPU
#define INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE static
#define UNROLL _Pragma("unroll")
#else
#define INLINE static inline
#define OUT_OF_LINE static __attribute__((noinline))
#define UNROLL ROLLED
#endif

#define THREAD ((i32)get_local_id(0))
#define THREADS ((i32)get_local_size(0))
#define BLOCK ((u32)get_group_id(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)

#define shared_add(address, value) atomic_add(address, value)
#define high_product_32(a, b) mul_hi((u32)(a), (u32)(b))
#define high_product_64(a, b) mul_hi((u64)(a), (u64)(b))
#define with_low_byte(bits, word, index) (((bits) & ~255u) | ((word) >> 8 * (index)&255))
#define quick_quotient(dividend, divisor) ((dividend) / (divisor))
#define quick_power(base, exponent) exp2(log2(base) * (exponent))
#define float_of_bits(bits) as_float((u32)(bits))
#define bits_of_float(value) as_uint(value)
#define bits_of_double(value) as_ulong(value)

/* An address is a buffer and an offset. Local memory is aligned to its declared type. */
#define KERNEL(name, arguments)                                                                    \
    __kernel void WITH_PRECISION(name)(                                                            \
        __global u8 *restrict buffer0, __global u8 *restrict buffer1,                              \
        __global u8 *restrict buffer2, __global u8 *restrict buffer3,                              \
        __global u8 *restrict buffer4, __global u8 *restrict buffer5, const arguments args,        \
        const ulong8 offsets, __local uint4 *shared_words)
#define BOUNDED_KERNEL(name, arguments, threads, blocks) KERNEL(name, arguments)
#define BUFFER(type, index) ((__global type *)(buffer##index + offsets.s##index))
#define SHARED(type) ((__local type *)shared_words)
