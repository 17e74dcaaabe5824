// From the text that the model wrote to the suggestion that the user sees.
#pragma once

#include <cstddef>
#include <string_view>

#include "completion/answer/surroundings.h"
#include "completion/options.h"
#include "completion/suggestion.h"

namespace completion {
// `written` is what the model has put after the cursor. The document must outlive the trimmer.
class Trimmer {
 public:
  Trimmer(std::string_view document, std::size_t cursor, Multiline multiline)
      : around_(document, cursor), cursor_(cursor), multiline_(multiline) {}

  // Whether decoding can stop.
  [[nodiscard]] bool has_enough(std::string_view written) const;
  // `cut_off`: the model ran out of tokens.
  [[nodiscard]] Suggestion suggestion(std::string_view written, bool cut_off) const;

 private:
  Surroundings around_;
  std::size_t cursor_;
  Multiline multiline_;
};
}  // namespace completion
