#include "engine/gguf/shard.h"

#include <fmt/core.h>

#include <bit>

#include "engine/gguf/refusals.h"
#include "support/error.h"
#include "support/text/printable.h"

namespace engine {
namespace {
constexpr std::size_t most_records = 1 << 20;  // Of keys, and of tensors. The largest models have a few thousand.
constexpr std::uint32_t highest_rank = 4;
constexpr std::size_t most_weights = std::size_t{1} << 56;  // Keeps every size in bytes far from wrapping.
constexpr std::int64_t least_alignment = 8;

// A tensor whose bytes cannot be located until the header's end is known.
struct TensorRecord {
  GgufTensor tensor;
  std::size_t offset;
  std::size_t size;
};

void read_signature(GgufReader& reader, std::string_view file_name) {
  const std::string_view contents(reinterpret_cast<const char*>(reader.rest().data()), reader.rest().size());
  if (!contents.starts_with(gguf_magic)) throw not_gguf_error(file_name, contents);
  reader.take(gguf_magic.size());
  const auto version = reader.read<std::uint32_t>();
  if (version == gguf_version << 24) {
    throw support::Error(fmt::format("{} is big-endian", file_name), "fetch the usual, little-endian file");
  }
  // Version 3 only added big-endian files to version 2.
  if (version != 2 && version != gguf_version) {
    throw support::Error(fmt::format("{} is GGUF version {}", file_name, version), "fetch a file of version 2 or 3");
  }
}

TensorRecord read_record(GgufReader& reader, std::string_view file_name) {
  GgufTensor tensor{.name = reader.read_string()};
  const auto fail = [&](const std::string& fault) {
    reader.fail_damaged(fmt::format("tensor '{}' {}", support::printable(tensor.name), fault));
  };

  const auto rank = reader.read<std::uint32_t>();
  if (rank == 0 || rank > highest_rank) fail(fmt::format("has {} dimensions", rank));
  std::size_t weights = 1;
  while (tensor.dims.size() < rank) {
    const auto length = reader.read<std::uint64_t>();
    if (length == 0 || length > most_weights / weights) fail(fmt::format("has a dimension of {}", length));
    weights *= length;
    tensor.dims.push_back(length);
  }

  const auto type_id = reader.read<std::uint32_t>();
  const kernels::WeightFormat* format = kernels::find_format(type_id);
  if (format == nullptr) throw unsupported_type_error(file_name, tensor.name, type_id);
  if (tensor.dims[0] % format->block_weights != 0) {
    fail(fmt::format("has rows of {}, which are not whole {} blocks", tensor.dims[0], format->name));
  }
  tensor.type = format->type;
  return {std::move(tensor), reader.read<std::uint64_t>(), format->bytes(weights)};
}
}  // namespace

GgufShard::GgufShard(const std::filesystem::path& path)
    : name_(path.string()), file_(path), file_bytes_(file_->bytes().size()) {
  read_header(file_->bytes());
}

GgufShard::GgufShard(const GgufPrefix& prefix) : name_(prefix.name), file_bytes_(prefix.file_bytes) {
  read_header(std::as_bytes(std::span(prefix.bytes)));
}

void GgufShard::read_header(std::span<const std::byte> bytes) {
  GgufReader reader(bytes, name_);
  read_signature(reader, name_);
  const auto tensor_count = reader.read<std::uint64_t>();
  const auto key_count = reader.read<std::uint64_t>();
  if (tensor_count > most_records || key_count > most_records) {
    reader.fail_damaged(fmt::format("it claims {} tensors and {} keys", tensor_count, key_count));
  }
  read_keys(reader, key_count);
  read_tensors(reader, tensor_count, bytes);
}

void GgufShard::read_keys(GgufReader& reader, std::size_t count) {
  while (keys_.size() < count) {
    const GgufKey key{reader.read_string(), reader.read_value()};
    if (!values_.emplace(key.name, key.value).second) {
      reader.fail_damaged(fmt::format("key '{}' appears twice", support::printable(key.name)));
    }
    keys_.push_back(key);
  }
}

void GgufShard::read_tensors(GgufReader& reader, std::size_t count, std::span<const std::byte> bytes) {
  std::vector<TensorRecord> records;
  while (records.size() < count) records.push_back(read_record(reader, name_));
  header_ = bytes.first(bytes.size() - reader.rest().size());

  const std::int64_t alignment = integer("general.alignment").value_or(gguf_default_alignment);
  if (alignment < least_alignment || !std::has_single_bit(static_cast<std::uint64_t>(alignment))) {
    reader.fail_damaged(fmt::format("its alignment is {}", alignment));
  }
  const std::size_t data_start = std::min(round_up(header_.size(), alignment), file_bytes_);
  const std::size_t data_bytes = file_bytes_ - data_start;

  for (auto& [tensor, offset, size] : records) {
    if (offset % alignment != 0)
      reader.fail_damaged(fmt::format("tensor '{}' is misaligned", support::printable(tensor.name)));
    // Subtract rather than add: both numbers come from the file, and their sum could wrap.
    if (offset > data_bytes || size > data_bytes - offset) {
      throw support::Error(fmt::format("tensor '{}' runs past the end of {} ({} bytes)",
                                       support::printable(tensor.name), name_, file_bytes()),
                           "the download was probably cut short; fetch the file again");
    }
    if (file_) tensor.bytes = bytes.subspan(data_start + offset, size);
    tensors_.push_back(std::move(tensor));
  }
}

std::optional<GgufReader> GgufShard::value(std::string_view key) const {
  const auto found = values_.find(key);
  if (found == values_.end()) return std::nullopt;
  return GgufReader(found->second, name_);
}

std::optional<std::int64_t> GgufShard::integer(std::string_view key) const {
  auto reader = value(key);
  if (!reader) return std::nullopt;
  const auto number = reader->read_integer(reader->read<GgufValueType>());
  if (!number) fail_wrong_type(key, "an integer");
  return number;
}

void GgufShard::fail_wrong_type(std::string_view key, std::string_view wanted) const {
  throw support::Error(fmt::format("key '{}' in {} is not {}", key, name_, wanted),
                       "the file is damaged or of an unsupported kind; fetch or convert it again");
}
}  // namespace engine
