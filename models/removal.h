// Deletes a model from our own folder, with all that was fetched for it. No other file is ever touched.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace models {
struct Removal {
  std::filesystem::path folder;  // Of the repository.
  // Shards, partial downloads, the sources of a conversion, and sidecars that no other model drafts with.
  std::vector<std::filesystem::path> files;

  // Whether the path would lead nowhere afterwards.
  [[nodiscard]] bool takes(const std::filesystem::path& path) const;
};

// `name` is a value of the `model` setting. `named_files` are those that the settings name: such a model keeps its
// sidecar unless it is the one that goes, and such a sidecar stays unless it is `name`. Throws support::Error for a
// model that is not here, or that we did not fetch.
[[nodiscard]] Removal plan_removal(const std::string& name, std::span<const std::filesystem::path> named_files);

// Gives the bytes that were freed. `before` runs once no pull can get in the way. Nothing is deleted if it throws, or
// if the repository is being pulled. Throws support::Error.
std::size_t remove_model(const Removal& removal, const std::function<void()>& before);
}  // namespace models
