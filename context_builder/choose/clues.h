// Reads the text around a cursor for hints at what will be written next.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "context_builder/choose/relevance.h"

namespace context_builder {
// Views the source, which must outlive it.
class Clues {
 public:
  Clues(const Source& source, std::size_t offset);

  // The names near the cursor and the likely types of its receiver, the nearer the heavier.
  [[nodiscard]] const WordWeights& wanted() const { return wanted_; }
  // The function being written and those being called on the cursor's line: their callers show how they are used.
  [[nodiscard]] const std::vector<Word>& callees() const { return callees_; }

  // Corrects the scores of a source's definitions by what is typed and by their likeness to the words nearby.
  void sharpen(const Source& source, float tie, std::vector<float>& scores) const;

 private:
  void weigh_nearby_lines(const Source& source, std::uint32_t cursor_line);
  void find_receiver_types(const Source& source, std::uint32_t cursor_line, std::string_view receiver);

  WordWeights wanted_;
  WordWeights nearby_parts_;
  std::vector<Word> callees_;
  std::vector<Word> receiver_types_;
  std::string_view partial_word_;
};
}  // namespace context_builder
