// What the back ends have in common whose memory is the host's, and whose ops have run when they return.
#pragma once

#include <cstring>

#include "kernels/kernels.h"

namespace kernels {
class HostKernels : public Kernels {
 public:
  void clear(void* to, std::size_t bytes) override { std::memset(to, 0, bytes); }
  void copy(void* to, const void* from, std::size_t bytes) override { std::memcpy(to, from, bytes); }
  void scatter(std::span<float* const> to, std::size_t offset, Rows from) override {
    for (std::size_t r = 0; r < from.count; ++r) std::memcpy(to[r] + offset, from[r], from.width * sizeof(float));
  }
  void upload(void* to, std::span<const std::byte> host) override { std::memcpy(to, host.data(), host.size()); }
  void finish() override {}
  void download(std::span<std::byte> host, const void* from) const override {
    std::memcpy(host.data(), from, host.size());
  }

  [[nodiscard]] bool guesses_at_once() const override { return true; }
  void sample(std::span<Pick> picks, Rows logits, const SamplingRule& rule) override {
    for (std::size_t r = 0; r < logits.count; ++r) picks[r] = pick_token({logits[r], logits.width}, rule, r);
  }
};
}  // namespace kernels
