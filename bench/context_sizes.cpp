// Scores function bodies of a repository under prompts of several sizes, and prints a line for each body and prompt.
// The bodies come from different files, which count as open. They are all hidden at once, so that one pack serves them.
// A size that ends in "+near" puts that pack under the frame and working set of a 2k prompt.
// PLANTED more bodies have their answer put at the start of the pack, which shows whether the model reads that far
// back.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <iostream>
#include <span>

#include "bench/arguments.h"
#include "completion/prompt/builder.h"
#include "completion/quality/bodies.h"
#include "completion/quality/likelihood.h"
#include "completion/text.h"
#include "completion/warm/pack_store.h"
#include "context_builder/repository.h"
#include "engine/tokenizer/tokenizer.h"

namespace {
using completion::Builder;
using completion::PackPart;
using completion::quality::Body;

std::vector<Body> bodies_of_different_files(const context_builder::WorkspaceOptions& workspace, std::size_t count) {
  std::vector<Body> bodies;
  for (Body& body : completion::quality::choose_bodies(workspace, SIZE_MAX, 0)) {
    if (bodies.size() < count && std::ranges::count(bodies, body.file, &Body::file) == 0) bodies.push_back(body);
  }
  return bodies;
}

PackPart with_answers(const Builder& builder, context_builder::Pack pack, std::span<const Body> planted) {
  constexpr std::size_t header_lines = 4;
  for (const Body& body : planted) {
    const std::size_t start = completion::lines_up(body.before, body.before.size(), header_lines);
    pack.pieces.insert(pack.pieces.begin(), {.path = body.name, .text = body.before.substr(start) + body.text + "\n"});
  }
  return PackPart::whole(builder.lay_out(std::move(pack)));
}

void score_sizes(engine::Engine& engine, const std::filesystem::path& root, std::size_t count,
                 std::size_t planted_count, std::span<char*> sizes) {
  const context_builder::WorkspaceOptions workspace{.folders = {root}};
  const std::vector<Body> bodies = bodies_of_different_files(workspace, count + planted_count);
  const auto planted = std::span(bodies).subspan(std::min(count, bodies.size()));
  context_builder::Repository repository(workspace);
  repository.scan();
  context_builder::Focus focus;
  for (const Body& body : bodies) {
    repository.pretend_saved(body.file, body.before + body.after);
    focus.files.push_back(body.file);
  }

  const completion::Order order = completion::choose_order(engine, {}).value().order;
  const engine::Tokenizer& tokenizer = engine.tokenizer();
  const Builder near(engine, workspace.folders, completion::smallest_default_budget, order);
  const PackPart no_pack{near.lay_out({}), 0};
  fmt::print("size\tfile\tplanted\tprompt_tokens\tbody_tokens\tlog_probability\tfirst_choices\n");
  for (const std::string_view word : sizes) {
    const std::size_t size = bench::number_argument("SIZE", word.substr(0, word.find("+near")));
    const Builder builder(engine, workspace.folders, completion::fit_prompt(size, 256, engine.info()), order);
    const PackPart pack = with_answers(builder, builder.pack(repository, focus)->pack(), planted);
    for (const Body& body : bodies) {
      const auto text = std::make_shared<const std::string>(body.before + body.after);
      const completion::Spot spot{{body.file, "", text}, body.name, body.before.size()};
      completion::Chain chain = word.ends_with("+near")
                                    ? near.wide(spot, no_pack, 0, snippets_from(repository, no_pack))
                                    : builder.wide(spot, pack, pack.tokens().size(), snippets_from(repository, pack));
      chain.pack = pack;
      const completion::Tail tail = chain.tail_at(spot, tokenizer).value();
      // The first token begins with bytes that were typed already, so it is not scored.
      completion::Tokens tokens = tokenizer.encode(tail.healing + body.text);
      engine::Prompt prompt = chain.prompt(tail);
      prompt.tokens.push_back(tokens.front());
      tokens.erase(tokens.begin());
      const auto [log_probability, first_choices] = completion::quality::likelihood_of(engine, prompt, tokens);
      fmt::print("{}\t{}\t{:d}\t{}\t{}\t{:.3f}\t{}\n", word, body.name, &body >= planted.data(), prompt.tokens.size(),
                 tokens.size(), log_probability, first_choices);
      std::fflush(stdout);
    }
  }
}
}  // namespace

int main(int argc, char** argv) {
  const std::span<char*> words(argv, argc);
  if (words.size() < 7) {
    std::cerr << "usage: context_sizes MODEL REPOSITORY FUNCTIONS PLANTED THREADS SIZE[+near]...\n";
    return 2;
  }
  try {
    score_sizes(*engine::load_engine({.model = words[1], .threads = bench::number_argument("THREADS", words[5])}),
                std::filesystem::canonical(words[2]), bench::number_argument("FUNCTIONS", words[3]),
                bench::number_argument("PLANTED", words[4]), words.subspan(6));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
