#include "completion/quality/typist.h"

#include <algorithm>
#include <chrono>
#include <map>

#include "completion/text.h"
#include "languages/lexer.h"

namespace completion::quality {
namespace {
std::size_t keys_for(std::string_view text) {
  std::size_t keys = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    keys += character_start(text, at) == at ? 1 : 0;
    if (text[at] == '\n') at += indentation(text.substr(at + 1)).size();
  }
  return keys;
}

// The size of the blanks, the word or the punctuation that a text begins with.
std::size_t first_run(std::string_view text) {
  const auto kind = [](char byte) { return is_word_byte(byte) ? 0 : is_blank({&byte, 1}) ? 1 : 2; };
  return std::ranges::find_if(text, [&](char byte) { return kind(byte) != kind(text.front()); }) - text.begin();
}

// What is typed between two looks.
std::size_t next_word(std::string_view wanted) {
  const std::size_t size = first_run(wanted);
  return !is_blank(wanted.substr(0, size)) && wanted.substr(size).starts_with(' ') ? size + 1 : size;
}

// The closers that an editor has typed ahead of the cursor. Positions are in the body.
class PairedClosers {
 public:
  explicit PairedClosers(const Body& body) : text_(body.text) {
    const std::string mask = languages::code_mask(languages::identify("", body.file), body.text);
    std::vector<std::size_t> open;
    const auto is_alone = [&](std::size_t at) {
      return (at == 0 || mask[at - 1] != mask[at]) && mask[at + 1] != mask[at];
    };
    for (std::size_t at = 0; at < mask.size(); ++at) {
      if (languages::is_opener(mask[at]) || (mask[at] == languages::string_start && is_alone(at))) open.push_back(at);
      if (open.empty()) continue;
      const char opener = mask[open.back()];
      if (mask[at] != (opener == languages::string_start ? languages::string_end : languages::closer_of(opener)))
        continue;
      closer_of_[open.back()] = at;
      open.pop_back();
    }
  }

  // Text that a suggestion brings is not paired.
  void advance(std::size_t from, std::size_t to, bool was_typed) {
    for (auto pair = closer_of_.lower_bound(from); was_typed && pair != closer_of_.lower_bound(to); ++pair) {
      opener_of_pending_[pair->second] = pair->first;
    }
    opener_of_pending_.erase(opener_of_pending_.begin(), opener_of_pending_.lower_bound(to));
  }

  // As they stand after the cursor, as far as those before `end` go. Enter straight after an opener moves its closer
  // down.
  [[nodiscard]] std::string ahead(std::size_t cursor, std::size_t end = languages::none) const {
    std::string closers;
    for (const auto& [closer, opener] : opener_of_pending_) {
      if (closer >= end) break;
      const std::size_t start = line_start(text_, closer);
      const bool moved = cursor > opener + 1 && text_[opener + 1] == '\n' && cursor < start &&
                         is_blank(text_.substr(start, closer - start));
      closers += moved ? text_.substr(start - 1, closer + 2 - start) : text_.substr(closer, 1);
    }
    return closers;
  }

 private:
  std::string_view text_;
  std::map<std::size_t, std::size_t> closer_of_;
  std::map<std::size_t, std::size_t> opener_of_pending_;
};

struct Taking {
  std::size_t size = 0;
  std::size_t keys = 0;
};

// `fits` says whether taking that many bytes leaves the right closers after the cursor.
Taking right_part(std::string_view offered, std::string_view wanted, Habit habit, const auto& fits) {
  if (wanted.starts_with(offered) && fits(offered.size())) return {offered.size(), 1};
  Taking taking;
  const auto take_while_right = [&](const auto& end_of_piece) {
    while (taking.size < offered.size()) {
      const std::size_t start = offered.find_first_not_of(support::blanks, taking.size);
      const std::size_t end = end_of_piece(offered, start);
      if (!wanted.starts_with(offered.substr(0, end)) || end_of_piece(wanted, start) != end || !fits(end)) break;
      taking = {end, taking.keys + 1};
    }
  };
  take_while_right(line_end);
  if (habit == Habit::by_word) {
    take_while_right([](std::string_view text, std::size_t start) { return start + first_run(text.substr(start)); });
  }
  return taking;
}
}  // namespace

std::vector<Look> retype(const Body& body, Habit habit, const Suggest& suggest) {
  std::vector<Look> looks;
  PairedClosers paired(body);
  for (std::size_t done = 0; done < body.text.size();) {
    const std::string_view wanted = std::string_view(body.text).substr(done);
    const std::string after = paired.ahead(done) + body.after;
    const auto start = std::chrono::steady_clock::now();
    const Suggestion suggestion = suggest(body.before + body.text.substr(0, done) + after, body.before.size() + done);
    const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;

    const std::string_view offered = trim_end(suggestion.text);
    const std::string_view replaced = std::string_view(after).substr(0, suggestion.end - suggestion.begin);
    const Taking taking = right_part(offered, wanted, habit, [&](std::size_t size) {
      const std::string covered = paired.ahead(done, done + size);
      return size == offered.size() ? replaced == covered : replaced.starts_with(covered);
    });
    const std::string_view taken = offered.substr(0, taking.size);
    const std::string_view step = taken.empty() ? wanted.substr(0, next_word(wanted)) : taken;
    looks.push_back({.wanted = std::string(wanted),
                     .offered = std::string(offered),
                     .taken = std::string(taken),
                     .keys = taken.empty() ? keys_for(step) : taking.keys,
                     .written = keys_for(step),
                     .wrong = keys_for(offered) - keys_for(taken),
                     .seconds = waited.count()});
    paired.advance(done, done + step.size(), habit == Habit::auto_paired && taken.empty());
    done += step.size();
  }
  return looks;
}
}  // namespace completion::quality
