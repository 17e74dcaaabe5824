// Collects lines by file, and spells each after its number.
#include "completion/ask/excerpts.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "completion/text.h"

namespace completion {
namespace {
using context_builder::SharedSource;
using context_builder::Source;
using support::LineRange;

constexpr std::string_view gap = "...\n";

std::string header(const Source& source) { return fmt::format("\nFile {}\n", source.path); }

std::string numbered(const Source& source, std::uint32_t line) {
  constexpr std::size_t longest = 600;
  const std::string_view text = trim_end(source.lines[line]);
  if (text.size() > longest)
    return fmt::format("{}: {} ...\n", line + 1, text.substr(0, character_start(text, longest)));
  return fmt::format("{}:{}{}\n", line + 1, text.empty() ? "" : " ", text);
}

std::size_t identity(const Source& source, std::uint32_t line) {
  return std::hash<std::string>{}(source.path + '\n' + numbered(source, line));
}

std::vector<LineRange> runs_of(const std::set<std::uint32_t>& lines) {
  std::vector<LineRange> runs;
  for (const std::uint32_t line : lines) {
    if (runs.empty() || runs.back().last + 1 < line) runs.push_back({line, line});
    runs.back().last = line;
  }
  return runs;
}
}  // namespace

bool Excerpts::take(const SharedSource& source, LineRange lines, std::size_t limit) {
  auto file = std::ranges::find_if(files_, [&](const File& each) { return each.source->file == source->file; });
  const bool is_new = file == files_.end();
  if (!is_new && *file->source->text != *source->text) return false;

  std::vector<std::uint32_t> headings;
  std::string added;
  for (const auto kind : {context_builder::Kind::type, context_builder::Kind::function}) {
    const context_builder::Definition* around = source->enclosing(lines.first, kind);
    if (around == nullptr || around->name.line >= lines.first) continue;
    if (!is_new && (file->headings.contains(around->name.line) || file->lines.contains(around->name.line))) continue;
    added += numbered(*source, headings.emplace_back(around->name.line)).append(gap);
  }
  for (std::uint32_t line = lines.first; line <= lines.last; ++line) {
    if (is_new || !file->lines.contains(line)) added += numbered(*source, line);
  }
  if (added.empty()) return true;
  const std::size_t tokens = tokens_ + count_(added + (is_new ? header(*source) : std::string(gap)));
  if (tokens > limit) return false;

  tokens_ = tokens;
  if (is_new) file = files_.insert(file, {source});
  file->headings.insert(headings.begin(), headings.end());
  for (std::uint32_t line = lines.first; line <= lines.last; ++line) file->lines.insert(line);
  return true;
}

std::uint32_t Excerpts::take_start(const SharedSource& source, LineRange lines, std::size_t limit) {
  std::uint32_t next = lines.first;
  for (std::uint32_t step = 64; step > 0 && next <= lines.last;) {
    const std::uint32_t last = std::min(lines.last, next + step - 1);
    if (take(source, {next, last}, limit)) {
      next = last + 1;
    } else {
      step /= 2;
    }
  }
  return next - lines.first;
}

std::vector<Reference> Excerpts::sources() const {
  std::vector<Reference> sources;
  for (const File& file : files_) {
    const Source& source = *file.source;
    for (const LineRange run : runs_of(file.lines)) {
      sources.push_back({source.file, source.path, run.first + 1, run.last + 1,
                         fmt::format("{}:{}-{}", source.path, run.first + 1, run.last + 1)});
    }
  }
  return sources;
}

std::string Excerpts::text() const {
  std::string text;
  for (const File& file : std::views::reverse(files_)) {
    std::set<std::uint32_t> lines = file.lines;
    lines.insert(file.headings.begin(), file.headings.end());
    std::erase_if(lines, [&](std::uint32_t line) { return earlier_.contains(identity(*file.source, line)); });
    for (const LineRange run : runs_of(lines)) {
      text += run.first == *lines.begin() ? header(*file.source) : gap;
      for (std::uint32_t line = run.first; line <= run.last; ++line) text += numbered(*file.source, line);
    }
  }
  return text;
}

void Excerpts::add_to(ShownLines& shown) const {
  for (const File& file : files_) {
    for (const std::uint32_t line : file.lines) shown.insert(identity(*file.source, line));
    for (const std::uint32_t line : file.headings) shown.insert(identity(*file.source, line));
  }
}
}  // namespace completion
