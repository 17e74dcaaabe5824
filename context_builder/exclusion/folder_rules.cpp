#include "context_builder/exclusion/folder_rules.h"

#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <utility>

#include "support/error.h"
#include "support/exclusion_key.h"

namespace context_builder {
namespace {
namespace fs = std::filesystem;

constexpr std::array own_ignore_files = {".ignore", ".foretypeignore"};
constexpr const char* settings_file = ".foretype.toml";
// The limit of every settings file. It also bounds the nesting of tables, over which toml++ recurses.
constexpr std::size_t most_settings_bytes = 32 * limits::kib;

std::vector<std::string> lines_of_ignore_file(std::string text) {
  std::ranges::replace(text, '\r', '\n');
  std::vector<std::string> lines;
  for (const std::string_view line : support::split(text, '\n')) {
    if (!line.empty() && !line.starts_with('#')) lines.emplace_back(line);
  }
  return lines;
}

// Says false if an exclusion has a value that is no pattern.
bool collect_exclusions(const toml::node& node, const std::string& key, std::vector<std::string>& patterns) {
  bool is_sound = true;
  if (const toml::table* table = node.as_table()) {
    for (const auto& [name, value] : *table)
      is_sound &= collect_exclusions(value, (key.empty() ? "" : key + '.') + std::string(name.str()), patterns);
  } else if (!support::means_exclusion(key)) {
    return true;
  } else if (const toml::array* list = node.as_array()) {
    for (const toml::node& item : *list) is_sound &= collect_exclusions(item, key, patterns);
  } else if (const auto* pattern = node.as_string()) {
    if (!support::trim(pattern->get()).starts_with('!')) patterns.push_back(pattern->get());
  } else {
    return false;
  }
  return is_sound;
}

// Nothing if it is broken and may have named some.
std::optional<std::vector<std::string>> exclusions_in(const std::string& settings) {
  std::vector<std::string> patterns;
  const auto as_broken = [&] {
    return support::may_name_exclusions(settings) ? std::nullopt : std::optional(patterns);
  };
  if (settings.size() > most_settings_bytes) return as_broken();
  try {
    return collect_exclusions(toml::parse(settings), "", patterns) ? std::optional(patterns) : std::nullopt;
  } catch (const toml::parse_error&) {
    return as_broken();
  }
}

std::uint64_t digest_of(const std::shared_ptr<const Checkout>& checkout) {
  return checkout ? checkout->sources().digest() : 0;
}
}  // namespace

FolderRules FolderRules::read(const fs::path& folder, const FolderRules& earlier) {
  FolderRules rules;
  // A file that appears changes the folder, so only those that are there need watching.
  rules.sources.watch(folder);
  const auto text_of = [&](const char* name) {
    return may_exist(folder / name) ? rules.sources.text_of(folder / name) : std::nullopt;
  };

  if (may_exist(folder / ".git")) {
    const bool is_current = earlier.checkout && !earlier.checkout->sources().may_have_changed();
    rules.checkout = is_current ? earlier.checkout : std::make_shared<const Checkout>(folder);
  }
  try {
    if (const auto text = text_of(".gitignore")) {
      // Git does not follow a link here. Its patterns were still meant, but a `!` in it must bring nothing back.
      std::error_code error;
      rules.gitignore = Patterns::as_git_reads(folder, *text);
      if (fs::is_symlink(folder / ".gitignore", error)) rules.own.push_back(*std::exchange(rules.gitignore, {}));
    }
  } catch (const support::Error& error) {
    rules.git_problem = error.what();
  }

  try {
    for (const char* name : own_ignore_files) {
      if (const auto text = text_of(name)) rules.own.push_back(Patterns::as_meant(folder, lines_of_ignore_file(*text)));
    }
    if (const auto text = text_of(settings_file)) {
      rules.settings_patterns = exclusions_in(*text);
      if (!rules.settings_patterns) rules.settings_patterns = earlier.settings_patterns;
      if (!rules.settings_patterns) {
        throw support::Error("cannot read the exclusions in " + (folder / settings_file).string(),
                             "make it TOML of at most 32 KiB, in which context.exclude is a list of strings");
      }
      rules.own.push_back(Patterns::as_meant(folder, *rules.settings_patterns));
    }
  } catch (const support::Error& error) {
    rules.own_problem = error.what();
  }
  return rules;
}

bool FolderRules::may_have_changed() const {
  return sources.may_have_changed() || (checkout && checkout->sources().may_have_changed());
}

bool FolderRules::equals(const FolderRules& other) const {
  return sources.digest() == other.sources.digest() && digest_of(checkout) == digest_of(other.checkout) &&
         git_problem == other.git_problem && own_problem == other.own_problem;
}

bool is_rule_file(const fs::path& file) {
  const std::string name = file.filename().string();
  return name == ".gitignore" || name == settings_file || file.native().ends_with("/info/exclude") ||
         std::ranges::count(own_ignore_files, name) > 0;
}
}  // namespace context_builder
