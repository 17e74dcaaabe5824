#include "engine/decode/copy_drafter.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace engine {
namespace {
constexpr TokenId gap = -1;  // Between a source and an output that does not continue it.

// A match this long is followed without a look elsewhere, and no longer one is measured.
constexpr std::size_t sure_match = 64;
// A match becomes the place to come back to at this length, or if it is far from the last such place, at that.
constexpr std::size_t near_anchor = 10;
constexpr std::size_t far_anchor = 32;
// An edit may take back the start of its line, and skip some lines.
constexpr std::size_t near_behind = 24;
constexpr std::size_t near_ahead = 256;
// A match of twice the length is worth this many doublings of distance.
constexpr double worth_of_length = 8;
constexpr double remoteness_behind = 4;
constexpr double remoteness_of_output = 3;

// The share of wrong guesses after a match of 1, 2 to 3, 4 to 7, … tokens, in the latest 60 commits each of google/re2,
// httpie/cli and immerjs/immer.
constexpr std::size_t length_classes = 11;
using Chances = std::array<double, length_classes>;
constexpr Chances miss_near_unique{0.37, 0.16, 0.08, 0.04, 0.02, 0.008, 0.004, 0.002, 0.0008, 0.0005, 0.0003};
constexpr Chances miss_near{0.7, 0.6, 0.3, 0.2, 0.2, 0.2, 0.004, 0.002, 0.0008, 0.0005, 0.0003};
constexpr Chances miss_far_unique{0.63, 0.44, 0.26, 0.14, 0.08, 0.06, 0.05, 0.05, 0.05, 0.05, 0.05};
constexpr Chances miss_far{0.86, 0.8, 0.63, 0.63, 0.63, 0.63, 0.05, 0.05, 0.05, 0.05, 0.05};

constexpr std::size_t long_match = 16;
constexpr double prior_misses = 2;
constexpr double remembered_misses = 16;
}  // namespace

CopyDrafter::CopyDrafter(std::span<const TokenId> prompt, std::span<const TokenId> likely_output)
    : is_rewrite_(!likely_output.empty()) {
  const std::span<const TokenId> source = is_rewrite_ ? likely_output : prompt;
  text_.assign(source.begin(), source.end());
  source_size_ = text_.size();
  if (!is_rewrite_) return;
  text_.push_back(gap);
  left_off_ = 0;
  place_ = {.matched = sure_match, .is_near = true, .is_unique = true};
}

void CopyDrafter::follow(TokenId token) {
  const bool goes_on = place_ && text_[place_->next] == token;
  if (place_) learn(!goes_on);
  text_.push_back(token);
  if (goes_on && place_->matched >= sure_match) {
    ++place_->next;
    ++place_->matched;
  } else {
    place_ = search();
  }
  if (place_ && place_->next <= source_size_ && place_->matched >= (place_->is_near ? near_anchor : far_anchor)) {
    left_off_ = place_->next;
    place_->is_near = true;
  }
}

CopyDrafter::Guess CopyDrafter::guess(std::size_t most) const {
  if (!place_) return {};
  const std::size_t end = is_rewrite_ && place_->next <= source_size_ ? source_size_ : text_.size();
  // Nothing says that other output is long, and a wide round holds back its next token. So it must earn its width.
  if (!is_rewrite_) most = std::min(most, text_.size() - source_size_ + 1);
  Guess guess{.tokens = std::span(text_).subspan(place_->next, std::min({most, widest, end - place_->next}))};
  double chance = 1;
  for (Place place = *place_; guess.chances.size() < guess.tokens.size(); ++place.matched) {
    guess.chances.push_back(chance *= 1 - chance_of_miss(place));
    place.is_unique |= place.matched >= place_->matched + 2;  // Two right guesses have told the rivals apart.
  }
  return guess;
}

void CopyDrafter::learn(bool missed) {
  Misses& misses = misses_[group_of(*place_)];
  misses.seen += missed ? 1 : 0;
  misses.expected += usual_chance_of_miss(*place_);
  const double kept = std::min(1.0, remembered_misses / std::max(misses.seen, misses.expected));
  misses = {misses.seen * kept, misses.expected * kept};
}

// One pass over the text costs less than building an index would for the few tokens of a suggestion.
std::optional<CopyDrafter::Place> CopyDrafter::search() const {
  std::optional<Place> best;
  double best_score = 0;
  // For each length of match, what follows the places that have it: one token, or several.
  std::array<std::optional<TokenId>, sure_match + 1> follower;
  std::array<bool, sure_match + 1> differ{};
  const auto last = text_.end() - 1;
  for (auto at = std::find(text_.begin(), last, *last); at != last; at = std::find(at + 1, last, *last)) {
    const std::size_t next = at - text_.begin() + 1;
    if (text_[next] == gap) continue;
    std::size_t matched = 1;
    while (matched < std::min(next, sure_match) && *(at - matched) == *(last - matched)) ++matched;
    differ[matched] |= follower[matched].value_or(text_[next]) != text_[next];
    follower[matched] = text_[next];
    const double score = worth_of_length * std::log2(matched) - remoteness(next);
    if (best && score < best_score) continue;
    best = {.next = next, .matched = matched};
    best_score = score;
  }
  if (!best) return best;
  best->is_near = left_off_ && best->next <= source_size_ && best->next + near_behind >= *left_off_ &&
                  best->next <= *left_off_ + near_ahead;
  best->is_unique = true;
  for (std::size_t matched = best->matched; matched <= sure_match; ++matched)
    best->is_unique &= !differ[matched] && follower[matched].value_or(text_[best->next]) == text_[best->next];
  return best;
}

// In doublings of distance. Until a copy has been made, the latest place is the best.
double CopyDrafter::remoteness(std::size_t next) const {
  const auto doublings = [](std::size_t tokens) { return std::log2(1 + static_cast<double>(tokens) / 16); };
  if (!left_off_) return 0;
  if (next > source_size_) return remoteness_of_output + doublings(text_.size() - next) / 4;
  if (next >= *left_off_) return doublings(next - *left_off_);
  return doublings(*left_off_ - next) + (next + near_behind >= *left_off_ ? 0 : remoteness_behind);
}

double CopyDrafter::chance_of_miss(const Place& place) const {
  const Misses& misses = misses_[group_of(place)];
  return std::min(1.0, usual_chance_of_miss(place) * (misses.seen + prior_misses) / (misses.expected + prior_misses));
}

double CopyDrafter::usual_chance_of_miss(const Place& place) {
  const Chances& chances =
      place.is_near ? (place.is_unique ? miss_near_unique : miss_near) : (place.is_unique ? miss_far_unique : miss_far);
  return chances[std::min<std::size_t>(std::bit_width(place.matched), length_classes) - 1];
}

std::size_t CopyDrafter::group_of(const Place& place) {
  return (place.is_near ? 2 : 0) + (place.matched >= long_match ? 1 : 0);
}
}  // namespace engine
