// Text as the rest of this folder sees it: clean, and comparable whatever its formatting.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/text/ascii.h"
#include "support/text/edits.h"
#include "support/text/lines.h"

namespace context_builder {
using support::Change;
using support::difference;
using support::indentation;
using support::is_blank;
using support::LineRange;
using support::Lines;
using support::trim;

// Up to `bytes` from the start of a regular file. Nothing if it cannot be read.
[[nodiscard]] std::optional<std::string> read_start(const std::filesystem::path& file, std::size_t bytes);

// Drops a BOM, turns CRLF and CR into LF, and puts U+FFFD for each byte that is not UTF-8.
[[nodiscard]] std::string clean_text(std::string bytes);

// Drops what formatters add, remove and swap: blanks, quotes, commas, semicolons and braces.
[[nodiscard]] std::string without_layout(std::string_view text);
// A hash that ignores the same, and the parentheses that a formatter puts around a wrapped line.
[[nodiscard]] std::uint64_t fingerprint(std::string_view text);

}  // namespace context_builder
