#include "models/sidecar.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <span>
#include <string_view>

#include "engine/gguf/gguf.h"
#include "engine/model/weights.h"
#include "models/compatibility.h"
#include "models/model_directories.h"
#include "models/source.h"
#include "models/variants.h"
#include "support/error.h"
#include "support/text/ascii.h"

namespace models {
namespace {
namespace fs = std::filesystem;

struct PublishedSidecar {
  std::string_view model;
  std::string_view repository;
};
constexpr std::array published_sidecars = {PublishedSidecar{"Qwen3.6-35B-A3B", "ggml-org/Qwen3.6-35B-A3B-GGUF"}};

std::string letters_and_digits(std::string_view name) {
  std::string kept = support::lower_case(name);
  std::erase_if(kept, [](unsigned char c) { return std::isalnum(c) == 0; });
  return kept;
}

// Shapes cannot tell, since one generation of a model has those of the next.
bool is_called(const fs::path& model, const Compatibility& compatibility, std::string_view name) {
  const std::string wanted = letters_and_digits(name);
  const auto holds_it = [&](const std::string& text) { return letters_and_digits(text).find(wanted) != text.npos; };
  return !wanted.empty() && (holds_it(model.filename()) || holds_it(compatibility.title));
}

// Sidecars are called `mtp-<model>-<quant>.gguf`.
std::string model_name_in(const Variant& sidecar) {
  const std::string name = fs::path(sidecar.stem).filename().string().substr(sidecar_prefix.size());
  return name.substr(0, name.rfind('-'));
}
}  // namespace

std::vector<fs::path> stored_sidecars(const fs::path& model, const support::Environment& environment) {
  const Compatibility compatibility = check_compatibility(model);
  if (compatibility.mtp != Compatibility::Mtp::missing) return {};

  std::vector<fs::path> found;
  const auto consider = [&](const ModelDirectory& directory, bool must_be_named_after_it) {
    for (const Variant& sidecar : sidecar_variants(directory.files)) {
      if (must_be_named_after_it && !is_called(model, compatibility, model_name_in(sidecar))) continue;
      const fs::path path = directory.prefix + sidecar.files.front();
      if (std::ranges::count(found, path) > 0) continue;
      const Compatibility its = check_compatibility(path);
      if (its.mtp == Compatibility::Mtp::sidecar && its.shape == compatibility.shape) found.push_back(path);
    }
  };
  const std::vector<ModelDirectory> all = model_directories(environment);
  const std::string repository = repository_holding(model, all);
  consider(loose_directory(fs::absolute(model).parent_path()), false);
  for (const ModelDirectory& directory : all) {
    if (is_same_repository(directory.repository, repository)) consider(directory, false);
  }
  for (const ModelDirectory& directory : all) consider(directory, true);
  return found;
}

std::optional<fs::path> sidecar_to_load(const fs::path& model, const support::Environment& environment) {
  for (const fs::path& sidecar : stored_sidecars(model, environment)) {
    try {
      const engine::Gguf file(model);
      const engine::Hyperparameters shape = engine::read_hyperparameters(file);
      if (engine::read_mtp(engine::Gguf(sidecar), shape, engine::read_trunk(file, shape))) return sidecar;
    } catch (const support::Error& error) {
      spdlog::info("not drafting with {}: {}", sidecar.string(), error.what());
    }
  }
  return std::nullopt;
}

std::optional<SidecarSource> sidecar_source(const fs::path& model) {
  const Compatibility compatibility = check_compatibility(model);
  for (const PublishedSidecar& published : published_sidecars) {
    if (is_called(model, compatibility, published.model)) return SidecarSource{std::string(published.repository), true};
  }
  const std::string own = repository_holding(model, model_directories());
  return own.empty() ? std::nullopt : std::optional(SidecarSource{own});
}
}  // namespace models
