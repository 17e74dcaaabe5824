// A cursor over the bytes of a GGUF file that never reads past their end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "engine/gguf/format.h"
#include "support/error.h"

namespace engine {
// The bytes ended before the header did.
class TruncatedGgufHeader : public support::Error {
 public:
  using Error::Error;
};

// Throws support::Error in place of any read that the bytes cannot satisfy.
class GgufReader {
 public:
  GgufReader(std::span<const std::byte> bytes, std::string_view file_name) : rest_(bytes), file_name_(file_name) {}

  [[nodiscard]] std::span<const std::byte> rest() const { return rest_; }

  std::span<const std::byte> take(std::size_t size) {
    if (size > rest_.size()) fail_cut_off();
    const auto taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }

  template <class Number>
  Number read() {
    Number value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  std::string_view read_string() {
    const auto text = take(read<std::uint64_t>());
    return {reinterpret_cast<const char*>(text.data()), text.size()};
  }

  // A count of things that follow, each at least `item_bytes` long. It is safe to reserve room for that many.
  std::size_t read_count(std::size_t item_bytes);
  // Nothing if `type` is not an integer or a bool, or if the value is beyond the signed range.
  std::optional<std::int64_t> read_integer(GgufValueType type);
  // A type id and its payload.
  std::span<const std::byte> read_value();

  [[noreturn]] void fail_damaged(const std::string& fault) const;

 private:
  [[noreturn]] void fail_cut_off() const;
  [[nodiscard]] std::size_t scalar_bytes(GgufValueType type) const;
  void skip_payload(GgufValueType type, int depth);

  std::span<const std::byte> rest_;
  std::string_view file_name_;
};
}  // namespace engine
