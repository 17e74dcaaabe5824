// The limits that keep indexing quick and small. docs/reference/limits.md states those that a user can meet.
#pragma once

#include <cstddef>

namespace context_builder::limits {
constexpr std::size_t kib = 1024;
constexpr std::size_t mib = 1024 * kib;

constexpr std::size_t file_bytes = 2 * mib;
constexpr std::size_t indexed_bytes = 1024 * mib;
// A scan parses this much, the most relevant files first. The rest is parsed when a query needs it.
constexpr std::size_t parsed_ahead_bytes = 12 * mib;
// Of saved text kept in memory, with its outlines.
constexpr std::size_t cached_bytes = 64 * mib;
// A request parses no longer text than this, be it an unsaved buffer or a file that no scan parsed: it skims it.
constexpr std::size_t parsed_in_request_bytes = 8 * kib;
constexpr std::size_t skimmed_in_request_bytes = 128 * kib;
constexpr std::size_t focus_files = 64;
}  // namespace context_builder::limits
