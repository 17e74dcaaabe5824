#include "models/resolve.h"

#include <fmt/core.h>

#include "models/catalogue.h"
#include "models/store.h"
#include "support/error.h"
#include "support/os/paths.h"
#include "support/text/nearest.h"

namespace models {
namespace {
namespace fs = std::filesystem;
using support::Error;

fs::path best_model(const support::Environment& environment) {
  const Machine machine = this_machine();
  if (const auto model = best_stored_model(machine, environment)) return model->path;
  throw Error("no model has been fetched yet",
              fmt::format("run `foretype pull` to fetch {}, or choose one that you have with `foretype use`",
                          default_model(machine).name),
              support::ErrorKind::no_model);
}

fs::path named_model(const std::string& name, const Source& source, const support::Environment& environment) {
  if (const auto model = find_stored(source, environment)) return model->path;
  throw Error(fmt::format("the model {} has not been fetched", name), fmt::format("run `foretype pull {}`", name),
              support::ErrorKind::model_not_fetched);
}

fs::path model_file(const std::string& setting, const support::Environment& environment) {
  fs::path path = fs::absolute(support::expand_home(setting, environment)).lexically_normal();
  std::error_code failure;
  const fs::file_status status = fs::status(path, failure);
  if (fs::is_directory(status)) {
    throw Error(fmt::format("the model {} is a folder", path.string()),
                "name the .gguf file in it, or run `foretype pull hf:owner/repo`, which converts safetensors");
  }
  if (fs::exists(status)) return path;
  const std::optional<std::string> likely = likely_model_name(setting);
  if (likely || (setting.find('/') == std::string::npos && !setting.ends_with(".gguf"))) {
    throw Error(fmt::format("the model '{}' is neither a file nor in the catalogue", setting),
                likely ? fmt::format("did you mean '{}'? If not, run `foretype models` for the names", *likely)
                       : "run `foretype models` for the names, and `foretype pull NAME` to fetch one");
  }
  throw Error(fmt::format("cannot find the model {}: {}", path.string(), failure.message()),
              "correct the `model` setting or the path that you gave, or fetch a model with `foretype pull`");
}
}  // namespace

std::optional<Source> source_named(const std::string& name) {
  if (const CatalogueEntry* entry = find_in_catalogue(name)) return parse_source(entry->source);
  return name.starts_with(source_prefix) ? std::optional(parse_source(name)) : std::nullopt;
}

std::optional<std::string> likely_model_name(const std::string& text) {
  if (text.ends_with(".gguf")) return std::nullopt;
  if (is_repository_name(text.substr(0, text.find(':')))) return std::string(source_prefix) + text;
  std::vector<std::string> names;
  for (const CatalogueEntry& entry : catalogue()) names.emplace_back(entry.name);
  return support::nearest_name(text, names);
}

fs::path resolve_model(const std::optional<std::string>& setting, const support::Environment& environment) {
  if (!setting || setting->empty()) return best_model(environment);
  if (const auto source = source_named(*setting)) return named_model(*setting, *source, environment);
  return model_file(*setting, environment);
}
}  // namespace models
