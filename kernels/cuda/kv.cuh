// Where keys and values lie in their pages, and the rotation that they get before they are quantised.
#pragma once

#include "kernels/cuda/kernel.cuh"
#include "kernels/kv_plane.h"

namespace kernels::cuda {
// What changes from step to step.
struct Place {
  std::byte* const* pages;  // Of the whole sequence, or from `first_page` on.
  int first_page;
  int first_position;
};

// A plane holds the codes of each position, then the scales of each position.
struct Pages {
  Pages() = default;
  // Only the pages from that of `first_used` on are passed to the GPU.
  Pages(Device& device, const KvLayer& cache, std::size_t first_position, std::size_t first_used)
      : offset(cache.offset),
        plane_bytes(static_cast<int>(KvPlane(cache.shape).bytes)),
        scales_offset(static_cast<int>(KvPlane(cache.shape).scales_offset)),
        group_size(static_cast<int>(KvPlane(cache.shape).group_size)),
        size(static_cast<int>(cache.shape.head_size)),
        type(cache.shape.type) {
    const std::size_t first_page = first_used / page_tokens;
    place = device.queue.pass_one(Place{device.queue.pass_list(cache.pages.subspan(first_page)),
                                        static_cast<int>(first_page), static_cast<int>(first_position)});
  }

  // The values' plane follows it.
  DEVICE std::byte* keys_of(int position, int head) const {
    return place->pages[position / static_cast<int>(page_tokens) - place->first_page] + offset + 2 * head * plane_bytes;
  }
  DEVICE bool quantized() const { return type == KvType::q8_0 || type == KvType::q4_0; }

  const Place* place;
  std::size_t offset;
  int plane_bytes;
  int scales_offset;
  int group_size;
  int size;
  KvType type;
  int padding = 0;
};

// Kernels that work on one head have a thread for each of its values, in whole warps.
inline std::size_t threads_for_head(std::size_t size) { return round_up(size, warp_size); }

// The orthonormal Walsh-Hadamard transform, which is its own inverse, on runs as long as the largest power of two that
// divides `size`. It needs a float of shared memory for each thread.
DEVICE float hadamard(float value, int size) {
  float* shared = reinterpret_cast<float*>(shared_memory());
  const int length = size & -size;
  for (int apart = 1; apart < length; apart *= 2) {
    float partner = 0;
    if (apart < warp_size) {
      partner = __shfl_xor_sync(all_lanes, value, apart);
    } else {
      __syncthreads();
      shared[threadIdx.x] = value;
      __syncthreads();
      partner = shared[threadIdx.x ^ apart];
    }
    value = (threadIdx.x & apart) != 0 ? partner - value : partner + value;
  }
  return value * rsqrtf(static_cast<float>(length));
}

// An infinity in a masked position would turn its zero weight into NaN.
DEVICE float within_half_range(float value) { return fminf(fmaxf(value, -60000), 60000) + value * 0; }
}  // namespace kernels::cuda
