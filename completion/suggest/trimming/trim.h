// From the text that the model wrote to the suggestion that the user sees.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "completion/options.h"
#include "completion/suggest/trimming/extent.h"
#include "completion/suggest/trimming/surroundings.h"
#include "completion/suggestion.h"

namespace completion::trimming {
enum class Model {
  writing,
  finished,
  cut_off,  // It has run out of tokens, perhaps inside a word.
  unsure,   // The text is as much as it is sure of, up to the end of a word.
};

struct Trimmed {
  // Until it is final: the whole lines that are sure to stay, if their range is sure too. Where the model wrote the
  // closers that follow the cursor, its copy takes their place.
  Suggestion suggestion;
  bool is_final = false;  // Decoding can stop.
  bool has_line = false;  // The first line is finished.
  std::string so_far;     // All that may yet become the suggestion.
};

// The document's text must outlive the trimmer.
class Trimmer {
 public:
  Trimmer(const Document& document, std::size_t cursor, const Rules& rules)
      : around_(document, cursor), cursor_(cursor), rules_(rules) {}

  // `written` is all that the model has put after the cursor.
  [[nodiscard]] Trimmed trim(std::string_view written, Model model);

 private:
  [[nodiscard]] Suggestion before_code(const Joined& joined, std::size_t end, bool broke_line, bool is_unsure) const;
  [[nodiscard]] Suggestion before_closers(const Joined& joined, std::size_t end) const;
  [[nodiscard]] Suggestion offer(std::string_view text, std::size_t replaced = 0) const;

  Surroundings around_;
  std::size_t cursor_;
  Rules rules_;
  Verdicts verdicts_;
};
}  // namespace completion::trimming
