#include "engine/gguf/extents.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/error.h"
#include "support/text/printable.h"

namespace engine {
void TensorExtents::add(std::string_view name, std::span<const std::byte> bytes) {
  if (!bytes.empty()) extents_.push_back({bytes.data(), bytes.data() + bytes.size(), name});
}

void TensorExtents::require_apart(std::string_view file_name) {
  std::ranges::stable_sort(extents_, {}, &Extent::begin);
  const auto overlap = [](const Extent& first, const Extent& next) { return std::less{}(next.begin, first.end); };
  const auto found = std::ranges::adjacent_find(extents_, overlap);
  if (found == extents_.end()) return;
  throw support::Error(fmt::format("{} is damaged: tensors '{}' and '{}' overlap", file_name,
                                   support::printable(found[0].name), support::printable(found[1].name)),
                       "fetch the model again");
}
}  // namespace engine
