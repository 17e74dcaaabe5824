// Fills a token budget with signatures from libraries, and lays them out file by file.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "context_builder/budget.h"
#include "context_builder/cursor.h"
#include "context_builder/libraries/resolver.h"

namespace context_builder {
class SignatureList {
 public:
  // Scores add up. Of overloads, the first few count.
  void offer(const Found& found, float score);
  void offer(const Meaning& meaning, float score);
  // Those that get no signature are named in a comment, as far as there is room.
  void name_the_rest(std::vector<Found> members) { named_ = std::move(members); }

  // The most useful first. `is_wanted` is asked about each signature that would be taken.
  [[nodiscard]] std::vector<Snippet> take(const Budget& budget,
                                          const std::function<bool(const Found&)>& is_wanted) const;

 private:
  struct Scored {
    Found found;
    float score = 0;
  };

  std::vector<Scored> offers_;
  std::map<const Symbol*, std::size_t> places_;
  std::vector<Found> named_;
};
}  // namespace context_builder
