// The dialect that all kernels are written in: C99, with the names below, which is both OpenCL C 1.2
// and CUDA C++. A driver puts this before each source.
//
//   KERNEL(scale, 128)(GLOBAL float* x, i64 count, float by) { ... }
//
// defines a kernel whose work-groups have 128 threads along one axis. Its pointer parameters are
// written out as `GLOBAL [const] type* name`, never by a macro, and may be null. A kernel that needs
// local memory defines LOCAL_BYTES_name as its size in bytes, and says LOCAL_MEMORY(name, type, x).
//
// A device may allow fewer threads. The driver defines MOST_THREADS, a power of two from 16 up, and
// those groups then have THREADS_OF(128). A kernel either divides its work by that number, or puts it
// in FOR_THREADS(128), where each thread does the work of several, one `thread` after another. Every
// thread makes the same number of turns, so the loop may hold barriers.

#define THREADS_OF(threads) ((threads) < MOST_THREADS ? (threads) : MOST_THREADS)
#define FOR_THREADS(threads)                                                 \
  for (int turn_ = 0, thread = THREAD; turn_ < (threads) / THREADS_OF(threads); \
       ++turn_, thread += MOST_THREADS)

#ifdef __OPENCL_VERSION__

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

typedef uint u32;
typedef long i64;
typedef ulong u64;

#define KERNEL(name, threads) \
  __kernel __attribute__((reqd_work_group_size(THREADS_OF(threads), 1, 1))) void name
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define RESTRICT  // Oclgrind cannot run an inlined function that has `restrict`.
#define LOCAL_MEMORY(kernel, type, x)                    \
  __local float4 x##_block[(LOCAL_BYTES_##kernel + 15) / 16]; \
  __local type* const x = (__local type*)x##_block
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define THREAD ((int)get_local_id(0))
#define GROUP_X ((int)get_group_id(0))
#define GROUP_Y ((int)get_group_id(1))
#define GROUP_Z ((int)get_group_id(2))
#define GROUPS_X ((int)get_num_groups(0))
#define GROUPS_Y ((int)get_num_groups(1))
#define FLOAT4(x, y, z, w) ((float4)(x, y, z, w))
#define MUL_HI(a, b) mul_hi(a, b)

#else

typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;

// The host reads threads_of_NAME to launch a kernel.
#define BOUNDS(threads) __launch_bounds__(threads)
#define KERNEL(name, threads)                                            \
  extern "C" { __device__ int threads_of_##name = THREADS_OF(threads); } \
  extern "C" __global__ void BOUNDS(THREADS_OF(threads)) name
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define RESTRICT __restrict__
extern __shared__ float4 local_block[];
#define LOCAL_MEMORY(kernel, type, x) type* const x = (type*)local_block
#define BARRIER() __syncthreads()
#define THREAD ((int)threadIdx.x)
#define GROUP_X ((int)blockIdx.x)
#define GROUP_Y ((int)blockIdx.y)
#define GROUP_Z ((int)blockIdx.z)
#define GROUPS_X ((int)gridDim.x)
#define GROUPS_Y ((int)gridDim.y)
#define FLOAT4(x, y, z, w) make_float4(x, y, z, w)
#define MUL_HI(a, b) __umulhi(a, b)
#define as_float(bits) __uint_as_float(bits)
#define as_uint(x) __float_as_uint(x)
#define INFINITY as_float(0x7F800000u)
#define NAN as_float(0x7FC00000u)
#define FLT_MAX 3.402823466e38f

#endif

// A compiler for a CPU takes very long over unrolled loops, and gains little.
#ifdef IS_CARD
#define UNROLL _Pragma("unroll")
#define UNROLL_BY_8 _Pragma("unroll 8")
#else
#define UNROLL
#define UNROLL_BY_8
#endif
