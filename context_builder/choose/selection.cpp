// A greedy knapsack. Lines are priced apart, which is close to their checkpoint price, and then recounted together.
#include "context_builder/choose/selection.h"

#include <algorithm>

#include "context_builder/choose/excerpt.h"

namespace context_builder {
namespace {
// Hardly any text has more bytes to a token, so what is longer need not be counted to know that it will not fit.
constexpr std::size_t most_bytes_per_token = 8;
// So many misses in a row mean that the budget is as good as full.
constexpr int most_misses = 32;

float score_per_byte(const Offer& offer) {
  constexpr float overhead_bytes = 40;
  return offer.score / (overhead_bytes + static_cast<float>(offer.source->lines[offer.ranges.front()].size()));
}
}  // namespace

void Selection::take_best(std::vector<Offer> offers, std::size_t tokens, const Filter& is_needed) {
  tokens = std::min(tokens, budget_.tokens);
  // A heap, because few of the offers are ever looked at. Of equal ones, the earlier comes first.
  std::vector<std::pair<float, std::ptrdiff_t>> heap;
  heap.reserve(offers.size());
  for (const Offer& offer : offers) heap.emplace_back(score_per_byte(offer), -std::ssize(heap));
  std::ranges::make_heap(heap);

  // The second round spends what the recount of the first gave back.
  for (int round = 0; round < 2; ++round) {
    std::vector<Step> steps;
    std::vector<std::pair<float, std::ptrdiff_t>> missed;
    for (int misses = 0; !heap.empty() && misses < most_misses && used_ < tokens; heap.pop_back()) {
      std::ranges::pop_heap(heap);
      const Offer& offer = offers[-heap.back().second];
      if (is_needed && !is_needed(offer)) continue;
      misses = take(offer, tokens, steps) ? 0 : misses + 1;
      if (misses > 0) missed.push_back(heap.back());
    }
    for (const auto& entry : missed) {
      heap.push_back(entry);
      std::ranges::push_heap(heap);
    }

    std::set<Excerpt*> touched;
    for (const Step& step : steps) touched.insert(step.excerpt);
    for (Excerpt* excerpt : touched) recount(*excerpt);
    for (; used_ > tokens && !steps.empty(); steps.pop_back()) {
      for (const std::uint32_t line : steps.back().lines) steps.back().excerpt->lines.erase(line);
      recount(*steps.back().excerpt);
    }
  }
}

bool Selection::take(const Offer& offer, std::size_t tokens, std::vector<Step>& steps) {
  const Source& source = *offer.source;
  if (source.lines[offer.ranges.front()].size() > budget_.tokens * most_bytes_per_token) return false;
  Excerpt& excerpt = excerpts_.try_emplace(source.file.native(), Excerpt{.source = offer.source}).first->second;
  if (excerpt.whole) return true;
  Step step{&excerpt};
  std::string added;
  for (const LineRange range : offer.ranges) {
    for (std::uint32_t line = range.first; line <= range.last; ++line) {
      if (excerpt.lines.contains(line)) continue;
      step.lines.push_back(line);
      added += source.lines[LineRange{line, line}];
    }
  }
  if (!added.empty()) {
    if (added.size() > (tokens - used_) * most_bytes_per_token) return false;
    const std::size_t cost = budget_.count(added) + 1 + (excerpt.lines.empty() ? budget_.header_cost(source.path) : 0);
    if (used_ + cost > tokens) return false;
    excerpt.lines.insert(step.lines.begin(), step.lines.end());
    excerpt.tokens += cost;
    used_ += cost;
    steps.push_back(std::move(step));
  }
  excerpt.score += offer.score;
  return true;
}

void Selection::recount(Excerpt& excerpt) {
  used_ -= excerpt.tokens;
  excerpt.text = render(*excerpt.source, excerpt.lines);
  excerpt.tokens = excerpt.text.empty() ? 0 : budget_.header_cost(excerpt.source->path) + budget_.count(excerpt.text);
  used_ += excerpt.tokens;
}

bool Selection::take_whole(const SharedSource& source, float score) {
  if (is_blank(*source->text)) return true;
  Excerpt& excerpt = excerpts_.try_emplace(source->file.native(), Excerpt{.source = source}).first->second;
  const std::size_t room = tokens_left() + excerpt.tokens;
  if (source->text->size() > room * most_bytes_per_token) return false;
  std::string text = *source->text;
  if (!text.ends_with('\n')) text += '\n';
  const std::size_t tokens = budget_.header_cost(source->path) + budget_.count(text);
  if (tokens > room) return false;
  used_ += tokens - excerpt.tokens;
  excerpt = {
      .source = source, .whole = true, .text = std::move(text), .tokens = tokens, .score = excerpt.score + score};
  return true;
}

std::vector<Excerpt> Selection::finish() && {
  std::vector<Excerpt> excerpts;
  for (auto& [file, excerpt] : excerpts_) {
    if (!excerpt.text.empty()) excerpts.push_back(std::move(excerpt));
  }
  std::ranges::stable_sort(excerpts, std::greater{}, &Excerpt::score);
  return excerpts;
}
}  // namespace context_builder
