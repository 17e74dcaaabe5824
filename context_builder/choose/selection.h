// Fills a token budget with lines from many files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "context_builder/budget.h"
#include "context_builder/syntax/source.h"

namespace context_builder {
// Lines that are worth showing only together.
struct Offer {
  SharedSource source;
  std::vector<LineRange> ranges;  // the first is the matter itself, and the rest set it in its place
  float score = 0;
};

struct Excerpt {
  SharedSource source;
  std::set<std::uint32_t> lines;
  bool whole = false;
  std::string text;
  std::size_t tokens = 0;  // header included
  float score = 0;
};

class Selection {
 public:
  using Filter = std::function<bool(const Offer&)>;

  explicit Selection(const Budget& budget) : budget_(budget) {}

  // Takes offers by score per byte, each if it fits, until `tokens` of the budget are used in all.
  void take_best(std::vector<Offer> offers, std::size_t tokens, const Filter& is_needed = {});
  // Takes all of a file, in place of any lines of it, if that fits.
  bool take_whole(const SharedSource& source, float score);
  [[nodiscard]] std::size_t tokens_left() const { return budget_.tokens - used_; }

  // By falling score, then by path. Their tokens are counted on the final text, and are within the budget.
  [[nodiscard]] std::vector<Excerpt> finish() &&;

 private:
  struct Step {
    Excerpt* excerpt;
    std::vector<std::uint32_t> lines;
  };

  bool take(const Offer& offer, std::size_t tokens, std::vector<Step>& steps);
  void recount(Excerpt& excerpt);

  const Budget& budget_;
  std::map<std::string, Excerpt> excerpts_;  // by file
  std::size_t used_ = 0;
};
}  // namespace context_builder
