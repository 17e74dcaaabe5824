#include "lsp/rpc/router.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <exception>
#include <map>
#include <vector>

#include "lsp/rpc/json_body.h"
#include "lsp/rpc/json_text.h"

namespace lsp {
using nlohmann::json;

namespace {
constexpr const char* our_fault = "this is a fault in foretype, so please report it";

using support::field;

json parse_body(std::string& body) {
  check_depth_and_repair_surrogates(body);
  // The library's own messages quote the text, which may be source code.
  try {
    return json::parse(body);
  } catch (const json::parse_error& error) {
    throw RpcError(ErrorCode::parse_error, fmt::format("a message is not valid JSON at byte {}", error.byte),
                   "send one JSON object, with a Content-Length that counts its bytes");
  } catch (const json::out_of_range&) {
    throw RpcError(ErrorCode::parse_error, "a message holds a number that is too large", "send a smaller one");
  }
}

bool is_id(const json& id) { return id.is_string() || id.is_number(); }
}  // namespace

struct Router::State {
  void send(json message) const { hooks.send(rpc_body(std::move(message))); }
  void send_error(const json& id, ErrorCode code, const std::string& message) const {
    send(error_reply(id, code, message));
  }

  void dispatch(const json& message);
  void handle_request(const json& id, const std::string& method, const json& params);
  void handle_notification(const std::string& method, const json& params);
  void handle_response(const json& message);
  void cancel(const std::function<bool(const OpenRequest&)>& is_meant);

  Hooks hooks;
  std::function<void(std::string_view)> gate = [](std::string_view) {};
  std::map<std::string_view, RequestHandler> requests;
  std::map<std::string_view, NotificationHandler> notifications;
  std::vector<std::shared_ptr<OpenRequest>> open;
  std::map<std::int64_t, std::function<void(const Response&)>> questions;
  std::int64_t last_question = 0;

  struct Latest {
    std::weak_ptr<OpenRequest> request;
    std::string subject;
    JsonWriter empty_result;

    void answer() const {
      if (const std::shared_ptr<OpenRequest> open = request.lock()) UntypedReply(open).send_json(empty_result);
    }
  };
  std::map<Lane, Latest> latest;
};

struct OpenRequest {
  // Returns the way to the editor to the first caller alone.
  Router::State* close() {
    if (router == nullptr) return nullptr;
    std::erase_if(router->open, [this](const auto& request) { return request.get() == this; });
    stop.request_stop();
    return std::exchange(router, nullptr);
  }

  void fail(ErrorCode code, const std::string& message, support::ErrorKind kind = support::ErrorKind::other) {
    if (const auto* way = close()) way->send(error_reply(id, code, message, kind));
  }

  Router::State* router;  // Null once the request is answered.
  json id;
  json partial_token;  // Null without one.
  std::stop_source stop;
};

UntypedReply::~UntypedReply() {
  // While a handler is throwing, the router is about to answer with a better reason.
  if (request_ && request_->router != nullptr && std::uncaught_exceptions() == 0) {
    request_->fail(ErrorCode::internal_error, fmt::format("the request was dropped; {}", our_fault));
  }
}

std::stop_token UntypedReply::stop_token() const { return request_->stop.get_token(); }

bool UntypedReply::takes_partials() const { return is_id(request_->partial_token); }

void UntypedReply::fail(ErrorCode code, const std::string& message, support::ErrorKind kind) && {
  request_->fail(code, message, kind);
}

void UntypedReply::send_json(const JsonWriter& result) {
  json message{{"id", request_->id}};
  result(message["result"]);
  if (const auto* way = request_->close()) way->send(std::move(message));
}

void UntypedReply::send_partial_json(const JsonWriter& value) const {
  if (request_->router == nullptr || !takes_partials()) return;
  json message{{"method", "$/progress"}};
  message["params"]["token"] = request_->partial_token;
  value(message["params"]["value"]);
  request_->router->send(std::move(message));
}

void Router::State::dispatch(const json& message) {
  const json& id = field(message, "id");
  const json& method = field(message, "method");
  if (method.is_string() && is_id(id)) return handle_request(id, method, field(message, "params"));
  if (method.is_string() && id.is_null()) return handle_notification(method, field(message, "params"));
  if (method.is_null() && (message.contains("result") || message.contains("error"))) return handle_response(message);
  send_error(is_id(id) ? id : json(), ErrorCode::invalid_request,
             "a message is no request, notification or response; send one object whose 'method' is a string and whose "
             "'id', if any, is a number or a string");
}

void Router::State::handle_request(const json& id, const std::string& method, const json& params) {
  const auto request = std::make_shared<OpenRequest>(OpenRequest{this, id, field(params, "partialResultToken"), {}});
  open.push_back(request);
  try {
    gate(method);
    const auto handler = requests.find(method);
    if (handler == requests.end()) {
      throw RpcError(ErrorCode::method_not_found, fmt::format("foretype has no method '{}'", method),
                     "use those that its capabilities name");
    }
    handler->second(params, request);
  } catch (const RpcError& error) {
    request->fail(error.code(), error.what());
  } catch (const support::Error& error) {
    request->fail(ErrorCode::request_failed, error.what(), error.kind());
  } catch (const std::exception& error) {
    request->fail(ErrorCode::internal_error, fmt::format("{} failed ({}); {}", method, error.what(), our_fault));
  }
}

void Router::State::handle_notification(const std::string& method, const json& params) {
  if (method == "$/cancelRequest") {
    return cancel([&](const OpenRequest& request) { return request.id == field(params, "id"); });
  }
  const auto handler = notifications.find(method);
  if (handler == notifications.end()) return;
  try {
    gate(method);
  } catch (const RpcError&) {
    return;
  }
  try {
    handler->second(params);
  } catch (const support::Error& error) {
    hooks.report(fmt::format("{} was ignored: {}", method, error.what()));
  } catch (const std::exception& error) {
    hooks.report(fmt::format("{} failed ({}); {}", method, error.what(), our_fault));
  }
}

void Router::State::handle_response(const json& message) {
  const json& id = field(message, "id");
  if (!id.is_number_integer()) return;
  const json& result = field(message, "result");
  const bool agreed =
      field(message, "error").is_null() && field(result, "applied") != false && field(result, "success") != false;
  const json& title = field(result, "title");
  if (auto question = questions.extract(id.get<std::int64_t>()))
    question.mapped()({agreed, title.is_string() ? std::optional(title.get<std::string>()) : std::nullopt});
}

void Router::State::cancel(const std::function<bool(const OpenRequest&)>& is_meant) {
  for (const auto& request : std::vector(open)) {
    if (is_meant(*request)) request->fail(ErrorCode::request_cancelled, "the request was cancelled");
  }
}

Router::Router(Hooks hooks) : state_(std::make_unique<State>()) { state_->hooks = std::move(hooks); }

Router::~Router() { cancel_all(); }

void Router::set_gate(std::function<void(std::string_view)> gate) { state_->gate = std::move(gate); }

void Router::receive(std::string body) {
  const std::optional<std::size_t> bad_byte = repair_utf8(body);
  json message;
  try {
    message = parse_body(body);
  } catch (const RpcError& error) {
    if (!bad_byte) return reject(error);
  }
  if (bad_byte) {
    const json& id = field(message, "id");
    const bool is_call = message.contains("method");
    state_->send_error(is_call && is_id(id) ? id : json(), ErrorCode::parse_error,
                       fmt::format("a message is not valid UTF-8 at byte {}; encode it as UTF-8", *bad_byte));
    // A notification still counts: without one edit, our copy of a document would be wrong from then on.
    if (!is_call || !id.is_null()) return;
  }
  state_->dispatch(message);
}

void Router::reject(const RpcError& error) {
  spdlog::warn("{}", error.what());
  state_->send_error(json(), error.code(), error.what());
}

void Router::set_latest(Lane lane, const UntypedReply& reply, std::string subject, JsonWriter empty_result) {
  state_->latest[lane].answer();
  state_->latest[lane] = {reply.request_, std::move(subject), std::move(empty_result)};
}

void Router::supersede(const std::string& subject) {
  for (const auto& [lane, latest] : state_->latest) {
    if (latest.subject == subject) latest.answer();
  }
}

void Router::cancel_all() {
  state_->cancel([](const OpenRequest&) { return true; });
}

void Router::cancel_all_but(const UntypedReply& spared) {
  state_->cancel([&](const OpenRequest& request) { return &request != spared.request_.get(); });
}

void Router::add_request(std::string_view method, RequestHandler handler) {
  state_->requests.emplace(method, std::move(handler));
}

void Router::add_notification(std::string_view method, NotificationHandler handler) {
  state_->notifications.emplace(method, std::move(handler));
}

void Router::send_notification(std::string_view method, const JsonWriter& params) {
  json message{{"method", method}};
  params(message["params"]);
  state_->send(std::move(message));
}

void Router::send_request(std::string_view method, const JsonWriter& params,
                          std::function<void(const Response&)> on_answer) {
  json message{{"id", ++state_->last_question}, {"method", method}};
  params(message["params"]);
  state_->questions.emplace(state_->last_question, std::move(on_answer));
  state_->send(std::move(message));
}
}  // namespace lsp
