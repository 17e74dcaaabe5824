#include "kernels/cuda/handles.h"

#include <fmt/core.h>

#include "kernels/kernels.h"
#include "support/text/byte_size.h"

namespace kernels::cuda {
void check(cudaError_t result, std::string_view what) {
  if (result == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());
  throw DeviceError(fmt::format("{} failed: {} ({})", what, cudaGetErrorString(result), cudaGetErrorName(result)));
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "making a CUDA stream");
  return Stream(stream);
}

Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "making a CUDA event");
  return Event(event);
}

GpuMemory allocate_on_gpu(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), fmt::format("allocating {} on the GPU", support::byte_size(bytes)));
  return GpuMemory(static_cast<std::byte*>(memory));
}

PinnedMemory allocate_pinned(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, bytes), fmt::format("allocating {} of pinned memory", support::byte_size(bytes)));
  return PinnedMemory(static_cast<std::byte*>(memory));
}
}  // namespace kernels::cuda
