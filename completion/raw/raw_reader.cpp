// Holds back half a character, and whatever may be the start of a stop string.
#include "completion/raw/raw_reader.h"

#include <algorithm>
#include <utility>

#include "completion/text.h"
#include "engine/tokenizer/tokenizer.h"

namespace completion {
RawReader::RawReader(const engine::Tokenizer& tokenizer, const RawJob& raw, std::vector<std::string> stop_strings,
                     LineLimits lines)
    : tokenizer_(tokenizer),
      stop_strings_(std::move(stop_strings)),
      lines_(lines),
      unhealed_(raw.job.healing),
      end_of_thinking_(raw.end_of_thinking) {}

bool RawReader::read(engine::TokenId token, float log_probability) {
  if (!started_) started_ = std::chrono::steady_clock::now();
  std::string_view bytes = tokenizer_.bytes(token);
  output_.tokens.push_back({token, std::string(bytes), log_probability});
  if (token == end_of_thinking_) {
    pass_on(false);
    end_of_thinking_.reset();
    skips_line_ends_ = true;
    return true;
  }

  const auto healed = static_cast<std::size_t>(std::ranges::mismatch(bytes, unhealed_).in1 - bytes.begin());
  unhealed_.erase(0, healed == bytes.size() ? healed : std::string::npos);
  bytes.remove_prefix(healed);
  if (skips_line_ends_) {
    bytes.remove_prefix(std::min(bytes.find_first_not_of('\n'), bytes.size()));
    skips_line_ends_ = bytes.empty();
  }
  bytes_ += bytes;
  pass_on(true);
  return !has_stopped_;
}

DirectOutput RawReader::take() { return std::exchange(output_, {}); }

void RawReader::pass_on(bool more_may_come) {
  if (has_stopped_) return;
  if (end_of_thinking_) {
    output_.thinking += take_characters(bytes_, more_may_come);
    return;
  }
  held_ += take_characters(bytes_, more_may_come);
  const bool is_late = more_may_come && lines_.time && std::chrono::steady_clock::now() - *started_ >= *lines_.time;
  const std::size_t doubt = doubtful_line_end(is_late);
  const bool is_sure =
      doubt != std::string::npos && (is_late || held_.find_first_not_of(" \t", doubt + 1) != std::string::npos);
  std::size_t end = is_sure ? doubt : std::string::npos;
  for (const std::string& stop : stop_strings_) {
    if (const std::size_t found = held_.find(stop); found < end) {
      end = found;
      stop_string_ = stop;
    }
  }
  has_stopped_ = end != std::string::npos;
  if (!has_stopped_) end = more_may_come ? std::min(start_of_possible_stop(), doubt) : held_.size();
  output_.text.append(held_, 0, end);
  held_.erase(0, end);
}

std::size_t RawReader::doubtful_line_end(bool is_late) const {
  std::size_t at = held_.find('\n');
  while (at != std::string::npos && !is_late &&
         indentation(std::string_view(held_).substr(at + 1)).size() >= lines_.least_indentation)
    at = held_.find('\n', at + 1);
  return at;
}

std::size_t RawReader::start_of_possible_stop() const {
  std::size_t start = 0;
  const auto begins = [&](const std::string& stop) { return stop.starts_with(std::string_view(held_).substr(start)); };
  while (start < held_.size() && std::ranges::none_of(stop_strings_, begins)) ++start;
  return start;
}
}  // namespace completion
