// The engine's thread only queues tokens; the waiting thread turns them into text.
#include "completion/chat/stream.h"

#include <condition_variable>
#include <mutex>
#include <utility>

#include "completion/text.h"
#include "engine/tokenizer/tokenizer.h"
#include "support/error.h"

namespace completion {
namespace {
struct News {
  std::vector<engine::TokenId> tokens;
  std::optional<std::size_t> warm_tokens;
  std::optional<engine::Outcome> outcome;
};

class Inbox {
 public:
  void add(const std::function<void(News&)>& write) {
    const std::scoped_lock lock(mutex_);
    write(news_);
    arrived_.notify_one();
  }
  News wait() {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [&] { return !news_.tokens.empty() || news_.warm_tokens || news_.outcome; });
    return std::exchange(news_, {});
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  News news_;
};

class Reader {
 public:
  Reader(const ChatFormat& format, const ChatListener& listener, bool thinking)
      : format_(format), listener_(listener), output_{.still_thinking = thinking} {}

  // False once the listener has had enough.
  bool read(std::span<const engine::TokenId> tokens, bool more_may_come) {
    for (const engine::TokenId token : tokens) {
      output_.tokens.push_back(token);
      if (output_.still_thinking && token == format_.end_of_thinking()) {
        pass_on(false);
        output_.still_thinking = false;
      } else {
        bytes_ += format_.tokenizer().bytes(token);
      }
    }
    return pass_on(more_may_come);
  }

  ChatOutput conclude(engine::Finish finish, const engine::Stats& stats) && {
    output_.finish = finish;
    output_.stats = stats;
    return std::move(output_);
  }

 private:
  bool pass_on(bool more_may_come) {
    const std::string piece = take_characters(bytes_, more_may_come);
    if (piece.empty()) return true;
    (output_.still_thinking ? output_.thinking : output_.text) += piece;
    if (!output_.still_thinking) return !listener_.on_text || listener_.on_text(piece);
    if (listener_.on_thinking) listener_.on_thinking(piece);
    return true;
  }

  const ChatFormat& format_;
  const ChatListener& listener_;
  ChatOutput output_;
  std::string bytes_;
};

// Stops the job when the waiting thread leaves, by whatever way.
struct Leash {
  ~Leash() { source.request_stop(); }
  std::stop_source source;
};

engine::Job to_engine(const ChatFormat& format, ChatJob job, std::stop_token cancelled,
                      const std::shared_ptr<Inbox>& inbox) {
  return {.prompt = std::move(job.prompt),
          .priority = engine::Priority::chat,
          .max_tokens = job.max_tokens,
          .sampling = job.sampling,
          .stop_tokens = format.stop_tokens(),
          .banned_tokens = format.banned_tokens(job.thinking),
          .likely_output = std::move(job.likely_output),
          .cancelled = std::move(cancelled),
          .on_token =
              [inbox](engine::TokenId token, float) {
                inbox->add([&](News& news) { news.tokens.push_back(token); });
                return true;
              },
          .on_progress = [inbox](std::size_t warm) { inbox->add([&](News& news) { news.warm_tokens = warm; }); },
          .on_done = [inbox](const engine::Outcome& end) { inbox->add([&](News& news) { news.outcome = end; }); }};
}
}  // namespace

ChatOutput stream(engine::Engine& engine, const ChatFormat& format, ChatJob job, const std::stop_token& cancelled,
                  const ChatListener& listener) {
  job.thinking = job.thinking && format.end_of_thinking();
  Reader reader(format, listener, job.thinking);
  const std::size_t prompt_tokens = job.prompt.tokens.size();
  Leash leash;
  const std::stop_callback follow(cancelled, [&] { leash.source.request_stop(); });
  const auto inbox = std::make_shared<Inbox>();
  engine.submit(to_engine(format, std::move(job), leash.source.get_token(), inbox));

  for (bool wanted = true;;) {
    const News news = inbox->wait();
    if (news.warm_tokens && listener.on_progress) listener.on_progress(*news.warm_tokens, prompt_tokens);
    if (wanted && !cancelled.stop_requested()) wanted = reader.read(news.tokens, !news.outcome);
    if (!wanted) leash.source.request_stop();
    if (!news.outcome) continue;

    engine::Finish finish = news.outcome->finish;
    if (finish == engine::Finish::failed) throw EngineFailed("the model could not answer", news.outcome->error);
    if (!wanted) finish = engine::Finish::stopped;
    if (cancelled.stop_requested()) finish = engine::Finish::cancelled;
    return std::move(reader).conclude(finish, news.outcome->stats);
  }
}
}  // namespace completion
