// Cuts a conversation down when it may no longer be shown, or no longer fits.
#include "completion/ask/history.h"

#include <algorithm>

#include "completion/prompt/tokens.h"
#include "completion/text.h"
#include "context_builder/repository.h"
#include "engine/tokenizer/tokenizer.h"

namespace completion {
bool History::drop_excluded(const context_builder::CurrentFiles& files, context_builder::Repository& repository) {
  const auto is_withheld = [&](const std::filesystem::path& file) { return files.is_withheld(file); };
  const auto first = std::ranges::find_if(turns, [&](const Turn& turn) {
    return std::ranges::any_of(turn.files, is_withheld) || std::ranges::any_of(turn.outlined, is_withheld) ||
           std::ranges::any_of(turn.libraries, [&](const auto& file) { return repository.withholds_library(file); });
  });
  if (first == turns.end()) return false;
  turns.erase(first, turns.end());
  prompt = {};
  return true;
}

void History::lay_out(const ChatFormat& format, const Opening& opening, std::size_t tokens) {
  prompt = opening.prompt;
  shown.clear();
  const auto start = std::ssize(prompt.tokens);
  const Tokens end = format.assistant_end();
  for (auto turn = turns.rbegin(); turn != turns.rend(); ++turn) {
    Tokens spelled = format.user(turn->question);
    append(spelled, format.assistant_start());
    const std::size_t needed = prompt.tokens.size() + spelled.size() + end.size();
    if (needed >= tokens) break;
    const Tokens answer = format.tokenizer().encode(turn->answer);
    // The start of the last answer is better than nothing: a follow-up is about it.
    if (needed + answer.size() > tokens && turn != turns.rbegin()) break;
    const std::string kept =
        format.tokenizer().decode(std::span(answer).first(std::min(answer.size(), tokens - needed)));
    append(spelled, format.tokenizer().encode(valid_utf8_prefix(kept)));
    append(spelled, end);
    prompt.tokens.insert(prompt.tokens.begin() + start, spelled.begin(), spelled.end());
  }
}

std::vector<std::filesystem::path> History::files() const {
  std::vector<std::filesystem::path> files;
  for (const Turn& turn : turns) files.insert(files.end(), turn.files.begin(), turn.files.end());
  return files;
}
}  // namespace completion
