#include "cli/bench_quality.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <string>

#include "cli/json_output.h"
#include "cli/project.h"
#include "completion/quality/benchmark.h"
#include "completion/quality/estimate.h"
#include "completion/warm/pack_store.h"
#include "settings/options.h"

namespace cli {
namespace {
namespace quality = completion::quality;

constexpr std::array<std::size_t, 4> recall_sizes{2048, 8192, 32768, 131072};

std::string percent(const quality::Estimate& share) {
  return fmt::format("{:.1f}% ({:.1f} to {:.1f})", 100 * share.value, 100 * share.low, 100 * share.high);
}

std::string signed_figure(const quality::Estimate& mean, double scale = 1) {
  return fmt::format("{:+.2f} ({:+.2f} to {:+.2f})", scale * mean.value, scale * mean.low, scale * mean.high);
}

void print_recall(const std::vector<quality::Recall>& recalls) {
  constexpr std::string_view row = "{:>8}  {:>5}  {:<24}  {}\n";
  fmt::print("The needed definition is in the prompt (95% intervals)\n");
  fmt::print(row, "tokens", "holes", "foretype", "BM25");
  for (const quality::Recall& recall : recalls) {
    if (recall.holes == 0) continue;
    fmt::print(row, recall.context_tokens, recall.holes, percent(quality::share_of(recall.ours, recall.holes)),
               percent(quality::share_of(recall.bm25, recall.holes)));
  }
}

void print_scores(std::size_t size, const std::vector<quality::Scores>& kinds) {
  constexpr std::string_view row = "{:<16}  {:>6}  {:<21}  {:<26}  {:>8}  {}\n";
  const quality::Scores& full = kinds.front();
  const std::size_t holes = full.exact_match.size();
  fmt::print("\nThe hidden line with at most {} tokens of context, {} holes (95% intervals)\n", size, holes);
  if (holes == 0) return;
  fmt::print(row, "prompt", "tokens", "exact match", "full context gains, points", "log-lik.",
             "full context gains, nats");
  for (const quality::Scores& kind : kinds) {
    const bool compared = &kind != &full;
    fmt::print(row, kind.prompt, fmt::format("{:.0f}", quality::mean_of(kind.prompt_tokens).value),
               percent(quality::share_of(std::ranges::count(kind.exact_match, 1.0), holes)),
               compared ? signed_figure(quality::paired_difference(full.exact_match, kind.exact_match), 100) : "",
               fmt::format("{:.2f}", quality::mean_of(kind.log_likelihood).value),
               compared ? signed_figure(quality::paired_difference(full.log_likelihood, kind.log_likelihood)) : "");
  }
}

void add_recall(nlohmann::json& rows, const std::vector<quality::Recall>& recalls) {
  for (const quality::Recall& recall : recalls) {
    rows.push_back({{"context_tokens", recall.context_tokens},
                    {"holes", recall.holes},
                    {"foretype", recall.ours},
                    {"bm25", recall.bm25}});
  }
}

void add_scores(nlohmann::json& rows, std::size_t size, const std::vector<quality::Scores>& kinds) {
  for (const quality::Scores& kind : kinds) {
    rows.push_back({{"context_tokens", size},
                    {"prompt", kind.prompt},
                    {"prompt_tokens", kind.prompt_tokens},
                    {"exact_match", kind.exact_match},
                    {"log_likelihood", kind.log_likelihood}});
  }
}
}  // namespace

std::vector<Parameter> QualityBench::parameters() {
  const Take add_size = [this](const std::string& word) {
    std::size_t size = 0;
    take_count(size, 256)(word);
    scored_sizes_.push_back(size);
  };
  return {
      {"--recall-holes", "N", "With --quality: holes at which to look for the needed definition (default: 100)",
       take_count(recall_holes_)},
      {"--scored-holes", "N", "With --quality: holes that the model fills (default: 30)", take_count(scored_holes_)},
      {"--scored-tokens", "N", "With --quality: a context size to score; may be repeated (default: context.tokens)",
       add_size}};
}

void QualityBench::run(const CommonFlags& flags, std::size_t seed, bool as_json) const {
  if (recall_holes_ == 0 && scored_holes_ == 0) {
    throw UsageError("there is nothing to measure", "give --recall-holes or --scored-holes a number above 0");
  }
  const std::filesystem::path root = repository_root(flags);
  const settings::Settings settings = settings_for(flags, root);
  const completion::Options options = settings::completion_options(settings);
  const auto engine = load_model(Purpose::completion, flags, settings);
  quality::Benchmark benchmark(*engine, root, options, std::max(recall_holes_, scored_holes_), seed);

  ProgressMeter meter(ProgressMeter::Unit::holes);
  const auto progress = [&](const std::string& label) {
    return [&meter, label](std::size_t done, std::size_t total) { meter.show(label, done, total); };
  };
  nlohmann::json report{
      {"model", engine->info().name}, {"recall", nlohmann::json::array()}, {"scores", nlohmann::json::array()}};
  if (recall_holes_ > 0) {
    const auto recalls = benchmark.recall(recall_sizes, recall_holes_, progress("building prompts"));
    meter.end_line();
    as_json ? add_recall(report["recall"], recalls) : print_recall(recalls);
  }
  if (scored_holes_ > 0) {
    for (std::size_t size :
         scored_sizes_.empty() ? std::vector{completion::choose_budget(*engine, options)} : scored_sizes_) {
      if (size > benchmark.largest_scored_size()) {
        spdlog::warn("{} tokens are beyond this model; scoring {} instead", size, benchmark.largest_scored_size());
        size = benchmark.largest_scored_size();
      }
      const auto kinds = benchmark.score(size, scored_holes_, progress(fmt::format("scoring at {} tokens", size)));
      meter.end_line();
      as_json ? add_scores(report["scores"], size, kinds) : print_scores(size, kinds);
    }
  }
  if (as_json) print_json(report);
}
}  // namespace cli
