// The text around the cursor that a suggestion must fit into.
#include "completion/answer/surroundings.h"

#include <algorithm>

#include "completion/prompt/frame.h"
#include "completion/text.h"

namespace completion {
Surroundings::Surroundings(std::string_view text, std::size_t cursor) {
  constexpr std::size_t reach = 2048;
  const std::size_t at = std::min(cursor, reach);
  nearby = text.substr(cursor - at, at + reach);
  const std::size_t start = line_start(nearby, at);
  const std::size_t end = line_end(nearby, at);
  typed = nearby.substr(start, at - start);
  rest = nearby.substr(at, end - at);

  const std::string_view above = trim_end(nearby.substr(0, start));
  line_above = above.substr(line_start(above, above.size()));
  if (const std::size_t next = nearby.find_first_not_of(" \t\n", end); next != std::string_view::npos) {
    line_below = trim_end(nearby.substr(0, line_end(nearby, next)).substr(line_start(nearby, next)));
  }
}

bool Surroundings::ends_line() const { return rest.find_first_not_of(closers_and_blanks) == std::string_view::npos; }

bool opens_block(std::string_view line) {
  line = trim_end(line);
  return !line.empty() && (std::string_view(":{([").find(line.back()) != std::string_view::npos ||
                           line.ends_with(" do") || line.ends_with(" then") || line.ends_with("=>"));
}
}  // namespace completion
