// The hints are lexical, because the line being typed seldom parses.
#include "context_builder/choose/clues.h"

#include <algorithm>
#include <cmath>
#include <string>

namespace context_builder {
namespace {
constexpr std::uint32_t nearby_lines = 40;
constexpr float nearby_demand = 2.0F;
constexpr float half_weight_lines = 4;
constexpr float same_line_demand = 8;
constexpr float receiver_type_demand = 8;
constexpr float likeness_score = 0.1F;
constexpr float receiver_member_score = 4;
constexpr float completing_score = 8;

// `order` in `order.`, `order->`, `order?.` and `order::`; `load` in `load(path).`.
std::string_view receiver_before(std::string_view text) {
  for (const std::string_view access : {"?.", ".", "->", "::"}) {
    if (!text.ends_with(access)) continue;
    text.remove_suffix(access.size());
    return last_word(text.ends_with(')') ? text.substr(0, text.rfind('(')) : text);
  }
  return {};
}

bool holds_word(std::string_view line, std::string_view word) {
  bool found = false;
  if (line.find(word) != std::string_view::npos)
    for_each_word(line, [&](std::string_view each) { found |= each == word; });
  return found;
}

void raise(WordWeights& weights, Word word, float weight) { weights[word] = std::max(weights[word], weight); }
}  // namespace

Clues::Clues(const Source& source, std::size_t offset) {
  const std::uint32_t line = source.lines.line_at(offset);
  std::string_view typed = std::string_view(*source.text).substr(0, offset);
  typed.remove_prefix(typed.rfind('\n') + 1);
  partial_word_ = last_word(typed);

  weigh_nearby_lines(source, line);
  for_each_word(typed, [&](std::string_view word) {
    raise(wanted_, word_of(word), same_line_demand);
    if (typed.substr(word.data() + word.size() - typed.data()).starts_with('(')) callees_.push_back(word_of(word));
  });
  if (const Definition* function = source.enclosing(line, Kind::function)) callees_.push_back(function->name.word);
  const std::string_view receiver = receiver_before(typed.substr(0, typed.size() - partial_word_.size()));
  if (!receiver.empty()) find_receiver_types(source, line, receiver);
}

void Clues::weigh_nearby_lines(const Source& source, std::uint32_t cursor_line) {
  const LineRange nearby = source.lines.widened({cursor_line, cursor_line}, nearby_lines);
  std::vector<Word> parts;
  for (std::uint32_t line = nearby.first; line <= nearby.last; ++line) {
    const auto distance = static_cast<float>(line < cursor_line ? cursor_line - line : line - cursor_line);
    const float nearness = 1 / (1 + distance / half_weight_lines);
    for_each_word(source.lines[line], [&](std::string_view word) {
      raise(wanted_, word_of(word), nearby_demand * nearness);
      parts.clear();
      append_parts(word, parts);
      for (const Word part : parts) raise(nearby_parts_, part, nearness);
    });
  }
}

void Clues::find_receiver_types(const Source& source, std::uint32_t cursor_line, std::string_view receiver) {
  const auto add_types_in = [&](std::string_view text) {
    for_each_word(text, [&](std::string_view word) {
      if (is_capital(word.front()) || word.ends_with("_t")) receiver_types_.push_back(word_of(word));
    });
  };
  if (receiver == "self" || receiver == "this" || receiver == "super" || receiver == "cls") {
    // The class's own heading names its bases.
    if (const Definition* type = source.enclosing(cursor_line, Kind::type)) add_types_in(source.lines[type->signature]);
  } else {
    // Nearly every way to declare or assign a variable names its type on the same line. `order` may be an `Order`, too.
    std::string capitalised(receiver);
    if (support::is_small_letter(capitalised.front())) capitalised.front() -= 'a' - 'A';
    receiver_types_ = {word_of(receiver), word_of(capitalised)};
    constexpr std::uint32_t farthest = 1000;
    constexpr std::size_t enough = 8;
    for (std::uint32_t back = 1; back <= std::min(cursor_line, farthest) && receiver_types_.size() < enough; ++back) {
      const std::string_view line = source.lines[cursor_line - back];
      if (holds_word(line, receiver)) add_types_in(line);
    }
  }
  for (const Word type : receiver_types_) raise(wanted_, type, receiver_type_demand);
}

void Clues::sharpen(const Source& source, float tie, std::vector<float>& scores) const {
  const std::vector<Definition>& definitions = source.outline().definitions;
  const float reach = std::min(tie, 1.0F);
  std::vector<Word> parts;
  for (std::size_t index = 0; index < definitions.size(); ++index) {
    const Definition& definition = definitions[index];
    parts.clear();
    append_parts(definition.name.spelling, parts);
    float likeness = 0;
    for (const Word part : parts) {
      const auto found = nearby_parts_.find(part);
      if (found != nearby_parts_.end()) likeness += found->second / static_cast<float>(parts.size());
    }
    float& score = scores[index];
    if (definition.kind != Kind::value) score += likeness_score * reach * likeness * likeness;
    if (definition.parent &&
        std::ranges::find(receiver_types_, definitions[*definition.parent].name.word) != receiver_types_.end()) {
      score =
          4 * score + receiver_member_score * (0.5F + reach) * (definition.name.spelling.starts_with('_') ? 0.2F : 1);
    }
    if (!partial_word_.empty() && definition.name.spelling.starts_with(partial_word_)) {
      const auto certainty = static_cast<float>(std::min<std::size_t>(partial_word_.size(), 4));
      score = certainty * (2 * score + completing_score * std::sqrt(reach) / 4);
    }
  }
}
}  // namespace context_builder
