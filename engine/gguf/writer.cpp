#include "engine/gguf/writer.h"

#include <cassert>
#include <numeric>

#include "engine/gguf/format.h"
#include "support/os/atomic_file.h"

namespace engine {
namespace {
template <class... Numbers>
std::string stored(Numbers... numbers) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
  return bytes;
}

std::string stored_string(std::string_view text) { return stored(std::uint64_t{text.size()}).append(text); }

template <class Item, class Store>
std::string stored_array(GgufValueType type, const std::vector<Item>& items, Store store) {
  std::string bytes = stored(GgufValueType::array, type, std::uint64_t{items.size()});
  for (const Item& item : items) bytes += store(item);
  return bytes;
}

std::string stored_header(const GgufMetadata& metadata, std::span<const GgufTensorSource> tensors) {
  std::string header(gguf_magic);
  header += stored(gguf_version, std::uint64_t{tensors.size()}, std::uint64_t{metadata.values().size()});
  for (const auto& [key, value] : metadata.values()) header.append(stored_string(key)).append(value);
  std::uint64_t offset = 0;
  for (const GgufTensorSource& tensor : tensors) {
    header += stored_string(tensor.name) + stored(static_cast<std::uint32_t>(tensor.dims.size()));
    for (const std::uint64_t length : tensor.dims) header += stored(length);
    header += stored(tensor.type, offset);
    offset += round_up(tensor.bytes(), gguf_default_alignment);
  }
  header.resize(round_up(header.size(), gguf_default_alignment));
  return header;
}
}  // namespace

void GgufMetadata::set_integer(const std::string& key, std::uint32_t value) {
  values_[key] = stored(GgufValueType::u32, value);
}

void GgufMetadata::set_number(const std::string& key, float value) { values_[key] = stored(GgufValueType::f32, value); }

void GgufMetadata::set_flag(const std::string& key, bool value) {
  values_[key] = stored(GgufValueType::boolean, value);
}

void GgufMetadata::set_string(const std::string& key, std::string_view value) {
  values_[key] = stored(GgufValueType::string) + stored_string(value);
}

void GgufMetadata::set_integers(const std::string& key, const std::vector<std::int32_t>& values) {
  values_[key] = stored_array(GgufValueType::i32, values, stored<std::int32_t>);
}

void GgufMetadata::set_flags(const std::string& key, const std::vector<bool>& values) {
  values_[key] = stored_array(GgufValueType::boolean, values, stored<bool>);
}

void GgufMetadata::set_strings(const std::string& key, const std::vector<std::string>& values) {
  values_[key] = stored_array(GgufValueType::string, values, stored_string);
}

void GgufMetadata::copy(const GgufKey& key) {
  values_[std::string(key.name)].assign(reinterpret_cast<const char*>(key.value.data()), key.value.size());
}

std::size_t GgufTensorSource::bytes() const {
  return kernels::format_of(type).bytes(std::accumulate(dims.begin(), dims.end(), std::size_t{1}, std::multiplies{}));
}

void write_gguf(const std::filesystem::path& path, GgufMetadata metadata, std::span<const GgufTensorSource> tensors) {
  metadata.erase("general.alignment");  // Keys copied from another file must not misdescribe this one.
  support::AtomicFile file(path);
  const std::string header = stored_header(metadata, tensors);
  file.write(std::as_bytes(std::span(header)));
  for (const GgufTensorSource& tensor : tensors) {
    std::size_t written = 0;
    tensor.write([&](std::span<const std::byte> piece) {
      file.write(piece);
      written += piece.size();
    });
    assert(written == tensor.bytes());
    file.write(std::vector<std::byte>(round_up(written, gguf_default_alignment) - written));
  }
  file.commit();
}
}  // namespace engine
