// Cuts holes in a repository where a line uses a definition from another file, to measure whether context helps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "context_builder/cursor.h"
#include "context_builder/repository.h"

namespace context_builder {
// A line that defines or declares the needed name, without its indentation.
struct NeededLine {
  std::string path;  // as the prompt names it
  std::string line;
};

struct Hole {
  std::filesystem::path file;
  std::size_t line = 0;            // from 1
  SharedText text;                 // the file with that line emptied but for its indentation
  std::size_t offset = 0;          // the cursor in `text`: after the indentation, so before the name is typed
  std::string hidden;              // what was cut, without the line end; it occurs nowhere else in the repository
  std::string name;                // the function or type that the hidden line uses
  std::vector<NeededLine> needed;  // any one will do: a C function has a declaration and a definition

  // Whether this text of the file `path` shows the needed definition.
  [[nodiscard]] bool is_answered_by(std::string_view path, std::string_view shown) const;
};

// Up to `count` holes, drawn evenly from the calls of a function and the mentions of a type which one other file (or
// one header and its source) defines. No ranking has a say. The same tree and seed give the same holes.
[[nodiscard]] std::vector<Hole> cut_holes(const WorkspaceOptions& workspace, std::size_t count, std::uint64_t seed);

// While it lives, the repository takes the file with the hole for the saved one, so the hidden line cannot leak.
class HiddenLine {
 public:
  HiddenLine(Repository& repository, const Hole& hole) : repository_(repository), file_(hole.file) {
    repository_.pretend_saved(file_, *hole.text);
  }
  HiddenLine(const HiddenLine&) = delete;
  HiddenLine& operator=(const HiddenLine&) = delete;
  ~HiddenLine() { repository_.pretend_saved(file_, std::nullopt); }

 private:
  Repository& repository_;
  std::filesystem::path file_;
};
}  // namespace context_builder
