// Where the user has turned suggestions off.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "completion/options.h"
#include "completion/prompt/chain.h"

namespace completion {
class Switches {
 public:
  Switches(std::vector<std::filesystem::path> folders, Options options)
      : folders_(std::move(folders)), options_(std::move(options)) {}

  [[nodiscard]] const Options& options() const { return options_; }
  // By language, by path, or inside a comment.
  [[nodiscard]] bool are_off_at(const Spot& spot);

 private:
  [[nodiscard]] bool matches_a_pattern(const std::filesystem::path& file) const;

  std::vector<std::filesystem::path> folders_;
  Options options_;
  std::map<std::filesystem::path, bool> matched_;
};
}  // namespace completion
