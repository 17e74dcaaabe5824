// The requests that need a model: admits them, waits for the model, and ends them when it or their client leaves.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include "host/model_host.h"
#include "server/http/message.h"
#include "support/post.h"

namespace server::http {
class Outlet;

// What to do once a model is there.
struct Plan {
  bool for_chat = false;
  // Runs on the worker's thread, and may throw. It must not keep the engine.
  std::function<void(const host::ModelState& model, const Outlet& outlet)> work;
};

// Belongs to the event loop's thread.
class Calls {
 public:
  Calls(host::ModelHost& host, support::Post loop, support::Post worker);
  Calls(Calls&&) = delete;
  ~Calls();

  // Throws ApiError if no more may start.
  void check_room() const;
  // `make_plan` runs on the worker's thread, and may throw.
  void start(const std::shared_ptr<Responder>& responder, std::function<Plan()> make_plan);

 private:
  friend Outlet;
  using Id = std::uint64_t;

  struct Call {
    std::shared_ptr<Responder> responder;
    std::stop_source ended;
    std::shared_ptr<void> use;
    Plan plan;                               // Its work is there only while the call waits for the model.
    const engine::Engine* engine = nullptr;  // That it was given to. Only for comparing.
    bool is_streaming = false;
  };

  [[nodiscard]] Outlet outlet_of(Id id);
  void on_worker(Id id, std::function<void(const Outlet&)> task);
  void follow(Id id, Plan plan);
  void review(Id id);
  void review_all();
  void answer(Id id, const Response& response);
  void end(Id id);

  host::ModelHost& host_;
  support::Post loop_;
  support::Post worker_;
  host::ModelHost::Subscription subscription_;
  std::shared_ptr<Calls*> self_ = std::make_shared<Calls*>(this);
  std::map<Id, Call> calls_;
  Id next_id_ = 0;
};

// A call's way back to its client, from any thread. Once the call has ended, it does nothing.
class Outlet {
 public:
  [[nodiscard]] const std::stop_token& ended() const { return ended_; }

  // In a stream, the body becomes the last event.
  void answer(Response response) const;
  // The same, with a response that is made on the event loop.
  void answer_with(std::function<Response()> make) const;
  void begin_events() const;
  void send_events(std::string events) const;
  void end_events(std::string last_events) const;

 private:
  friend Calls;

  void on_loop(std::function<void(Calls&, Calls::Id)> task) const;

  support::Post loop_;
  std::weak_ptr<Calls*> calls_;
  Calls::Id id_ = 0;
  std::stop_token ended_;
};

// One server-sent event.
[[nodiscard]] inline std::string event(const std::string& data) { return "data: " + data + "\n\n"; }
// For a call whose model left before it was done.
[[nodiscard]] Response model_has_left();
}  // namespace server::http
