// Where GGUF files lie on this machine: in our folder, and in those of other programs, which are only ever read.
#pragma once

#include <array>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>
#include "support/os/environment.h"

namespace models {
// `user` is for a file elsewhere that a setting names.
enum class Owner { foretype, hugging_face, llama_cpp, lm_studio, user };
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
// The repository of the directory that has this file, under whatever path. Empty if there is none.
[[nodiscard]] std::string repository_holding(const std::filesystem::path& model,
                                             std::span<const ModelDirectory> directories);

// Ours has a folder for each repository, laid out like the repository itself. A file gets its final name only once it
// is whole and checked, so there is no index to keep in step.
[[nodiscard]] std::filesystem::path models_folder(const support::Environment& environment = {});
[[nodiscard]] std::filesystem::path repository_folder(std::string_view repository);
// All of them, also those without a whole file.
[[nodiscard]] std::vector<std::filesystem::path> repository_folders();

// What else a pull puts in a repository's folder. A partial download is called `<file>.<upload>.part`.
inline constexpr std::string_view lock_file_name = ".lock";
inline constexpr std::string_view conversion_folder_name = ".checkpoint";
inline constexpr std::string_view partial_extension = ".part";

// The GGUF files in the folder itself.
[[nodiscard]] ModelDirectory loose_directory(const std::filesystem::path& folder);
}  // namespace models
