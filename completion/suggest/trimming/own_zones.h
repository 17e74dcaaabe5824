// Tells the strings and comments that begin after a position from those that are open there.
#pragma once

#include <cstddef>
#include <string_view>

#include "completion/suggest/trimming/lexing.h"

namespace completion::trimming {
class OwnZones {
 public:
  OwnZones(std::string_view mask, std::size_t from, bool in_comment)
      : mask_(mask), read_(from), in_first_comment_(in_comment) {}

  // Whether this byte lies in one that began at or after `from`, its quotes included. Positions must rise.
  bool holds(std::size_t position) {
    for (; read_ <= position; ++read_) {
      const char before = read_ > 0 ? mask_[read_ - 1] : '\n';
      const char masked = mask_[read_];
      const bool has_ended = before == string_end ? masked != string_end : masked == '\n' && is_inside(before);
      if (has_ended && strings_ > 0) --strings_;
      if (masked == string_start && before != string_start) ++strings_;
      in_first_comment_ = in_first_comment_ && masked >= comment_body && masked <= comment_end;
    }
    return strings_ > 0 || (!in_first_comment_ && (mask_[position] == comment_body || mask_[position] == comment_end));
  }

 private:
  [[nodiscard]] static bool is_inside(char masked) { return masked == string_start || masked == string_body; }

  std::string_view mask_;
  std::size_t read_;
  bool in_first_comment_;
  std::size_t strings_ = 0;
};
}  // namespace completion::trimming
