// Splits patterns and paths at their slashes, and leaves each part to fnmatch.
#include "context_builder/exclusion/patterns.h"

#include <algorithm>
#include <ranges>

#include "context_builder/text/regex.h"
#include "support/os/environment.h"
#include "support/os/paths.h"
#include "support/os/system.h"
#include "support/text/ascii.h"

namespace context_builder {
namespace {
constexpr std::string_view wildcards = "*?[\\";

bool matches_name(const std::string& part, const char* name, bool ignores_case) {
  // Most patterns are a name or `*.suffix`, and a scan tries each on every file.
  const std::string_view literal = std::string_view(part).substr(part.starts_with('*') ? 1 : 0);
  if (!ignores_case && literal.find_first_of(wildcards) == std::string_view::npos)
    return literal.size() < part.size() ? std::string_view(name).ends_with(literal) : literal == name;
  // Unlike fnmatch, git ignores case in these classes too.
  static const Regex cased_class(R"( \[: ( upper | lower ) :\] )");
  if (const auto cased = ignores_case && part.find("[:") != part.npos ? cased_class.find(part) : std::nullopt)
    return matches_name(std::string(part).replace(cased->group.data() - part.data(), 5, "alpha"), name, true);
  return support::matches_glob(part.c_str(), name, ignores_case);
}

bool spans_folders(const std::string& part) { return part.size() > 1 && part.find_first_not_of('*') == part.npos; }

// `**` takes as few names as it can, and one more whenever the rest fails.
bool matches_path(std::span<const std::string> parts, std::span<const std::string> names, bool ignores_case) {
  std::size_t part = 0;
  std::size_t name = 0;
  std::optional<std::pair<std::size_t, std::size_t>> retry;
  while (name < names.size()) {
    if (part < parts.size() && spans_folders(parts[part])) {
      if (++part == parts.size()) return true;
      retry = {part, name};
    } else if (part < parts.size() && matches_name(parts[part], names[name].c_str(), ignores_case)) {
      ++part;
      ++name;
    } else if (retry) {
      part = retry->first;
      name = ++retry->second;
    } else {
      return false;
    }
  }
  return part == parts.size();
}

std::vector<std::string> parts_between_slashes(std::string_view path) {
  if (path.starts_with('/')) path.remove_prefix(1);
  const std::vector<std::string_view> parts = support::split(path, '/');
  return {parts.begin(), parts.end()};
}

std::string_view without_trailing_spaces(std::string_view line) {
  std::size_t end = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == ' ') continue;
    if (line[at] == '\\') ++at;
    end = at + 1;
  }
  return line.substr(0, end);
}

// fnmatch takes such a bracket literally, whereas for git the pattern matches nothing.
bool has_unclosed_bracket(std::string_view pattern) {
  static const Regex unclosed(R"( \A (?: \\. | [^[\\] | \[ [!^]?+ \]?+ (?: \\. | [^]\\] )*+ \] )*+ \[ )");
  return pattern.find('[') != std::string_view::npos && unclosed.is_in(pattern);
}

std::vector<std::string> with_braces_expanded(const std::string& pattern) {
  constexpr std::size_t most_expansions = 1024;
  static const Regex innermost(R"( (?<! \\ ) \{ ( [^{},]* , [^{}]* ) \} )");
  std::vector<std::string> all{pattern};
  for (std::size_t next = 0; next < all.size(); ++next) {
    const std::string text = all[next];
    const auto group = innermost.find(text);
    if (!group) continue;
    const std::size_t at = group->whole.data() - text.data();
    // Past the limit a wildcard stands for the choices, which can only leave out more.
    for (const std::string_view choice : support::split(all.size() < most_expansions ? group->group : "*", ','))
      all.push_back(std::string(text).replace(at, group->whole.size(), choice));
  }
  return all;
}
}  // namespace

Patterns Patterns::as_git_reads(const std::filesystem::path& base, std::string_view text) {
  Patterns patterns(base);
  for (std::string_view line : support::split(text, '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (!line.starts_with('#')) patterns.add(line);
  }
  return patterns;
}

Patterns Patterns::as_meant(const std::filesystem::path& base, std::span<const std::string> patterns) {
  Patterns result(base);
  for (const std::string& line : patterns) {
    const std::string negation = line.starts_with('!') ? "!" : "";
    result.add(line);
    for (const std::string& pattern : with_braces_expanded(std::string(support::trim(line.substr(negation.size()))))) {
      if (negation + pattern != line) result.add(negation + pattern);
      result.add_other_readings(negation, pattern);
      if (!negation.empty() || pattern.find('[') == std::string::npos) continue;
      std::string literal;
      for (const char byte : pattern) literal += byte == '[' ? "\\[" : std::string(1, byte);
      result.add(literal);
      result.add_other_readings("", literal);
    }
  }
  return result;
}

void Patterns::add_other_readings(const std::string& negation, const std::string& pattern) {
  namespace fs = std::filesystem;
  fs::path absolute;
  if (pattern.starts_with("./") || pattern.starts_with("../")) {
    absolute = fs::path(support::glob_escaped(base_)) / pattern;
  } else if (pattern.starts_with("~/")) {
    absolute = support::glob_escaped(support::environment_variable("HOME").value_or("")) + pattern.substr(1);
  } else if (const std::size_t slash = pattern.find('/', 1);
             pattern.starts_with('/') && slash < pattern.size() - 1 && slash < pattern.find('*')) {
    // One name, such as `/var/`, is left to git's reading: it must not cover a project that lies in /var/www.
    absolute = pattern;
  } else {
    return;
  }
  const std::string spelled = absolute.lexically_normal().string();
  add(negation + spelled, true);
  // Files are judged by their canonical paths, and the pattern may lead through a link.
  const std::size_t end = spelled.rfind('/', spelled.find_first_of(wildcards));
  std::error_code error;
  const fs::path real = fs::weakly_canonical(spelled.substr(0, end), error);
  if (!error && end > 0) add(negation + support::glob_escaped(real.native()) + spelled.substr(end), true);
}

void Patterns::add(std::string_view line, bool is_absolute) {
  line = without_trailing_spaces(line);
  Pattern pattern{.is_negated = line.starts_with('!'), .needs_folder = line.ends_with('/'), .is_absolute = is_absolute};
  if (pattern.is_negated) line.remove_prefix(1);
  if (pattern.needs_folder) line.remove_suffix(1);
  if (line.empty() || has_unclosed_bracket(line)) return;
  pattern.is_anchored = line.find('/') != std::string_view::npos;
  // Git takes a slash in brackets for one more choice, which nothing matches.
  static const Regex slash_in_brackets(R"( (?<! \\ ) \[ [^]/]* \K / (?= [^]]* \] ) )");
  std::string spelled(line);
  while (const auto slash = slash_in_brackets.find(spelled)) spelled[slash->whole.data() - spelled.data()] = '\n';
  pattern.parts = parts_between_slashes(spelled);
  patterns_.push_back(pattern);

  // Some releases of git take the `**` of `a**/b` for a whole part, which spans folders. The reading that ignores more
  // holds here.
  const std::size_t stars = spelled.find_first_of(wildcards);
  if (pattern.is_negated || !pattern.is_anchored || stars == 0 || stars == spelled.npos || spelled[stars - 1] == '/')
    return;
  const std::size_t end = std::min(spelled.find_first_not_of('*', stars), spelled.size());
  if (end < stars + 2 || (end < spelled.size() && spelled[end] != '/')) return;
  patterns_.emplace_back(pattern).parts = parts_between_slashes(std::string(spelled).insert(end, "/**"));
  if (end < spelled.size())
    patterns_.emplace_back(pattern).parts = parts_between_slashes(spelled.erase(stars, end + 1 - stars));
}

std::optional<bool> Patterns::verdict(const std::string& path, bool is_folder, bool ignores_case) const {
  const bool is_inside = support::is_below(path, base_);
  const char* name = path.c_str() + path.rfind('/') + 1;
  std::vector<std::string> names;
  for (const Pattern& pattern : patterns_ | std::views::reverse) {
    if ((pattern.needs_folder && !is_folder) || (!is_inside && !pattern.is_absolute)) continue;
    if (!matches_name(pattern.parts.back(), name, ignores_case)) continue;
    if (!pattern.is_anchored) return !pattern.is_negated;
    if (names.empty()) names = parts_between_slashes(path);
    const std::size_t depth = pattern.is_absolute || base_ == "/" ? 0 : std::ranges::count(base_, '/');
    if (matches_path(pattern.parts, std::span(names).subspan(depth), ignores_case)) return !pattern.is_negated;
  }
  return std::nullopt;
}

bool Patterns::cover(const std::filesystem::path& file) const {
  for (std::filesystem::path path = file; path.has_relative_path(); path = path.parent_path()) {
    if (verdict(path.native(), path != file).value_or(false)) return true;
  }
  return false;
}
}  // namespace context_builder
