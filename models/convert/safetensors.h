// The weights of a checkpoint, in one safetensors file or in shards, mapped and bounds-checked.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/weight_type.h"
#include "support/os/mapped_file.h"

namespace models {
inline constexpr std::string_view safetensors_index = "model.safetensors.index.json";

[[nodiscard]] bool is_safetensors_name(std::string_view file_name);

struct StoredTensor {
  kernels::WeightType type;
  std::vector<std::size_t> shape;  // The contiguous axis last.
  std::span<const std::byte> bytes;
};

struct Safetensors {
  // Throws support::Error.
  explicit Safetensors(const std::filesystem::path& folder);

  std::vector<support::MappedFile> files;
  std::map<std::string, StoredTensor> tensors;
};
}  // namespace models
