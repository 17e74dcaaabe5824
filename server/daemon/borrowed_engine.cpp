#include "server/daemon/borrowed_engine.h"

#include <spdlog/spdlog.h>

#include <cassert>
#include <cstring>
#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "engine/gguf/gguf.h"
#include "engine/tokenizer/tokenizer.h"
#include "host/model_host.h"
#include "server/daemon/blocking_socket.h"
#include "server/daemon/engine_notes.h"
#include "support/error.h"

namespace server {
namespace {
constexpr const char* server_has_left = "the shared server ended meanwhile; try again";

// Only the tokenizer is read from the model's file.
class BorrowedEngine final : public engine::Engine {
 public:
  BorrowedEngine(BlockingSocket socket, const nlohmann::json& lent)
      : socket_(std::move(socket)),
        info_(lent.at("info").get<engine::ModelInfo>()),
        tokenizer_(engine::Gguf(lent.at("file").get<std::string>())),
        thread_([this] { listen(); }) {}

  ~BorrowedEngine() override { socket_.close(); }

  [[nodiscard]] const engine::ModelInfo& info() const override { return info_; }
  [[nodiscard]] const engine::Tokenizer& tokenizer() const override { return tokenizer_; }

  void submit(engine::Job job) override {
    assert(!job.score_from);
    nlohmann::json note = job_note(job);
    const auto run = std::make_shared<Run>();
    run->job = std::move(job);
    const std::uint64_t id = ++last_id_;
    start(id, std::move(note), [this, run, id](const nlohmann::json& event) { follow(*run, id, event); });
    run->on_cancelled.emplace(run->job.cancelled, [this, id] { cancel(id); });
  }

  [[nodiscard]] std::size_t warm_tokens(std::span<const engine::TokenId> prompt) const override {
    return ask({{"type", "warm_tokens"}, {"tokens", std::vector(prompt.begin(), prompt.end())}});
  }
  void forget_saved_state() override { ask({{"type", "forget_saved_state"}}); }
  [[nodiscard]] engine::Speed measure_speed() override { return ask({{"type", "measure_speed"}}).get<engine::Speed>(); }

 private:
  // Hears each event with its id. One with an "outcome" or a "value" is the last.
  using Listener = std::function<void(const nlohmann::json& event)>;

  struct Run {
    engine::Job job;
    std::size_t tokens = 0;
    bool is_stopped = false;  // The server may have written on a little before it heard.
    std::optional<std::stop_callback<std::function<void()>>> on_cancelled;
  };

  static nlohmann::json last_words() {
    return {{"outcome", engine::Outcome{.finish = engine::Finish::failed, .error = server_has_left}}};
  }

  void start(std::uint64_t id, nlohmann::json note, const Listener& listener) const {
    note["id"] = id;
    std::unique_lock lock(mutex_);
    if (has_ended_) {
      lock.unlock();
      return listener(last_words());
    }
    listeners_[id] = listener;
    socket_.send(note);
  }

  void cancel(std::uint64_t id) const {
    const std::scoped_lock lock(mutex_);
    socket_.send({{"type", "cancel"}, {"id", id}});
  }

  nlohmann::json ask(nlohmann::json note) const {
    const auto answer = std::make_shared<std::promise<nlohmann::json>>();
    std::future<nlohmann::json> answered = answer->get_future();
    start(++last_id_, std::move(note), [answer](const nlohmann::json& event) { answer->set_value(event); });
    const nlohmann::json event = answered.get();
    if (event.contains("outcome")) throw std::runtime_error(event["outcome"]["error"].get<std::string>());
    return event.at("value");
  }

  void follow(Run& run, std::uint64_t id, const nlohmann::json& event) const {
    const engine::Job& job = run.job;
    if (event.contains("outcome")) {
      auto outcome = event["outcome"].get<engine::Outcome>();
      if (run.is_stopped) outcome = {.finish = engine::Finish::stopped, .stats = outcome.stats};
      if (run.is_stopped) outcome.stats.generated_tokens = run.tokens;
      if (job.on_done) job.on_done(outcome);
    } else if (run.is_stopped) {
      return;
    } else if (event.contains("warm")) {
      if (job.on_progress) job.on_progress(event["warm"]);
    } else if (event.contains("logits")) {
      const std::vector<std::uint8_t>& bytes = event["logits"].get_binary();
      std::vector<float> logits(bytes.size() / sizeof(float));
      std::memcpy(logits.data(), bytes.data(), bytes.size());
      job.on_logits(logits);
    } else {
      ++run.tokens;
      run.is_stopped = job.on_token && !job.on_token(event.at("token"), event.at("log_probability"));
      if (run.is_stopped) cancel(id);
    }
  }

  void listen() {
    while (const std::optional<nlohmann::json> event = socket_.receive()) {
      const std::uint64_t id = event->at("id");
      std::unique_lock lock(mutex_);
      const Listener listener = listeners_.at(id);
      if (event->contains("outcome") || event->contains("value")) listeners_.erase(id);
      lock.unlock();
      listener(*event);
    }
    std::unique_lock lock(mutex_);
    has_ended_ = true;
    const std::map<std::uint64_t, Listener> left = std::exchange(listeners_, {});
    lock.unlock();
    for (const auto& [id, listener] : left) listener(last_words());
  }

  BlockingSocket socket_;
  const engine::ModelInfo info_;
  const engine::Tokenizer tokenizer_;
  mutable std::atomic<std::uint64_t> last_id_ = 0;
  mutable std::mutex mutex_;  // Guards sending, and what follows.
  mutable std::map<std::uint64_t, Listener> listeners_;
  bool has_ended_ = false;
  std::jthread thread_;
};

// A command can do without a server, and so without its folder.
std::optional<RuntimeFolder> usable_folder() {
  try {
    return RuntimeFolder();
  } catch (const support::Error& error) {
    spdlog::debug("{}", error.what());
    return std::nullopt;
  }
}
}  // namespace

std::unique_ptr<engine::Engine> borrow_engine(const BorrowRequest& wish) {
  const std::optional<RuntimeFolder> folder = usable_folder();
  if (folder && folder->is_paused()) throw host::paused_error();
  std::optional<BlockingSocket> socket = folder ? BlockingSocket::open(*folder, Deadline()) : std::nullopt;
  if (!socket) return nullptr;
  if (socket->greeting().program.version != ProgramFile::running().version) {
    spdlog::info("the shared server is of another version, so this command loads its own model");
    return nullptr;
  }

  nlohmann::json note{{"type", "borrow"}, {"invocation", wish.invocation}, {"for_chat", wish.for_chat}};
  if (wish.model) note["model"] = wish.model->string();
  socket->send(note);
  const std::optional<nlohmann::json> answer = socket->receive();
  if (!answer) throw std::runtime_error(server_has_left);
  if (answer->at("type") == "failed") throw std::runtime_error(answer->at("error").get<std::string>());
  if (answer->at("type") == "lent") return std::make_unique<BorrowedEngine>(std::move(*socket), *answer);
  spdlog::info("the shared server {}, so this command loads its own", answer->at("reason").get<std::string>());
  return nullptr;
}
}  // namespace server
