// One GGUF file: its keys and its tensors, checked against its size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "engine/gguf/gguf.h"
#include "engine/gguf/reader.h"
#include "support/os/mapped_file.h"

namespace engine {
class GgufShard {
 public:
  // Throws support::Error.
  explicit GgufShard(const std::filesystem::path& path);
  // The same checks, but the tensors get no bytes. The prefix must outlive the object.
  explicit GgufShard(const GgufPrefix& prefix);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::size_t file_bytes() const { return file_bytes_; }
  [[nodiscard]] std::span<const std::byte> header() const { return header_; }
  [[nodiscard]] std::span<const GgufKey> keys() const { return keys_; }
  [[nodiscard]] std::span<const GgufTensor> tensors() const { return tensors_; }

  // A reader placed at the value's type id.
  [[nodiscard]] std::optional<GgufReader> value(std::string_view key) const;
  [[nodiscard]] std::optional<std::int64_t> integer(std::string_view key) const;
  [[noreturn]] void fail_wrong_type(std::string_view key, std::string_view wanted) const;

 private:
  void read_header(std::span<const std::byte> bytes);
  void read_keys(GgufReader& reader, std::size_t count);
  void read_tensors(GgufReader& reader, std::size_t count, std::span<const std::byte> bytes);

  std::string name_;
  std::optional<support::MappedFile> file_;
  std::size_t file_bytes_;
  std::span<const std::byte> header_;
  std::vector<GgufKey> keys_;
  std::unordered_map<std::string_view, std::span<const std::byte>> values_;
  std::vector<GgufTensor> tensors_;
};
}  // namespace engine
