// Fills a budget with the chunks that BM25 ranks highest.
#include "context_builder/quality/baseline.h"

#include "context_builder/quality/corpus.h"
#include "context_builder/retrieval/bm25.h"
#include "context_builder/retrieval/chunks.h"

namespace context_builder {
namespace {
constexpr std::size_t chunk_bytes = 400;
constexpr std::uint32_t query_margin_lines = 10;
constexpr int most_misses = 32;
}  // namespace

struct Bm25Baseline::Chunks {
  std::vector<std::pair<SharedSource, LineRange>> places;
  Bm25 index;
};

Bm25Baseline::Bm25Baseline(const WorkspaceOptions& workspace) : chunks_(std::make_unique<Chunks>()) {
  for (const SharedSource& source : read_corpus(workspace)) {
    if (languages::is_prose_or_data(source->file)) continue;
    for (const LineRange chunk : chunks_of(*source, chunk_bytes)) {
      chunks_->places.emplace_back(source, chunk);
      chunks_->index.add(source->lines[chunk]);
    }
  }
}

Bm25Baseline::~Bm25Baseline() = default;

std::vector<Snippet> Bm25Baseline::retrieve(const Cursor& cursor, const Budget& budget) const {
  const Lines lines(*cursor.text);
  const std::uint32_t line = lines.line_at(cursor.offset);
  const std::filesystem::path own_file = std::filesystem::weakly_canonical(cursor.file);
  std::vector<Snippet> snippets;
  std::size_t left = budget.tokens;
  int misses = 0;
  for (const Bm25::Hit& hit : chunks_->index.search(lines[lines.widened({line, line}, query_margin_lines)])) {
    const auto& [source, chunk] = chunks_->places[hit.document];
    if (source->file.native() == own_file.native()) continue;
    std::string text(source->lines[chunk]);
    if (!text.ends_with('\n')) text += '\n';
    const std::size_t tokens = budget.header_cost(source->path) + budget.count(text);
    if (tokens <= left) {
      left -= tokens;
      snippets.push_back({source->file, source->path, std::move(text), tokens});
    } else if (++misses == most_misses) {
      break;
    }
  }
  return snippets;
}
}  // namespace context_builder
