// A question put to the repository, and the stretches of text that may answer it.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "context_builder/text/text.h"

namespace context_builder {
class Source;

struct Search {
  std::string question;
  std::string background;  // Counts for less: the question before, or the selected code.
  std::size_t most_files = 40;
};

struct Passage {
  std::shared_ptr<const Source> source;
  LineRange lines;
  float score = 0;
};
}  // namespace context_builder
