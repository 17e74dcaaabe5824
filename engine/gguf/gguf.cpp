#include "engine/gguf/gguf.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <string>
#include <unordered_map>

#include "engine/gguf/extents.h"
#include "engine/gguf/shard.h"
#include "support/error.h"
#include "support/text/printable.h"

namespace engine {
namespace {
constexpr auto fetch_all_shards = "fetch every shard of one upload into one folder, under its published name";

std::string shard_suffix(std::int64_t index, std::int64_t count) {
  return fmt::format("-{:05}-of-{:05}.gguf", index + 1, count);
}

// Gives nothing if there is no shard of that name.
using OpenShard = std::function<std::optional<GgufShard>(const std::string& name)>;

std::optional<GgufShard> open_shard_file(const std::string& name) {
  if (std::error_code failure; !std::filesystem::exists(name, failure)) return std::nullopt;
  return GgufShard(std::filesystem::path(name));
}

// All the shards of the model of which `given` is one, in order.
std::vector<GgufShard> open_shards(GgufShard given, const OpenShard& open) {
  std::vector<GgufShard> shards;
  const std::int64_t count = given.integer("split.count").value_or(1);
  // A file merged from shards keeps the key, with the value 0.
  if (count <= 1) {
    shards.push_back(std::move(given));
    return shards;
  }

  const std::int64_t given_index = given.integer("split.no").value_or(0);
  if (given_index < 0 || given_index >= count) given.fail_wrong_type("split.no", "below the number of shards");
  const std::string suffix = shard_suffix(given_index, count);
  if (!given.name().ends_with(suffix)) {
    throw support::Error(
        fmt::format("{} is one of {} shards, but its name does not end in {}", given.name(), count, suffix),
        fetch_all_shards);
  }
  const std::string stem = given.name().substr(0, given.name().size() - suffix.size());

  for (std::int64_t index = 0; index < count; ++index) {
    const std::string name = stem + shard_suffix(index, count);
    std::optional<GgufShard> opened = open(name);
    if (!opened) throw support::Error(fmt::format("the shard {} is missing", name), fetch_all_shards);
    const GgufShard& shard = shards.emplace_back(std::move(*opened));
    if (shard.integer("split.no") != index || shard.integer("split.count") != count ||
        shard.integer("split.tensors.count") != given.integer("split.tensors.count")) {
      throw support::Error(fmt::format("the shard {} does not belong with {}", name, given.name()), fetch_all_shards);
    }
  }
  return shards;
}

std::vector<GgufShard> open_prefixes(std::span<const GgufPrefix> prefixes) {
  return open_shards(GgufShard(prefixes.front()), [&](const std::string& name) -> std::optional<GgufShard> {
    const auto found = std::ranges::find(prefixes, name, &GgufPrefix::name);
    if (found == prefixes.end()) return std::nullopt;
    return GgufShard(*found);
  });
}
}  // namespace

bool ends_inside_header(const GgufPrefix& prefix) {
  if (prefix.bytes.size() < gguf_magic.size()) return gguf_magic.starts_with(prefix.bytes);
  try {
    const GgufShard shard(prefix);
    return false;
  } catch (const TruncatedGgufHeader&) {
    return true;
  } catch (const support::Error&) {
    return false;
  }
}

struct Gguf::Contents {
  std::filesystem::path path;
  std::vector<GgufShard> shards;
  std::vector<GgufTensor> tensors;
  std::unordered_map<std::string_view, std::size_t> tensor_indices;

  // Only the first shard describes the model.
  [[nodiscard]] const GgufShard& metadata() const { return shards.front(); }
};

Gguf::Gguf(const std::filesystem::path& path)
    : contents_(new Contents{.path = path, .shards = open_shards(GgufShard(path), open_shard_file)}) {
  index_tensors();
}

Gguf::Gguf(std::span<const GgufPrefix> shards)
    : contents_(new Contents{.path = shards.front().name, .shards = open_prefixes(shards)}) {
  index_tensors();
}

void Gguf::index_tensors() {
  auto& tensors = contents_->tensors;
  TensorExtents extents;
  for (const GgufShard& shard : contents_->shards) {
    for (const GgufTensor& tensor : shard.tensors()) {
      if (!contents_->tensor_indices.emplace(tensor.name, tensors.size()).second) {
        throw support::Error(
            fmt::format("{} is damaged: tensor '{}' appears twice", shard.name(), support::printable(tensor.name)),
            "fetch or convert the model again");
      }
      tensors.push_back(tensor);
      extents.add(tensor.name, tensor.bytes);
    }
  }
  extents.require_apart(path().string());
  const auto promised = integer("split.tensors.count");
  if (contents_->shards.size() > 1 && promised && *promised != std::ssize(tensors)) {
    throw support::Error(
        fmt::format("the shards of {} hold {} tensors, not {}", path().string(), tensors.size(), *promised),
        fetch_all_shards);
  }
}

Gguf::Gguf(Gguf&&) noexcept = default;
Gguf::~Gguf() = default;

const std::filesystem::path& Gguf::path() const { return contents_->path; }

std::size_t Gguf::file_bytes() const {
  std::size_t total = 0;
  for (const GgufShard& shard : contents_->shards) total += shard.file_bytes();
  return total;
}

std::span<const std::byte> Gguf::header() const { return contents_->metadata().header(); }

std::span<const GgufKey> Gguf::keys() const { return contents_->metadata().keys(); }

bool Gguf::is_array(std::string_view key) const {
  auto reader = contents_->metadata().value(key);
  return reader && reader->read<GgufValueType>() == GgufValueType::array;
}

std::optional<std::int64_t> Gguf::integer(std::string_view key) const { return contents_->metadata().integer(key); }

std::optional<double> Gguf::number(std::string_view key) const {
  auto reader = contents_->metadata().value(key);
  if (!reader) return std::nullopt;
  const auto type = reader->read<GgufValueType>();
  if (type == GgufValueType::f32) return reader->read<float>();
  if (type == GgufValueType::f64) return reader->read<double>();
  if (const auto whole = reader->read_integer(type)) return static_cast<double>(*whole);
  contents_->metadata().fail_wrong_type(key, "a number");
}

std::optional<std::string_view> Gguf::string(std::string_view key) const {
  auto reader = contents_->metadata().value(key);
  if (!reader) return std::nullopt;
  if (reader->read<GgufValueType>() != GgufValueType::string) contents_->metadata().fail_wrong_type(key, "a string");
  return reader->read_string();
}

std::optional<std::vector<std::int64_t>> Gguf::integers(std::string_view key) const {
  auto reader = contents_->metadata().value(key);
  if (!reader) return std::nullopt;
  const auto fail = [&] { contents_->metadata().fail_wrong_type(key, "an array of integers"); };
  if (reader->read<GgufValueType>() != GgufValueType::array) fail();
  const auto type = reader->read<GgufValueType>();
  std::vector<std::int64_t> items(reader->read_count(1));
  for (std::int64_t& item : items) {
    const auto whole = reader->read_integer(type);
    if (!whole) fail();
    item = *whole;
  }
  return items;
}

std::optional<std::vector<std::string_view>> Gguf::strings(std::string_view key) const {
  auto reader = contents_->metadata().value(key);
  if (!reader) return std::nullopt;
  if (reader->read<GgufValueType>() != GgufValueType::array || reader->read<GgufValueType>() != GgufValueType::string) {
    contents_->metadata().fail_wrong_type(key, "an array of strings");
  }
  std::vector<std::string_view> items(reader->read_count(sizeof(std::uint64_t)));
  for (std::string_view& item : items) item = reader->read_string();
  return items;
}

std::span<const GgufTensor> Gguf::tensors() const { return contents_->tensors; }

const GgufTensor* Gguf::find_tensor(std::string_view name) const {
  const auto found = contents_->tensor_indices.find(name);
  return found == contents_->tensor_indices.end() ? nullptr : &contents_->tensors[found->second];
}
}  // namespace engine
