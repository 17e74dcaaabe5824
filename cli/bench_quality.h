// `foretype bench --quality`: how much the context helps on holes cut in the user's repository.
#pragma once

#include <cstddef>
#include <vector>

#include "cli/command.h"

namespace cli {
class QualityBench {
 public:
  [[nodiscard]] std::vector<Parameter> parameters();
  void run(const CommonFlags& flags, std::size_t seed, bool as_json) const;

 private:
  std::size_t recall_holes_ = 100;
  std::size_t scored_holes_ = 30;
  std::vector<std::size_t> scored_sizes_;
};
}  // namespace cli
