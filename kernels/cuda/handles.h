// Owners for what the CUDA runtime hands out, and the check of its results.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <string_view>
#include <type_traits>

#include "support/round_up.h"

namespace kernels::cuda {
// Throws DeviceError. `what` completes "… failed".
void check(cudaError_t result, std::string_view what);

// A failure to release is passed over: it follows a fault that has been reported already.
template <auto Release>
struct Releaser {
  void operator()(auto* handle) const { static_cast<void>(Release(handle)); }
};
template <class Handle, auto Release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Release>>;

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using GpuMemory = Owned<std::byte*, cudaFree>;
using PinnedMemory = Owned<std::byte*, cudaFreeHost>;

[[nodiscard]] Stream make_stream();
// Until it is first recorded, it counts as having happened.
[[nodiscard]] Event make_event();
[[nodiscard]] GpuMemory allocate_on_gpu(std::size_t bytes);
[[nodiscard]] PinnedMemory allocate_pinned(std::size_t bytes);

[[nodiscard]] constexpr std::size_t pieces_of(std::size_t size, std::size_t piece) {
  return (size + piece - 1) / piece;
}
using support::round_up;
}  // namespace kernels::cuda
