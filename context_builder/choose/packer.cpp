// Signatures of the likeliest definitions first, then whole files, then whatever fills the rest.
#include "context_builder/choose/packer.h"

#include <algorithm>

#include "context_builder/choose/excerpt.h"
#include "context_builder/choose/relevance.h"
#include "context_builder/choose/selection.h"
#include "context_builder/index/in_parallel.h"
#include "context_builder/retrieval/chunks.h"
#include "context_builder/size_limits.h"

namespace context_builder {
namespace {
// Signatures have first call on this much, or on half of a larger budget: a file costs as much as fifty of them.
constexpr std::size_t signature_tokens = 8192;
// The prompt shows the file in hand anyway.
constexpr float focus_factor = 0.1F;

struct RankedFile {
  SharedSource source;
  float worth = 0;
};

struct Ranking {
  std::vector<SharedSource> seeds;
  Relevance relevance;
  std::vector<RankedFile> files;  // the best first, parsed
};

Ranking rank(const Graph& graph, SavedFiles& saved, const Focus& focus, std::size_t bytes,
             const std::stop_token& stop) {
  std::vector<SharedSource> seeds;
  for (const std::filesystem::path& file : focus.files) {
    if (SharedSource source = saved.current(file)) seeds.push_back(std::move(source));
  }
  const SourceOf source_of = [&](FileId file) { return saved.current(graph[file].file); };
  Relevance relevance(graph, source_of, seeds);

  std::vector<FileId> best = relevance.best_files(graph.file_count());
  std::size_t count = 0;
  for (std::size_t total = 0; count < best.size() && total < bytes; ++count) total += graph[best[count]].bytes;
  std::vector<RankedFile> files(count);
  in_parallel(0, count, stop, [&](std::size_t place) {
    files[place] = {source_of(best[place]), relevance.worth(best[place])};
    if (files[place].source) static_cast<void>(files[place].source->outline());
  });
  std::erase_if(files, [](const RankedFile& file) { return !file.source; });
  return {std::move(seeds), std::move(relevance), std::move(files)};
}

std::vector<Offer> chunk_offers(const std::vector<RankedFile>& files) {
  constexpr std::size_t most_files = 16;
  constexpr std::size_t chunk_bytes = 400;
  std::vector<Offer> offers;
  for (const auto& [source, worth] : std::span(files).first(std::min(files.size(), most_files))) {
    // Worth falls along a file, so that what is shown of it is its start, without gaps.
    for (const LineRange chunk : chunks_of(*source, chunk_bytes)) {
      const Definition* first = source->enclosing(chunk.first, Kind::function);
      const Definition* last = source->enclosing(chunk.last, Kind::function);
      if ((first && first->whole.first < chunk.first) || (last && last->whole.last > chunk.last)) break;
      const auto bytes = static_cast<float>(source->lines[chunk].size());
      offers.push_back({source, {chunk}, worth * bytes / static_cast<float>(100 * chunk_bytes * (chunk.first + 1))});
    }
  }
  return offers;
}

// Whether the file still has each line of the piece, in order. `comparable` says what in a line counts.
bool has_lines(const Source& source, const Piece& piece, std::string (*comparable)(std::string_view)) {
  const std::string text = comparable(*source.text);
  const Lines shown(piece.text);
  std::size_t from = 0;
  for (std::uint32_t line = 0; line < shown.count() && from != std::string::npos; ++line) {
    from = text.find(comparable(without_ellipsis(shown[line])), from);
  }
  return from != std::string::npos;
}

bool is_current(const Piece& piece, const Source& source) {
  return piece.fingerprint == source.fingerprint || (!piece.whole && has_lines(source, piece, without_layout));
}

bool is_verbatim(const Piece& piece, const Source& source) {
  if (piece.whole) return trim(piece.text) == trim(*source.text);
  return has_lines(source, piece, [](std::string_view text) { return std::string(text); });
}
}  // namespace

void parse_ahead(const Graph& graph, SavedFiles& saved, const Focus& focus, std::size_t bytes,
                 const std::stop_token& stop) {
  rank(graph, saved, focus, bytes, stop);
}

std::vector<Piece> choose_pieces(const Graph& graph, SavedFiles& saved, const Focus& focus, const Budget& budget) {
  if (budget.tokens == 0) return {};
  // Signatures are about a twentieth of their files, so this leaves several times the budget to choose from.
  const std::size_t bytes = std::clamp(256 * budget.tokens, 2 * limits::mib, limits::parsed_ahead_bytes);
  Ranking ranking = rank(graph, saved, focus, bytes, {});
  // How far from the end of the pack a file of the focus belongs.
  const auto focus_age = [&](const Source& source) {
    return std::ranges::find(ranking.seeds, source.file, &Source::file) - ranking.seeds.begin();
  };
  const auto is_in_focus = [&](const Source& source) { return focus_age(source) < std::ssize(ranking.seeds); };

  std::vector<Offer> signatures;
  for (const auto& [source, worth] : ranking.files) {
    const std::vector<float> scores = ranking.relevance.scores(*source);
    const float factor = focus_age(*source) == 0 && is_in_focus(*source) ? focus_factor : 1;
    for (std::size_t index = 0; index < scores.size(); ++index) {
      signatures.push_back(
          {source, lines_for(*source, source->outline().definitions[index], false), factor * scores[index]});
    }
  }
  Selection selection(budget);
  selection.take_best(signatures, std::max(signature_tokens, budget.tokens / 2));

  std::vector<RankedFile>& files = ranking.files;
  std::erase_if(files, [&](const RankedFile& file) { return is_in_focus(*file.source); });
  std::ranges::stable_sort(files, std::greater{}, [](const RankedFile& file) {
    return file.worth / static_cast<float>(file.source->text->size() + 4 * limits::kib);
  });
  std::vector<RankedFile> too_long;
  constexpr std::size_t most_misses = 32;
  for (auto file = files.begin(); file != files.end() && too_long.size() < most_misses; ++file) {
    if (!selection.take_whole(file->source, file->worth)) too_long.push_back(*file);
  }
  selection.take_best(std::move(signatures), budget.tokens);
  selection.take_best(chunk_offers(too_long), budget.tokens);

  std::vector<Excerpt> excerpts = std::move(selection).finish();
  std::ranges::stable_sort(excerpts, std::greater{},
                           [&](const Excerpt& excerpt) { return focus_age(*excerpt.source); });
  std::vector<Piece> pieces;
  pieces.reserve(excerpts.size());
  for (Excerpt& excerpt : excerpts) {
    const Source& source = *excerpt.source;
    pieces.push_back(
        {source.file, source.path, std::move(excerpt.text), excerpt.whole, source.fingerprint, excerpt.tokens});
  }
  return pieces;
}

Staleness review_pack(const Pack& pack, SavedFiles& saved, std::uint64_t branch,
                      const std::function<LibraryState(const Piece&)>& state_of_library) {
  Staleness staleness;
  std::size_t tokens = 0;
  std::size_t stale_tokens = 0;
  for (std::size_t index = 0; index < pack.pieces.size(); ++index) {
    const Piece& piece = pack.pieces[index];
    tokens += piece.tokens;
    if (piece.is_library) {
      const LibraryState state = state_of_library(piece);
      if (state != LibraryState::current) staleness.must_go.push_back(index);
      staleness.holds_excluded_text |= state == LibraryState::withheld;
      stale_tokens += state != LibraryState::current ? piece.tokens : 0;
      continue;
    }
    const SharedSource source = saved.current(piece.file);
    const bool must_go = !source || (branch != pack.branch && !is_verbatim(piece, *source));
    if (must_go) staleness.must_go.push_back(index);
    std::error_code unreadable;
    staleness.holds_excluded_text |= !source && std::filesystem::exists(piece.file, unreadable);
    stale_tokens += must_go || !is_current(piece, *source) ? piece.tokens : 0;
  }
  if (tokens > 0) staleness.stale_share = static_cast<double>(stale_tokens) / static_cast<double>(tokens);
  return staleness;
}
}  // namespace context_builder
