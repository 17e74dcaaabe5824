#include "engine/remote/remote_job.h"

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

// The tokens that are not listed are taken to heal as often as those that are, and one more to have just missed the
// list. So a token that was barely listed is not sure.
float among_listed_healers(const Sampled& sampled, std::string_view unhealed) {
  if (sampled.likeliest.empty()) return 0;
  double listed = 0;
  double healing = 0;
  double least = 1;
  for (const auto& [text, log_probability] : sampled.likeliest) {
    const double probability = std::exp(std::max<double>(log_probability, -100));
    listed += probability;
    if (agree(text, unhealed)) healing += probability;
    least = std::min(least, probability);
  }
  return std::min(0.0F, sampled.log_probability - static_cast<float>(std::log(healing / listed + least)));
}

double milliseconds_in(Seconds time) { return 1000 * time.count(); }
}  // namespace

RemoteJob::RemoteJob(const SharedState& shared, Job job)
    : shared_(shared), job_(std::move(job)), unhealed_(job_.healing) {
  const std::size_t size = job_.prompt.tokens.size();
  stats_.prompt_tokens = size;
  if (job_.score_from) {
    error_ = "a remote engine gives no logits to score with; unset engine.url for this command";
  } else if (size == 0 && job_.max_tokens > 0) {
    error_ = "the prompt is empty; give the model some text to continue";
  } else if (size >= shared.context_tokens) {
    error_ = fmt::format("the prompt has {} tokens, and the server's context holds {}; shorten the prompt", size,
                         shared.context_tokens);
  }
  if (size == 0) finish_ = Finish::length;
  if (!error_.empty()) finish_ = Finish::failed;
}

void RemoteJob::listen() {
  if (!finish_ && job_.cancelled.stop_requested()) finish_ = Finish::cancelled;
  if (!finish_ && request_) attempt(&RemoteJob::read);
  if (finish_) drop();
}

void RemoteJob::proceed() {
  if (!finish_ && !request_) attempt(&RemoteJob::send);
}

void RemoteJob::give_way() {
  if (legs_ != 1 || prefilled_) return;
  drop();
  legs_ = 0;
}

void RemoteJob::attempt(void (RemoteJob::*step)()) try { (this->*step)(); } catch (const std::exception& error) {
  // Whatever goes wrong after the reason for stopping loses only the counts.
  if (request_ && request_->finish) return attempt(&RemoteJob::end_request);
  finish_ = Finish::failed;
  error_ = error.what();
  const bool was_refused = request_ && request_->exchange && request_->exchange->status() / 100 == 4;
  if (!was_refused) shared_.cache.clear();  // The server may have restarted.
}

std::size_t RemoteJob::tokens_left() const {
  return std::min(job_.max_tokens, shared_.context_tokens - job_.prompt.tokens.size()) - output_.size();
}

// llama-server fails a reply that begins inside a character, and none sends text for one that ends there. So steering
// keeps to tokens of whole characters.
void RemoteJob::send() {
  const Tokenizer& tokenizer = shared_.tokenizer;
  const auto is_fragment = [&](TokenId token) { return !is_whole_text(tokenizer.bytes(token)); };
  const bool heals_here = shared_.server.kind != Kind::foretype;
  if (heals_here && std::ranges::any_of(tokens_for(tokenizer, unhealed_), is_fragment)) give_up_healing();
  if (finish_) return;

  Leg leg{.prompt = job_.prompt.tokens,
          .max_tokens = tokens_left(),
          .healing = unhealed_,
          .banned = job_.banned_tokens,
          .bad_words = bad_words_};
  leg.prompt.insert(leg.prompt.end(), output_.begin(), output_.end());
  bool is_steered = std::exchange(must_steer_, false);
  if (leg.max_tokens == 0 && shared_.server.kind == Kind::llama_server) {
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
  // Where a job has only one token to write, its rivals save Ollama a second request.
  leg.is_steered = is_steered || (shared_.server.kind == Kind::ollama && job_.max_tokens == 1);
  if (leg.is_steered) leg.max_tokens = std::min<std::size_t>(leg.max_tokens, 1);
  if (shared_.prompt_text != nullptr) leg.text = shared_.prompt_text->spell(leg.prompt);
  leg.slot = shared_.cache.slot_to_wait_for(leg.prompt);

  const std::size_t warm = shared_.cache.warm_tokens(leg.prompt);
  if (legs_++ == 0) stats_.reused_tokens = std::min(warm, leg.prompt.size() - 1);
  // A server that takes text unloads its model, and serves other programs, without a word.
  const std::size_t surely_warm = takes_text(shared_.server.kind) ? 0 : warm;
  const std::size_t slow_tokens = may_be_slow(shared_.server.kind) ? leg.prompt.size() - surely_warm : 0;
  const double timeouts = 1 + static_cast<double>(slow_tokens) / tokens_per_timeout;
  auto exchange = std::make_unique<Exchange>(shared_.client, completion_path(shared_.server.kind),
                                             request_body(shared_.server, job_, leg));
  EventReader reader(shared_.client, shared_.server.kind, tokenizer, shared_.prompt_text, std::move(leg.text));
  request_.emplace(
      HttpRequest{std::move(leg), std::move(exchange), std::move(reader), timeouts * shared_.client.timeout()});
}

void RemoteJob::read() {
  request_->reader.add(request_->exchange->take());
  while (std::optional<Event> event = request_->reader.next()) {
    note(*event);
    if (shared_.server.kind == Kind::ollama) choose_allowed(event->tokens);
    for (const Sampled& sampled : event->tokens) {
      take(sampled);
      if (finish_ || !request_) return;
    }
    if (!request_->finish) request_->finish = event->finish;
    if (event->is_last && request_->finish) {
      shared_.client.drain(std::move(request_->exchange));
      return end_request();
    }
  }
  request_->exchange->check(request_->patience);
  if (!request_->exchange->has_ended()) return;
  request_->finish ? end_request() : end_without_reason();
}

// Ollama ends a reply once the same token has come some 30 times, as in a table of zeros. Another request goes on.
void RemoteJob::end_without_reason() {
  constexpr std::size_t repeats = 30;
  if (shared_.server.kind != Kind::ollama || request_->tokens < repeats)
    throw shared_.client.fault("broke off its reply", "", "try again");
  drop();
}

void RemoteJob::note(const Event& event) {
  const std::span<const TokenId> prompt = request_->leg.prompt;
  if (event.slot >= 0) shared_.cache.note_ended(*event.slot, request_->leg.prompt);
  // The first request's count replaces the guess. A later one may have landed where less is cached.
  if (event.reused_tokens)
    stats_.reused_tokens = std::min(*event.reused_tokens, legs_ == 1 ? prompt.size() : stats_.reused_tokens);
  if (job_.max_tokens == 0 && event.prefill_ms) reported_prefill_ms_ = event.prefill_ms;
  stats_.drafted_tokens += event.drafted_tokens;
  stats_.accepted_tokens += event.accepted_tokens;

  std::optional<std::size_t> warm = event.warm_tokens;
  if (!event.tokens.empty() || event.finish) {
    request_->patience = shared_.client.timeout();
    if (!prefilled_) warm = prompt.size();
    prefilled_ = prefilled_.value_or(Clock::now());
  }
  if (!warm || legs_ > 1) return;
  warm = std::min(*warm, prompt.size());
  if (shared_.server.kind == Kind::ollama) shared_.cache.clear();  // Unless told otherwise, it keeps one prompt.
  shared_.cache.add(prompt.first(*warm));
  if (job_.on_progress) job_.on_progress(*warm);
}

void RemoteJob::choose_allowed(std::vector<Sampled>& tokens) const {
  if (tokens.empty() || !request_->leg.is_steered || is_allowed(tokens.front().token)) return;
  std::optional<Sampled> best;
  for (const auto& [text, log_probability] : tokens.front().likeliest) {
    // A part of a character is listed as U+FFFD.
    if (text.find("\uFFFD") != std::string::npos || (best && log_probability <= best->log_probability)) continue;
    const std::vector<TokenId> rival = shared_.tokenizer.encode_with_special(text);
    if (rival.size() == 1 && is_allowed(rival.front()))
      best = {rival.front(), log_probability, tokens.front().likeliest};
  }
  if (best) tokens = {std::move(*best)};
}

void RemoteJob::take(const Sampled& sampled) {
  // The server does not know this reason to stop.
  if (request_->finish) return end_request();
  if (job_.max_tokens == 0) {
    request_->finish = Finish::length;
  } else if (stands_for_its_spelling(sampled.token)) {
    ++request_->tokens;
    emit_text(shared_.tokenizer.bytes(sampled.token));
  } else if (!is_allowed(sampled.token)) {
    refuse(sampled.token);
  } else if (holds(job_.stop_tokens, sampled.token)) {
    request_->finish = Finish::stop_token;
  } else {
    ++request_->tokens;
    emit(sampled.token, among_healers(sampled));
    if (tokens_left() == 0) request_->finish = Finish::length;
  }
}

void RemoteJob::end_request() {
  const Finish finish = *std::exchange(request_->finish, std::nullopt);
  const bool goes_on = finish == Finish::length && request_->leg.is_steered && tokens_left() > 0;
  const bool is_unhealed = !unhealed_.empty() && tokens_left() > 0 && (finish == Finish::stop_token || !goes_on);
  if (is_unhealed || (goes_on && request_->tokens == 0)) return refuse(std::nullopt);
  if (!goes_on) finish_ = job_.max_tokens == 0 ? Finish::length : finish;
  drop();
}

void RemoteJob::refuse(std::optional<TokenId> token) {
  const bool was_steered = request_->leg.is_steered;
  drop();
  const std::string text(token ? shared_.tokenizer.bytes(*token) : "");
  const bool was_banned = token && holds(job_.banned_tokens, *token);
  // There are too many padding tokens to ban them all beforehand.
  const bool is_new_padding = token && text.empty() && !was_banned;
  if (is_new_padding) job_.banned_tokens.push_back(*token);

  if (shared_.server.kind == Kind::vllm && was_banned && holds(shared_.tokenizer.special_tokens(), *token) &&
      std::ranges::count(bad_words_, text) == 0) {
    bad_words_.push_back(text);
  } else if (shared_.server.kind != Kind::foretype && (!was_steered || is_new_padding)) {
    must_steer_ = true;
  } else if (unhealed_.empty() && !token && shared_.server.kind == Kind::ollama) {
    finish_ = Finish::length;  // Its one token was a part of a character, which it keeps back.
  } else if (unhealed_.empty()) {
    throw shared_.client.fault(
        "keeps writing a token that it was told not to", "",
        takes_text(shared_.server.kind) ? "update the server, or choose another model" : "let it honour logit_bias");
  } else {
    give_up_healing();
  }
}

// The prompt gets its end back.
void RemoteJob::give_up_healing() { emit_text(std::exchange(unhealed_, {})); }

void RemoteJob::emit_text(std::string_view text) {
  for (const TokenId plain : tokens_for(shared_.tokenizer, text)) {
    if (!finish_ && tokens_left() > 0) emit(plain, 0);
  }
  if (!finish_ && tokens_left() == 0) finish_ = Finish::length;
}

void RemoteJob::emit(TokenId token, float log_probability) {
  output_.push_back(token);
  unhealed_.erase(0, shared_.tokenizer.bytes(token).size());
  if (job_.on_token && !job_.on_token(token, log_probability)) finish_ = Finish::stopped;
}

void RemoteJob::drop() {
  if (!request_) return;
  const Exchange* exchange = request_->exchange.get();
  if (exchange != nullptr && exchange->status() != 0 && !exchange->has_ended())
    shared_.cache.note_dropped(request_->leg.prompt);
  if (exchange != nullptr && shared_.server.kind == Kind::ollama)
    shared_.client.close_when_quiet(std::move(request_->exchange));
  request_.reset();
}

bool RemoteJob::is_allowed(TokenId token) const {
  const std::string_view bytes = shared_.tokenizer.bytes(token);
  if (bytes.empty() || holds(job_.banned_tokens, token)) return false;
  return unhealed_.empty() || (agree(bytes, unhealed_) && !holds(shared_.tokenizer.special_tokens(), token));
}

// A model that copies text which spells a control token may write the token, where the server cannot ban it.
bool RemoteJob::stands_for_its_spelling(TokenId token) const {
  const Tokenizer& tokenizer = shared_.tokenizer;
  return takes_text(shared_.server.kind) && unhealed_.empty() && holds(job_.banned_tokens, token) &&
         holds(tokenizer.special_tokens(), token) &&
         tokenizer.decode(job_.likely_output).find(tokenizer.bytes(token)) != std::string::npos;
}

// Servers give a token's probability among all tokens, which would count what the user has typed against the model.
float RemoteJob::among_healers(const Sampled& sampled) const {
  if (unhealed_.empty() || !request_->leg.is_steered) return sampled.log_probability;
  if (shared_.server.kind == Kind::ollama) return among_listed_healers(sampled, unhealed_);
  double rivals = 0;  // As a multiple of the token's own probability.
  for (const auto& [text, log_probability] : sampled.likeliest) {
    if (agree(text, unhealed_) && text != shared_.tokenizer.bytes(sampled.token))
      rivals += std::exp(std::min(log_probability - sampled.log_probability, 50.0F));
  }
  return static_cast<float>(-std::log1p(rivals));
}

Outcome RemoteJob::conclude() {
  drop();
  const Clock::time_point now = Clock::now();
  stats_.computed_tokens = stats_.prompt_tokens - stats_.reused_tokens;
  stats_.generated_tokens = output_.size();
  stats_.prefill_ms = reported_prefill_ms_.value_or(milliseconds_in(prefilled_.value_or(now) - started_));
  stats_.decode_ms = milliseconds_in(now - prefilled_.value_or(now));
  return {.finish = finish_.value_or(Finish::cancelled), .error = error_, .stats = stats_};
}
}  // namespace engine::remote
