#include "engine/remote/remote_engine.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <thread>

#include "engine/remote/ollama.h"
#include "engine/remote/remote_job.h"
#include "engine/remote/speed.h"
#include "support/text/ascii.h"
#include "support/text/printable.h"

namespace engine::remote {
namespace {
constexpr std::size_t assumed_context_tokens = 8192;

// A few control tokens that the user's text spells make a prompt longer as text than as ids.
constexpr std::size_t text_reserved_tokens = 128;

std::size_t usable_context(const Server& server, const FoundTokenizer& found) {
  const std::size_t tokens = server.context_tokens.value_or(found.context_tokens.value_or(assumed_context_tokens));
  return takes_text(server.kind) ? tokens - std::min(text_reserved_tokens, tokens / 2) : tokens;
}

std::string model_name(const Server& server, const std::string& finetune) {
  // A folder's name may say nothing, as with the hash of a snapshot.
  std::string_view name = server.source.starts_with('/') ? server.model : server.source;
  while (name.ends_with('/')) name.remove_suffix(1);
  if (name.ends_with(".gguf")) name.remove_suffix(std::string_view(".gguf").size());
  if (name.ends_with(":latest")) name.remove_suffix(std::string_view(":latest").size());
  name.remove_prefix(name.rfind('/') + 1);
  // Ollama's qwen2.5-coder:7b follows instructions, and its name does not say so.
  const bool says_it = support::lower_case(name).find(support::lower_case(finetune)) != std::string::npos;
  return support::printable(says_it ? std::string(name) : fmt::format("{} ({})", name, finetune));
}

class RemoteEngine final : public Engine {
 public:
  RemoteEngine(const RemoteOptions& options, const FindTokenizer& find_tokenizer, const std::function<void()>& on_wait)
      : client_(options),
        server_(Inquiry(client_, on_wait).describe(options.model)),
        found_(find_tokenizer(Inquiry(client_, on_wait), server_, options.model)),
        info_{.name = model_name(server_, found_.finetune),
              .architecture = found_.architecture,
              .back_end = fmt::format("remote ({} at {})", name_of(server_.kind), client_.url()),
              .context_tokens = usable_context(server_, found_),
              .remote = client_.url()},
        prompt_text_(found_.tokenizer, found_.asks_for_begin_token),
        loader_(client_, server_, cache_),
        shared_{client_,          server_,
                found_.tokenizer, info_.context_tokens,
                cache_,           takes_text(server_.kind) ? &prompt_text_ : nullptr},
        thread_([this](const std::stop_token& stop) { work(stop); }) {}

  [[nodiscard]] const ModelInfo& info() const override { return info_; }
  [[nodiscard]] const Tokenizer& tokenizer() const override { return found_.tokenizer; }
  [[nodiscard]] std::size_t warm_tokens(std::span<const TokenId> prompt) const override {
    return cache_.warm_tokens(prompt);
  }
  [[nodiscard]] Speed measure_speed() override { return speed_of(*this, server_.kind); }

  void submit(Job job) override {
    const std::scoped_lock lock(mutex_);
    submitted_.emplace_back(shared_, std::move(job));
    client_.wake();
  }

 private:
  struct Wake {
    HttpClient& client;
    void operator()() const { client.wake(); }
  };

  struct Task {
    Task(const SharedState& shared, Job job)
        : remote_job(shared, std::move(job)), on_cancel(remote_job.job().cancelled, Wake{shared.client}) {}
    RemoteJob remote_job;
    std::stop_callback<Wake> on_cancel;
  };

  void work(const std::stop_token& stop) {
    const std::stop_callback<Wake> on_stop(stop, Wake{client_});
    while (take_submitted(), !stop.stop_requested()) {
      for (Task& task : tasks_) task.remote_job.listen();
      if (server_.kind != Kind::ollama || (!tasks_.empty() && loader_.is_ready())) send_requests();
      conclude_if([](const RemoteJob& remote_job) { return remote_job.is_over(); });
      client_.pump(std::chrono::milliseconds(tasks_.empty() ? 60'000 : 200));
    }
    for (; !tasks_.empty(); take_submitted()) conclude_if([](const RemoteJob&) { return true; });
    while (client_.is_closing()) client_.pump(std::chrono::milliseconds(200));
  }

  void take_submitted() {
    const std::scoped_lock lock(mutex_);
    tasks_.splice(tasks_.end(), submitted_);
  }

  // Other servers have no priorities unless told to, so warming waits here. They keep what they have computed.
  void send_requests() {
    const auto is_urgent = [](const Task& task) { return task.remote_job.job().priority <= Priority::chat; };
    const bool warming_waits = server_.kind != Kind::foretype && std::ranges::any_of(tasks_, [&](const Task& task) {
                                 return is_urgent(task) && !task.remote_job.is_over();
                               });
    for (Task& task : tasks_) {
      if (warming_waits && !is_urgent(task)) task.remote_job.give_way();
    }
    for (Task& task : tasks_) {
      if (!warming_waits || is_urgent(task)) task.remote_job.proceed();
    }
  }

  void conclude_if(bool (*is_due)(const RemoteJob&)) {
    for (auto task = tasks_.begin(); task != tasks_.end();) {
      if (!is_due(task->remote_job)) {
        ++task;
        continue;
      }
      const Outcome outcome = task->remote_job.conclude();
      if (task->remote_job.job().on_done) task->remote_job.job().on_done(outcome);
      task = tasks_.erase(task);
    }
  }

  HttpClient client_;
  const Server server_;
  const FoundTokenizer found_;
  const ModelInfo info_;
  const PromptText prompt_text_;
  CacheEstimate cache_;
  OllamaLoader loader_;
  const SharedState shared_;
  std::mutex mutex_;
  std::list<Task> submitted_;
  std::list<Task> tasks_;  // The thread's own.
  std::jthread thread_;
};
}  // namespace

std::unique_ptr<Engine> connect(const RemoteOptions& options, const FindTokenizer& find_tokenizer,
                                const std::function<void(double)>& progress) {
  return std::make_unique<RemoteEngine>(options, find_tokenizer, [&] {
    if (progress) progress(0);
  });
}
}  // namespace engine::remote
