// The routes of the OpenAI API, and llama-server's /infill.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "server/http/access.h"
#include "server/http/calls.h"
#include "server/http/completion_request.h"
#include "server/http/model_cards.h"

namespace server::http {
// Belongs to the event loop's thread.
class Api final : public Service {
 public:
  Api(host::ModelHost& host, support::Post loop, support::Post worker, Access access, Defaults defaults);

  [[nodiscard]] Headers headers_for(const Request& request) const override { return access_.headers_for(request); }
  [[nodiscard]] std::optional<Response> refusal_of(const Request& request) const override;
  void serve(Request request, const std::shared_ptr<Responder>& responder) override;

 private:
  struct Infilling;

  [[nodiscard]] Response health() const;
  void complete(Route route, std::string body, const std::shared_ptr<Responder>& responder);
  void infill(std::string body, const std::shared_ptr<Responder>& responder);
  void describe(const std::optional<std::string>& id, const std::shared_ptr<Responder>& responder);
  void send_tokenizer(bool for_chat, const std::shared_ptr<Responder>& responder);

  host::ModelHost& host_;
  Access access_;
  Defaults defaults_;
  std::shared_ptr<Infilling> infilling_;  // The worker's thread alone uses what it holds.
  ModelCards cards_;
  Calls calls_;
};
}  // namespace server::http
