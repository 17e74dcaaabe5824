// Okapi BM25 (Robertson and others, 1994) over texts of source code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "context_builder/text/words.h"

namespace context_builder {
// A term's weight: idf(t) = ln(1 + (N − n + 0.5) / (n + 0.5)), where n of the N documents hold it.
[[nodiscard]] double bm25_rarity(double documents, double holders);
// What `count` occurrences are worth in a document that is `length` times as long as the mean. The larger `k1`, the
// longer further ones go on counting.
[[nodiscard]] double bm25_saturation(double count, double length, double k1 = 1.2);

// A term is an identifier or one of its parts, so `parse_header` finds `parseHeader`.
class Bm25 {
 public:
  // Documents are numbered from 0 in the order of adding.
  void add(std::string_view text);

  struct Hit {
    std::size_t document = 0;
    double score = 0;
  };
  // Every document that shares a term with the query, the best first.
  [[nodiscard]] std::vector<Hit> search(std::string_view query) const;

 private:
  struct Posting {
    std::uint32_t document;
    std::uint32_t count;
  };

  std::unordered_map<Word, std::vector<Posting>> postings_;
  std::vector<std::uint32_t> lengths_;
  std::size_t total_length_ = 0;
};
}  // namespace context_builder
