// `foretype bench --typing`: how many keys the suggestions save on functions of the user's repository.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cli/command.h"

namespace cli {
class TypingBench {
 public:
  [[nodiscard]] std::vector<Parameter> parameters();
  void run(const CommonFlags& flags, std::size_t seed, bool as_json) const;

 private:
  std::size_t functions_ = 8;
  std::vector<std::string> other_settings_;  // Each is `key=value`.
  bool by_line_only_ = false;
};
}  // namespace cli
