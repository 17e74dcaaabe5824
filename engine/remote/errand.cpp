#include "engine/remote/errand.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/remote/spelling.h"

namespace engine::remote {
namespace {
// A server may be silent for one more timeout for each so many tokens that it has not seen.
constexpr double tokens_per_timeout = 1000;

bool holds(std::span<const TokenId> tokens, TokenId token) { return std::ranges::count(tokens, token) > 0; }

bool agree(std::string_view one, std::string_view other) {
  return !one.empty() && (one.starts_with(other) || other.starts_with(one));
}

double milliseconds_in(Seconds time) { return 1000 * time.count(); }
}  // namespace

Errand::Errand(const Link& link, Job job) : link_(link), job_(std::move(job)), unhealed_(job_.healing) {
  const std::size_t size = job_.prompt.tokens.size();
  stats_.prompt_tokens = size;
  if (job_.score_from) {
    error_ = "a remote engine gives no logits to score with; unset engine.url for this command";
  } else if (size == 0 && job_.max_tokens > 0) {
    error_ = "the prompt is empty; give the model some text to continue";
  } else if (size >= link.context_tokens) {
    error_ = fmt::format("the prompt has {} tokens, and the server's context holds {}; shorten the prompt", size,
                         link.context_tokens);
  }
  if (size == 0) finish_ = Finish::length;
  if (!error_.empty()) finish_ = Finish::failed;
}

void Errand::listen() {
  if (!finish_ && job_.cancelled.stop_requested()) finish_ = Finish::cancelled;
  if (!finish_ && flight_) attempt(&Errand::read);
  if (finish_) drop();
}

void Errand::proceed() {
  if (!finish_ && !flight_) attempt(&Errand::send);
}

void Errand::give_way() {
  if (legs_ != 1 || prefilled_) return;
  drop();
  legs_ = 0;
}

void Errand::attempt(void (Errand::*step)()) try { (this->*step)(); } catch (const std::exception& error) {
  // Whatever goes wrong after the reason for stopping loses only the counts.
  if (flight_ && flight_->finish) return attempt(&Errand::end_flight);
  finish_ = Finish::failed;
  error_ = error.what();
  const bool was_refused = flight_ && flight_->exchange && flight_->exchange->status() / 100 == 4;
  if (!was_refused) link_.cache.clear();  // The server may have restarted.
}

std::size_t Errand::tokens_left() const {
  return std::min(job_.max_tokens, link_.context_tokens - job_.prompt.tokens.size()) - output_.size();
}

// llama-server fails a reply that begins inside a character, and none sends text for one that ends there. So steering
// keeps to tokens of whole characters.
void Errand::send() {
  const Tokenizer& tokenizer = link_.tokenizer;
  const auto is_fragment = [&](TokenId token) { return !is_whole_text(tokenizer.bytes(token)); };
  const bool heals_here = link_.server.kind != Kind::foretype;
  if (heals_here && std::ranges::any_of(tokens_for(tokenizer, unhealed_), is_fragment)) give_up_healing();
  if (finish_) return;

  Leg leg{.prompt = job_.prompt.tokens,
          .max_tokens = tokens_left(),
          .healing = unhealed_,
          .banned = job_.banned_tokens,
          .bad_words = bad_words_};
  leg.prompt.insert(leg.prompt.end(), output_.begin(), output_.end());
  bool is_steered = std::exchange(must_steer_, false);
  if (leg.max_tokens == 0 && link_.server.kind == Kind::llama_server) {
    leg.allowed = tokenizer.encode("\n");
  } else if (heals_here && !unhealed_.empty()) {
    std::vector<TokenId> healers = tokenizer.tokens_agreeing_with(unhealed_);
    std::erase_if(healers, [&](TokenId token) { return holds(job_.banned_tokens, token) || is_fragment(token); });
    if (healers.empty()) unhealed_.clear();  // The vocabulary cannot spell these bytes.
    // Where thousands agree, as after a space, the model's own choice nearly always does. If not, the commonest serve.
    is_steered = is_steered || (!healers.empty() && healers.size() <= most_listed_tokens);
    std::ranges::sort(healers);
    healers.resize(is_steered ? std::min(healers.size(), most_listed_tokens) : 0);
    leg.allowed = std::move(healers);
  }
  if (is_steered) leg.max_tokens = std::min<std::size_t>(leg.max_tokens, 1);
  leg.slot = link_.cache.slot_to_wait_for(leg.prompt);

  const std::size_t warm = link_.cache.warm_tokens(leg.prompt);
  if (legs_++ == 0) stats_.reused_tokens = std::min(warm, leg.prompt.size() - 1);
  const std::size_t slow_tokens = may_be_slow(link_.server.kind) ? leg.prompt.size() - warm : 0;
  const double timeouts = 1 + static_cast<double>(slow_tokens) / tokens_per_timeout;
  auto exchange = std::make_unique<Exchange>(link_.client, completion_path(link_.server.kind),
                                             request_body(link_.server, job_, leg));
  flight_.emplace(Flight{std::move(leg), std::move(exchange),
                         EventReader(link_.client, link_.server.kind, link_.tokenizer),
                         timeouts * link_.client.timeout(), is_steered});
}

void Errand::read() {
  flight_->reader.add(flight_->exchange->take());
  while (const std::optional<Event> event = flight_->reader.next()) {
    note(*event);
    for (const Sampled& sampled : event->tokens) {
      take(sampled);
      if (finish_ || !flight_) return;
    }
    if (!flight_->finish) flight_->finish = event->finish;
    if (event->is_last && flight_->finish) {
      link_.client.drain(std::move(flight_->exchange));
      return end_flight();
    }
  }
  flight_->exchange->check(flight_->patience);
  if (!flight_->exchange->has_ended()) return;
  if (!flight_->finish) throw link_.client.fault("broke off its reply", "", "try again");
  end_flight();
}

void Errand::note(const Event& event) {
  const std::span<const TokenId> prompt = flight_->leg.prompt;
  if (event.slot >= 0) link_.cache.note_ended(*event.slot, flight_->leg.prompt);
  // The first request's count replaces the guess. A later one may have landed where less is cached.
  if (event.reused_tokens)
    stats_.reused_tokens = std::min(*event.reused_tokens, legs_ == 1 ? prompt.size() : stats_.reused_tokens);
  stats_.drafted_tokens += event.drafted_tokens;
  stats_.accepted_tokens += event.accepted_tokens;

  std::optional<std::size_t> warm = event.warm_tokens;
  if (!event.tokens.empty() || event.finish) {
    flight_->patience = link_.client.timeout();
    if (!prefilled_) warm = prompt.size();
    prefilled_ = prefilled_.value_or(Clock::now());
  }
  if (!warm || legs_ > 1) return;
  warm = std::min(*warm, prompt.size());
  link_.cache.add(prompt.first(*warm));
  if (job_.on_progress) job_.on_progress(*warm);
}

void Errand::take(const Sampled& sampled) {
  // The server does not know this reason to stop.
  if (flight_->finish) return end_flight();
  if (job_.max_tokens == 0) {
    flight_->finish = Finish::length;
  } else if (!is_allowed(sampled.token)) {
    refuse(sampled.token);
  } else if (holds(job_.stop_tokens, sampled.token)) {
    flight_->finish = Finish::stop_token;
  } else {
    ++flight_->tokens;
    emit(sampled.token, among_healers(sampled));
    if (tokens_left() == 0) flight_->finish = Finish::length;
  }
}

void Errand::end_flight() {
  const Finish finish = *std::exchange(flight_->finish, std::nullopt);
  const bool goes_on = finish == Finish::length && flight_->is_steered && tokens_left() > 0;
  const bool is_unhealed = !unhealed_.empty() && tokens_left() > 0 && (finish == Finish::stop_token || !goes_on);
  if (is_unhealed || (goes_on && flight_->tokens == 0)) return refuse(std::nullopt);
  if (!goes_on) finish_ = job_.max_tokens == 0 ? Finish::length : finish;
  drop();
}

void Errand::refuse(std::optional<TokenId> token) {
  const bool was_steered = flight_->is_steered;
  drop();
  const std::string text(token ? link_.tokenizer.bytes(*token) : "");
  const bool was_banned = token && holds(job_.banned_tokens, *token);
  // There are too many padding tokens to ban them all beforehand.
  const bool is_new_padding = token && text.empty() && !was_banned;
  if (is_new_padding) job_.banned_tokens.push_back(*token);

  if (link_.server.kind == Kind::vllm && was_banned && holds(link_.tokenizer.special_tokens(), *token) &&
      std::ranges::count(bad_words_, text) == 0) {
    bad_words_.push_back(text);
  } else if (link_.server.kind != Kind::foretype && (!was_steered || is_new_padding)) {
    must_steer_ = true;
  } else if (unhealed_.empty()) {
    throw link_.client.fault("keeps writing a token that it was told not to", "", "let it honour logit_bias");
  } else {
    give_up_healing();
  }
}

// The prompt gets its end back.
void Errand::give_up_healing() {
  for (const TokenId plain : tokens_for(link_.tokenizer, std::exchange(unhealed_, {}))) {
    if (!finish_ && tokens_left() > 0) emit(plain, 0);
  }
  if (!finish_ && tokens_left() == 0) finish_ = Finish::length;
}

void Errand::emit(TokenId token, float log_probability) {
  output_.push_back(token);
  unhealed_.erase(0, link_.tokenizer.bytes(token).size());
  if (job_.on_token && !job_.on_token(token, log_probability)) finish_ = Finish::stopped;
}

void Errand::drop() {
  if (!flight_) return;
  const Exchange* exchange = flight_->exchange.get();
  if (exchange != nullptr && exchange->status() != 0 && !exchange->has_ended())
    link_.cache.note_dropped(flight_->leg.prompt);
  flight_.reset();
}

bool Errand::is_allowed(TokenId token) const {
  const std::string_view bytes = link_.tokenizer.bytes(token);
  if (bytes.empty() || holds(job_.banned_tokens, token)) return false;
  return unhealed_.empty() || (agree(bytes, unhealed_) && !holds(link_.tokenizer.special_tokens(), token));
}

// Servers give a token's probability among all tokens, which would count what the user has typed against the model.
float Errand::among_healers(const Sampled& sampled) const {
  if (unhealed_.empty() || !flight_->is_steered) return sampled.log_probability;
  double rivals = 0;  // As a multiple of the token's own probability.
  for (const auto& [text, log_probability] : sampled.likeliest) {
    if (agree(text, unhealed_) && text != link_.tokenizer.bytes(sampled.token))
      rivals += std::exp(std::min(log_probability - sampled.log_probability, 50.0F));
  }
  return static_cast<float>(-std::log1p(rivals));
}

Outcome Errand::conclude() {
  drop();
  const Clock::time_point now = Clock::now();
  stats_.computed_tokens = stats_.prompt_tokens - stats_.reused_tokens;
  stats_.generated_tokens = output_.size();
  stats_.prefill_ms = milliseconds_in(prefilled_.value_or(now) - started_);
  stats_.decode_ms = milliseconds_in(now - prefilled_.value_or(now));
  return {.finish = finish_.value_or(Finish::cancelled), .error = error_, .stats = stats_};
}
}  // namespace engine::remote
