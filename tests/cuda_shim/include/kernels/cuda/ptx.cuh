// Stands in for kernels/cuda/ptx.cuh, which gives the contracts.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

namespace kernels::cuda {
std::byte* shared_memory();
void mma_16x8x16(float (&c)[4], const unsigned (&a)[4], const unsigned (&b)[2], cuda_shim::Site site = {});
void load_matrices(unsigned (&r)[4], const void* shared_row, cuda_shim::Site site = {});
void load_matrices_transposed(unsigned (&r)[4], const void* shared_row, cuda_shim::Site site = {});
}  // namespace kernels::cuda
