// Finds tensors that share bytes. No sound file has them, and a damaged offset would otherwise give wrong weights.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

namespace engine {
class TensorExtents {
 public:
  void add(std::string_view name, std::span<const std::byte> bytes);
  // Throws support::Error.
  void require_apart(std::string_view file_name);

 private:
  struct Extent {
    const std::byte* begin;
    const std::byte* end;
    std::string_view name;
  };
  std::vector<Extent> extents_;
};
}  // namespace engine
