#include "engine/remote/address.h"

#include <algorithm>

namespace engine::remote {
namespace {
std::size_t authority_start(std::string_view url) { return url.find("://") + 3; }

std::size_t host_start(std::string_view url) {
  const std::size_t at = url.rfind('@');
  return at == std::string_view::npos ? authority_start(url) : at + 1;
}
}  // namespace

bool is_server_url(std::string_view url) {
  if (!url.starts_with("http://") && !url.starts_with("https://")) return false;
  const auto is_plain = [](unsigned char byte) { return byte > ' ' && byte != '?' && byte != '#' && byte != '\\'; };
  // With a slash in the password, part of it would pass for the host.
  const std::size_t path_start = std::min(url.find('/', authority_start(url)), url.size());
  return std::ranges::all_of(url, is_plain) && host_start(url) < path_start;
}

std::string without_credentials(std::string_view url) {
  return std::string(url.substr(0, authority_start(url))).append(url.substr(host_start(url)));
}

std::string server_root(std::string_view url) {
  while (url.ends_with('/')) url.remove_suffix(1);
  if (url.substr(host_start(url)).ends_with("/v1")) url.remove_suffix(3);
  return std::string(url);
}

bool is_loopback(std::string_view url) {
  url.remove_prefix(host_start(url));
  const std::string_view host = url.substr(0, url.find_first_of(":/"));
  return host == "localhost" || host == "127.0.0.1" || url.starts_with("[::1]");
}
}  // namespace engine::remote
