// Writes a GGUF file, one tensor at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/gguf/gguf.h"

namespace engine {
// Setting a key again replaces its value. The stored types are those that other GGUF readers insist on.
class GgufMetadata {
 public:
  void set_integer(const std::string& key, std::uint32_t value);
  void set_number(const std::string& key, float value);
  void set_flag(const std::string& key, bool value);
  void set_string(const std::string& key, std::string_view value);
  void set_integers(const std::string& key, const std::vector<std::int32_t>& values);
  void set_flags(const std::string& key, const std::vector<bool>& values);
  void set_strings(const std::string& key, const std::vector<std::string>& values);
  void copy(const GgufKey& key);
  void erase(const std::string& key) { values_.erase(key); }

  // Each value as stored: a type id, then the payload.
  [[nodiscard]] const std::map<std::string, std::string>& values() const { return values_; }

 private:
  std::map<std::string, std::string> values_;
};

using ByteSink = std::function<void(std::span<const std::byte>)>;

struct GgufTensorSource {
  std::string name;
  kernels::WeightType type;
  std::vector<std::size_t> dims;  // The contiguous axis first.
  // Gives the sink exactly `bytes()` bytes, in pieces of any size.
  std::function<void(const ByteSink&)> write;

  [[nodiscard]] std::size_t bytes() const;
};

// The file appears whole or not at all, even if a source throws. Throws support::Error if it cannot be written.
void write_gguf(const std::filesystem::path& path, GgufMetadata metadata, std::span<const GgufTensorSource> tensors);
}  // namespace engine
