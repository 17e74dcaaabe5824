#include "completion/warm/rests.h"

#include <algorithm>
#include <utility>

#include "completion/text.h"

namespace completion {
std::vector<Spot> spots_around(const Spot& spot) {
  const std::string& text = *spot.document.text;
  const std::size_t start = line_start(text, spot.offset);
  const std::size_t end = line_end(text, spot.offset);
  const std::size_t after_blanks = std::min(text.find_first_not_of(" \t", spot.offset), end);

  std::vector<Spot> spots{spot};
  if (end != spot.offset) spots.push_back({spot.document, spot.name, end});
  Spot& above = spots.emplace_back(Spot{spot.document, spot.name, start});
  above.document.text = std::make_shared<const std::string>(std::string(text).insert(start, "\n"));
  // Editors drop those blanks at Enter.
  if (after_blanks != spot.offset && after_blanks != end) spots.push_back({spot.document, spot.name, after_blanks});
  // Vim's `a`.
  std::size_t next = spot.offset + 1;
  while (next < end && character_start(text, next) != next) ++next;
  if (next < end && next != after_blanks) spots.push_back({spot.document, spot.name, next});
  return spots;
}

void Rests::replace(Kind kind, std::vector<Spot> spots, Clock::time_point from) {
  lanes_.at(static_cast<std::size_t>(kind)) = {std::move(spots)};
  from_ = from;
}

void Rests::forget(const std::filesystem::path& file) {
  for (Lane& lane : lanes_) {
    if (!lane.spots.empty() && lane.spots.front().document.path == file) lane = {};
  }
}

void Rests::rewind() {
  for (Lane& lane : lanes_) lane.passed = 0;
}

const Spot* Rests::next() const {
  const auto* const lane = std::ranges::find_if(lanes_, &Lane::has_more);
  return lane == lanes_.end() ? nullptr : &lane->spots[lane->passed];
}

void Rests::pass_next() {
  if (auto* const lane = std::ranges::find_if(lanes_, &Lane::has_more); lane != lanes_.end()) ++lane->passed;
}
}  // namespace completion
