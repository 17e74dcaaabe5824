// Stands for the whole back end in a build without NVIDIA's compiler.
#include "kernels/cuda.h"
#include "support/error.h"

namespace kernels {
bool cuda_is_built() { return false; }

cuda::Gpu cuda::find_gpu(std::size_t /*index*/) {
  throw support::Error("this build has no CUDA back end", "run `scripts/setup --cuda`, then build again");
}

std::unique_ptr<cuda::BackEnd> cuda::open(const Setup& /*setup*/) {
  throw DeviceError("this build has no CUDA back end");
}
}  // namespace kernels
