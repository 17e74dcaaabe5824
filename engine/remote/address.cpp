#include "engine/remote/address.h"

#include <curl/curl.h>

#include <memory>
#include <optional>

#include "support/text/ascii.h"

namespace engine::remote {
namespace {
class Url {
 public:
  // People leave a password's `@` unescaped, so all but the last count as part of it.
  explicit Url(std::string_view text) {
    std::string escaped;
    for (std::size_t at = 0; at < text.size(); ++at)
      escaped += text[at] == '@' && at != text.rfind('@') ? "%40" : text.substr(at, 1);
    is_valid_ = curl_url_set(handle_.get(), CURLUPART_URL, escaped.c_str(), 0) == CURLUE_OK;
  }

  [[nodiscard]] std::optional<std::string> get(CURLUPart part) const {
    char* text = nullptr;
    if (!is_valid_ || curl_url_get(handle_.get(), part, &text, 0) != CURLUE_OK) return std::nullopt;
    const std::unique_ptr<char, void (*)(void*)> owner(text, curl_free);
    return text;
  }

  void clear(CURLUPart part) { curl_url_set(handle_.get(), part, nullptr, 0); }

 private:
  std::unique_ptr<CURLU, void (*)(CURLU*)> handle_{curl_url(), curl_url_cleanup};
  bool is_valid_ = false;
};
}  // namespace

bool is_server_url(std::string_view url) {
  const Url parsed(url);
  // With a slash in the password, part of it would pass for the host, and the rest for the path.
  return support::is_listed(parsed.get(CURLUPART_SCHEME).value_or(""), "http https") &&
         url.find_first_of("?#") == std::string_view::npos &&
         parsed.get(CURLUPART_PATH).value_or("").find('@') == std::string::npos;
}

std::string without_credentials(std::string_view url) {
  Url parsed(url);
  parsed.clear(CURLUPART_USER);
  parsed.clear(CURLUPART_PASSWORD);
  std::string text = parsed.get(CURLUPART_URL).value();
  if (!url.ends_with('/') && text.ends_with('/')) text.pop_back();
  return text;
}

std::string server_root(std::string_view url) {
  const Url parsed(url);
  std::string root = parsed.get(CURLUPART_URL).value();
  while (root.ends_with('/')) root.pop_back();
  if (root.ends_with("/v1") && parsed.get(CURLUPART_PATH) != "/") root.resize(root.size() - 3);
  return root;
}

bool is_loopback(std::string_view url) {
  return support::is_listed(Url(url).get(CURLUPART_HOST).value_or(""), "localhost 127.0.0.1 [::1]");
}
}  // namespace engine::remote
