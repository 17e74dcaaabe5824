// Hides the end of a line that calls a library, for bench/library_lines.py, and compares prompts with and without
// libraries. It answers each line of JSON on stdin with another:
//   {"file", "line", "column", "tokens", "score"}  ->  {"on": result, "off": result}
// A result has the prompt's parts from other files, and with "score" what the model makes of the line.
// Usage: library_prompts MODEL ROOT
#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "completion/quality/benchmark.h"
#include "completion/quality/trial.h"
#include "completion/suggest/suggestion_writer.h"
#include "completion/warm/pack_store.h"
#include "context_builder/text/text.h"
#include "support/os/environment.h"

namespace {
using nlohmann::json;

context_builder::Hole hole_of(const json& request) {
  const std::filesystem::path file = request.at("file").get<std::string>();
  std::string text = context_builder::clean_text(context_builder::read_start(file, 1 << 21).value());
  const std::size_t offset = support::lines_down(text, 0, request.at("line")) + request.at("column").get<std::size_t>();
  std::string hidden = text.substr(offset, support::line_end(text, offset) - offset);
  text.erase(offset, hidden.size());
  return {.file = file,
          .text = std::make_shared<const std::string>(std::move(text)),
          .offset = offset,
          .hidden = std::move(hidden)};
}

json result_of(engine::Engine& engine, context_builder::Repository& repository, const json& request) {
  using namespace completion;
  const context_builder::Hole hole = hole_of(request);
  const Builder builder(engine, repository.options().folders, request.at("tokens"),
                        choose_order(engine, {}).value().order);
  const quality::Trial trial(repository, hole, builder);
  const Chain chain = trial.full(builder);
  json result{{"parts", json::array()}};
  for (const auto& piece : chain.pack.pieces()) result["parts"].push_back({{"file", piece.file}, {"text", piece.text}});
  for (const auto& snippet : chain.snippets)
    result["parts"].push_back({{"file", snippet.file}, {"text", snippet.text}});
  if (!request.at("score").get<bool>()) return result;

  quality::Scores scores;
  add_score(scores, engine, builder.format(), trial.spot(), chain, hole.hidden);
  const Tail tail = *chain.tail_at(trial.spot(), engine.tokenizer());
  const auto writer =
      std::make_shared<SuggestionWriter>(engine, builder.format(), Options{.max_tokens = 8}, trial.spot(),
                                         chain.prompt(tail), tail.healing, Trigger::automatic);
  result.update({{"exact", scores.exact_match.front()},
                 {"nats", scores.log_likelihood.front()},
                 {"shown", first_choice(engine, writer).suggestion.text}});
  return result;
}
}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    fmt::print(stderr, "usage: library_prompts MODEL ROOT\n");
    return 2;
  }
  spdlog::set_level(spdlog::level::off);  // It would write to stdout.
  const std::unique_ptr<engine::Engine> engine = engine::load_engine({.model = argv[1]});
  context_builder::Repository with({.folders = {argv[2]}, .libraries = support::Environment().all()});
  context_builder::Repository without({.folders = {argv[2]}});
  with.scan();
  without.scan();
  for (std::string line; std::getline(std::cin, line);) {
    const json request = json::parse(line);
    json reply{{"on", result_of(*engine, with, request)}};
    if (request.at("score").get<bool>()) reply["off"] = result_of(*engine, without, request);
    std::cout << reply.dump() << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  fmt::print(stderr, "library_prompts: {}\n", error.what());
  return 1;
}
