// Pairs a model that was published without its MTP layer with an `mtp-*.gguf` file that holds it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>
#include "support/os/environment.h"

namespace models {
// The files on this machine whose headers match the model's, best first: those beside it, those of its repository,
// and those named after it. None for a model that has no need of one.
[[nodiscard]] std::vector<std::filesystem::path> stored_sidecars(const std::filesystem::path& model,
                                                                 const support::Environment& environment = {});

// The first of those that the engine would accept.
[[nodiscard]] std::optional<std::filesystem::path> sidecar_to_load(const std::filesystem::path& model,
                                                                   const support::Environment& environment = {});

struct SidecarSource {
  std::string repository;
  bool is_certain = false;
};

// Where to ask for one: a repository that is known to publish it, or else the model's own, which may.
[[nodiscard]] std::optional<SidecarSource> sidecar_source(const std::filesystem::path& model);
}  // namespace models
