// Launches a test's kernel the way that the product launches its own.
#pragma once

#include <cuda_runtime.h>

namespace cuda_shim::test {
template <class K>
__global__ void __launch_bounds__(K::block_threads) run(const __grid_constant__ K kernel) {
  kernel();
}

template <class K>
cudaError_t start(K kernel, dim3 grid = 1, std::size_t shared_bytes = 0, cudaStream_t stream = nullptr) {
  void* arguments[] = {&kernel};
  return cudaLaunchKernel(run<K>, grid, K::block_threads, arguments, shared_bytes, stream);
}
}  // namespace cuda_shim::test
