#include "engine/remote/events.h"

#include <algorithm>

#include "engine/remote/complaint.h"
#include "engine/remote/spelling.h"
#include "support/json.h"

namespace engine::remote {
using support::field;
using support::field_or;
using support::Json;

namespace {
template <class Value>
std::optional<Value> optional_field(const Json& object, std::string_view key) {
  const Json& value = field(object, key);
  return value.is_null() ? std::nullopt : std::optional(value.get<Value>());
}

float log_probability_in(const Json& value) { return value.is_number() ? std::min(value.get<float>(), 0.0F) : 0; }

const Json& item(const Json& list, std::size_t index) {
  static const Json null;
  return list.is_array() && index < list.size() ? list[index] : null;
}

void add_text(std::vector<Sampled>& tokens, const Tokenizer& tokenizer, std::string_view text) {
  for (const TokenId token : tokens_for(tokenizer, text)) tokens.push_back({token});
}

// What vLLM calls a token under `return_tokens_as_token_ids`. Null for a token's text.
Json id_in(std::string_view name) {
  constexpr std::string_view prefix = "token_id:";
  return name.starts_with(prefix) ? Json::parse(name.substr(prefix.size())) : Json();
}

Json ids_in(const Json& choice) {
  if (const Json& ids = field(choice, "token_ids"); ids.is_array()) return ids;
  Json ids;
  for (const Json& name : field(field(choice, "logprobs"), "tokens")) {
    if (const Json id = id_in(name.get<std::string>()); !id.is_null()) ids.push_back(id);
  }
  return ids;
}

// With drafts, an event has the text of several tokens. Their names say where each ends, unless one is a fragment.
std::vector<std::string> pieces_of(const Json& choice) {
  const auto text = field_or<std::string>(choice, "text", "");
  std::vector<std::string> pieces;
  std::string joined;
  for (const Json& name : field(field(choice, "logprobs"), "tokens"))
    joined += pieces.emplace_back(name.get<std::string>());
  // The text leaves out a token at which the server stopped.
  const bool ends_at_token =
      field(choice, "finish_reason") == "stop" && !pieces.empty() && joined == text + pieces.back();
  if (ends_at_token) pieces.pop_back();
  return ends_at_token || joined == text ? pieces : std::vector{text};
}
}  // namespace

void EventReader::add(std::string_view bytes) {
  text_.erase(0, std::exchange(read_, 0));
  text_ += bytes;
  if (text_.size() > most_reply_bytes) throw client_.fault("sent an event without an end", "", "check the URL");
}

// All these servers put an event on one line.
std::optional<Event> EventReader::next() {
  constexpr std::string_view prefix = "data:";
  for (std::size_t end = 0; (end = text_.find('\n', read_)) != std::string::npos;) {
    const std::string_view line = std::string_view(text_).substr(read_, end - read_);
    read_ = end + 1;
    if (kind_ == Kind::ollama && !line.empty()) return read(line);
    if (line.starts_with(prefix)) return read(line.substr(prefix.size()));
  }
  return std::nullopt;
}

Event EventReader::read(std::string_view data) try {
  if (data.starts_with(' ')) data.remove_prefix(1);
  if (data.starts_with("[DONE]")) return {.is_last = true};
  const Json chunk = Json::parse(data);
  if (!field(chunk, "error").is_null() || field(chunk, "object") == "error")
    throw client_.fault("reported an error", complaint_in(data), "try again, and see the server's log if it lasts");
  if (kind_ == Kind::ollama) return read_ollama(chunk);
  return kind_ == Kind::llama_server ? read_llama(chunk) : read_openai(chunk);
} catch (const Json::exception&) {
  throw client_.fault("sent a reply that makes no sense", "", "try again, and check any proxy in front of it");
}

Event EventReader::read_llama(const Json& chunk) const {
  Event event{.slot = optional_field<int>(chunk, "id_slot")};
  if (const Json& progress = field(chunk, "prompt_progress"); !progress.is_null()) {
    event.warm_tokens = optional_field<std::size_t>(progress, "processed");
    event.reused_tokens = optional_field<std::size_t>(progress, "cache");
  } else if (field_or(chunk, "stop", false)) {
    const Json& timings = field(chunk, "timings");
    event.finish = field(chunk, "stop_type") == "eos" ? Finish::stop_token : Finish::length;
    event.is_last = true;
    event.reused_tokens = optional_field<std::size_t>(timings, "cache_n");
    event.drafted_tokens = field_or<std::size_t>(timings, "draft_n", 0);
    event.accepted_tokens = field_or<std::size_t>(timings, "draft_n_accepted", 0);
  } else if (const Json& id = item(field(chunk, "tokens"), 0); !id.is_null()) {
    Sampled sampled{known_token(id)};
    const std::string text = field_or<std::string>(chunk, "content", "");
    const std::string_view bytes = tokenizer_.bytes(sampled.token);
    if (text.ends_with(bytes)) {
      // A token that ends inside a character gets no event. Its bytes come with the text of the next.
      const std::string_view skipped = std::string_view(text).substr(0, text.size() - bytes.size());
      if (field(chunk, "tokens_predicted") != 1) add_text(event.tokens, tokenizer_, skipped);
    } else if (!text.empty() && text.find("\uFFFD") == std::string::npos) {
      throw changed_model();
    }
    const Json& probabilities = item(field(chunk, "completion_probabilities"), 0);
    sampled.log_probability = log_probability_in(field(probabilities, "logprob"));
    for (const Json& rival : field(probabilities, "top_logprobs"))
      sampled.likeliest.emplace_back(rival.at("token"), log_probability_in(field(rival, "logprob")));
    event.tokens.push_back(std::move(sampled));
  }
  return event;
}

Event EventReader::read_openai(const Json& chunk) {
  Event event{.reused_tokens =
                  optional_field<std::size_t>(field(field(chunk, "usage"), "prompt_tokens_details"), "cached_tokens")};
  const Json& ours = field(chunk, "foretype");
  event.warm_tokens = optional_field<std::size_t>(ours, "warm_tokens");
  if (const Json& stats = field(ours, "stats"); !stats.is_null()) {
    event.reused_tokens = stats.at("reusedTokens").get<std::size_t>();
    event.drafted_tokens = stats.at("draftedTokens");
    event.accepted_tokens = stats.at("acceptedTokens");
  }

  const Json& choice = item(field(chunk, "choices"), 0);
  const Json ids = ids_in(choice);
  has_ids_ = has_ids_ || ids.is_array();
  for (const Json& id : ids) event.tokens.push_back({known_token(id)});
  if (!has_ids_) {
    for (const std::string& piece : pieces_of(choice)) add_piece(event.tokens, piece);
  }
  add_probabilities(event.tokens, field(choice, "logprobs"));

  if (const auto reason = optional_field<std::string>(choice, "finish_reason")) event.finish = finish_for(*reason);
  return event;
}

// An event has one token, or the few that make a character. The first of ours bears the probability of them all.
Event EventReader::read_ollama(const Json& chunk) {
  Event event{.is_last = chunk.at("done")};
  if (event.is_last) event.finish = finish_for(field_or<std::string>(chunk, "done_reason", ""));
  if (const auto nanoseconds = optional_field<double>(chunk, "prompt_eval_duration"))
    event.prefill_ms = *nanoseconds / 1e6;
  add_piece(event.tokens, field_or<std::string>(chunk, "response", ""));
  if (event.tokens.empty()) return event;
  Sampled& first = event.tokens.front();
  const Json& logprobs = field(chunk, "logprobs");
  for (const Json& token : logprobs) first.log_probability += log_probability_in(field(token, "logprob"));
  for (const Json& rival : field(item(logprobs, 0), "top_logprobs"))
    first.likeliest.emplace_back(field_or<std::string>(rival, "token", ""),
                                 log_probability_in(field(rival, "logprob")));
  return event;
}

Finish EventReader::finish_for(const std::string& reason) const {
  if (reason != "stop" && reason != "length") throw client_.fault("gave up its reply", reason, "try again");
  return reason == "stop" ? Finish::stop_token : Finish::length;
}

// A spelling that comes in one piece was one token.
void EventReader::add_piece(std::vector<Sampled>& tokens, std::string_view piece) {
  const std::optional<TokenId> special = tokenizer_.find_special(piece);
  const std::string text = prompt_text_ != nullptr ? prompt_text_->unescape(piece, written_) : std::string(piece);
  special ? tokens.push_back({*special}) : add_text(tokens, tokenizer_, text);
}

// Text that was tokenized anew may have fewer tokens than the server sampled. The last then bears the rest.
void EventReader::add_probabilities(std::vector<Sampled>& tokens, const Json& logprobs) const {
  const Json& chosen = field(logprobs, "token_logprobs");
  for (std::size_t index = 0; index < chosen.size() && !tokens.empty(); ++index) {
    Sampled& sampled = tokens[std::min(index, tokens.size() - 1)];
    sampled.log_probability += log_probability_in(item(chosen, index));
    for (const auto& rival : item(field(logprobs, "top_logprobs"), index).items()) {
      const Json id = id_in(rival.key());
      // A model may have more rows than its tokenizer has tokens.
      if (!id.is_null() && id.get<std::size_t>() >= tokenizer_.size()) continue;
      sampled.likeliest.emplace_back(id.is_null() ? std::string_view(rival.key()) : tokenizer_.bytes(id.get<TokenId>()),
                                     log_probability_in(rival.value()));
    }
  }
}

TokenId EventReader::known_token(const Json& id) const {
  if (id.get<std::size_t>() >= tokenizer_.size()) throw changed_model();
  return id.get<TokenId>();
}

support::Error EventReader::changed_model() const {
  return client_.fault("wrote a token that its tokenizer did not have", "",
                       "its model has changed, so restart foretype");
}
}  // namespace engine::remote
