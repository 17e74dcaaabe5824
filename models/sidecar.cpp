#include "models/sidecar.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <span>
#include <string_view>

#include "engine/gguf/gguf.h"
#include "engine/model/weights.h"
#include "models/shelves.h"
#include "models/source.h"
#include "models/variants.h"
#include "models/verdict.h"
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
bool is_called(const fs::path& model, const Verdict& verdict, std::string_view name) {
  const std::string wanted = letters_and_digits(name);
  const auto holds_it = [&](const std::string& text) { return letters_and_digits(text).find(wanted) != text.npos; };
  return !wanted.empty() && (holds_it(model.filename()) || holds_it(verdict.title));
}

// Sidecars are called `mtp-<model>-<quant>.gguf`.
std::string model_name_in(const Variant& sidecar) {
  const std::string name = fs::path(sidecar.stem).filename().string().substr(sidecar_prefix.size());
  return name.substr(0, name.rfind('-'));
}

std::string repository_holding(const fs::path& model, std::span<const Shelf> shelves) {
  for (const Shelf& shelf : shelves) {
    const auto is_it = [&](const std::string& file) {
      std::error_code gone;
      return fs::equivalent(shelf.prefix + file, model, gone);
    };
    if (!shelf.repository.empty() && std::ranges::any_of(shelf.files, is_it)) return shelf.repository;
  }
  return "";
}
}  // namespace

std::vector<fs::path> stored_sidecars(const fs::path& model) {
  const Verdict verdict = judge(model);
  if (verdict.mtp != Verdict::Mtp::missing) return {};

  std::vector<fs::path> found;
  const auto consider = [&](const Shelf& shelf, bool must_be_named_after_it) {
    for (const Variant& sidecar : sidecar_variants(shelf.files)) {
      if (must_be_named_after_it && !is_called(model, verdict, model_name_in(sidecar))) continue;
      const fs::path path = shelf.prefix + sidecar.files.front();
      if (std::ranges::count(found, path) > 0) continue;
      const Verdict its = judge(path);
      if (its.mtp == Verdict::Mtp::sidecar && its.shape == verdict.shape) found.push_back(path);
    }
  };
  const std::vector<Shelf> all = shelves();
  const std::string repository = repository_holding(model, all);
  consider(loose_shelf(fs::absolute(model).parent_path()), false);
  for (const Shelf& shelf : all) {
    if (is_same_repository(shelf.repository, repository)) consider(shelf, false);
  }
  for (const Shelf& shelf : all) consider(shelf, true);
  return found;
}

std::optional<fs::path> sidecar_to_load(const fs::path& model) {
  for (const fs::path& sidecar : stored_sidecars(model)) {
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
  const Verdict verdict = judge(model);
  for (const PublishedSidecar& published : published_sidecars) {
    if (is_called(model, verdict, published.model)) return SidecarSource{std::string(published.repository), true};
  }
  const std::string own = repository_holding(model, shelves());
  return own.empty() ? std::nullopt : std::optional(SidecarSource{own});
}
}  // namespace models
