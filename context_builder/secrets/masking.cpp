#include "context_builder/secrets/masking.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "context_builder/secrets/findings.h"
#include "context_builder/text/regex.h"
#include "context_builder/text/text.h"

namespace context_builder {
namespace {
// A secret is masked wherever else it stands too, unless it is as plain as `postgres`, which is also a host and a user.
void add_repeats(std::string_view text, const std::set<std::string_view>& values,
                 std::vector<std::string_view>& found) {
  constexpr std::size_t shortest = 7;
  constexpr std::size_t most_searches = 256;
  const auto is_plain = [](char byte) {
    return support::is_small_letter(support::lower_case(byte)) || byte == '_' || byte == ' ';
  };
  std::size_t searches = 0;
  for (const std::string_view value : values) {
    if (value.size() < shortest || std::ranges::all_of(value, is_plain) || ++searches > most_searches) continue;
    for (std::size_t at = text.find(value); at != std::string_view::npos; at = text.find(value, at + value.size()))
      found.push_back(text.substr(at, value.size()));
  }
}

std::vector<std::string_view> merged_by_line(std::string_view text, std::vector<std::string_view> values) {
  std::ranges::sort(values, {}, [](std::string_view value) { return value.data(); });
  std::vector<std::string_view> merged;
  for (const std::string_view value : values) {
    for (const std::string_view line : support::split(value, '\n')) {
      if (line.empty()) continue;
      if (merged.empty() || end_in(text, merged.back()) < start_in(text, line)) {
        merged.push_back(line);
      } else if (end_in(text, merged.back()) < end_in(text, line)) {
        merged.back() = {merged.back().begin(), line.end()};
      }
    }
  }
  return merged;
}

// In a template such as "pre-{name}" the variable is code, which a refactor has to see.
std::vector<std::string_view> around_variables(const std::vector<std::string_view>& values) {
  static const Regex variable(R"( [$\#]? \{ [A-Za-z_] [\w.]{0,40} \} )");
  std::vector<std::string_view> parts;
  for (std::string_view value : values) {
    while (const auto found = variable.find(value)) {
      parts.push_back(value.substr(0, start_in(value, found->whole)));
      value.remove_prefix(end_in(value, found->whole));
    }
    parts.push_back(value);
  }
  return parts;
}

// `git commit --verbose` puts the whole diff below a line of scissors, that of excluded files included.
void hide_verbose_diff(std::string_view text, Findings& findings) {
  static const Regex scissors(R"( ^ \S \ -+ \ >8 \ -+ \n )");
  const auto found = scissors.find(text);
  if (!found) return;
  const std::string_view diff = text.substr(end_in(text, found->whole));
  std::erase_if(findings.values, [&](std::string_view value) { return value.data() >= diff.data(); });
  if (!diff.empty()) findings.values.push_back(diff);
  findings.has_block = true;
}

Findings search(const std::filesystem::path& file, std::string_view text, std::set<std::string_view> known = {}) {
  Findings findings;
  find_known_formats(text, findings);
  find_named_values(file, text, findings);
  find_blocks(text, findings);
  findings.values = around_variables(findings.values);
  known.insert(findings.values.begin(), findings.values.end());
  add_repeats(text, known, findings.values);
  findings.values = merged_by_line(text, std::move(findings.values));
  if (file.filename() == "COMMIT_EDITMSG") hide_verbose_diff(text, findings);
  return findings;
}

std::string with_each_replaced(std::string_view text, const std::vector<std::string_view>& parts,
                               const auto& replacement) {
  std::string result;
  std::size_t copied = 0;
  for (const std::string_view part : parts) {
    result.append(text.substr(copied, start_in(text, part) - copied)).append(replacement(part));
    copied = end_in(text, part);
  }
  return result.append(text.substr(copied));
}

std::string with_placeholders(std::string_view text, const std::vector<std::string_view>& secrets) {
  return with_each_replaced(text, secrets, [](std::string_view) { return secret_placeholder; });
}

// The lines that differ, and enough around them to hold a name or a value on another line.
std::string_view changed_lines(std::string_view earlier, std::string_view text) {
  constexpr int margin = 3;
  const Change change = difference(earlier, text);
  const auto is_filled = [](std::string_view part) { return !is_blank(part); };
  std::size_t start = change.before.begin;
  std::size_t end = change.after.end;
  for (int lines = 0; lines < margin && start > 0;) {
    const std::size_t above = text.substr(0, start - 1).rfind('\n') + 1;
    lines += is_filled(text.substr(above, start - above)) ? 1 : 0;
    start = above;
  }
  for (int lines = 0; lines < margin && end < text.size();) {
    const std::size_t below = std::min(text.find('\n', end + 1), text.size());
    lines += is_filled(text.substr(end, below - end)) ? 1 : 0;
    end = below;
  }
  return text.substr(start, end - start);
}

// The number stands in the middle, since a digit may follow in the text.
std::vector<std::string_view> placeholders_in(std::string_view text) {
  static const Regex placeholder(R"( MASKED_ (?: \d+ _ )? SECRET )");
  std::vector<std::string_view> found;
  placeholder.for_each(text, [&](const Regex::Match& match) { found.push_back(match.whole); });
  return found;
}
}  // namespace

std::vector<std::string_view> find_secrets(const std::filesystem::path& file, std::string_view text) {
  return search(file, text).values;
}

std::string masked(const std::filesystem::path& file, std::string text) {
  const std::vector<std::string_view> secrets = find_secrets(file, text);
  return secrets.empty() ? std::move(text) : with_placeholders(text, secrets);
}

MaskedText::MaskedText(const std::filesystem::path& file, SharedText original, const MaskedText* earlier)
    : original_(std::move(original)), text_(original_) {
  if (earlier != nullptr && !earlier->needs_whole_search_) {
    const Findings near = search(file, changed_lines(*earlier->original_, *original_));
    if (near.values.empty() && !near.has_block) return;
  }
  Findings findings = search(file, *original_);
  secrets_ = std::move(findings.values);
  needs_whole_search_ = findings.has_block || !secrets_.empty();
  if (!secrets_.empty()) text_ = std::make_shared<const std::string>(with_placeholders(*original_, secrets_));
}

std::size_t MaskedText::masked_offset(std::size_t original_offset) const {
  std::size_t offset = original_offset;
  for (const std::string_view secret : secrets_) {
    const std::size_t start = start_in(*original_, secret);
    if (start >= original_offset) break;
    offset = offset + secret_placeholder.size() - std::min(secret.size(), original_offset - start);
  }
  return offset;
}

bool MaskedText::touches_secret(std::size_t begin, std::size_t end) const {
  return std::ranges::any_of(secrets_, [&](std::string_view secret) {
    return start_in(*original_, secret) < end && begin <= end_in(*original_, secret);
  });
}

std::string SecretVault::hide(const std::filesystem::path& file, std::string_view text) {
  // A placeholder that the user wrote stands for itself.
  for (const std::string_view spelled : placeholders_in(text)) values_.emplace(spelled, spelled);
  std::set<std::string_view> known;
  for (const auto& [value, placeholder] : placeholders_) known.insert(value);
  return with_each_replaced(text, search(file, text, std::move(known)).values, [&](std::string_view value) {
    std::string& placeholder = placeholders_[std::string(value)];
    while (placeholder.empty()) {
      const std::string next = fmt::format("MASKED_{}_SECRET", ++last_number_);
      if (values_.emplace(next, value).second) placeholder = next;
    }
    return placeholder;
  });
}

std::string SecretVault::reveal(std::string_view text) const {
  return with_each_replaced(text, placeholders_in(text), [&](std::string_view placeholder) {
    const auto known = values_.find(placeholder);
    return known != values_.end() ? std::string_view(known->second) : placeholder;
  });
}

std::optional<std::string> SecretVault::unknown_placeholder(std::string_view text) const {
  for (const std::string_view placeholder : placeholders_in(text)) {
    if (!values_.contains(placeholder)) return std::string(placeholder);
  }
  return std::nullopt;
}
}  // namespace context_builder
