// Shares the budget between what the user is looking at and what retrieval found.
#include "completion/ask/gather.h"

#include <fmt/core.h>

#include <algorithm>

#include "completion/text.h"
#include "context_builder/retrieval/chunks.h"

namespace completion {
namespace {
using support::LineRange;

// The nearest chunks first.
void take_around(Excerpts& excerpts, const View& view, std::size_t limit) {
  constexpr std::size_t chunk_bytes = 300;
  std::vector<LineRange> chunks = chunks_of(*view.source, chunk_bytes);
  std::ranges::stable_sort(chunks, {}, [&](LineRange chunk) {
    return chunk.last < view.lines.first ? view.lines.first - chunk.last
                                         : chunk.first - std::min(chunk.first, view.lines.last);
  });
  for (const LineRange chunk : chunks) {
    if (excerpts.take(view.source, chunk, limit)) continue;
    if (chunk.contains(view.lines.first)) excerpts.take_start(view.source, {view.lines.first, chunk.last}, limit);
    return;
  }
}

void take_passages(Excerpts& excerpts, std::span<const context_builder::Passage> passages, std::size_t limit) {
  // What scores far below the best would only cost time, and distract.
  constexpr float least_share = 0.25F;
  constexpr int most_misses = 8;
  int misses = 0;
  for (const context_builder::Passage& passage : passages) {
    if (passage.score < least_share * passages.front().score || misses == most_misses) return;
    if (excerpts.take(passage.source, passage.lines, limit)) continue;
    ++misses;
    if (&passage == &passages.front()) excerpts.take_start(passage.source, passage.lines, limit);
  }
}
}  // namespace

View::View(context_builder::SharedSource viewed, std::size_t from, std::size_t to) : source(std::move(viewed)) {
  const std::string_view text = *source->text;
  const std::size_t start = character_start(text, std::min({from, to, text.size()}));
  const std::size_t end = character_start(text, std::min(std::max(from, to), text.size()));
  lines = {source->lines.line_at(start), source->lines.line_at(end > start ? end - 1 : start)};
  selection = text.substr(start, end - start);
}

std::string View::describe() const {
  constexpr std::size_t longest_quoted = 120;
  if (selection.empty()) return fmt::format("My cursor is at {}:{}.", source->path, lines.first + 1);
  if (lines.first == lines.last && selection.size() <= longest_quoted) {
    return fmt::format("I have selected `{}` at {}:{}.", trim(selection), source->path, lines.first + 1);
  }
  return fmt::format("I have selected {}:{}-{}.", source->path, lines.first + 1, lines.last + 1);
}

bool gather(Excerpts& excerpts, const View* view, std::span<const context_builder::Passage> passages,
            Allowance allowance) {
  bool fits = true;
  if (view != nullptr && !view->selection.empty()) {
    fits = view->lines.first + excerpts.take_start(view->source, view->lines, allowance.selection_tokens) >
           view->lines.last;
  }
  if (view != nullptr) take_around(excerpts, *view, allowance.tokens / 3);
  take_passages(excerpts, passages, allowance.tokens);
  if (view != nullptr) take_around(excerpts, *view, allowance.tokens);
  return fits;
}
}  // namespace completion
