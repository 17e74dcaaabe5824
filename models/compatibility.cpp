#include "models/compatibility.h"

#include <fmt/core.h>

#include "engine/model/hyperparameters.h"
#include "engine/tokenizer/split.h"
#include "support/error.h"
#include "support/text/printable.h"

namespace models {
namespace {
std::optional<std::string> other_purpose(const engine::Gguf& file, const std::string& architecture) {
  const std::string_view type = file.string("general.type").value_or("");
  if (type == "adapter") return "a LoRA adapter, not a model";
  if (type == "imatrix") return "an importance matrix, not a model";
  if (type == "mmproj" || architecture == "clip") return "a vision or audio projector (mmproj), not a model";
  if (file.tensors().empty()) return "holds no weights";
  if (file.integer(architecture + ".pooling_type").value_or(0) > 0) return "an embedding model, which writes no text";
  return std::nullopt;
}

// Building the tokenizer would tell the same, but takes far longer than the rest of a compatibility.
std::optional<std::string> tokenizer_problem(const engine::Gguf& file) {
  const std::string_view kind = file.string("tokenizer.ggml.model").value_or("none");
  if (kind != "gpt2")
    return fmt::format("has a tokenizer of the kind '{}', not byte-level BPE", support::printable(kind));
  const std::string_view split = file.string("tokenizer.ggml.pre").value_or("default");
  if (engine::find_split(split) == nullptr)
    return fmt::format("has the unsupported pre-tokenizer '{}'", support::printable(split));
  return std::nullopt;
}

void read_verdict(Compatibility& compatibility, const engine::Gguf& file) {
  compatibility.title = file.string("general.name").value_or("");
  compatibility.architecture = file.string("general.architecture").value_or("");
  compatibility.problem = other_purpose(file, compatibility.architecture);
  if (compatibility.problem) return;

  const engine::Hyperparameters h = engine::read_hyperparameters(file);
  compatibility.shape = fmt::format("{} {} {} {}", compatibility.architecture, h.layers(), h.width, h.experts);
  const bool has_mtp = file.find_tensor(fmt::format("blk.{}.nextn.eh_proj.weight", h.layers())) != nullptr;
  if (file.find_tensor("blk.0.attn_norm.weight") == nullptr) {
    compatibility.problem = has_mtp ? "an MTP sidecar, which only drafts for its model" : "lacks its first layer";
    if (has_mtp) compatibility.mtp = Compatibility::Mtp::sidecar;
    return;
  }
  compatibility.problem = tokenizer_problem(file);
  if (h.architecture.mtp && !compatibility.problem)
    compatibility.mtp = has_mtp ? Compatibility::Mtp::built_in : Compatibility::Mtp::missing;
}

// `path` names the file or the first shard.
Compatibility judge_from(const auto& source, const std::filesystem::path& path) {
  Compatibility compatibility;
  try {
    read_verdict(compatibility, engine::Gguf(source));
  } catch (const support::Error& error) {
    // Whoever shows the problem shows the path too.
    std::string& problem = compatibility.problem.emplace(error.what());
    const std::string folder = path.parent_path() / "";
    if (const std::size_t at = problem.find(folder); at != std::string::npos) problem.erase(at, folder.size());
  }
  return compatibility;
}
}  // namespace

Compatibility check_compatibility(const std::filesystem::path& path) { return judge_from(path, path); }

Compatibility check_compatibility(std::span<const engine::GgufPrefix> shards) {
  return judge_from(shards, shards.front().name);
}
}  // namespace models
