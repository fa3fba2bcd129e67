/* The kernel language, in CUDA's terms. */
typedef unsigned char u8;
typedef unsigned short u16;
typedef int i32;
typedef unsigned int u32;
typedef long long i64;
typedef unsigned long long u64;

#define HAS_DOUBLE 1

#define GLOBAL
#define LOCAL
#define INLINE static __device__ __forceinline__
#define OUT_OF_LINE static __device__ __noinline__ __attribute__((unused))
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")

#define THREAD ((i32)threadIdx.x)
#define THREADS ((i32)blockDim.x)
#define BLOCK ((u32)blockIdx.x)
#define BARRIER() __syncthreads()

#define shared_add(address, value) atomicAdd(address, value)
#define high_product_32(a, b) __umulhi(a, b)
#define high_product_64(a, b) __umul64hi(a, b)
#define with_low_byte(bits, word, index) __byte_perm(bits, word, 0x3214 + (index))
#define quick_quotient(dividend, divisor) __fdividef(dividend, divisor)
#define quick_power(base, exponent) __powf(base, exponent) /* within 1e-5, from 0.003 to 1 */
#define float_of_bits(bits) __uint_as_float(bits)
#define bits_of_float(value) __float_as_uint(value)
#define bits_of_double(value) ((u64)__double_as_longlong(value))

#ifdef __cplusplus
#define UNMANGLED extern "C"
#else
#define UNMANGLED
#endif

extern __shared__ __align__(16) u8 shared_bytes[];

#define KERNEL_HEAD(name, arguments, bounds)                                                       \
    UNMANGLED __global__ void bounds WITH_PRECISION(name)(                                         \
        u8 *__restrict__ buffer0, u8 *__restrict__ buffer1, u8 *__restrict__ buffer2,              \
        u8 *__restrict__ buffer3, u8 *__restrict__ buffer4, u8 *__restrict__ buffer5,              \
        const __grid_constant__ arguments args)
#define KERNEL(name, arguments) KERNEL_HEAD(name, arguments, )

/* For a kernel whose launch counts on `blocks` blocks of `threads` on each multiprocessor. It gets
 * only the registers that this leaves, and with SFUMATO_WERROR a spill then fails the build. */
#define BOUNDED_KERNEL(name, arguments, threads, blocks)                                           \
    KERNEL_HEAD(name, arguments, __launch_bounds__(threads, blocks))

#define BUFFER(type, index) ((type *)buffer##index)
#define SHARED(type) ((type *)shared_bytes)
