// How a model is asked to rewrite a site: as the next hunk of a diff, or in the format that it was trained on.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "completion/next_edit/sites.h"
#include "completion/prompt/family.h"
#include "completion/prompt/format.h"

namespace completion::next_edit {
// One recent edit, as whole lines.
struct Hunk {
  std::string_view path;
  std::size_t first_line = 0;  // From 0, of `above`.
  std::string_view above, before, after, below;
};

// All that a prompt says besides the pack.
struct Question {
  std::string_view path;
  std::string_view above, lines, below;  // Only `lines` may change.
  std::size_t first_line = 0;            // Of `lines`, from 0.
  std::size_t cursor = 0;                // In `lines`.
  std::string earlier_lines;             // The same lines before the recent edits.
  std::string note;
  std::string_view lead;      // What the new lines begin with.
  std::vector<Hunk> history;  // The oldest first.
};

// A prompt alternates between markers and text, so that nobody's text can spell a marker.
struct Segment {
  std::string text;
  bool is_marker = false;
};

struct EditPrompt {
  std::vector<Segment> segments;
  std::string lead;  // The start of the reply.
  std::string likely_output;
};

[[nodiscard]] Question question_for(Family::Edits format, const Site& site, std::span<const RecentEdit* const> evidence,
                                    std::size_t cursor);
[[nodiscard]] EditPrompt prompt_for(Family::Edits format, const Question& question);
// What takes the place of `question.lines`. Nothing while the output is unfinished, or if it cannot be read.
[[nodiscard]] std::optional<std::string> read_reply(Family::Edits format, const Question& question,
                                                    std::string_view output, bool has_ended);
}  // namespace completion::next_edit
