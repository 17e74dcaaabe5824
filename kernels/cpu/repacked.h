// Copies of dense weights in the layout that the int8 product reads fastest. The products' bits do not change.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "kernels/cpu/int8/product.h"
#include "kernels/cpu/thread_pool.h"
#include "kernels/kernels.h"

namespace kernels::cpu {
class RepackedWeights {
 public:
  explicit RepackedWeights(ThreadPool& pool) : pool_(pool) {}

  [[nodiscard]] bool suits(const Matrix& matrix) const;
  // Copies the next few megabytes of a matrix that suits, and says whether any are left. Throws std::bad_alloc.
  bool add_piece(const Matrix& matrix);

  // For a whole matrix that was added, or its first strips.
  [[nodiscard]] std::optional<Planes> find(const Matrix& matrix) const;
  // One row as the model's file has it. The file is not read if there is a copy.
  void copy_row(std::byte* to, const Matrix& matrix, std::size_t output) const;

 private:
  struct Copy {
    Planes planes;
    std::size_t outputs = 0;  // So far.
  };

  [[nodiscard]] std::byte* take_room(std::size_t bytes);

  ThreadPool& pool_;
  const Int8Kernels* int8_ = find_int8_kernels();
  std::vector<Memory> stretches_;
  std::span<std::byte> room_;                // The rest of the last.
  std::map<const std::byte*, Copy> copies_;  // By the address of the original.
};

// The same weights from a later strip on.
[[nodiscard]] Planes from_output(const Planes& planes, const Matrix& matrix, std::size_t output);
}  // namespace kernels::cpu
