// Lists of path patterns, as in a .gitignore file.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace context_builder {
class Patterns {
 public:
  // Exactly as git reads the text of an ignore file in the folder `base`.
  [[nodiscard]] static Patterns as_git_reads(const std::filesystem::path& base, std::string_view text);
  // For foretype's own files and settings. Each pattern keeps git's reading and gains those that people expect from
  // other tools: `./a`, `../a`, `~/a`, an absolute path, `{a,b}`, and brackets that are part of a name.
  [[nodiscard]] static Patterns as_meant(const std::filesystem::path& base, std::span<const std::string> patterns);

  // True if the last pattern that matches leaves the path out, false if it starts with `!`, and nothing if none
  // matches. `path` is absolute. The folders above it are not considered.
  [[nodiscard]] std::optional<bool> verdict(const std::string& path, bool is_folder, bool ignores_case = false) const;
  // Whether they leave out the file or a folder above it.
  [[nodiscard]] bool cover(const std::filesystem::path& file) const;

 private:
  struct Pattern {
    std::vector<std::string> parts;  // Between its slashes.
    bool is_negated = false;
    bool needs_folder = false;
    bool is_anchored = false;  // Otherwise it has one part, which matches a name at any depth.
    bool is_absolute = false;  // Anchored at `/` and not at the base.
  };

  explicit Patterns(const std::filesystem::path& base) : base_(base.native()) {}
  void add(std::string_view line, bool is_absolute = false);
  void add_other_readings(const std::string& negation, const std::string& pattern);

  std::string base_;
  std::vector<Pattern> patterns_;
};
}  // namespace context_builder
