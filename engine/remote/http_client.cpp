#include "engine/remote/http_client.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/remote/address.h"
#include "engine/remote/complaint.h"
#include "support/os/environment.h"

namespace engine::remote {
namespace {
constexpr long most_connect_seconds = 10;
constexpr std::size_t most_quoted_bytes = 240;
constexpr std::chrono::milliseconds quiet_time{10};
constexpr std::chrono::milliseconds longest_closing{60};

bool is_good(long status) { return status / 100 == 2; }

std::string hint_for(long status) {
  if (status == 401 || status == 403) return "set engine.api_key, or chat.api_key for chat.url, to the server's key";
  if (status == 429) return "it is busy, so try again in a moment";
  if (status == 400 || status == 413) return "if the prompt is too long, lower context.tokens or chat.context_tokens";
  if (status / 100 == 3) return "set the URL to the address that it redirects to";
  if (status / 100 == 5) return "try again, and see the server's log if it lasts";
  return "check the URL, and restart foretype if the server's model has changed";
}
}  // namespace

struct HttpClient::Handles {
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers{nullptr, &curl_slist_free_all};
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi{curl_multi_init(), &curl_multi_cleanup};

  void add_header(const std::string& line) { headers.reset(curl_slist_append(headers.release(), line.c_str())); }
};

Exchange::Exchange(HttpClient& client, std::string_view path, std::optional<std::string> body)
    : client_(client), curl_(curl_easy_init()), body_(std::move(body)) {
  static_assert(sizeof message_ >= CURL_ERROR_SIZE);
  curl_easy_setopt(curl_, CURLOPT_URL, server_root(client.options_.url).append(path).c_str());
  curl_easy_setopt(curl_, CURLOPT_USERAGENT, "foretype");
  curl_easy_setopt(curl_, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl_, CURLOPT_HTTPHEADER, client.handles_->headers.get());
  curl_easy_setopt(curl_, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl_, CURLOPT_QUICK_EXIT, 1L);  // Or dropping a request would wait for a slow name lookup.
  curl_easy_setopt(curl_, CURLOPT_CONNECTTIMEOUT, most_connect_seconds);
  curl_easy_setopt(curl_, CURLOPT_ERRORBUFFER, message_.data());
  curl_easy_setopt(curl_, CURLOPT_PRIVATE, this);
  curl_easy_setopt(curl_, CURLOPT_WRITEFUNCTION, &receive);
  curl_easy_setopt(curl_, CURLOPT_WRITEDATA, this);
  if (is_loopback(client.options_.url)) curl_easy_setopt(curl_, CURLOPT_NOPROXY, "*");
  if (const auto certificates = support::environment_variable("SSL_CERT_FILE"))
    curl_easy_setopt(curl_, CURLOPT_CAINFO, certificates->c_str());
  if (body_) curl_easy_setopt(curl_, CURLOPT_POSTFIELDS, body_->c_str());
  curl_multi_add_handle(client.handles_->multi.get(), curl_);
}

Exchange::~Exchange() {
  curl_multi_remove_handle(client_.handles_->multi.get(), curl_);
  curl_easy_cleanup(curl_);
}

std::size_t Exchange::receive(char* bytes, std::size_t /*one*/, std::size_t count, void* exchange) {
  auto& self = *static_cast<Exchange*>(exchange);
  if (self.arrived_.size() + count > most_reply_bytes) return 0;
  self.arrived_.append(bytes, count);
  self.last_heard_ = Clock::now();
  return count;
}

long Exchange::status() const {
  long status = 0;
  curl_easy_getinfo(curl_, CURLINFO_RESPONSE_CODE, &status);
  return status;
}

std::string Exchange::take() { return is_good(status()) ? std::exchange(arrived_, {}) : ""; }

void Exchange::check(Seconds patience) const {
  if (!result_) {
    if (Clock::now() - last_heard_ <= patience) return;
    throw client_.fault(fmt::format("timed out after {:.0f} s of silence", patience.count()), "",
                        "check the server, or raise engine.timeout_seconds");
  }
  const long code = status();
  if (code != 0 && !is_good(code))
    throw client_.fault(fmt::format("answered HTTP {}", code), complaint_in(arrived_), hint_for(code));
  if (result_ == CURLE_OK) return;
  const char* cause = message_[0] != '\0' ? message_.data() : curl_easy_strerror(static_cast<CURLcode>(*result_));
  if (code == 0) throw client_.fault("cannot be reached", cause, "check the URL, the network and that the server runs");
  throw client_.fault("broke off its reply", cause, "try again");
}

HttpClient::HttpClient(const RemoteOptions& options)
    : options_(options), url_(without_credentials(options.url)), handles_(std::make_unique<Handles>()) {
  handles_->add_header("Content-Type: application/json");
  handles_->add_header("Expect:");  // Saves a round trip before a long prompt.
  if (options.api_key) handles_->add_header("Authorization: Bearer " + *options.api_key);
}

HttpClient::~HttpClient() = default;

void HttpClient::pump(std::chrono::milliseconds longest) {
  CURLM* multi = handles_->multi.get();
  int count = 0;
  if (is_closing()) longest = std::min(longest, quiet_time / 4);
  curl_multi_poll(multi, nullptr, 0, static_cast<int>(longest.count()), nullptr);
  curl_multi_perform(multi, &count);
  while (const CURLMsg* message = curl_multi_info_read(multi, &count)) {
    void* exchange = nullptr;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &exchange);
    static_cast<Exchange*>(exchange)->result_ = message->data.result;
  }
  std::erase_if(draining_, [](const std::unique_ptr<Exchange>& exchange) {
    return exchange->has_ended() || Clock::now() - exchange->last_heard_ > Seconds(1);
  });
  std::erase_if(closing_, [now = Clock::now()](const Closing& closing) {
    const Exchange& exchange = *closing.exchange;
    return exchange.has_ended() || now - exchange.last_heard_ > quiet_time || now - closing.since > longest_closing;
  });
}

void HttpClient::wake() { curl_multi_wakeup(handles_->multi.get()); }

void HttpClient::drain(std::unique_ptr<Exchange> exchange) { draining_.push_back(std::move(exchange)); }

void HttpClient::close_when_quiet(std::unique_ptr<Exchange> exchange) {
  closing_.push_back({std::move(exchange), Clock::now()});
}

support::Error HttpClient::fault(std::string_view deed, std::string_view said, const std::string& hint) const {
  // Some servers repeat the key that they refuse.
  const bool holds_key = options_.api_key && said.find(*options_.api_key) != std::string_view::npos;
  std::string quoted(holds_key ? "" : said.substr(0, most_quoted_bytes));
  std::ranges::replace_if(quoted, [](unsigned char byte) { return byte < ' ' || byte > '~'; }, ' ');
  return {fmt::format("the server at {} {}{}", url_, deed, quoted.empty() ? "" : " (" + quoted + ")"), hint};
}
}  // namespace engine::remote
