#include "models/hub/http.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <exception>
#include <memory>
#include <sstream>

#include "support/os/environment.h"

namespace models {
namespace {
constexpr long partial_content = 206;
constexpr long timeout_seconds = 30;

struct Transfer {
  const HttpRequest& request;
  CURL* curl;
  std::size_t received = 0;
  std::exception_ptr thrown;  // An exception may not cross libcurl's C frames.
};

long status_of(CURL* curl) {
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  return status;
}

std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t count, void* context) {
  auto& transfer = *static_cast<Transfer*>(context);
  try {
    const std::size_t start = status_of(transfer.curl) == partial_content ? transfer.request.from_byte : 0;
    transfer.request.on_bytes(start + transfer.received, {bytes, count});
    transfer.received += count;
    return count;
  } catch (...) {
    transfer.thrown = std::current_exception();
    return 0;
  }
}

void set_options(CURL* curl, const HttpRequest& request) {
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "foretype");
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, request.url.starts_with("http://") ? "http,https" : "https");
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 512L * 1024);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, timeout_seconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, 4 * timeout_seconds);
  if (request.from_byte > 0) curl_easy_setopt(curl, CURLOPT_RANGE, fmt::format("{}-", request.from_byte).c_str());
  if (request.token) {
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, request.token->c_str());
  }
  if (const auto certificates = support::environment_variable("SSL_CERT_FILE"))
    curl_easy_setopt(curl, CURLOPT_CAINFO, certificates->c_str());
}

// Of the last answer, if there were redirects. Empty if it has no such header.
std::string header_value(CURL* curl, const char* name) {
  curl_header* header = nullptr;
  return curl_easy_header(curl, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK ? header->value : "";
}

std::optional<std::uint32_t> policy_parameter(std::string_view policy, std::string_view name) {
  const std::size_t at = policy.find(fmt::format(";{}=", name));
  if (at == std::string_view::npos) return std::nullopt;
  policy.remove_prefix(at + name.size() + 2);
  std::uint32_t value = 0;
  if (std::from_chars(policy.data(), policy.data() + policy.size(), value).ec != std::errc{}) return std::nullopt;
  return value;
}

// RateLimit lists policies such as `"api";r=0;t=55`, where r requests remain and the quota returns in t seconds.
std::chrono::seconds requested_wait(CURL* curl) {
  curl_off_t seconds = 0;
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
  std::istringstream policies(header_value(curl, "RateLimit"));
  for (std::string policy; std::getline(policies, policy, ',');) {
    std::erase(policy, ' ');
    if (policy_parameter(policy, "r").value_or(0) > 0) continue;
    seconds = std::max<curl_off_t>(seconds, policy_parameter(policy, "t").value_or(0));
  }
  return std::chrono::seconds(std::max<curl_off_t>(seconds, 0));
}
}  // namespace

HttpResult http_get(const HttpRequest& request) {
  std::array<char, CURL_ERROR_SIZE> message{};
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(), &curl_easy_cleanup);
  Transfer transfer{.request = request, .curl = curl.get()};
  set_options(curl.get(), request);
  curl_easy_setopt(curl.get(), CURLOPT_ERRORBUFFER, message.data());
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, &receive);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &transfer);

  const CURLcode code = curl_easy_perform(curl.get());
  if (transfer.thrown) std::rethrow_exception(transfer.thrown);
  if (code == CURLE_HTTP_RETURNED_ERROR)
    return {.error_status = status_of(curl.get()), .retry_after = requested_wait(curl.get())};
  if (code != CURLE_OK) return {.failure = message[0] != '\0' ? message.data() : curl_easy_strerror(code)};
  return {.link = header_value(curl.get(), "Link")};
}
}  // namespace models
