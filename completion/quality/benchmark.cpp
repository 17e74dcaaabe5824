#include "completion/quality/benchmark.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "completion/quality/likelihood.h"
#include "completion/quality/trial.h"
#include "completion/suggest/suggestion_writer.h"
#include "completion/text.h"
#include "completion/warm/pack_store.h"
#include "engine/tokenizer/tokenizer.h"
#include "support/error.h"

namespace completion::quality {
namespace {
constexpr std::size_t room_for_the_line = 256;
}  // namespace

void add_score(Scores& scores, engine::Engine& engine, const Format& format, const Spot& spot, const Chain& chain,
               const std::string& hidden) {
  const Tail tail = *chain.tail_at(spot, engine.tokenizer());
  const engine::Prompt prompt = chain.prompt(tail);
  const Tokens line = engine.tokenizer().encode(tail.healing + hidden);

  // A suggestion that is much longer than the line cannot be the line.
  const Options one_line{.max_tokens = line.size() + 4, .multiline = Multiline::never};
  const Answer answer = first_choice(engine, std::make_shared<SuggestionWriter>(engine, format, one_line, spot, prompt,
                                                                                tail.healing, Trigger::invoked));

  scores.prompt_tokens.push_back(static_cast<double>(prompt.tokens.size()));
  scores.exact_match.push_back(trim(answer.suggestion.text) == trim(hidden) ? 1 : 0);
  scores.log_likelihood.push_back(likelihood_of(engine, prompt, line).log_probability);
}

Benchmark::Benchmark(engine::Engine& engine, const std::filesystem::path& root, Options options, std::size_t holes,
                     std::uint64_t seed)
    : engine_(engine),
      options_(std::move(options)),
      workspace_(options_.workspace({root})),
      repository_(workspace_),
      holes_(context_builder::cut_holes(workspace_, holes, seed)) {
  if (holes_.empty()) {
    throw support::Error(fmt::format("no line in {} uses a definition from another file", root.string()),
                         "name a larger repository with --root");
  }
  options_.order = choose_order(engine, options_).value().order;
  for (const std::string& problem : repository_.scan().problems) spdlog::warn("{}", problem);
}

std::size_t Benchmark::largest_scored_size() const {
  return fit_prompt(engine_.info().context_tokens, room_for_the_line, engine_.info());
}

std::vector<context_builder::Hole> Benchmark::some_holes(std::size_t count) const {
  count = std::min(count, holes_.size());
  std::vector<context_builder::Hole> holes;
  holes.reserve(count);
  for (std::size_t index = 0; index < count; ++index) holes.push_back(holes_[index * holes_.size() / count]);
  return holes;
}

std::vector<Recall> Benchmark::recall(std::span<const std::size_t> sizes, std::size_t count, const Progress& progress) {
  const context_builder::Bm25Baseline baseline(workspace_);
  const std::vector<context_builder::Hole> holes = some_holes(count);
  std::vector<Recall> recalls;
  std::size_t done = 0;
  for (const std::size_t size : sizes) {
    const Builder builder(engine_, workspace_.folders, size, *options_.order);
    Recall& recall = recalls.emplace_back(Recall{.context_tokens = size});
    for (const context_builder::Hole& hole : holes) {
      progress(done++, sizes.size() * holes.size());
      const Trial trial(repository_, hole, builder);
      const Chain ours = trial.full(builder);
      const Chain retrieved = trial.retrieved(baseline);
      if (trial.shows_hidden_line(ours) || trial.shows_hidden_line(retrieved)) continue;
      ++recall.holes;
      recall.ours += trial.shows_needed_definition(ours) ? 1 : 0;
      recall.bm25 += trial.shows_needed_definition(retrieved) ? 1 : 0;
    }
  }
  return recalls;
}

std::vector<Scores> Benchmark::score(std::size_t context_tokens, std::size_t count, const Progress& progress) {
  const Order other_order = options_.order == Order::tail ? Order::psm : Order::tail;
  const Builder builder(engine_, workspace_.folders, context_tokens, *options_.order);
  const Builder reordered(engine_, workspace_.folders, context_tokens, other_order);
  std::vector<Scores> scores{{"full context"}, {"small frame"}, {"file alone"}};
  const bool has_orders = reordered.format().fills_middle() || options_.order == Order::chat;
  if (has_orders) scores.push_back({other_order == Order::psm ? "full, psm order" : "full, tail order"});

  const std::vector<context_builder::Hole> holes = some_holes(count);
  std::size_t done = 0;
  for (const context_builder::Hole& hole : holes) {
    progress(done++, holes.size());
    const Trial trial(repository_, hole, builder);
    std::vector<Chain> chains{trial.full(builder), trial.small_frame(), trial.file_alone()};
    if (has_orders) chains.push_back(trial.full(reordered));
    if (std::ranges::any_of(chains, [&](const Chain& chain) { return trial.shows_hidden_line(chain); })) continue;
    for (std::size_t kind = 0; kind < chains.size(); ++kind) {
      const Format& format = has_orders && kind + 1 == chains.size() ? reordered.format() : builder.format();
      add_score(scores[kind], engine_, format, trial.spot(), chains[kind], hole.hidden);
    }
  }
  return scores;
}
}  // namespace completion::quality
