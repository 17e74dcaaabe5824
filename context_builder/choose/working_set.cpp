// Gathers offers (definitions, similar functions, callers, recent edits, text newer than the pack's) and takes the
// best.
#include "context_builder/choose/working_set.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <unordered_set>

#include "context_builder/choose/clues.h"
#include "context_builder/choose/excerpt.h"
#include "context_builder/choose/live_files.h"
#include "context_builder/choose/lookalikes.h"
#include "context_builder/choose/selection.h"

namespace context_builder {
namespace {
constexpr std::size_t most_files = 48;
constexpr std::size_t most_definitions = 5000;
constexpr std::size_t most_callers = 3;
constexpr std::size_t most_namesakes = 8;
// Of the budget. Similar functions have the first call on it.
constexpr std::size_t lookalike_percent = 70;
constexpr std::uint32_t longest_stretch_lines = 24;

// On the scale of `Relevance`, where 1 is a name that the file uses.
constexpr float body_factor = 0.15F;
constexpr float own_file_factor = 0.3F;
constexpr float caller_score = 0.5F;
constexpr float edit_score = 6;
constexpr float newer_text_score = 3;
constexpr float lookalike_score = 100;

// The stretches of `source` whose lines `old_text` lacks.
std::vector<LineRange> new_stretches(const Source& source, std::string_view old_text) {
  const Change change = difference(old_text, *source.text);
  if (change.after.size() == 0 && change.before.size() == 0) return {};
  const Lines old_lines(old_text);
  std::unordered_set<std::uint64_t> known{fingerprint("")};
  for (auto line = old_lines.line_at(change.before.begin); line <= old_lines.line_at(change.before.end); ++line) {
    known.insert(fingerprint(old_lines[line]));
  }
  std::vector<LineRange> stretches;
  const std::uint32_t last = source.lines.line_at(change.after.end);
  for (std::uint32_t line = source.lines.line_at(change.before.begin); line <= last; ++line) {
    if (known.contains(fingerprint(source.lines[line]))) continue;
    if (stretches.empty() || line > stretches.back().last + 2 ||
        line >= stretches.back().first + longest_stretch_lines) {
      stretches.push_back({line, line});
    }
    stretches.back().last = line;
  }
  return stretches;
}

class Chooser {
 public:
  Chooser(const Graph& graph, LiveFiles& files, const Cursor& cursor, const Pack& pack)
      : graph_(graph),
        files_(files),
        in_hand_(*files.in_hand()),
        clues_(in_hand_, std::min(cursor.offset, cursor.text->size())),
        relevance_(
            graph, [&](FileId file) { return files.outlined(graph[file].file); }, {&files.in_hand(), 1},
            clues_.wanted()),
        shown_{in_hand_.lines.line_at(cursor.shown_from),
               in_hand_.lines.line_at(std::max(cursor.shown_to, cursor.shown_from + 1) - 1)} {
    for (const Piece& piece : pack.pieces) {
      if (!piece.is_library) packed_.emplace(piece.file.native(), Packed{&piece});
    }
    sources_ = sources_of_definitions();
  }

  void offer_definitions(std::size_t most) {
    struct Scored {
      float score;
      const SharedSource* source;
      const Definition* definition;
    };
    std::vector<Scored> scored;
    for (const SharedSource& source : sources_) {
      std::vector<float> scores = relevance_.scores(*source);
      clues_.sharpen(*source, relevance_.tie(graph_.find_file(source->file.native())), scores);
      const float factor = source == files_.in_hand() ? own_file_factor : 1;
      for (std::size_t index = 0; index < scores.size(); ++index) {
        scored.push_back({factor * scores[index], &source, &source->outline().definitions[index]});
      }
    }
    most = std::min(most, scored.size());
    std::ranges::nth_element(scored, scored.begin() + static_cast<std::ptrdiff_t>(most), std::greater{},
                             &Scored::score);
    for (const auto [score, source, definition] : std::span(scored).first(most)) {
      offers_.push_back({*source, lines_for(**source, *definition, false), score});
      const std::uint32_t body_lines = definition->whole.last - definition->signature.last;
      if (body_lines > 0 && body_lines <= 2 * longest_stretch_lines) {
        offers_.push_back({*source, lines_for(**source, *definition, true), score * body_factor});
      }
    }
  }

  void offer_lookalikes(std::size_t offset) {
    const Definition* function = function_being_written(in_hand_, in_hand_.lines.line_at(offset));
    if (function == nullptr) return;
    std::vector<SharedSource> sources = sources_;
    if (const auto name = graph_.find_name(function->name.word)) {
      for (const FileId file : graph_.declaring(*name) | std::views::take(most_namesakes)) {
        const SharedSource source = files_.outlined(graph_[file].file);
        if (source && std::ranges::count(sources, source) == 0) sources.push_back(source);
      }
    }
    for (const auto [source, definition, likeness] :
         find_lookalikes(in_hand_, *function, sources, longest_stretch_lines)) {
      lookalikes_.push_back(
          {*source, lines_for(**source, *definition, true), lookalike_score * std::pow(likeness, 3.0F)});
    }
  }

  void offer_callers() {
    for (const Word callee : clues_.callees()) {
      const auto name = graph_.find_name(callee);
      // A call of a name that many files declare is probably of another function.
      if (!name || graph_.declaring(*name).size() > 3) continue;
      std::vector<FileId> callers(graph_.mentioning(*name).begin(), graph_.mentioning(*name).end());
      std::ranges::stable_sort(callers, std::greater{}, [&](FileId file) { return relevance_.worth(file); });
      callers.resize(std::min(callers.size(), 2 * most_callers));
      std::size_t found = 0;
      for (const FileId file : callers) {
        const SharedSource source = files_.outlined(graph_[file].file);
        const auto line = source && source != files_.in_hand() ? first_call(*source, callee) : std::nullopt;
        if (line && ++found <= most_callers)
          offer_stretch(source, {*line, *line}, caller_score / static_cast<float>(found));
      }
    }
  }

  void offer_edits(const std::vector<EditedRange>& edits) {
    for (std::size_t age = 0; age < edits.size(); ++age) {
      const SharedSource source = files_.text_of(edits[age].file.native());
      if (!source) continue;
      LineRange range{source->lines.line_at(edits[age].range.begin), source->lines.line_at(edits[age].range.end)};
      range.first = std::max(range.first, range.last - std::min(range.last, longest_stretch_lines));
      offer_stretch(source, range, edit_score / static_cast<float>(1 + age));
    }
  }

  // What the user has not saved yet, and what was saved after the pack was made.
  void offer_newer_text(const Pack& pack) {
    for (const SharedSource& source : files_.open()) {
      const SharedSource saved = files_.saved(source->file);
      if (saved && saved->fingerprint == source->fingerprint) continue;
      // With nothing to compare with, only the latest part is likely to matter, and the edits cover that.
      const float score = saved ? newer_text_score : newer_text_score / 10;
      offer_stretches(source, new_stretches(*source, saved ? std::string_view(*saved->text) : ""), score);
    }
    for (const Piece& piece : pack.pieces) {
      const SharedSource source =
          !piece.is_library && files_.may_differ_from(piece) ? files_.text_of(piece.file.native()) : nullptr;
      if (!source || source->fingerprint == piece.fingerprint) continue;
      if (piece.whole) {
        offer_stretches(source, new_stretches(*source, piece.text), newer_text_score);
      } else if (const SharedSource outlined = files_.outlined(piece.file.native())) {
        const std::vector<Word> packed_words = distinct_words(piece.text);
        for (const Definition& definition : outlined->outline().definitions) {
          if (!std::ranges::binary_search(packed_words, definition.name.word)) continue;
          offers_.push_back({outlined, lines_for(*outlined, definition, false), newer_text_score / 3});
        }
      }
    }
  }

  std::vector<Excerpt> take(const Budget& budget) && {
    Selection selection(budget);
    const auto is_wanted = [this](const Offer& offer) { return is_needed(offer); };
    selection.take_best(std::move(lookalikes_), budget.tokens * lookalike_percent / 100, is_wanted);
    selection.take_best(std::move(offers_), budget.tokens, is_wanted);
    return std::move(selection).finish();
  }

 private:
  struct Packed {
    const Piece* piece;
    std::optional<std::string> comparable;
  };

  static std::optional<std::uint32_t> first_call(const Source& source, Word callee) {
    for (const Name& reference : source.outline().references) {
      if (reference.word != callee) continue;
      const Definition* function = source.enclosing(reference.line, Kind::function);
      if (function != nullptr && function->name.word != callee) return reference.line;
    }
    return std::nullopt;
  }

  std::vector<SharedSource> sources_of_definitions() {
    std::vector<SharedSource> sources;
    if (shown_.first > 0 || shown_.last + 1 < in_hand_.lines.count()) sources.push_back(files_.in_hand());
    const auto add = [&](const std::string& file) -> std::size_t {
      const SharedSource source = files_.outlined(file);
      if (!source || source == files_.in_hand() || is_packed_whole(*source)) return 0;
      if (std::ranges::find(sources, source) != sources.end()) return 0;
      sources.push_back(source);
      return source->outline().definitions.size();
    };
    for (const SharedSource& source : files_.open()) add(source->file.native());
    std::size_t definitions = 0;
    for (const FileId file : relevance_.best_files(most_files)) {
      if (definitions < most_definitions) definitions += add(graph_[file].file);
    }
    return sources;
  }

  // With a line on each side, under the signature of its function.
  void offer_stretch(const SharedSource& source, LineRange range, float score) {
    Offer offer{source, {source->lines.widened(range, 1)}, score};
    const Definition* function = source->has_outline() ? source->enclosing(range.first, Kind::function) : nullptr;
    if (function != nullptr) offer.ranges.push_back(function->signature);
    offers_.push_back(std::move(offer));
  }

  void offer_stretches(const SharedSource& source, const std::vector<LineRange>& stretches, float score) {
    for (std::size_t index = 0; index < stretches.size(); ++index) {
      offer_stretch(source, stretches[index], score / static_cast<float>(1 + index));
    }
  }

  [[nodiscard]] bool is_packed_whole(const Source& source) const {
    const auto found = packed_.find(source.file.native());
    return found != packed_.end() && found->second.piece->whole &&
           found->second.piece->fingerprint == source.fingerprint;
  }

  bool is_needed(const Offer& offer) {
    const LineRange matter = offer.ranges.front();
    if (offer.source == files_.in_hand() && matter.first <= shown_.last && shown_.first <= matter.last) return false;
    const auto found = packed_.find(offer.source->file.native());
    if (found == packed_.end()) return true;
    auto& [piece, comparable] = found->second;
    if (!comparable) comparable = without_layout(piece->text);
    return comparable->find(without_layout(offer.source->lines[matter])) == std::string::npos;
  }

  const Graph& graph_;
  LiveFiles& files_;
  const Source& in_hand_;
  Clues clues_;
  Relevance relevance_;
  LineRange shown_;
  std::vector<SharedSource> sources_;
  std::unordered_map<std::string_view, Packed> packed_;
  std::vector<Offer> offers_;
  std::vector<Offer> lookalikes_;
};
}  // namespace

std::vector<Snippet> choose_working_set(const Graph& graph, SavedFiles& saved, Buffers& buffers, const Place& place,
                                        const Cursor& cursor, const Budget& budget, const Pack& in_use) {
  LiveFiles files(saved, buffers, place, cursor.text);
  Chooser chooser(graph, files, cursor, in_use);
  // Several times what can fit, as the pack may hold most of them.
  chooser.offer_definitions(400 + budget.tokens / 2);
  chooser.offer_lookalikes(std::min(cursor.offset, cursor.text->size()));
  chooser.offer_callers();
  chooser.offer_edits(buffers.edits());
  chooser.offer_newer_text(in_use);
  std::vector<Snippet> snippets;
  for (Excerpt& excerpt : std::move(chooser).take(budget)) {
    snippets.push_back({excerpt.source->file, excerpt.source->path, std::move(excerpt.text), excerpt.tokens});
  }
  return snippets;
}
}  // namespace context_builder
