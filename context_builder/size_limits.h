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

// Of libraries' source: one module of several files, what one piece of work may read, and that whose surface is kept.
constexpr std::size_t library_module_bytes = 4 * mib;
constexpr std::size_t library_bytes_at_once = 12 * mib;
constexpr std::size_t cached_library_bytes = 40 * mib;
// Of the project's source that is searched for uses of libraries: in all, in one file, and while a key waits.
constexpr std::size_t surveyed_bytes = 2 * mib;
constexpr std::size_t searched_bytes_of_file = 256 * kib;
constexpr std::size_t library_bytes_in_request = 4 * kib;
}  // namespace context_builder::limits
