// docs/figures.md has the measurements behind these rules.
#include "completion/suggest/confidence.h"

#include <algorithm>
#include <cmath>

#include "completion/suggest/trimming/early_end.h"
#include "completion/text.h"

namespace completion {
namespace {
// At a threshold of one half. The allowance follows the odds against the threshold.
constexpr double most_spoiled_bytes = 0.4;

double bytes_at_stake(std::string_view written, std::string_view token) {
  const std::string_view words = trimming::whole_words(written, token);
  return static_cast<double>(trim(words.substr(line_start(words, words.size()))).size());
}
}  // namespace

double Confidence::least_for(std::string_view written, std::string_view token) const {
  if (!may_cut()) return 0;
  const double room = std::max(0.0, most_spoiled_bytes * (1 - threshold_) / threshold_ - spoiled_bytes_);
  const double at_stake = probability_ * bytes_at_stake(written, token);
  return std::max(threshold_ / probability_, at_stake > room ? 1 - room / at_stake : 0);
}

void Confidence::add(std::string_view written, std::string_view token, double probability) {
  spoiled_bytes_ += probability_ * (1 - probability) * bytes_at_stake(written, token);
  probability_ *= probability;
}

std::size_t sure_start_of(const engine::Tokenizer& tokenizer, engine::TokenId token, double probability,
                          std::span<const float> logits, double least) {
  if (logits.empty()) return 0;
  for (std::string_view start = tokenizer.bytes(token); !is_blank(start); start.remove_suffix(1)) {
    double sum = 0;
    for (const engine::TokenId other : tokenizer.tokens_agreeing_with(start)) {
      const std::string_view bytes = tokenizer.bytes(other);
      if (bytes.size() < start.size() || trimming::whole_words(start, bytes.substr(start.size())) != start) continue;
      sum += probability * std::exp(logits[other] - logits[token]);
    }
    if (sum >= least) return start.size();
  }
  return 0;
}
}  // namespace completion
