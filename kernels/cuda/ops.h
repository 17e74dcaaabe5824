// The ops as launches. Here every address is the GPU's, unless its name says otherwise; lists are the host's.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "kernels/cuda.h"
#include "kernels/cuda/blas.h"
#include "kernels/cuda/heap.h"
#include "kernels/cuda/queue.h"

namespace kernels::cuda {
struct Device {
  explicit Device(const Setup& setup);

  Queue queue;
  Heap heap;
  Scratch scratch;
  std::unique_ptr<Blas> blas;  // May be null.
  std::size_t processors = 0;
};

// With no data in `from`, it writes zeros.
void copy(Device& device, Rows to, Rows from);
void scatter(Device& device, std::span<float* const> to, std::size_t offset, Rows from);
void upload(Device& device, Rows to, Rows host);
// Waits for every op so far.
void download(Device& device, Rows host, Rows from);

// Any memory as one row, for those four.
[[nodiscard]] inline Rows as_row(const void* memory, std::size_t bytes) {
  return {static_cast<float*>(const_cast<void*>(memory)), 1, bytes / sizeof(float)};
}

void rms_norm(Device& device, Rows out, Rows in, Vector gamma, float epsilon);
void scale(Device& device, Rows rows, float factor);
void add(Device& device, Rows sum, Rows addend, const std::optional<Rows>& gate);
void silu_times(Device& device, Rows gate, Rows up);
void norm_and_rotate(Device& device, Heads heads, Vector gamma, float epsilon, Rows angles, RotaryPairs pairs);

void store_kv(Device& device, const KvLayer& cache, Heads keys, Heads values, std::size_t first_position);
void attend(Device& device, Heads out, Heads queries, const std::optional<Heads>& gates, const KvLayer& cache,
            std::size_t first_position);
void delta_net(Device& device, Rows out, Rows gate, const Recurrence& recurrence, const DeltaNetParameters& parameters);
void sample(Device& device, std::span<Pick> host_picks, Rows logits, const SamplingRule& rule);
}  // namespace kernels::cuda
