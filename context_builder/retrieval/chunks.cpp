// Finds the syntax boundaries at which a file may be cut.
#include "context_builder/retrieval/chunks.h"

namespace context_builder {
std::vector<LineRange> chunks_of(const Source& source, std::size_t bytes) {
  const Lines& lines = source.lines;
  std::vector<bool> may_end(lines.count());
  for (std::uint32_t line = 0; line < lines.count(); ++line) may_end[line] = is_blank(lines[line]);
  for (const Definition& definition : source.outline().definitions) {
    if (definition.kind != Kind::type) {
      std::fill(may_end.begin() + definition.whole.first, may_end.begin() + definition.whole.last, false);
    }
    may_end[definition.whole.last] = true;
  }

  std::vector<LineRange> chunks;
  for (LineRange chunk; chunk.last < lines.count(); ++chunk.last) {
    if (chunk.last + 1 == lines.count() || lines[chunk].size() >= (may_end[chunk.last] ? bytes : 4 * bytes)) {
      chunks.push_back(chunk);
      chunk.first = chunk.last + 1;
    }
  }
  return chunks;
}
}  // namespace context_builder
