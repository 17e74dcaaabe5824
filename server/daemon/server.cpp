#include "server/daemon/server.h"

#include <csignal>
#include <list>
#include <set>

#include "server/daemon/client.h"
#include "server/daemon/launch.h"
#include "server/daemon/log_relay.h"
#include "server/daemon/model_loop.h"
#include "server/daemon/report.h"
#include "server/http/http_server.h"
#include "support/error.h"
#include "support/os/hardware.h"
#include "support/os/process.h"
#include "support/os/system.h"

namespace server {
namespace {
// The front that started the server may take this long to speak.
constexpr std::chrono::seconds first_client_limit{10};
constexpr std::chrono::milliseconds exit_limit{500};
// After so many restarts, the CPU that has taken over is the better bet.
constexpr std::size_t most_gpu_restarts = 2;

class SharedServer {
 public:
  SharedServer(ModelLoop& loop, const RuntimeFolder& folder, const ServerOptions& options)
      : loop_(loop.context()),
        host_(loop.host()),
        folder_(folder),
        options_(options),
        for_clients_{
            .loop = loop_,
            .host = host_,
            .greeting = {support::process_id(), ProgramFile::running(), options.on_demand, options.http.has_value()},
            .log_file = options.on_demand ? std::optional(folder.log_file().string()) : std::nullopt,
            .stop = [this](ExitReason reason) { asio::post(loop_, [this, reason] { stop(reason); }); },
            .remove = [this](const Client& client) { remove(client); },
            .report = [this] { return report(); },
            .reload = [this](const settings::Invocation& command) { reload(command); }},
        subscription_(host_.subscribe([this] { follow_model(); })) {
    if (options.http) http_.emplace(loop_, host_, *options.http, own_settings_.values);
    folder.listen(listener_);
    if (folder.is_paused()) host_.pause();
    if (!options.on_demand) request_own_settings();

    spdlog::info("foretype {} serves as process {}", for_clients_.greeting.program.version, support::process_id());
    signals_.async_wait(
        [this](const boost::system::error_code& /*error*/, int /*signal*/) { stop(ExitReason::stopped); });
    accept();
  }

  ~SharedServer() { host_.unsubscribe(subscription_); }

  void log(const std::string& line) {
    for (Client& client : clients_) client.log(line);
  }

  // A server in the foreground ends only when it is told to, since no front could start its like.
  void review() {
    if (is_stopping_ || !options_.on_demand) return;
    const host::ModelState& model = host_.state(host::ModelHost::local);
    if (!folder_.has_socket()) {
      spdlog::warn("the socket has been deleted");
      stop(ExitReason::replaced);
    } else if (has_lost_gpu()) {
      spdlog::error("the GPU has failed, and only a new process can use it again");
      stop(ExitReason::lost_gpu);
    } else if (has_used_gpu_ && (model.paused || model.idle)) {
      // The driver keeps hundreds of megabytes on the GPU for as long as the process lives.
      stop(model.paused ? ExitReason::replaced : ExitReason::idle);
    } else if (clients_.empty() && std::chrono::steady_clock::now() >= exit_time_) {
      stop(ExitReason::stopped);
    }
  }

 private:
  void accept() {
    listener_.async_accept([this](const boost::system::error_code& error, Socket socket) {
      if (is_stopping_) return;
      if (error) return after(timer_, exit_limit, [this] { accept(); });  // Out of descriptors, for now.
      if (support::is_own_peer(socket.native_handle())) {
        clients_.emplace_back(for_clients_, Descriptor(socket.release()));
      } else {
        spdlog::warn("refused a client of another user");
      }
      accept();
    });
  }

  void remove(const Client& client) {
    if (!client.is_onlooker()) {
      const std::optional<settings::Settings>& settings = host_.settings();
      exit_time_ = std::chrono::steady_clock::now() +
                   (settings ? std::chrono::seconds(settings->server_exit_seconds.value()) : first_client_limit);
    }
    clients_.remove_if([&](const Client& other) { return &other == &client; });
    if (is_stopping_ && clients_.empty()) loop_.stop();
  }

  void request_own_settings() {
    host_.request_settings({host::ModelHost::foreground, own_settings_.values, {}, options_.http.has_value()});
  }

  // A command has changed the settings file or the folder of models.
  void reload(const settings::Invocation& command) {
    if (!options_.on_demand) {
      own_settings_ = invocation_.settings({.earlier_files = own_settings_.files});
      request_own_settings();
    }
    for (Client& client : clients_) {
      if (lsp::Connection* editor = client.editor()) editor->reload_settings();
    }
    if (host_.has_requests()) return;
    // Every editor has left, and the next is likely to have the command's settings.
    host_.request_settings({this, command.settings().values});
    host_.withdraw(this);
  }

  [[nodiscard]] nlohmann::json report() {
    std::vector<lsp::WindowSummary> windows;
    for (Client& client : clients_) {
      if (const lsp::Connection* editor = client.editor()) windows.push_back(editor->summary());
    }
    nlohmann::json report = report_of(host_, windows);
    report["server"] = {
        {"process_id", support::process_id()},
        {"version", for_clients_.greeting.program.version},
        {"on_demand", options_.on_demand},
        {"log", for_clients_.log_file ? nlohmann::json(*for_clients_.log_file) : nlohmann::json()},
        {"http", http_ ? nlohmann::json(http_->url()) : nlohmann::json()},
        {"settings", options_.on_demand ? nlohmann::json::array() : model_settings_json(own_settings_.in_force)}};
    return report;
  }

  // An editor may pause too, and the next server must know.
  void follow_model() {
    if (std::exchange(is_paused_, host_.is_paused()) != host_.is_paused()) {
      spdlog::info(is_paused_ ? "paused" : "resumed");
      try {
        folder_.set_paused(is_paused_);
      } catch (const support::Error& error) {
        spdlog::warn("{}", error.what());
      }
    }
    std::erase_if(on_gpu_, [this](const engine::Engine* known) {
      return known != host_.state(host::ModelHost::local).engine.get() &&
             known != host_.chat_state(host::ModelHost::local).engine.get();
    });
    // A load has opened the GPU, even if a pause abandons it.
    if (std::exchange(is_loading_, false) && is_paused_ && host_.settings()->engine_device != "cpu") {
      has_used_gpu_ |= support::has_nvidia_gpu();
    }
    for (const host::ModelState* model :
         {&host_.state(host::ModelHost::local), &host_.chat_state(host::ModelHost::local)}) {
      is_loading_ |= !model->engine && model->share_loaded > 0;
      if (!model->engine || !runs_on_gpu(model->engine.get())) continue;
      on_gpu_.insert(model->engine.get());
      has_used_gpu_ = true;
    }
    // Each editor tells its own user.
    if (clients_.empty() && host_.settings()) {
      const std::vector<std::string> known = std::exchange(shortfalls_, host_.shortfalls(*host_.settings()));
      for (const std::string& loss : shortfalls_) {
        if (std::ranges::count(known, loss) == 0) spdlog::warn("{}", loss);
      }
    }
  }

  static bool runs_on_gpu(const engine::Engine* engine) { return engine->info().back_end.starts_with("cuda"); }

  [[nodiscard]] bool has_lost_gpu() const {
    return !std::ranges::all_of(on_gpu_, runs_on_gpu) &&
           std::ranges::all_of(clients_, [](const Client& client) { return client.failures() < most_gpu_restarts; });
  }

  void stop(ExitReason reason) {
    if (std::exchange(is_stopping_, true)) return;
    spdlog::info("the server ends");
    folder_.remove_socket();
    listener_.close();
    http_.reset();
    for (Client& client : clients_) client.announce_exit(reason);
    after(timer_, clients_.empty() && !options_.http ? std::chrono::milliseconds(0) : exit_limit,
          [this] { loop_.stop(); });
  }

  asio::io_context& loop_;
  host::ModelHost& host_;
  const RuntimeFolder& folder_;
  const ServerOptions& options_;
  const Client::Server for_clients_;
  host::ModelHost::Subscription subscription_;
  const settings::Invocation invocation_ = settings::Invocation::of_this_process(options_.flags);
  settings::LoadedSettings own_settings_ = invocation_.settings();  // They count only in the foreground.

  Acceptor listener_{loop_};
  asio::signal_set signals_{loop_, SIGINT, SIGTERM};
  asio::steady_timer timer_{loop_};
  std::optional<HttpServer> http_;
  std::list<Client> clients_;
  std::chrono::steady_clock::time_point exit_time_ = std::chrono::steady_clock::now() + first_client_limit;
  std::set<const engine::Engine*> on_gpu_;  // Those in the host that started out on a GPU.
  std::vector<std::string> shortfalls_;     // Those that have been logged.
  bool is_loading_ = false;
  bool has_used_gpu_ = false;
  bool is_paused_ = false;
  bool is_stopping_ = false;
};

void make_way(const RuntimeFolder& folder, const ServerOptions& options, const Deadline& deadline) {
  const std::optional<BlockingSocket> socket = BlockingSocket::open(folder, deadline);
  if (!socket) return;
  if (!socket->greeting().on_demand) {
    throw support::Error(fmt::format("a server is running already, as process {}", socket->greeting().process_id),
                         "end it with `foretype stop`");
  }
  // A server that works must not end for one that cannot start.
  if (options.http)
    HttpServer::check(*options.http, settings::Invocation::of_this_process(options.flags).settings().values);
  dismiss_server(folder, *socket, ExitReason::replaced, deadline);
}
}  // namespace

void serve_shared(const ServerOptions& options, const host::LoadEngine& load) {
  support::survive_broken_pipes();
  const RuntimeFolder folder;
  const Deadline deadline;
  Descriptor starting;
  if (!options.on_demand) {
    starting = wait_for_lock(folder, RuntimeFolder::Lock::start, deadline);
    make_way(folder, options, deadline);
  }
  const Descriptor serving = wait_for_lock(folder, RuntimeFolder::Lock::server, deadline);

  const std::shared_ptr<LogRelay> relay = LogRelay::install();
  ModelLoop loop(load);
  SharedServer server(loop, folder, options);
  starting = Descriptor();
  relay->set_listener(
      support::on_thread<std::string>(post_to(loop.context()), [&](const auto& line) { server.log(line); }));
  loop.run([&] { server.review(); });
  relay->set_listener({});
}
}  // namespace server
