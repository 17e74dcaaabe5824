// Products whose weights the GPU does not hold. They run where that is quicker: on the CPU, or streamed to the GPU.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/cpu/cpu_kernels.h"
#include "kernels/cuda/expert_cache.h"
#include "kernels/cuda/mixture.h"
#include "kernels/cuda/transfers.h"

namespace kernels::cuda {
class Offload {
 public:
  Offload(Device& device, cpu::BackEnd& cpu, Uploader& uploader)
      : device_(device), cpu_(cpu), uploader_(uploader), streamer_(device, uploader) {}

  void cache_experts(std::span<const Experts> layers, std::size_t bytes);
  [[nodiscard]] const ExpertCounts& counts() const { return counts_; }

  // The projections have no bias.
  void project(std::span<const Projection> projections, Input& in);
  void experts(Rows out, Rows in, Rows scores, const Experts& experts);

 private:
  void stream_matrix(const Projection& projection, Input& in);
  void stream_experts(Mixture& mixture, Mixture::Part part, const MatrixStack& stack);
  void sort_experts(const ExpertCache::Layer* layer, std::size_t expert_count, bool is_long);
  [[nodiscard]] Rows run_missed(Rows in, std::size_t width, const Experts& experts);

  Device& device_;
  cpu::BackEnd& cpu_;
  Uploader& uploader_;
  Streamer streamer_;
  std::optional<ExpertCache> cache_;
  ExpertCounts counts_;

  // Of the op in hand.
  std::vector<float> host_in_;
  std::vector<float> host_out_;
  std::vector<Route> routes_;
  std::vector<std::size_t> rows_of_expert_;
  std::vector<int> on_gpu_;  // For each expert: −1 if the CPU runs it.
  std::vector<std::size_t> streamed_;
  std::vector<int> streamed_slots_;
};
}  // namespace kernels::cuda
