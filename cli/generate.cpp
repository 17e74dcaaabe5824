// `foretype generate`: raw text in, raw text out, with no prompt building in between.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "cli/commands.h"
#include "cli/input_file.h"
#include "cli/json_output.h"
#include "cli/project.h"
#include "cli/terminal.h"
#include "engine/engine.h"
#include "engine/tokenizer/tokenizer.h"
#include "lsp/protocol/stats_json.h"

namespace cli {
namespace {
using engine::TokenId;
using Likeliest = std::vector<std::pair<TokenId, double>>;

// The ten best tokens with their log-softmax, before temperature, top-p and top-k.
Likeliest likeliest(std::span<const float> logits) {
  std::vector<TokenId> tokens(logits.size());
  std::iota(tokens.begin(), tokens.end(), 0);
  const auto best_end = tokens.begin() + std::min<std::ptrdiff_t>(10, std::ssize(tokens));
  std::ranges::partial_sort(tokens, best_end, {}, [&](TokenId token) { return std::pair(-logits[token], token); });
  const double peak = logits[tokens.front()];
  double sum = 0;
  for (const float logit : logits) sum += std::exp(logit - peak);
  Likeliest best;
  for (const TokenId token : std::span(tokens.begin(), best_end))
    best.emplace_back(token, logits[token] - peak - std::log(sum));
  return best;
}

class Generate : public Command {
 public:
  std::vector<Parameter> parameters() override {
    return {
        {"--prompt-file", "FILE", "The prompt, byte for byte; - is standard input", take_text(prompt_file_), true},
        {"--max-tokens", "N", "Write at most this many tokens (default: 128)", take_count(max_tokens_)},
        {"--temperature", "T", "0, the default, is greedy", take_number(temperature_, 0, 100)},
        {"--top-p", "P", "Sample from the likeliest tokens that add up to this share", take_number(top_p_, 0, 1)},
        {"--top-k", "K", "Sample from this many tokens; 0 is all", take_count(top_k_)},
        {"--seed", "N", "The same seed gives the same text (default: 0)", take_count(seed_)},
        {"--special", "", "Read spellings such as <|im_start|> as control tokens, not text", take_switch(special_)},
        {"--json", "", "Print JSON, with token ids, log-probabilities and timings", take_switch(json_)},
    };
  }

  ExitCode run(const CommonFlags& flags) override {
    const settings::Settings settings = settings_for(flags, repository_root(flags));
    const std::string text = read_input_file(prompt_file_ == "-" ? "/dev/stdin" : prompt_file_);
    const auto engine = model_for(Purpose::completion, flags, settings);
    const engine::Tokenizer& tokenizer = engine->tokenizer();
    const std::vector<TokenId> prompt = encode_prompt(tokenizer, text);

    std::vector<TokenId> tokens;
    std::vector<Likeliest> top_logprobs;
    engine::Job job = job_for(prompt, tokenizer);
    if (json_) job.on_logits = [&](std::span<const float> logits) { top_logprobs.push_back(likeliest(logits)); };
    job.on_token = [&](TokenId token, float) {
      if (json_) {
        tokens.push_back(token);
      } else {
        print_exactly(tokenizer.bytes(token));
      }
      return true;
    };
    const engine::Outcome outcome = engine::run(*engine, std::move(job));
    if (outcome.finish == engine::Finish::failed) throw std::runtime_error(outcome.error);

    if (json_) {
      print_json({{"text", tokenizer.decode(tokens)},
                  {"prompt_tokens", prompt},
                  {"tokens", tokens},
                  {"top_logprobs", top_logprobs},
                  {"device", engine->info().back_end},
                  {"stats", lsp::stats_json(outcome.stats)}});
    } else {
      end_exact_output();
    }
    return ExitCode::done;
  }

 private:
  std::vector<TokenId> encode_prompt(const engine::Tokenizer& tokenizer, const std::string& text) const {
    std::vector<TokenId> prompt = special_ ? tokenizer.encode_with_special(text) : tokenizer.encode(text);
    const std::optional<TokenId> begin = tokenizer.begin_token();
    if (begin && (prompt.empty() || prompt.front() != begin)) prompt.insert(prompt.begin(), *begin);
    return prompt;
  }

  engine::Job job_for(const std::vector<TokenId>& prompt, const engine::Tokenizer& tokenizer) const {
    engine::Job job{.prompt = {.tokens = prompt},
                    .max_tokens = max_tokens_,
                    .sampling = {.temperature = temperature_, .top_p = top_p_, .seed = seed_}};
    if (top_k_ > 0) job.sampling.top_k = top_k_;
    job.stop_tokens.assign(tokenizer.end_tokens().begin(), tokenizer.end_tokens().end());
    return job;
  }

  std::string prompt_file_;
  std::size_t max_tokens_ = 128;
  float temperature_ = 0;
  float top_p_ = 1;
  std::size_t top_k_ = 0;
  std::size_t seed_ = 0;
  bool special_ = false;
  bool json_ = false;
};
}  // namespace

NamedCommand generate_command() { return {"generate", "Continue a raw prompt", std::make_unique<Generate>()}; }
}  // namespace cli
