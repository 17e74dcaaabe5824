// Answers requests: from suggestions that are written or being written where it can, and else with a new one.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "completion/suggest/rejections.h"
#include "completion/suggest/suggestion_writer.h"
#include "completion/suggestion.h"
#include "completion/warm/mailbox.h"

namespace completion {
// Used only by the session's thread. The model writes at one spot at a time, and at most one request is pending.
class Suggester {
 public:
  using Reply = std::function<void(Answer)>;
  using Writer = std::shared_ptr<SuggestionWriter>;

  // Any thread may call `post` to run a task on the session's.
  Suggester(engine::Engine& engine, std::function<void(Mailbox::Task)> post);
  ~Suggester();

  // `writer` is for the request's spot, with its selected item in place. It runs only if memory has no answer.
  void suggest(const Request& request, Writer writer, const std::stop_token& cancelled, Reply reply);
  // Answers the pending request as cancelled. The model writes on until idle time, since the next may follow it.
  void cancel();
  // The user has closed the latest suggestion.
  void dismiss();
  void forget_all() { memos_.clear(); }
  void note_edit() { accepted_.reset(); }

  [[nodiscard]] bool is_busy() const { return pending_ || writing_; }
  [[nodiscard]] bool needs_idle_time() const;
  // The latest answer ended early. Tab after Tab is quicker than a pause, so its sequel should not wait for one.
  [[nodiscard]] bool is_eager() const { return accepted_ && accepted_->ended_early; }
  // Stops what nobody waits for, and writes the suggestion that would follow the latest answer. `writer_at` may give
  // null.
  void use_idle_time(const std::function<Writer(const Spot&, Trigger)>& writer_at);

 private:
  // What the model has written at one spot.
  struct Memo {
    Spot spot;
    Writer writer;     // Null once it has been interrupted.
    Trigger trigger;   // `invoked`: further choices are sought, or were.
    bool was_invoked;  // At first, so that its text is whole however unsure the model was.
    bool is_ahead = false;
    bool was_shown = false;  // It is then never silenced.
    SuggestionWriter::Progress progress;
    std::optional<std::vector<Suggestion>> choices;  // Once the first is finished.
  };

  struct Pending {
    Request request;
    Reply reply;
    Writer writer;
    std::shared_ptr<Memo> memo;
    std::size_t tokens_before = 0;  // What the memo held when the request came.
    Clock::time_point since = Clock::now();
    std::optional<Suggestion> partial;  // The latest that was sent.
    std::optional<std::stop_callback<std::function<void()>>> on_cancel;
  };

  struct Accepted {
    Spot spot;
    Suggestion suggestion;
    Trigger trigger;
    bool ended_early;
  };

  [[nodiscard]] bool can_serve(const Memo& memo, const Spot& spot, Trigger trigger) const;
  [[nodiscard]] std::shared_ptr<Memo> remember(Writer writer, Trigger trigger);
  void write(std::shared_ptr<Memo> memo);
  void submit_next_job();
  void finish_job(const engine::Outcome& outcome);
  void stop_writing();

  void serve();
  void send_partial(const Suggestion& so_far);
  void answer(std::vector<Suggestion> choices);
  [[nodiscard]] engine::Stats stats_of_pending() const;

  engine::Engine& engine_;
  const std::function<void(Mailbox::Task)> post_;
  std::deque<std::shared_ptr<Memo>> memos_;  // The latest first.
  std::shared_ptr<Memo> writing_;
  std::stop_source stop_;  // Of that.
  std::shared_ptr<Pending> pending_;
  Rejections rejections_;
  std::optional<Accepted> accepted_;  // The latest answer, until the one after it is begun.
};
}  // namespace completion
