// Several HTTP requests to one server at a time, on one thread, over connections that are kept.
#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/engine.h"
#include "support/error.h"

namespace engine::remote {
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// Of a whole reply, or of one event of a stream.
inline constexpr std::size_t most_reply_bytes = std::size_t{64} << 20;

class HttpClient;

// One request and what has arrived of its reply. Destroying it early closes the connection, which stops the server.
class Exchange {
 public:
  // A GET, or with a body a POST of JSON. The client must outlive it.
  Exchange(HttpClient& client, std::string_view path, std::optional<std::string> body);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange();

  [[nodiscard]] bool has_ended() const { return result_.has_value(); }
  [[nodiscard]] long status() const;  // 0 until the header has come.
  // The body of a good reply, since the last call.
  [[nodiscard]] std::string take();
  // Throws support::Error if it has ended badly, or if the server has been silent for longer than `patience`.
  void check(Seconds patience) const;

 private:
  friend HttpClient;
  static std::size_t receive(char* bytes, std::size_t one, std::size_t count, void* exchange);

  HttpClient& client_;
  void* curl_;
  std::optional<std::string> body_;
  std::string arrived_;
  Clock::time_point last_heard_ = Clock::now();
  std::optional<int> result_;  // libcurl's.
  std::array<char, 256> message_{};
};

// Only `wake` may be called from another thread. Redirects are not followed: code goes to the given URL or nowhere.
class HttpClient {
 public:
  explicit HttpClient(const RemoteOptions& options);
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;
  ~HttpClient();

  [[nodiscard]] const std::string& url() const { return url_; }  // Fit to show.
  [[nodiscard]] Seconds timeout() const { return Seconds(options_.timeout_seconds); }

  // Moves every exchange on, waiting at most this long for something to happen.
  void pump(std::chrono::milliseconds longest);
  void wake();
  // For a reply that has said all: its connection is kept if the last bytes follow soon.
  void drain(std::unique_ptr<Exchange> exchange);

  // Closes the connection between two pieces of the reply, within a few dozen milliseconds. Ollama 0.24 may stop
  // answering anyone if a client leaves while it passes on one piece and holds the next.
  void close_when_quiet(std::unique_ptr<Exchange> exchange);
  [[nodiscard]] bool is_closing() const { return !closing_.empty(); }

  // The error for a server that did `deed`, in its own words `said`, which may be empty.
  [[nodiscard]] support::Error fault(std::string_view deed, std::string_view said, const std::string& hint) const;

 private:
  friend Exchange;
  struct Handles;
  struct Closing {
    std::unique_ptr<Exchange> exchange;
    Clock::time_point since;
  };

  RemoteOptions options_;
  std::string url_;
  std::unique_ptr<Handles> handles_;
  std::vector<std::unique_ptr<Exchange>> draining_;
  std::vector<Closing> closing_;
};
}  // namespace engine::remote
