// All that differs between the CPU, CUDA and HIP builds.
//
// A kernel works on one block of columns. On a GPU each thread of the block takes one column; on a CPU one
// thread takes them all, in an inner loop. LAUNCH_BOUND is the largest block that a kernel is compiled for:
// it limits the registers on a GPU and sizes the stack arrays on a CPU.
#pragma once

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string>

// The columns that one thread works on: lanes first to first + count - 1 of a block.
struct Lanes {
  int block, first, count;
};

#if defined(__CUDACC__) || defined(__HIP__)

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
using DeviceProperties = hipDeviceProp_t;
constexpr auto memory_clock = hipDeviceAttributeMemoryClockRate;
#else
#define GPU(name) cuda##name
using DeviceProperties = cudaDeviceProp;
constexpr auto memory_clock = cudaDevAttrMemoryClockRate;
#endif

#define ANYWHERE __host__ __device__ __forceinline__
#define IN_KERNEL __device__ __forceinline__
#define KERNEL(name, body)                                                                                   \
  __global__ void __launch_bounds__(LAUNCH_BOUND, 1) name(const Grid grid) {                                 \
    if (int(blockIdx.x * blockDim.x + threadIdx.x) < grid.columns)                                           \
      body(grid, Lanes{int(blockIdx.x), int(threadIdx.x), 1});                                               \
  }

namespace backend {

constexpr int max_lanes = 1;

inline void check(GPU(Error_t) status, const std::string &doing) {
  if (status != GPU(Success))
    throw std::runtime_error(doing + " failed: " + GPU(GetErrorName)(status));
}

inline DeviceProperties properties() {
  DeviceProperties found;
  check(GPU(GetDeviceProperties)(&found, 0), "finding a GPU");
  return found;
}

inline std::string device_name() { return properties().name; }

// In bytes per second: the memory clock, twice per cycle, times the width of the bus.
inline double peak_bandwidth() {
  int kilohertz;
  check(GPU(DeviceGetAttribute)(&kilohertz, memory_clock, 0), "reading the memory clock");
  return 2e3 * kilohertz * properties().memoryBusWidth / 8;
}

// Memory starts as NaN, so that a cell that is never written fails the validation.
inline void *allocate(size_t bytes) {
  void *memory;
  check(GPU(Malloc)(&memory, bytes), "allocating memory");
  check(GPU(Memset)(memory, 0xff, bytes), "filling memory");
  return memory;
}

inline void copy(void *to, const void *from, size_t bytes) {
  check(GPU(Memcpy)(to, from, bytes, GPU(MemcpyDefault)), "copying");
}

template <class Kernel, class Grid> void launch(Kernel kernel, const Grid &grid) {
  kernel<<<grid.blocks(), grid.block_size>>>(grid);
  check(GPU(GetLastError)(), "launching blocks of " + std::to_string(grid.block_size));
  check(GPU(DeviceSynchronize)(), "running the kernel");
}

} // namespace backend

#else

#define ANYWHERE inline
#define IN_KERNEL inline
#define KERNEL(name, body)                                                                                   \
  void name(const Grid &grid, int block) {                                                                   \
    body(grid, Lanes{block, 0, std::min(grid.block_size, grid.columns - block * grid.block_size)});          \
  }

namespace backend {

constexpr int max_lanes = LAUNCH_BOUND;
static_assert(max_lanes <= 256, "larger blocks would overflow a thread's stack");

inline std::string device_name() { return "host"; }
inline double peak_bandwidth() { return 0; } // not known

inline void *allocate(size_t bytes) { return std::memset(operator new(bytes), 0xff, bytes); }
inline void copy(void *to, const void *from, size_t bytes) { std::memcpy(to, from, bytes); }

template <class Kernel, class Grid> void launch(Kernel kernel, const Grid &grid) {
  if (grid.block_size > max_lanes)
    throw std::runtime_error("launching blocks of " + std::to_string(grid.block_size) +
                             " failed: the launch bound is " + std::to_string(max_lanes));
#pragma omp parallel for
  for (int block = 0; block < grid.blocks(); ++block)
    kernel(grid, block);
}

} // namespace backend

#endif
