// Cuts text into the words inside which tokens are merged.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "engine/tokenizer/split.h"

namespace engine {
// May be used from several threads at once.
class WordSplitter {
 public:
  explicit WordSplitter(const Split& split);
  ~WordSplitter();

  // Visits the words in order; none is empty. A run of bytes that are not UTF-8 is a word of its own.
  void for_each_word(std::string_view text, const std::function<void(std::string_view)>& visit) const;

 private:
  struct Pattern;
  std::unique_ptr<Pattern> pattern_;
  bool composes_;
};
}  // namespace engine
