#include "server/http/api.h"

#include <fmt/core.h>

#include <utility>

#include "completion/warm/pack_store.h"
#include "server/http/api_error.h"
#include "server/http/infill_reply.h"
#include "server/http/reply.h"

namespace server::http {
namespace {
constexpr std::string_view one_model_path = "/v1/models/";

std::optional<std::string_view> method_of(std::string_view path) {
  if (path == "/v1/completions" || path == "/v1/chat/completions" || path == "/infill") return "POST";
  if (path == "/health" || path == "/v1/models" || path == "/v1/tokenizer" || path.starts_with(one_model_path)) {
    return "GET";
  }
  return std::nullopt;
}
}  // namespace

struct Api::Infilling {
  std::weak_ptr<engine::Engine> engine;  // For which the other was made.
  std::optional<completion::Infiller> infiller;
};

Api::Api(host::ModelHost& host, support::Post loop, support::Post worker, Access access, Defaults defaults)
    : host_(host),
      access_(std::move(access)),
      defaults_(std::move(defaults)),
      infilling_(std::make_shared<Infilling>()),
      cards_(host),
      calls_(host, std::move(loop), std::move(worker)) {}

std::optional<Response> Api::refusal_of(const Request& request) const {
  try {
    access_.check(request);
    const std::optional<std::string_view> method = method_of(request.path);
    if (!method) {
      throw ApiError({404, "unknown_url"}, fmt::format("there is nothing at {}", request.path),
                     "use /v1/chat/completions, /v1/completions, /infill, /v1/models or /health");
    }
    if (request.method != *method && request.method != "OPTIONS") {
      Response response = error_response(ApiError({405, "method_not_allowed"},
                                                  fmt::format("{} does not take {}", request.path, request.method),
                                                  fmt::format("use {}", *method)));
      response.headers.emplace_back("Allow", *method);
      return response;
    }
    if (request.method == "POST") calls_.check_room();
    return std::nullopt;
  } catch (const ApiError& error) {
    return error_response(error);
  }
}

void Api::serve(Request request, const std::shared_ptr<Responder>& responder) {
  const std::string& path = request.path;
  try {
    if (request.method == "OPTIONS") return responder->send({.content_type = "text/plain"});
    if (path == "/health") return responder->send(health());
    if (path == "/v1/completions") return complete(Route::completions, std::move(request.body), responder);
    if (path == "/v1/chat/completions") return complete(Route::chat, std::move(request.body), responder);
    if (path == "/infill") return infill(std::move(request.body), responder);
    if (path == "/v1/tokenizer") return send_tokenizer(request.query == "model=chat", responder);
    describe(path == "/v1/models" ? std::nullopt : std::optional(path.substr(one_model_path.size())), responder);
  } catch (const ApiError& error) {
    responder->send(error_response(error));
  }
}

// It needs no key, so it gives no reason.
Response Api::health() const {
  const host::ModelState& model = host_.state(host::ModelHost::foreground);
  if (model.error) return {.status = 503, .body = R"({"status":"error"})"};
  if (!model.engine && !model.idle) return {.status = 503, .body = R"({"status":"loading"})"};
  return {.body = R"({"status":"ok"})"};
}

void Api::complete(Route route, std::string body, const std::shared_ptr<Responder>& responder) {
  calls_.start(responder, [route, body = std::move(body), defaults = defaults_]() mutable {
    const auto asked = std::make_shared<CompletionRequest>(read_request(route, std::move(body), defaults));
    return Plan{.for_chat = route == Route::chat || asked->model == chat_model_id,
                .work = [asked, options = defaults.completion](const host::ModelState& model, const Outlet& outlet) {
                  if (const auto* text = std::get_if<completion::TextInput>(&asked->raw.input);
                      text && text->parse_special) {
                    if (auto parts = completion::infill_in_other_markers(model.engine->tokenizer(), text->text))
                      asked->raw.input = std::move(*parts);
                  }
                  if (auto* fill = std::get_if<completion::FillInput>(&asked->raw.input)) {
                    const auto choice = completion::choose_order(*model.engine, options, outlet.ended());
                    if (!choice) return outlet.answer(model_has_left());
                    fill->order = choice->order;
                  }
                  run_request(*model.engine, model_id(model.file, model.engine->info()), *asked, outlet);
                }};
  });
}

void Api::infill(std::string body, const std::shared_ptr<Responder>& responder) {
  calls_.start(responder, [body = std::move(body), options = defaults_.completion, kept = infilling_]() mutable {
    const auto asked = std::make_shared<InfillRequest>(read_infill_request(std::move(body)));
    return Plan{.work = [asked, options, kept](const host::ModelState& model, const Outlet& outlet) {
      if (kept->engine.lock() != model.engine) {
        const auto choice = completion::choose_order(*model.engine, options, outlet.ended());
        if (!choice) return outlet.answer(model_has_left());
        kept->infiller.emplace(*model.engine, choice->order);
        kept->engine = model.engine;
      }
      run_infill(*model.engine, *kept->infiller, model_id(model.file, model.engine->info()), *asked, outlet);
    }};
  });
}

void Api::describe(const std::optional<std::string>& id, const std::shared_ptr<Responder>& responder) {
  const bool for_chat = id == chat_model_id;
  const std::function<Response()> make = [this, id] { return id ? cards_.one(*id) : cards_.list(); };
  if (cards_.knows(for_chat)) return responder->send(make());
  calls_.start(responder, [for_chat, make] {
    return Plan{for_chat,
                [make](const host::ModelState& /*model*/, const Outlet& outlet) { outlet.answer_with(make); }};
  });
}

void Api::send_tokenizer(bool for_chat, const std::shared_ptr<Responder>& responder) {
  calls_.start(responder, [for_chat] {
    return Plan{for_chat,
                [](const host::ModelState& model, const Outlet& outlet) { outlet.answer(tokenizer_file(model)); }};
  });
}
}  // namespace server::http
