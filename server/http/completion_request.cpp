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
    "n": 1, "best_of": 1, "echo": false, "logit_bias": {}, "top_logprobs": 0, "response_format": {"type": "text"},
    "modalities": ["text"], "audio": null, "web_search_options": null, "grammar": "", "json_schema": null})");
  for (auto entry = harmless.begin(); entry != harmless.end(); ++entry) {
    const char* name = entry.key().c_str();
    if (const Json* value = fields.find(name); value != nullptr && *value != *entry)
      fields.refuse(name, "leave it out, or send " + lsp::json_body(*entry));
  }
}

// Text is a valid reply to a request that only offers tools.
bool offers_tools(const Fields& fields) {
  bool offers = false;
  for (const auto& [list, choice] : {std::pair{"tools", "tool_choice"}, {"functions", "function_call"}}) {
    const Json* chosen = fields.find(choice);
    if (chosen != nullptr && *chosen == "none") continue;
    if (chosen != nullptr && *chosen != "auto")
      fields.refuse(choice, "the model calls no tools, so send \"auto\" or \"none\"");
    offers |= !fields.objects(list).empty();
  }
  return offers;
}

std::string required_text(const Fields& fields, const char* name) {
  std::optional<std::string> text = fields.text(name);
  if (!text) fields.reject(name, "a string");
  return std::move(*text);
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
    text.append(text.empty() ? "" : "\n").append(required_text(part, "text"));
  }
  return text;
}

// A chat that began with another model may hold calls of tools, which are shown as text.
std::string answer_of(const Fields& message) {
  std::string text = message.find("content") != nullptr ? content_of(message) : "";
  const auto add_call = [&](const Fields& call) {
    text += fmt::format("{}{}({})", text.empty() ? "" : "\n", call.text("name").value_or(""),
                        call.text("arguments").value_or(""));
  };
  for (const Fields& call : message.objects("tool_calls")) add_call(call.object("function"));
  if (message.find("function_call") != nullptr) add_call(message.object("function_call"));
  return text;
}

ChatInput::Message read_message(const Fields& message) {
  const std::optional<std::string> role = message.text("role");
  if (role == "system" || role == "developer") return {ChatInput::Role::system, content_of(message)};
  if (role == "user") return {ChatInput::Role::user, content_of(message)};
  if (role == "tool" || role == "function")
    return {ChatInput::Role::user, "The tool returned:\n" + content_of(message)};
  if (role != "assistant") message.reject("role", "system, developer, user, assistant or tool");
  return {ChatInput::Role::assistant, answer_of(message)};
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
  const std::optional<bool> parse_special = fields.flag("parse_special");
  std::optional<std::string> suffix = fields.text("suffix");
  if (suffix && !suffix->empty()) {
    if (prompt->is_array() || parse_special == true) fields.refuse("suffix", "send it with a prompt of plain text");
    return completion::FillInput{prompt->get<std::string>(), std::move(*suffix)};
  }
  if (prompt->is_array()) return fields.integers_in(*prompt, "prompt", INT32_MAX);
  // A client that sends a suffix at all, as at the end of a file, leaves the markers to the server.
  return completion::TextInput{prompt->get<std::string>(), parse_special.value_or(!suffix), suffix.has_value()};
}

// The first of these names that the client has used.
const char* given_name(const Fields& fields, std::initializer_list<const char*> names) {
  const auto* const given = std::ranges::find_if(names, [&](const char* name) { return fields.find(name) != nullptr; });
  return given != names.end() ? *given : *names.begin();
}

engine::SamplingChoices read_sampling(const Fields& fields) {
  const auto number = [&](const char* name, double least, double most) -> std::optional<float> {
    return fields.number(name, least, most);
  };
  const std::optional<std::int64_t> top_k = fields.integer("top_k", -1);
  return {.temperature = number("temperature", 0, 2),
          .top_p = number("top_p", 0, 1),
          .top_k = top_k ? std::optional<std::size_t>(std::max<std::int64_t>(*top_k, 0)) : std::nullopt,
          .min_p = number("min_p", 0, 1),
          .presence_penalty = number("presence_penalty", -2, 2),
          .frequency_penalty = number("frequency_penalty", -2, 2),
          .repetition_penalty = number(given_name(fields, {"repetition_penalty", "repeat_penalty"}), 0.1, 10)};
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

// What every route takes.
RawRequest read_output_fields(const Fields& fields, std::int64_t default_tokens) {
  RawRequest request{.sampling = read_sampling(fields), .stop_strings = read_stop_strings(fields)};
  const char* limit = given_name(fields, {"max_completion_tokens", "max_tokens", "n_predict"});
  if (const std::int64_t most = fields.integer(limit, -1).value_or(default_tokens); most >= 0)
    request.max_tokens = most;
  const std::int64_t seed = fields.integer("seed", INT64_MIN).value_or(-1);
  request.seed = seed == -1 ? std::random_device()() : static_cast<std::uint64_t>(seed);
  request.ignores_end_tokens = fields.flag("ignore_eos").value_or(false);
  return request;
}

// In llama-server, a limit that is not positive is none.
std::optional<double> read_time_limit(const Fields& fields, const char* name) {
  const std::optional<double> ms = fields.number(name, -1, 1e12);
  return ms > 0 ? ms : std::nullopt;
}

std::vector<std::string> read_response_fields(const Fields& fields) {
  const Json* list = fields.find("response_fields");
  if (list == nullptr) return {};
  if (!list->is_array() || list->size() > max_response_fields || !std::ranges::all_of(*list, &Json::is_string))
    fields.reject("response_fields", fmt::format("a list of at most {} strings", max_response_fields));
  return list->get<std::vector<std::string>>();
}

void read_token_fields(const Fields& fields, CompletionRequest& asked) {
  RawRequest& request = asked.raw;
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

InfillRequest read_infill_request(std::string body) {
  const Json json = parse_body(body);
  const Fields fields(json);
  refuse_unsupported(fields);
  InfillRequest asked{
      .input = {.prefix = required_text(fields, "input_prefix") + fields.text("prompt").value_or(""),
                .suffix = required_text(fields, "input_suffix")},
      .most_prompt_ms = read_time_limit(fields, "t_max_prompt_ms"),
      .raw = read_output_fields(fields, -1),
      .lines = {.least_indentation = static_cast<std::size_t>(fields.integer("n_indent", 0).value_or(0))},
      .response_fields = read_response_fields(fields),
      .streams = fields.flag("stream").value_or(false)};
  if (const std::optional<double> ms = read_time_limit(fields, "t_max_predict_ms")) asked.lines.time.emplace(*ms);
  if (const Json* chunks = fields.find("input_extra"); chunks != nullptr && chunks->size() > max_infill_chunks)
    fields.reject("input_extra", fmt::format("at most {} chunks", max_infill_chunks));
  for (const Fields& chunk : fields.objects("input_extra")) {
    const std::string file = chunk.text("filename").value_or("");
    asked.input.chunks.push_back({file.empty() ? "snippet" : file, required_text(chunk, "text")});
  }
  return asked;
}

CompletionRequest read_request(Route route, std::string body, const Defaults& defaults) {
  const Json json = parse_body(body);
  const Fields fields(json);
  refuse_unsupported(fields);

  CompletionRequest asked{
      .model = fields.text("model").value_or(""),
      .raw = read_output_fields(fields, route == Route::chat ? -1 : default_completion_tokens),
      .response = {.route = route,
                   .streams = fields.flag("stream").value_or(false),
                   .with_usage_chunk = fields.object("stream_options").flag("include_usage").value_or(false),
                   .ignores_tools = offers_tools(fields)}};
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

  if (fields.find("prediction") != nullptr) request.prediction = content_of(fields.object("prediction"));
  read_token_fields(fields, asked);
  return asked;
}
}  // namespace server::http
