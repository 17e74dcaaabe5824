#include "models/convert/safetensors.h"

#include <fmt/core.h>

#include <cstdint>
#include <cstring>
#include <set>

#include "engine/gguf/extents.h"
#include "support/json.h"
#include "support/text/printable.h"

namespace models {
using support::Json;

namespace {
constexpr auto fetch_again = "the download was probably cut short; fetch the file again";
constexpr std::size_t largest_header = 100'000'000;

std::set<std::string> indexed_files(const Json& index) {
  std::set<std::string> names;
  for (const Json& entry : index.at("weight_map")) {
    const auto name = entry.get<std::string>();
    if (!is_safetensors_name(name)) {
      throw support::Error(fmt::format("{} names the file '{}'", safetensors_index, support::printable(name)),
                           "choose a checkpoint whose weights are model*.safetensors files beside the index");
    }
    names.insert(name);
  }
  return names;
}

std::set<std::string> weight_files(const std::filesystem::path& folder) {
  if (!std::filesystem::exists(folder / safetensors_index)) return {"model.safetensors"};
  return support::read_json(support::MappedFile(folder / safetensors_index).text(), std::string(safetensors_index),
                            indexed_files);
}

StoredTensor read_tensor(const std::string& name, const Json& record, std::span<const std::byte> data,
                         const std::string& file_name) {
  const auto fail = [&](const std::string& fault, const char* hint) {
    throw support::Error(fmt::format("tensor '{}' in {} {}", support::printable(name), file_name, fault), hint);
  };
  using enum kernels::WeightType;
  const auto type = record.at("dtype").get<std::string>();
  if (type != "F32" && type != "F16" && type != "BF16") {
    fail("has the type " + support::printable(type), "choose a checkpoint with F32, F16 or BF16 weights");
  }
  StoredTensor tensor{.type = type == "F32" ? f32 : (type == "F16" ? f16 : bf16),
                      .shape = support::whole_numbers(record.at("shape"))};

  const std::size_t begin = support::whole_number(record.at("data_offsets").at(0));
  const std::size_t end = support::whole_number(record.at("data_offsets").at(1));
  if (begin > end || end > data.size()) fail("runs past the end of the file", fetch_again);
  std::size_t size = kernels::format_of(tensor.type).block_bytes;
  bool wrapped = false;
  for (const std::size_t length : tensor.shape) wrapped |= __builtin_mul_overflow(size, length, &size);
  if (wrapped || size != end - begin) fail("does not have the size of its shape", "fetch the file again");
  tensor.bytes = data.subspan(begin, size);
  return tensor;
}

// A file is the header's length, the header in JSON, and then the data.
void add_tensors(std::map<std::string, StoredTensor>& tensors, const support::MappedFile& file,
                 const std::string& name) {
  std::uint64_t header_size = 0;
  constexpr std::size_t prefix = sizeof header_size;
  if (file.bytes().size() >= prefix) std::memcpy(&header_size, file.bytes().data(), prefix);
  if (header_size == 0 || header_size > file.bytes().size() - prefix) {
    throw support::Error(name + " is cut short or is not a safetensors file", "fetch the file again");
  }
  if (header_size > largest_header) {
    throw support::Error(name + " has a header of over 100 MB, which safetensors forbids", "fetch the file again");
  }
  support::read_json(file.text().substr(prefix, header_size), name, [&](const Json& header) {
    for (const auto& [key, record] : header.get_ref<const Json::object_t&>()) {
      if (key == "__metadata__") continue;
      if (!tensors.emplace(key, read_tensor(key, record, file.bytes().subspan(prefix + header_size), name)).second) {
        throw support::Error(fmt::format("tensor '{}' is in {} and in another shard", support::printable(key), name),
                             "fetch all the shards of one upload");
      }
    }
  });
}
}  // namespace

bool is_safetensors_name(std::string_view file_name) {
  return file_name.starts_with("model") && file_name.ends_with(".safetensors") && file_name.find('/') == file_name.npos;
}

Safetensors::Safetensors(const std::filesystem::path& folder) {
  for (const std::string& name : weight_files(folder)) add_tensors(tensors, files.emplace_back(folder / name), name);
  engine::TensorExtents extents;
  for (const auto& [name, tensor] : tensors) extents.add(name, tensor.bytes);
  extents.require_apart("the checkpoint");
}
}  // namespace models
