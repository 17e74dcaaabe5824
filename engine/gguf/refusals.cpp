#include "engine/gguf/refusals.h"

#include <fmt/core.h>

#include <map>
#include <string>

#include "kernels/weight_type.h"
#include "support/text/printable.h"

namespace engine {
namespace {
std::string type_name(std::uint32_t id) {
  static const std::map<std::uint32_t, std::string_view> names = {
      {9, "Q8_1"},   {15, "Q8_K"},  {19, "IQ1_S"}, {24, "I8"},    {25, "I16"},
      {26, "I32"},   {27, "I64"},   {28, "F64"},   {29, "IQ1_M"}, {34, "TQ1_0"},
      {35, "TQ2_0"}, {40, "NVFP4"}, {41, "Q1_0"},  {42, "Q2_0"},  {43, "F8_E4M3"},
  };
  const auto found = names.find(id);
  return found == names.end() ? std::to_string(id) : std::string(found->second);
}
}  // namespace

support::Error not_gguf_error(std::string_view file_name, std::string_view contents) {
  const auto is = [&](std::string_view what, const std::string& hint) {
    return support::Error(fmt::format("{} is {}", file_name, what), hint);
  };
  const std::string convert = "`foretype pull hf:OWNER/REPO` converts a safetensors repository";
  if (contents.empty()) return is("empty", "fetch the file again");
  if (contents.starts_with("version https://git-lfs")) {
    return is("a Git LFS pointer, not the model", "run `git lfs pull` in its repository");
  }
  // An eight-byte length, then JSON.
  if (contents.size() > 8 && contents[7] == '\0' && contents[8] == '{') return is("safetensors, not GGUF", convert);
  if (contents.starts_with("PK\3\4")) return is("a zip archive or a PyTorch checkpoint, not GGUF", convert);
  const std::string_view opening = contents.substr(0, 64);
  if (const auto first = opening.find_first_not_of("\xEF\xBB\xBF \t\r\n");
      first != opening.npos && opening[first] == '<') {
    return is("a web page, not the model", "download the file itself rather than its page, or use `foretype pull`");
  }
  return is("not a GGUF file", "name a .gguf model, or fetch one with `foretype pull`");
}

support::Error unsupported_type_error(std::string_view file_name, std::string_view tensor, std::uint32_t type_id) {
  std::string supported;
  for (const auto& format : kernels::weight_formats()) {
    supported += fmt::format("{}{}", supported.empty() ? "" : ", ", format.name);
  }
  return {fmt::format("tensor '{}' in {} has the unsupported type {}", support::printable(tensor), file_name,
                      type_name(type_id)),
          fmt::format("choose a file that holds only {} (such as a Q4_K_M or Q8_0 one)", supported)};
}
}  // namespace engine
