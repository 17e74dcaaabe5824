// How two rows compare, and whether the second can pass for a new version of the first.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "completion/refactor/rows.h"

namespace completion {
// How often each spelling occurs.
class TokenBag {
 public:
  TokenBag() = default;
  explicit TokenBag(const Row& row) { add(row); }

  void add(const Row& row);
  [[nodiscard]] bool holds(std::string_view text) const;
  // Removes one, and says whether there was one.
  bool take(std::string_view text);

 private:
  std::map<std::string_view, std::size_t> counts_;
};

// Equal for rows that differ only in blanks, the kind of quotes, or a final comma or semicolon.
[[nodiscard]] std::string key_of(const Row& row);
// Equal for rows that differ only in their names, numbers, strings and optional types.
[[nodiscard]] std::string shape_of(const Row& row);

struct Likeness {
  double kept = 0;   // The share of the old row that the new one has, from 0 to 1. Names count most, and marks least.
  double score = 0;  // Like `kept`, but what the new row adds lowers it too.
  std::size_t shared_names = 0;  // Numbers count, and so do words where a row has nothing else.
  bool is_new_version = false;
};
[[nodiscard]] Likeness compare(const Row& old_row, const Row& new_row);

// Whether one name could be a misspelling or a longer form of the other.
[[nodiscard]] bool are_alike(std::string_view one, std::string_view other);

[[nodiscard]] bool gains_ellipsis(const Row& old_row, const Row& new_row);

// What a row has lost that a mere change would not explain: an argument, an operand or the end of a sentence. `missing`
// are those of its tokens that are found nowhere near.
[[nodiscard]] std::optional<std::string_view> dropped_part(const Row& old_row, const Row& new_row,
                                                           std::vector<const SourceToken*> missing);
}  // namespace completion
