// The gated delta net, by its token-by-token recurrence for every batch size: a chunked form would round differently.
#pragma once

#include <vector>

#include "kernels/cpu/scratch.h"
#include "kernels/cpu/thread_pool.h"
#include "kernels/kernels.h"

namespace kernels::cpu {
class DeltaNet {
 public:
  explicit DeltaNet(ThreadPool& pool) : pool_(pool) {}

  void run(Rows out, Rows gate, const Recurrence& recurrence, const DeltaNetParameters& parameters);

 private:
  ThreadPool& pool_;
  Scratch<float> history_;
  Scratch<float> mixed_;
  std::vector<const float*> window_;  // The history, then the inputs.
};
}  // namespace kernels::cpu
