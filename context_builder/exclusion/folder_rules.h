// The exclusion rules that one folder holds.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "context_builder/exclusion/checkout.h"

namespace context_builder {
struct FolderRules {
  // `earlier` was read from the same folder, if at all. It stands in for a settings file that has broken since.
  [[nodiscard]] static FolderRules read(const std::filesystem::path& folder, const FolderRules& earlier);

  [[nodiscard]] bool may_have_changed() const;
  [[nodiscard]] bool equals(const FolderRules& other) const;

  std::shared_ptr<const Checkout> checkout;  // Null without a `.git`.
  std::optional<Patterns> gitignore;
  // From .ignore, .foretypeignore and .foretype.toml. Each stands alone, so its `!` cannot undo another's pattern.
  std::vector<Patterns> own;
  std::optional<std::vector<std::string>> settings_patterns;

  // Cause and hint, if .gitignore or one of foretype's own files cannot be read.
  std::optional<std::string> git_problem;
  std::optional<std::string> own_problem;
  RuleReader sources;
};

[[nodiscard]] bool is_rule_file(const std::filesystem::path& file);
}  // namespace context_builder
