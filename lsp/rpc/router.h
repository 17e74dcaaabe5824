// JSON-RPC for one connection: hands each message to its typed handler, and sees that each request gets one reply.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include "lsp/rpc/rpc_error.h"

namespace lsp {
// Puts a value into the JSON that it is given. It lets handlers stay clear of the JSON library.
using JsonWriter = std::function<void(nlohmann::json&)>;

// A request that may still be waiting for its answer.
struct OpenRequest;

// The part of Reply that does not depend on the method.
class UntypedReply {
 public:
  explicit UntypedReply(std::shared_ptr<OpenRequest> request) : request_(std::move(request)) {}
  UntypedReply(UntypedReply&&) noexcept = default;
  UntypedReply& operator=(UntypedReply&&) = delete;
  ~UntypedReply();

  // Stops as soon as the request is answered, by whatever means: any work that is left for it is wasted.
  [[nodiscard]] std::stop_token stop_token() const;

  // Whether the request came with a `partialResultToken`.
  [[nodiscard]] bool takes_partials() const;

  void fail(ErrorCode code, const std::string& message, support::ErrorKind kind = support::ErrorKind::other) &&;

 protected:
  void send_json(const JsonWriter& result);
  void send_partial_json(const JsonWriter& value) const;

 private:
  friend class Router;
  std::shared_ptr<OpenRequest> request_;
};

// Answers once: with an error if it is dropped, and not at all if a cancellation has answered already.
template <class Method>
class Reply : public UntypedReply {
 public:
  using UntypedReply::UntypedReply;

  void send(const typename Method::Result& result) && {
    send_json([&](nlohmann::json& json) { to_json(json, result); });
  }

  // As `$/progress`. Does nothing without a token, or once the request is answered.
  template <class Partial>
  void send_partial(const Partial& value) const {
    send_partial_json([&](nlohmann::json& json) { to_json(json, value); });
  }
};

// For callbacks, since std::function copies what it holds.
template <class Method>
[[nodiscard]] std::shared_ptr<Reply<Method>> shared(Reply<Method> reply) {
  return std::make_shared<Reply<Method>>(std::move(reply));
}

// A method is a type with a `method` name, `Params` and, for a request, a `Result`. The router and its replies belong
// to the event loop's thread.
class Router {
 public:
  struct Hooks {
    std::function<void(std::string body)> send;
    // Hears why a notification failed, since no reply can say so.
    std::function<void(const std::string& message)> report;
  };

  explicit Router(Hooks hooks);
  ~Router();

  // A handler may throw support::Error, which becomes the reply.
  template <class Method>
  void on(std::function<void(const typename Method::Params&, Reply<Method>)> handler) {
    add_request(Method::method, [handler = std::move(handler)](const nlohmann::json& json, const auto& request) {
      const auto params = parse<typename Method::Params>(json);
      handler(params, Reply<Method>(request));
    });
  }

  template <class Method>
  void on(std::function<void(const typename Method::Params&)> handler) {
    add_notification(Method::method, [handler = std::move(handler)](const nlohmann::json& json) {
      handler(parse<typename Method::Params>(json));
    });
  }

  // Sees each method's name first. If it throws RpcError, a request gets that error and a notification is dropped.
  void set_gate(std::function<void(std::string_view method)> gate);

  template <class Method>
  void notify(const typename Method::Params& params) {
    send_notification(Method::method, [&](nlohmann::json& json) { to_json(json, params); });
  }

  // A request to the editor, which agrees unless it gives an error, or says that it has not `applied` an edit or had no
  // `success`.
  template <class Method>
  void ask(const typename Method::Params& params, std::function<void(bool agreed)> on_answer) {
    send_request(
        Method::method, [&](nlohmann::json& json) { to_json(json, params); },
        [on_answer = std::move(on_answer)](const Response& response) { on_answer(response.agreed); });
  }

  // A request that offers actions. It is told the title of the one that the user chose, if any.
  template <class Method>
  void offer(const typename Method::Params& params, std::function<void(const std::optional<std::string>&)> on_choice) {
    send_request(
        Method::method, [&](nlohmann::json& json) { to_json(json, params); },
        [on_choice = std::move(on_choice)](const Response& response) { on_choice(response.title); });
  }

  // Takes any bytes at all.
  void receive(std::string body);
  // Answers input from which no request could be read.
  void reject(const RpcError& error);
  enum class Lane { suggestion, next_edit };
  // For requests of which only the latest matters. This one takes the place of the one before it in its lane, and is
  // itself answered with an empty result at the next, or at `supersede` with its subject. Whoever works on it needs
  // only its stop token.
  template <class Method>
  void make_latest(const Reply<Method>& reply, std::string subject, Lane lane = Lane::suggestion) {
    set_latest(lane, reply, std::move(subject), [](nlohmann::json& json) { to_json(json, typename Method::Result()); });
  }
  void supersede(const std::string& subject);

  void cancel_all();
  void cancel_all_but(const UntypedReply& spared);

 private:
  struct Response {
    bool agreed = false;
    std::optional<std::string> title;
  };
  using RequestHandler = std::function<void(const nlohmann::json&, const std::shared_ptr<OpenRequest>&)>;
  using NotificationHandler = std::function<void(const nlohmann::json&)>;

  template <class Params>
  static Params parse(const nlohmann::json& json) {
    Params params;
    from_json(json, params);
    return params;
  }

  void set_latest(Lane lane, const UntypedReply& reply, std::string subject, JsonWriter empty_result);
  void add_request(std::string_view method, RequestHandler handler);
  void add_notification(std::string_view method, NotificationHandler handler);
  void send_notification(std::string_view method, const JsonWriter& params);
  void send_request(std::string_view method, const JsonWriter& params, std::function<void(const Response&)> on_answer);

  friend struct OpenRequest;
  struct State;
  std::unique_ptr<State> state_;
};
}  // namespace lsp
