// The text around the cursor that a suggestion must fit into.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "completion/suggest/trimming/lexing.h"
#include "completion/suggest/trimming/statement.h"
#include "completion/suggestion.h"

namespace completion::trimming {
// How the file indents. Widths are in columns, and a tab is as wide as one level.
struct IndentStyle {
  std::optional<bool> uses_tabs;  // Unknown where nothing is indented.
  bool is_mixed = false;          // Some lines have tabs, and some spaces.
  std::size_t level = 4;
  std::set<std::size_t> steps;  // By how much the bodies of its blocks are indented.

  // Of the line's indentation.
  [[nodiscard]] std::size_t width(std::string_view line) const;
  [[nodiscard]] bool is_foreign(std::string_view line) const;
  [[nodiscard]] std::string spell(std::size_t columns) const;
};

enum class Zone { code, string, comment };

// Holds views of the document, and reads only a bounded part of it.
struct Surroundings {
  Surroundings(const Document& document, std::size_t cursor);

  const Language* file_language;
  const Language* language;  // At the cursor: that of a script in a page, or of a fenced block.
  Lexer lead_lexer;          // It has read up to the lead.
  IndentStyle style;
  Zone zone = Zone::code;  // Where the cursor is.
  bool in_string = false;  // Also in code that is interpolated into one.
  bool in_text = false;    // Between tags.

  std::string_view nearby;
  std::string_view before;  // The part of that before the cursor.
  std::string_view after;   // The part after it.
  std::string_view lead;    // Up to the cursor, from the start of a line of code a little above it.
  std::string_view typed;   // The cursor's line, up to the cursor.
  std::string_view rest;    // The cursor's line, from the cursor on.
  std::string rest_mask;
  bool ends_line = true;        // Nothing but closers and blanks follows on the line. The model has not seen them.
  std::string_view line_below;  // The nearest that is not blank; empty if there is none.

  // The statement above, passing over comments and docstrings. Worked out only if `typed` is blank.
  std::size_t above_width = 0;
  Wholeness above = Wholeness::unknown;
  // Of the header of the outermost function that holds the last code before the cursor, or ends with it.
  std::optional<std::size_t> function_width;

  // Closers that `ends_line` passes over do not count as the file's own in what follows.
  std::string owed;             // A closer for each bracket that is open at the cursor, the innermost first.
  std::size_t may_close = 0;    // How many of them come before the first that the file closes itself.
  bool zone_is_closed = false;  // The file closes the string or comment that the cursor is in.

  // Whether a line of this width at the cursor would be the first and only one of a body.
  [[nodiscard]] bool starts_empty_body(std::size_t width) const;
};

// The lead and then the model's text, masked as one. Positions count from the start of the lead.
struct Joined {
  Joined(const Surroundings& around, std::string_view written);

  std::size_t cursor;
  std::string text;
  std::string mask;
};
}  // namespace completion::trimming
