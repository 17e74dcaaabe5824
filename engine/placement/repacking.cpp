#include "engine/placement/repacking.h"

#include "engine/placement/parts.h"
#include "support/os/memory_advice.h"

namespace engine {
Steps repack_weights(kernels::cpu::BackEnd& cpu, const Weights& weights) {
  std::vector<Matrix> matrices;
  for (const Part& part : parts_of(weights)) {
    std::ranges::copy_if(part.matrices, std::back_inserter(matrices),
                         [&](const Matrix& m) { return cpu.can_repack(m); });
  }
  for (const Matrix& matrix : matrices) {
    while (cpu.repack_piece(matrix)) co_yield Pause{};
    support::page_out(matrix.bytes());
    co_yield Pause{};
  }
  // Reading a matrix maps the ends of its neighbours again.
  for (const Matrix& matrix : matrices) support::page_out(matrix.bytes());
}
}  // namespace engine
