// score(d) = Σ_t idf(t) × f(t,d) (k1 + 1) / (f(t,d) + k1 (1 − b + b |d| / mean |d|)), over the query's distinct terms
#include "context_builder/retrieval/bm25.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace context_builder {
namespace {
constexpr double b = 0.75;

std::map<Word, std::uint32_t> term_counts(std::string_view text) {
  std::map<Word, std::uint32_t> counts;
  std::vector<Word> parts;
  for_each_word(text, [&](std::string_view word) {
    parts.clear();
    append_parts(word, parts);
    if (parts.size() != 1) parts.push_back(word_of(word));
    for (const Word part : parts) ++counts[part];
  });
  return counts;
}
}  // namespace

double bm25_rarity(double documents, double holders) {
  return std::log(1 + (documents - holders + 0.5) / (holders + 0.5));
}

double bm25_saturation(double count, double length, double k1) {
  return count * (k1 + 1) / (count + k1 * (1 - b + b * length));
}

void Bm25::add(std::string_view text) {
  std::uint32_t length = 0;
  for (const auto& [term, count] : term_counts(text)) {
    postings_[term].push_back({static_cast<std::uint32_t>(lengths_.size()), count});
    length += count;
  }
  lengths_.push_back(length);
  total_length_ += length;
}

std::vector<Bm25::Hit> Bm25::search(std::string_view query) const {
  const auto documents = static_cast<double>(lengths_.size());
  const double mean_length = static_cast<double>(total_length_) / documents;
  std::vector<double> scores(lengths_.size());
  for (const auto& [term, repeats] : term_counts(query)) {
    const auto found = postings_.find(term);
    if (found == postings_.end()) continue;
    const double idf = bm25_rarity(documents, static_cast<double>(found->second.size()));
    for (const auto [document, count] : found->second) {
      scores[document] += idf * bm25_saturation(count, lengths_[document] / mean_length);
    }
  }
  std::vector<Hit> hits;
  for (std::size_t document = 0; document < scores.size(); ++document) {
    if (scores[document] > 0) hits.push_back({document, scores[document]});
  }
  std::ranges::stable_sort(hits, std::greater{}, &Hit::score);
  return hits;
}
}  // namespace context_builder
