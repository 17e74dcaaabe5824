#include "engine/gguf/reader.h"

#include <fmt/core.h>

#include <utility>

#include "support/error.h"

namespace engine {
namespace {
constexpr int deepest_array = 8;
}  // namespace

std::size_t GgufReader::read_count(std::size_t item_bytes) {
  const auto count = read<std::uint64_t>();
  if (count > rest_.size() / item_bytes) fail_cut_off();
  return count;
}

std::optional<std::int64_t> GgufReader::read_integer(GgufValueType type) {
  using enum GgufValueType;
  switch (type) {
    case u8:
    case boolean:
      return read<std::uint8_t>();
    case i8:
      return read<std::int8_t>();
    case u16:
      return read<std::uint16_t>();
    case i16:
      return read<std::int16_t>();
    case u32:
      return read<std::uint32_t>();
    case i32:
      return read<std::int32_t>();
    case i64:
      return read<std::int64_t>();
    case u64:
      if (const auto value = read<std::uint64_t>(); std::in_range<std::int64_t>(value)) return value;
      return std::nullopt;
    default:
      return std::nullopt;
  }
}

std::span<const std::byte> GgufReader::read_value() {
  const auto start = rest_;
  skip_payload(read<GgufValueType>(), 0);
  return start.first(start.size() - rest_.size());
}

std::size_t GgufReader::scalar_bytes(GgufValueType type) const {
  using enum GgufValueType;
  if (type == u8 || type == i8 || type == boolean) return 1;
  if (type == u16 || type == i16) return 2;
  if (type == u32 || type == i32 || type == f32) return 4;
  if (type == u64 || type == i64 || type == f64) return 8;
  fail_damaged(fmt::format("a key has the unknown type {}", static_cast<std::uint32_t>(type)));
}

void GgufReader::skip_payload(GgufValueType type, int depth) {
  if (type == GgufValueType::string) {
    read_string();
  } else if (type != GgufValueType::array) {
    take(scalar_bytes(type));
  } else if (depth == deepest_array) {
    fail_damaged(fmt::format("arrays nest more than {} deep", deepest_array));
  } else if (const auto item = read<GgufValueType>(); item == GgufValueType::string || item == GgufValueType::array) {
    for (std::size_t left = read_count(sizeof(std::uint64_t)); left > 0; --left) skip_payload(item, depth + 1);
  } else {
    take(read_count(scalar_bytes(item)) * scalar_bytes(item));
  }
}

void GgufReader::fail_damaged(const std::string& fault) const {
  throw support::Error(fmt::format("{} is damaged: {}", file_name_, fault), "fetch or convert the file again");
}

void GgufReader::fail_cut_off() const {
  throw TruncatedGgufHeader(fmt::format("{} ends inside its header", file_name_),
                            "the download was probably cut short; fetch the file again");
}
}  // namespace engine
