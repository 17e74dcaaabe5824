// One batch through a layer's experts, in stages, so that each expert's weights can come from wherever they are.
#pragma once

#include <optional>
#include <span>

#include "kernels/cuda/product.h"
#include "kernels/routing.h"

namespace kernels::cuda {
// `slots` gives each expert's place in a stack on the GPU, or −1 to pass it over. Empty means each at its own index.
class Mixture {
 public:
  enum class Part { gate, up, down };
  struct Weights {
    Part part;
    MatrixStack stack;
  };

  // Chooses the experts, and groups the rows by expert. Of `experts`, only the shapes are read.
  Mixture(Device& device, Rows in, Rows scores, const Experts& experts);

  // As [token][rank].
  [[nodiscard]] const Route* routes() const { return routes_; }

  // Gates and ups, which may come together; then `activate`; then downs.
  void multiply(std::span<const Weights> weights, std::span<const int> slots);
  void activate();
  // The weighted sum of the experts that have a slot, plus `rest`.
  void combine(Rows out, std::span<const int> slots, const std::optional<Rows>& rest);

 private:
  [[nodiscard]] const int* pass(std::span<const int> slots);

  Device& device_;
  std::size_t used_;
  Route* routes_;
  int* row_of_;  // For each route, its row in the three buffers.
  Tiling tiling_;
  Input in_;
  Input gate_;
  Rows up_;
  Rows down_;
};
}  // namespace kernels::cuda
