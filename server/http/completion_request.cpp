#include "server/http/completion_request.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "lsp/rpc/json_text.h"
#include "server/http/api_error.h"
#include "server/http/fields.h"
#include "server/http/http_limits.h"

namespace server::http {
namespace {
using completion::ChatInput;
using completion::RawRequest;

constexpr std::int64_t default_completion_tokens = 16;  // OpenAI's.

Json parse_body(std::string& body) {
  lsp::check_depth_and_repair_surrogates(body);
  try {
    return Json::parse(body);
  } catch (const Json::exception& error) {
    constexpr std::size_t longest_quote = 200;
    throw ApiError({400, "invalid_json"},
                   fmt::format("the body is not JSON ({})", std::string_view(error.what()).substr(0, longest_quote)),
                   "send one JSON object, in UTF-8");
  }
}

// To ignore these would be to answer another question than was asked. Clients send the harmless values routinely.
void refuse_unsupported(const Fields& fields) {
  static const Json harmless = Json::parse(R"({
    "n": 1, "best_of": 1, "echo": false, "logit_bias": {}, "top_logprobs": 0, "frequency_penalty": 0,
    "presence_penalty": 0, "repetition_penalty": 1, "repeat_penalty": 1, "response_format": {"type": "text"},
    "modalities": ["text"], "audio": null, "web_search_options": null, "grammar": "", "json_schema": null,
    "tools": [], "functions": []})");
  const Json* tool_choice = fields.find("tool_choice");
  for (auto entry = harmless.begin(); entry != harmless.end(); ++entry) {
    const char* name = entry.key().c_str();
    const Json* value = fields.find(name);
    if (value == nullptr || *value == *entry) continue;
    if (entry.key() == "tools" && tool_choice != nullptr && *tool_choice == "none") continue;
    fields.refuse(name, "leave it out, or send " + lsp::json_body(*entry));
  }
}

// A string, or a list of text parts.
std::string content_of(const Fields& owner) {
  const Json* content = owner.find("content");
  if (content == nullptr || !(content->is_string() || content->is_array())) {
    owner.reject("content", "a string or a list of text parts");
  }
  if (content->is_string()) return content->get<std::string>();
  std::string text;
  for (const Fields& part : owner.objects("content")) {
    if (part.text("type") != "text") part.refuse("type", "send only parts of the type \"text\"");
    const std::optional<std::string> more = part.text("text");
    if (!more) part.reject("text", "a string");
    text.append(text.empty() ? "" : "\n").append(*more);
  }
  return text;
}

ChatInput::Message read_message(const Fields& message) {
  const std::optional<std::string> role = message.text("role");
  if (role == "tool" || role == "function") message.refuse("role", "turn the client's tools off");
  if (!message.objects("tool_calls").empty()) message.refuse("tool_calls", "turn the client's tools off");
  if (role == "system" || role == "developer") return {ChatInput::Role::system, content_of(message)};
  if (role == "user") return {ChatInput::Role::user, content_of(message)};
  if (role != "assistant") message.reject("role", "system, developer, user or assistant");
  return {ChatInput::Role::assistant, message.find("content") != nullptr ? content_of(message) : ""};
}

ChatInput read_chat(const Fields& fields, const Defaults& defaults) {
  ChatInput chat;
  for (const Fields& message : fields.objects("messages")) chat.messages.push_back(read_message(message));
  if (chat.messages.empty()) fields.reject("messages", "a list of at least one message");
  const std::optional<std::string> effort = fields.text("reasoning_effort");
  const std::optional<bool> enabled = fields.object("chat_template_kwargs").flag("enable_thinking");
  chat.thinking = enabled.value_or(effort ? effort != "none" : defaults.thinking);
  return chat;
}

decltype(RawRequest::input) read_prompt(const Fields& fields) {
  const Json* prompt = fields.find("prompt");
  if (prompt != nullptr && prompt->is_array() && !prompt->empty() && !prompt->front().is_number()) {
    if (prompt->size() > 1) fields.refuse("prompt", "send one prompt to a request");
    prompt = &prompt->front();
  }
  if (prompt == nullptr || !(prompt->is_string() || prompt->is_array())) {
    fields.reject("prompt", "a string or a list of token ids");
  }
  const bool parse_special = fields.flag("parse_special").value_or(false);
  std::string suffix = fields.text("suffix").value_or("");
  if (!suffix.empty()) {
    if (prompt->is_array() || parse_special) fields.refuse("suffix", "send it with a prompt of plain text");
    return completion::FillInput{prompt->get<std::string>(), std::move(suffix)};
  }
  if (prompt->is_array()) return fields.integers_in(*prompt, "prompt", INT32_MAX);
  return completion::TextInput{prompt->get<std::string>(), parse_special};
}

engine::Sampling read_sampling(const Fields& fields) {
  constexpr double coldest = 1e-4;  // Below it, dividing the logits could overflow.
  const double temperature = fields.number("temperature", 0, 2).value_or(1);
  const auto top_p = static_cast<float>(fields.number("top_p", 0, 1).value_or(1));
  const std::int64_t top_k = fields.integer("top_k", -1).value_or(0);
  const std::int64_t seed = fields.integer("seed", INT64_MIN).value_or(-1);
  return {.temperature = temperature < coldest || top_p == 0 ? 0 : static_cast<float>(temperature),
          .top_p = top_p,
          .top_k = top_k > 0 ? std::optional<std::size_t>(top_k) : std::nullopt,
          .seed = seed == -1 ? std::random_device()() : static_cast<std::uint64_t>(seed)};
}

std::vector<std::string> read_stop_strings(const Fields& fields) {
  std::vector<std::string> strings;
  const Json* stop = fields.find("stop");
  if (stop == nullptr) return strings;
  // Iterating over a string gives that string.
  for (const Json& item : *stop) {
    const auto* text = item.get_ptr<const std::string*>();
    if (stop->is_object() || stop->size() > max_stop_strings || text == nullptr || text->size() > max_stop_bytes) {
      fields.reject("stop", fmt::format("at most {} strings of up to {} bytes", max_stop_strings, max_stop_bytes));
    }
    if (!text->empty()) strings.push_back(*text);
  }
  return strings;
}

void read_token_fields(const Fields& fields, CompletionRequest& asked) {
  RawRequest& request = asked.raw;
  request.ignores_end_tokens = fields.flag("ignore_eos").value_or(false);
  request.stop_tokens = fields.integers("stop_token_ids");
  asked.response.with_token_ids = fields.flag("return_token_ids").value_or(false);

  const Fields own = fields.object("foretype");
  if (own.find("joints") != nullptr) {
    const std::vector<std::int32_t> checkpoints = own.integers("joints");
    if (checkpoints.size() > max_checkpoints) own.reject("joints", fmt::format("at most {}", max_checkpoints));
    request.checkpoints.emplace(checkpoints.begin(), checkpoints.end());
  }
  for (const std::int32_t byte : own.integers("healing", UINT8_MAX)) request.healing += static_cast<char>(byte);
  request.banned_tokens = own.integers("banned_tokens");
  request.likely_output = own.integers("likely_output");
  asked.response.with_progress = own.flag("progress").value_or(false);

  const std::optional<std::string> priority = own.text("priority");
  if (priority == "typing") request.priority = engine::Priority::typing;
  if (priority == "chat") request.priority = engine::Priority::chat;
  if (priority == "background") request.priority = engine::Priority::background;
  if (priority && !request.priority) own.reject("priority", "typing, chat or background");
}
}  // namespace

CompletionRequest read_request(Route route, std::string body, const Defaults& defaults) {
  const Json json = parse_body(body);
  const Fields fields(json);
  refuse_unsupported(fields);

  CompletionRequest asked{
      .model = fields.text("model").value_or(""),
      .response = {.route = route,
                   .streams = fields.flag("stream").value_or(false),
                   .with_usage_chunk = fields.object("stream_options").flag("include_usage").value_or(false)}};
  RawRequest& request = asked.raw;
  if (route == Route::chat) {
    request.input = read_chat(fields, defaults);
    asked.response.with_logprobs = fields.flag("logprobs").value_or(false);
  } else {
    request.input = read_prompt(fields);
    const std::optional<std::int64_t> alternatives = fields.integer("logprobs", 0);
    if (alternatives > 1) fields.refuse("logprobs", "send 0 or 1, which give the chosen token's");
    asked.response.with_logprobs = alternatives.has_value();
  }

  const char* limit = fields.find("max_completion_tokens") != nullptr ? "max_completion_tokens" : "max_tokens";
  const std::int64_t most = fields.integer(limit, -1).value_or(route == Route::chat ? -1 : default_completion_tokens);
  if (most >= 0) request.max_tokens = most;
  request.sampling = read_sampling(fields);
  request.stop_strings = read_stop_strings(fields);
  if (fields.find("prediction") != nullptr) request.prediction = content_of(fields.object("prediction"));
  read_token_fields(fields, asked);
  return asked;
}
}  // namespace server::http
