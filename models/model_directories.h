// Where GGUF files lie on this machine: in our folder, and in those of other programs, which are only ever read.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>
#include "support/os/environment.h"

namespace models {
enum class Owner { foretype, hugging_face, llama_cpp, lm_studio };
[[nodiscard]] std::string_view name_of(Owner owner);

// What one program holds of one revision of one repository.
struct ModelDirectory {
  Owner owner = Owner::foretype;
  std::string repository;          // "owner/repo", or empty if the layout does not tell.
  std::string prefix;              // This and one of `files` make a path.
  std::vector<std::string> files;  // The GGUF files, by their paths in the repository.
};

// Ours first, and a repository's present revision before its others. What cannot be read is left out.
[[nodiscard]] std::vector<ModelDirectory> model_directories(const support::Environment& environment = {});

// Ours has a folder for each repository, laid out like the repository itself. A file gets its final name only once it
// is whole and checked, so there is no index to keep in step.
[[nodiscard]] std::filesystem::path models_folder(const support::Environment& environment = {});
[[nodiscard]] std::filesystem::path repository_folder(std::string_view repository);

// The GGUF files in the folder itself.
[[nodiscard]] ModelDirectory loose_directory(const std::filesystem::path& folder);
}  // namespace models
