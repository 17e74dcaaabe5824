// Reads a GGUF model, in one file or in shards, without copying its weights.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/weight_type.h"

namespace engine {
struct GgufTensor {
  std::string_view name;
  kernels::WeightType type;
  std::vector<std::size_t> dims;  // The contiguous axis first.
  std::span<const std::byte> bytes;
};

struct GgufKey {
  std::string_view name;
  std::span<const std::byte> value;  // As stored: a type id, then the payload.
};

// The first bytes of a file whose rest is not here, as during a download.
struct GgufPrefix {
  std::string name;
  std::string bytes;
  std::size_t file_bytes = 0;  // Of the whole file.
};

// Whether more of the file is needed to read its header. False if what is here is already invalid.
[[nodiscard]] bool ends_inside_header(const GgufPrefix& prefix);

// Every count, offset and size is checked on opening. Views stay valid for as long as the object lives, moved or not.
// A getter gives nothing for a missing key, and throws support::Error for a key of another type.
class Gguf {
 public:
  // Any shard's path opens the whole model. Throws support::Error.
  explicit Gguf(const std::filesystem::path& path);
  // Reads only the headers, from one prefix for each shard, so every tensor's `bytes` is empty. The prefixes must
  // outlive the object. Throws support::Error.
  explicit Gguf(std::span<const GgufPrefix> shards);
  Gguf(Gguf&&) noexcept;
  ~Gguf();

  [[nodiscard]] const std::filesystem::path& path() const;
  [[nodiscard]] std::size_t file_bytes() const;  // Of all shards.
  // The keys and tensor records of the first shard, as stored.
  [[nodiscard]] std::span<const std::byte> header() const;

  [[nodiscard]] std::span<const GgufKey> keys() const;
  [[nodiscard]] bool is_array(std::string_view key) const;
  [[nodiscard]] std::optional<std::int64_t> integer(std::string_view key) const;  // Any integer type, or a bool.
  [[nodiscard]] std::optional<double> number(std::string_view key) const;
  [[nodiscard]] std::optional<std::string_view> string(std::string_view key) const;
  [[nodiscard]] std::optional<std::vector<std::int64_t>> integers(std::string_view key) const;  // Bools too.
  [[nodiscard]] std::optional<std::vector<std::string_view>> strings(std::string_view key) const;

  [[nodiscard]] std::span<const GgufTensor> tensors() const;
  [[nodiscard]] const GgufTensor* find_tensor(std::string_view name) const;

 private:
  struct Contents;
  void index_tensors();

  std::unique_ptr<Contents> contents_;
};
}  // namespace engine
