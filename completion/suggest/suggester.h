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
#include "completion/suggest/writers.h"
#include "completion/suggestion.h"

namespace completion {
// Belongs to its context's thread. The model writes at one spot at a time, for at most one request.
class Suggester {
 public:
  using Reply = std::function<void(Answer)>;

  explicit Suggester(WarmContext& context) : context_(context), writers_(context) {}
  Suggester(Suggester&&) = delete;
  ~Suggester();

  // Takes the place of the pending request. `document` is the version that it is about.
  void start(const Document& document, const Request& request, const std::stop_token& cancelled, const Reply& reply);
  // Answers the pending request as cancelled. The model writes on until idle time, since the next may follow it.
  void cancel();
  // The user has closed the latest suggestion.
  void dismiss();
  // See Completer for these two.
  void rest_at(const Document& document, std::size_t offset, const std::shared_ptr<const Options>& options);
  void expect_edit(const Document& document, const support::Edit& edit, const std::shared_ptr<const Options>& options);
  void note_edit() { accepted_.reset(); }

  [[nodiscard]] bool is_busy() const { return pending_ || writing_; }
  // When `use_idle_time` is due, if at all.
  [[nodiscard]] std::optional<Clock::time_point> alarm() const;
  // Stops what nobody waits for, and writes the suggestion that would follow the latest answer.
  void use_idle_time();

 private:
  using Writer = std::shared_ptr<SuggestionWriter>;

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

  void make_pending(const Request& request, Writer writer, const std::stop_token& cancelled, Reply reply);
  void follow_options(const std::shared_ptr<const Options>& options);
  void forget_if_invalidated();
  [[nodiscard]] bool can_serve(const Memo& memo, const Spot& spot, Trigger trigger) const;
  [[nodiscard]] std::string_view written_beyond(const Spot& spot) const;
  [[nodiscard]] std::shared_ptr<Memo> remember(Writer writer, Trigger trigger);
  void write(std::shared_ptr<Memo> memo);
  void submit_next_job();
  void finish_job(const engine::Outcome& outcome);
  void stop_writing();

  void serve();
  void send_partial(const Suggestion& so_far);
  void answer(std::vector<Suggestion> choices);
  [[nodiscard]] engine::Stats stats_of_pending() const;

  WarmContext& context_;
  Writers writers_;
  std::uint64_t invalidations_ = 0;          // Of the context, when `memos_` was last checked.
  std::deque<std::shared_ptr<Memo>> memos_;  // The latest first.
  std::shared_ptr<Memo> writing_;
  std::stop_source stop_;  // Of that.
  std::shared_ptr<Pending> pending_;
  Rejections rejections_;
  std::optional<Accepted> accepted_;  // The latest answer, until the one after it is begun.
};
}  // namespace completion
