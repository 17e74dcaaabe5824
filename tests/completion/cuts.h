// Cuts true source at a random place, lets a perfect model write what was there, and judges what is offered.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "completion/suggest/trimming/remainder.h"
#include "completion/suggest/trimming/trim.h"
#include "completion/text.h"
#include "languages/lexer.h"

namespace completion::test {
struct TrueFile {
  TrueFile(std::string file_name, std::string contents)
      : name(std::move(file_name)),
        text(std::move(contents)),
        mask(languages::code_mask(languages::identify("", name), text)) {}

  std::string name;
  std::string text;
  std::string mask;
};

struct Cut {
  std::size_t cursor = 0;
  std::size_t hole_end = 0;
  std::string paired;      // Stands in the place of the hole.
  bool writes_on = false;  // Past the hole, as a model does that takes no notice of what follows.
};

struct Verdict {
  std::string offered;
  bool is_true = false;     // A start of the true text, which nothing is too.
  bool mends_line = false;  // Accepting it gives the cursor's line as it was.
};

// The brackets and quotes that open on the cursor's line before it and close after it: where each closer begins.
inline std::vector<std::size_t> pending_closers(const TrueFile& file, std::size_t cursor) {
  const std::string_view mask = file.mask;
  const auto begins_run = [&](std::size_t at, char role) {
    return mask[at] == role && (at == 0 || mask[at - 1] != role);
  };
  std::vector<std::size_t> open;
  std::vector<std::size_t> closers;
  for (std::size_t at = line_start(mask, cursor); at < mask.size() && (at < cursor || !open.empty()); ++at) {
    if (languages::is_opener(mask[at]) || begins_run(at, languages::string_start)) open.push_back(at);
    if (open.empty() || !(languages::is_closer(mask[at]) || begins_run(at, languages::string_end))) continue;
    if (at >= cursor && open.back() < cursor) {
      if (open.back() < line_start(file.text, cursor) || is_word_byte(file.text[at])) break;
      closers.push_back(at);
    }
    open.pop_back();
    if (at >= cursor && !open.empty() && open.back() < line_start(file.text, cursor)) break;
  }
  return closers;
}

// A third of the cuts lack the rest of the line, a third have the closers that an editor pairs in place of the rest of
// the statement, and a third lack only the rest of the innermost bracket or string.
inline Cut random_cut(const TrueFile& file, std::mt19937& random) {
  const std::string_view text = file.text;
  while (true) {
    Cut cut{.cursor = character_start(text, random() % text.size())};
    cut.hole_end = line_end(text, cut.cursor);
    cut.writes_on = random() % 2 == 0;
    const auto manner = random() % 3;
    const std::vector<std::size_t> closers =
        manner == 0 ? std::vector<std::size_t>() : pending_closers(file, cut.cursor);
    if (manner == 1 && !closers.empty()) {
      for (const std::size_t at : closers) {
        const bool is_quote = file.mask[at] == languages::string_end;
        cut.paired += text.substr(at, is_quote ? file.mask.find_first_not_of(languages::string_end, at) - at : 1);
      }
      cut.hole_end = line_end(text, closers.back());
    } else if (manner == 2 && !closers.empty() && closers.front() < cut.hole_end) {
      cut.hole_end = closers.front();
    }
    // There must be something to suggest.
    const std::string_view lacking =
        trim(text.substr(cut.cursor, std::min(cut.hole_end, line_end(text, cut.cursor)) - cut.cursor));
    if (!lacking.empty() && lacking != cut.paired) return cut;
  }
}

inline Verdict judge(const TrueFile& file, const Cut& cut) {
  constexpr std::size_t token_bytes = 4;
  constexpr std::size_t most_bytes = 128 * token_bytes;
  const std::string_view text = file.text;
  const auto shown = std::make_shared<const std::string>(
      std::string(text.substr(0, cut.cursor)).append(cut.paired).append(text.substr(cut.hole_end)));
  const Spot spot{{file.name, "", shown}, file.name, cut.cursor};
  const std::string_view truth = text.substr(cut.cursor);
  const std::string_view says = cut.writes_on ? truth : truth.substr(0, cut.hole_end - cut.cursor);

  trimming::Trimmer trimmer(spot.document, spot.offset, {});
  trimming::Trimmed trimmed;
  for (std::size_t size = token_bytes; !trimmed.is_final; size += token_bytes) {
    using enum trimming::Model;
    trimmed = trimmer.trim(says.substr(0, size), size > says.size() ? finished : size > most_bytes ? cut_off : writing);
  }
  const Spot accepted = trimming::after_accepting(trimmed.suggestion, spot);
  const auto line_of = [&](std::string_view whole) { return trim_end(whole.substr(0, line_end(whole, cut.cursor))); };
  return {trimmed.suggestion.text, truth.starts_with(trimmed.suggestion.text),
          line_of(*accepted.document.text) == line_of(text)};
}
}  // namespace completion::test
