// The repository pack, the prompt's slowest layer, as plain data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace context_builder {
// One file's part of the pack.
struct Piece {
  std::filesystem::path file;     // absolute
  std::string path;               // as the prompt names it: from the root of its workspace folder
  std::string text;               // valid UTF-8, whole lines, each ending in LF
  bool whole = false;             // or else signatures
  std::uint64_t fingerprint = 0;  // of the saved file; formatting does not change it
  std::size_t tokens = 0;         // header included
  bool is_library = false;

  bool operator==(const Piece&) const = default;
};

// Any subset of a pack's pieces is a pack too, so a caller may drop some or use only the first few.
struct Pack {
  std::vector<Piece> pieces;  // the most useful first; the files of the focus last
  std::uint64_t branch = 0;   // tells apart what was checked out when the pack was made

  bool operator==(const Pack&) const = default;
};

// How a pack compares with the saved files of now.
struct Staleness {
  // Indices of the pieces that no further request may see, in rising order: their file is deleted or excluded, or
  // differs after a branch switch.
  std::vector<std::size_t> must_go;
  bool holds_excluded_text = false;  // One of those files is still there, and so has become excluded.
  // The share of the pack's tokens, 0 to 1, in pieces that are out of date. The working set makes up for a little.
  double stale_share = 0;
};
}  // namespace context_builder
