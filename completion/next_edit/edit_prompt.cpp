#include "completion/next_edit/edit_prompt.h"

#include <fmt/core.h>

#include <algorithm>

namespace completion::next_edit {
namespace {
using enum Family::Edits;

constexpr std::string_view sweep_file = "<|file_sep|>";
constexpr std::string_view sweep_cursor = "<|cursor|>";
constexpr std::string_view zeta_file = "<filename>";
constexpr std::string_view zeta_cursor = "<|user_cursor|>";
constexpr std::string_view zeta_end = ">>>>>>> UPDATED";

// In lines: what may change around the site, what is shown around that, and what is shown around a recent edit.
struct Margins {
  std::size_t window_above, window_below, context, hunk_context;
};

Margins margins_of(Family::Edits format) {
  if (format == sweep) return {2, 5, 6, 1};
  return format == zeta2 ? Margins{4, 6, 4, 3} : Margins{0, 0, 1, 1};
}

std::size_t line_count(std::string_view lines) {
  return std::ranges::count(lines, '\n') + (lines.empty() || lines.ends_with('\n') ? 0 : 1);
}

std::string marked_lines(char sign, std::string_view lines) {
  std::string text;
  for (std::size_t at = 0; at < lines.size(); at = line_end(lines, at) + 1)
    text += fmt::format("{}{}\n", sign, lines.substr(at, line_end(lines, at) - at));
  return text;
}

std::string diff_lines(const Hunk& hunk) {
  return marked_lines(' ', hunk.above) + marked_lines('-', hunk.before) + marked_lines('+', hunk.after) +
         marked_lines(' ', hunk.below);
}

std::string_view without_line_end(std::string_view text) {
  return text.substr(0, text.size() - (text.ends_with('\n') ? 1 : 0));
}

std::string ended(const std::string& text) { return text.empty() || text.ends_with('\n') ? text : text + '\n'; }

EditPrompt as_diff(const Question& question) {
  std::string text;
  std::string_view path;
  const auto open_hunk = [&](std::string_view file) {
    if (std::exchange(path, file) != file) text += fmt::format("--- a/{0}\n+++ b/{0}\n", file);
    text += "@@\n";
  };
  for (const Hunk& hunk : question.history) {
    open_hunk(hunk.path);
    text += diff_lines({.above = hunk.above, .before = hunk.before, .after = hunk.after});
  }
  open_hunk(question.path);
  if (!question.note.empty()) text.insert(text.size() - 1, fmt::format(" {}", question.note));
  text += marked_lines(' ', question.above) + marked_lines('-', question.lines);
  const std::string lead = question.lead.empty() ? "+\n" : marked_lines('+', question.lead);
  return {{{text}}, std::string(without_line_end(lead)), marked_lines('+', question.lines)};
}

// As the server in the package sweep-autocomplete lays it out. Its line numbers count from the cursor's place in the
// window, and the models were served that way.
EditPrompt as_sweep(const Question& question) {
  EditPrompt prompt{.likely_output = std::string(question.lines)};
  const auto add_block = [&](std::string text) {
    prompt.segments.push_back({std::string(sweep_file), true});
    prompt.segments.push_back({std::move(text)});
  };
  const auto stripped = [](const std::string& text) {
    return text.substr(std::min(text.find_first_not_of('\n'), text.size()),
                       text.find_last_not_of('\n') + 1 - std::min(text.find_first_not_of('\n'), text.size()));
  };
  add_block(fmt::format("{}\n{}{}{}\n", question.path, question.above, question.earlier_lines, question.below));
  for (const Hunk& hunk : question.history) {
    const std::size_t first = hunk.first_line + 1;
    const std::size_t count = line_count(diff_lines(hunk)) - line_count(hunk.before);
    add_block(fmt::format("{}:{}:{}\noriginal:\n{}\nupdated:\n{}\n", hunk.path, first, first + count - 1,
                          stripped(fmt::format("{}{}{}", hunk.above, hunk.before, hunk.below)),
                          stripped(fmt::format("{}{}{}", hunk.above, hunk.after, hunk.below))));
  }
  const std::size_t first = std::ranges::count(question.lines.substr(0, question.cursor), '\n') + 1;
  const std::string range = fmt::format("{}:{}:{}", question.path, first, first + line_count(question.lines));
  const std::string current = std::string(question.lines).insert(question.cursor, sweep_cursor);
  add_block(fmt::format("original/{}\n{}\n", range, without_line_end(question.earlier_lines)));
  add_block(fmt::format("current/{}\n{}\n", range, without_line_end(current)));
  add_block(fmt::format("updated/{}\n", range));
  return prompt;
}

// Zed's format `V0211SeedCoder`.
EditPrompt as_zeta2(const Question& question) {
  EditPrompt prompt{.likely_output = fmt::format("{}{}\n", question.lines, zeta_end)};
  const auto add = [&](std::string_view marker, std::string text) {
    prompt.segments.push_back({std::string(marker), true});
    prompt.segments.push_back({std::move(text)});
  };
  std::string history = "edit_history\n";
  for (const Hunk& hunk : question.history) {
    const std::size_t context = line_count(hunk.above) + line_count(hunk.below);
    history += fmt::format("--- a/{0}\n+++ b/{0}\n@@ -{1},{2} +{1},{3} @@\n{4}", hunk.path, hunk.first_line + 1,
                           context + line_count(hunk.before), context + line_count(hunk.after), diff_lines(hunk));
  }
  add("<[fim-suffix]>", question.below.empty() ? "\n" : ended(std::string(question.below)));
  add("<[fim-prefix]>", "");
  add(zeta_file, history + '\n');
  add(zeta_file, fmt::format("{}\n{}<<<<<<< CURRENT\n{}=======\n", question.path, question.above,
                             ended(std::string(question.lines).insert(question.cursor, zeta_cursor))));
  add("<[fim-middle]>", "");
  return prompt;
}

std::optional<std::string> added_lines(std::string_view output, bool has_ended) {
  std::string lines;
  std::size_t at = 0;
  for (; at < output.size() && output[at] == '+' && !output.substr(at).starts_with("+++ b/");
       at = line_end(output, at) + 1)
    lines += ended(std::string(output.substr(at + 1, line_end(output, at) - at)));
  return at < output.size() || has_ended ? std::optional(lines) : std::nullopt;
}
}  // namespace

Question question_for(Family::Edits format, const Site& site, std::span<const RecentEdit* const> evidence,
                      std::size_t cursor) {
  const Margins margins = margins_of(format);
  const auto above = [](std::string_view text, std::size_t end, std::size_t count) {
    return ByteRange{lines_up(text, end, count), end}.of(text);
  };
  const auto below = [](std::string_view text, std::size_t begin, std::size_t count) {
    return ByteRange{begin, lines_down(text, begin, count)}.of(text);
  };
  const std::string_view text = *site.source->text;
  const ByteRange window{lines_up(text, site.lines.begin, margins.window_above),
                         lines_down(text, site.lines.end, margins.window_below)};
  Question question{.path = site.source->path,
                    .above = above(text, window.begin, margins.context),
                    .lines = window.of(text),
                    .below = below(text, window.end, margins.context),
                    .first_line = site.source->lines.line_at(window.begin),
                    .cursor = (site.kind == Site::Kind::cursor ? cursor : site.lines.begin) - window.begin,
                    .note = site.note,
                    .lead = site.lead};
  // As in git's diffs. It shows which names a caller has at hand.
  const context_builder::Definition* function =
      site.kind == Site::Kind::caller ? site.source->enclosing(question.first_line, context_builder::Kind::function)
                                      : nullptr;
  if (function != nullptr && function->name.line + 1 < question.first_line)
    question.note = trim(site.source->lines[function->name.line]);
  std::vector<Edit> undone;
  for (const RecentEdit* edit : evidence) {
    const std::string_view own = *edit->source->text;
    const std::size_t context = edit->is_intact() ? margins.hunk_context : 0;
    Hunk hunk{edit->source->path, 0,           above(own, edit->range.begin, context),
              edit->before,       edit->after, below(own, edit->range.end, context)};
    hunk.first_line = edit->source->lines.line_at(edit->range.begin - hunk.above.size());
    question.history.push_back(hunk);
    const auto overlaps = [&](const Edit& other) {
      return other.begin + window.begin <= edit->range.end && edit->range.begin <= other.end + window.begin;
    };
    if (edit->source == site.source && edit->is_intact() && edit->range.begin >= window.begin &&
        edit->range.end <= window.end && std::ranges::none_of(undone, overlaps))
      undone.push_back({edit->range.begin - window.begin, edit->range.end - window.begin, edit->before});
  }
  std::ranges::sort(undone, {}, &Edit::begin);
  question.earlier_lines = apply_edits(question.lines, undone);
  return question;
}

EditPrompt prompt_for(Family::Edits format, const Question& question) {
  return format == sweep ? as_sweep(question) : format == zeta2 ? as_zeta2(question) : as_diff(question);
}

std::optional<std::string> read_reply(Family::Edits format, const Question& question, std::string_view output,
                                      bool has_ended) {
  std::optional<std::string> lines;
  if (format == diff) {
    lines = added_lines(output, has_ended);
  } else if (const std::size_t end = format == zeta2 ? output.find(zeta_end) : std::string_view::npos;
             end != std::string_view::npos || has_ended) {
    lines = output.starts_with("NO_EDITS") ? question.lines : output.substr(0, end);
    const std::string_view cursor = format == sweep ? sweep_cursor : zeta_cursor;
    if (const std::size_t at = lines->find(cursor);
        at != std::string::npos && question.lines.find(cursor) == std::string_view::npos)
      lines->erase(at, cursor.size());
  }
  if (!lines || is_blank(*lines)) return std::nullopt;
  return question.lines.ends_with('\n') ? ended(*lines) : std::string(without_line_end(*lines));
}
}  // namespace completion::next_edit
