// A path may hold blanks and brackets, so only the list of files can say where one starts. Line numbers are found
// first, and then the longest known path beside them.
#include "completion/ask/citations.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <unordered_map>

#include "completion/text.h"
#include "context_builder/index/graph.h"
#include "engine/tokenizer/unicode.h"

namespace completion {
namespace {
using context_builder::CurrentFiles;
using context_builder::last_part_of;
using context_builder::SharedSource;
using Words = std::initializer_list<std::string_view>;

constexpr std::size_t longest_path = 1024;
constexpr std::string_view quotes = "`*\"'";

bool is_plain(char byte) { return support::is_ascii(byte) && is_word_byte(byte); }

bool take(std::string_view& text, Words starts) {
  const auto* found = std::ranges::find_if(starts, [&](std::string_view start) { return text.starts_with(start); });
  if (found != starts.end()) text.remove_prefix(found->size());
  return found != starts.end();
}

bool take_back(std::string_view& text, Words ends) {
  const auto* found = std::ranges::find_if(ends, [&](std::string_view end) { return text.ends_with(end); });
  if (found != ends.end()) text.remove_suffix(found->size());
  return found != ends.end();
}

// One too large to hold is 0, which is no line.
std::optional<std::uint32_t> take_number(std::string_view& text) {
  if (text.empty() || !is_digit(text.front())) return std::nullopt;
  std::uint32_t number = 0;
  text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), number).ptr - text.data());
  return number;
}

struct Numbers {
  std::uint32_t first = 0;
  std::uint32_t last = 0;
};

// `text` starts with a digit.
Numbers take_numbers(std::string_view& text) {
  const auto take_after = [&](Words signs) {
    std::string_view rest = text;
    const std::optional<std::uint32_t> number = take(rest, signs) ? take_number(rest) : std::nullopt;
    if (number) text = rest;
    return number;
  };
  const std::uint32_t first = take_number(text).value_or(0);
  take_after({":", "C"});
  const std::optional<std::uint32_t> last = take_after({"-L", "-", "–", "..", " to "});
  if (last) take_after({":", "C"});
  return {first, last.value_or(first)};
}

// Whether a path may start here. Chinese and Japanese set no blank before one, and neither does a «.
bool may_start_at(std::string_view line, std::size_t at) {
  if (at == 0) return true;
  if (character_start(line, at) != at) return false;
  const std::size_t before = character_start(line, at - 1);
  const bool is_latin1_sign = line[before] == '\xC2';
  return at - before >= 3 || is_latin1_sign ||
         std::string_view(" \t`*\"'([{<>|,;").find(line[before]) != std::string_view::npos;
}

bool may_end_at(std::string_view line, std::size_t at) {
  const std::string_view rest = line.substr(at);
  const bool goes_on = rest.size() > 1 && (rest[0] == '.' || rest[0] == '-') && is_plain(rest[1]);
  return rest.empty() || !(is_plain(rest[0]) || rest[0] == '/' || goes_on);
}

// Not a host and its port, or a time of day.
bool looks_like_a_file(std::string_view word) {
  const std::filesystem::path path(word);
  if (word.find("//") != std::string_view::npos || !path.has_extension()) return false;
  return path.has_parent_path() || languages::with_grammar(path.native()) || languages::is_prose_or_data(path);
}

class Checker {
 public:
  Checker(const CurrentFiles& files, std::span<const std::filesystem::path> shown, SharedSource in_view)
      : files_(files), shown_(shown), in_view_(std::move(in_view)) {
    for (const CurrentFiles::Entry& entry : files.entries()) {
      const std::string path = engine::to_nfc(entry.path);
      by_name_.emplace(last_part_of(path), Known{path, entry.skimmed->file});
    }
  }

  void read(std::string_view line) {
    if (is_fence(line)) in_fence_ = !in_fence_;
    for (std::size_t at = 1; at < line.size(); ++at) {
      if (!is_digit(line[at]) || is_digit(line[at - 1])) continue;
      std::string_view after = line.substr(at);
      const Numbers numbers = take_numbers(after);
      if (!after.empty() && is_plain(after.front())) continue;
      if (read_beside(line, line.substr(0, at), numbers, after)) at = line.size() - after.size();
    }
  }

  Citations result;

 private:
  // Paths are compared in NFC: macOS may keep an accent apart from its letter, and a tokenizer joins the two.
  struct Known {
    std::string path;
    std::string_view file;
  };

  struct Path {
    std::size_t from = 0;  // In the line.
    std::size_t to = 0;
    SharedSource source;  // Null if it only looks like a file.
  };

  bool read_beside(std::string_view line, std::string_view before, Numbers numbers, std::string_view after) {
    const std::size_t end = line.size() - after.size();
    if (take_back(before, {"line ", "lines ", "Line ", "Lines "})) {
      if (!before.empty() && is_plain(before.back())) return false;
      if (take(after, {" of ", " in "})) {
        const std::size_t opening = std::min(after.find_first_not_of(quotes), after.size());
        if (const auto path = path_from(line, line.size() - after.size() + opening)) {
          const std::size_t closing = std::min(line.find_first_not_of(quotes, path->to), path->to + opening);
          return add(line.substr(before.size(), closing - before.size()), path->source, numbers);
        }
      }
      if (!take_back(before, {", ", ": ", " (", " at ", " on ", " "})) return false;
    } else if (!take_back(before, {":", "#L", ":L"})) {
      return false;
    }
    const std::size_t path_end = before.find_last_not_of(quotes) + 1;
    const auto path = path_before(line, path_end);
    if (!path) return false;
    // The label keeps quotes and brackets in pairs.
    const std::string_view closing = before.substr(path_end);
    const std::size_t start = path->from - (line.substr(0, path->from).ends_with(closing) ? closing.size() : 0);
    const bool is_bracketed = line.substr(before.size()).starts_with(" (") && line.substr(end).starts_with(')');
    return add(line.substr(start, end + (is_bracketed ? 1 : 0) - start), path->source, numbers);
  }

  [[nodiscard]] std::optional<Path> path_before(std::string_view line, std::size_t end) const {
    std::optional<Path> guess;
    for (std::size_t at = end - std::min(end, longest_path); at < end; ++at) {
      if (!may_start_at(line, at)) continue;
      const std::string_view spelling = line.substr(at, end - at);
      if (SharedSource source = resolve(spelling)) return Path{at, end, std::move(source)};
      guess = Path{at, end};
    }
    if (!guess || !looks_like_a_file(line.substr(guess->from, end - guess->from))) return std::nullopt;
    const bool is_slice = guess->from > 1 && line[guess->from - 1] == '[' && is_plain(line[guess->from - 2]);
    return is_slice ? std::nullopt : guess;
  }

  [[nodiscard]] std::optional<Path> path_from(std::string_view line, std::size_t start) const {
    std::optional<Path> guess;
    for (std::size_t at = std::min(line.size(), start + longest_path); at > start; --at) {
      if (!may_end_at(line, at)) continue;
      if (SharedSource source = resolve(line.substr(start, at - start))) return Path{start, at, std::move(source)};
      guess = Path{start, at};
    }
    return guess && looks_like_a_file(line.substr(start, guess->to - start)) ? guess : std::nullopt;
  }

  [[nodiscard]] SharedSource resolve(std::string_view written) const {
    take(written, {"./"});
    if (valid_utf8_prefix(written) != written) return nullptr;
    const std::string spelling = engine::to_nfc(written);
    if (in_view_ && (spelling == engine::to_nfc(in_view_->path) || written == in_view_->file.native())) return in_view_;
    std::vector<std::string_view> fitting;
    for (auto [each, end] = by_name_.equal_range(std::string(last_part_of(spelling))); each != end; ++each) {
      const auto& [path, file] = each->second;
      if (spelling == path || written == file) return files_.source_of(file);
      if (path.ends_with(spelling) && path[path.size() - spelling.size() - 1] == '/') fitting.push_back(file);
    }
    if (fitting.size() > 1) {
      std::erase_if(fitting, [&](std::string_view file) { return std::ranges::count(shown_, file) == 0; });
    }
    if (fitting.size() != 1) return nullptr;
    return in_view_ && fitting[0] == in_view_->file.native() ? in_view_ : files_.source_of(fitting[0]);
  }

  bool add(std::string_view label, const SharedSource& source, Numbers lines) {
    if (source && lines.first > 0 && lines.first <= lines.last && lines.last <= source->lines.count()) {
      if (std::ranges::count(result.found, label, &Reference::label) > 0) return true;
      result.found.push_back({source->file, source->path, lines.first, lines.last, std::string(label)});
    } else if (!in_fence_ && std::ranges::count(result.invented, label) == 0) {
      result.invented.emplace_back(label);
    }
    return true;
  }

  const CurrentFiles& files_;
  std::span<const std::filesystem::path> shown_;
  SharedSource in_view_;
  std::unordered_multimap<std::string, Known> by_name_;
  bool in_fence_ = false;
};
}  // namespace

Citations check_citations(std::string_view answer, const CurrentFiles& files,
                          std::span<const std::filesystem::path> shown, const SharedSource& in_view) {
  Checker checker(files, shown, in_view);
  const support::Lines lines(answer);
  for (std::uint32_t line = 0; line < lines.count(); ++line) checker.read(lines[line]);
  return std::move(checker.result);
}
}  // namespace completion
