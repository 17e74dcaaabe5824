#include "server/http/access.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/asio/ip/address_v4.hpp>

#include "server/http/api_error.h"
#include "support/text/number.h"

namespace server::http {
namespace {
std::string_view without_brackets(std::string_view host) {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

// A page that has rebound its own name to loopback still sends that name.
bool names_this_machine(std::string_view header, std::string_view own_host) {
  const std::string host(without_brackets(header.ends_with(']') ? header : header.substr(0, header.rfind(':'))));
  boost::system::error_code is_a_name;
  if (const auto number = boost::asio::ip::make_address_v4(host, is_a_name); !is_a_name) return number.is_loopback();
  return host == "::1" || boost::iequals(host, "localhost") || boost::iequals(host, own_host);
}

bool is_listed(std::string_view origin, const std::vector<std::string>& origins) {
  return std::ranges::any_of(origins, [&](std::string_view listed) {
    return boost::iequals(origin, listed.substr(0, listed.size() - (listed.ends_with('/') ? 1 : 0)));
  });
}

// The time that it takes says nothing of how much was right.
bool carries_key(std::string_view authorization, std::string_view key) {
  constexpr std::string_view scheme = "Bearer ";
  if (!boost::iequals(authorization.substr(0, scheme.size()), scheme)) return false;
  const std::string_view given = authorization.substr(scheme.size());
  std::size_t difference = given.size() ^ key.size();
  for (std::size_t i = 0; i < given.size(); ++i)
    difference |= static_cast<unsigned char>(given[i] ^ key[i % key.size()]);
  return difference == 0;
}
}  // namespace

Address parse_address(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const std::string_view host = colon == std::string_view::npos ? "" : without_brackets(text.substr(0, colon));
  const auto port = support::number_in<std::uint16_t>(text.substr(colon + 1));
  if (!port || host.find('/') != std::string_view::npos) {
    throw support::Error(fmt::format("'{}' is no address to listen on", text),
                         "give HOST:PORT with a port up to 65535, such as 127.0.0.1:8012");
  }
  return {.host = std::string(host.empty() ? "127.0.0.1" : host), .port = *port};
}

Headers Access::headers_for(const Request& request) const {
  if (!request.origin || !is_listed(*request.origin, origins)) return {};
  Headers headers{{"Access-Control-Allow-Origin", *request.origin}, {"Vary", "Origin"}};
  if (request.method == "OPTIONS") {
    headers.emplace_back("Access-Control-Allow-Methods", "GET, POST");
    headers.emplace_back("Access-Control-Allow-Headers", request.requested_headers);
  }
  return headers;
}

void Access::check(const Request& request) const {
  if (!key && !names_this_machine(request.host, own_host)) {
    throw ApiError({403, "host_not_allowed"}, fmt::format("the Host '{}' is not this machine's loopback", request.host),
                   "call 127.0.0.1, or set server.api_key to be called by any name");
  }
  if (request.origin && !is_listed(*request.origin, origins)) {
    throw ApiError({403, "origin_not_allowed"}, fmt::format("pages from '{}' may not call", *request.origin),
                   "add that origin to server.origins");
  }
  // Neither a browser's preflight nor a load balancer has the key.
  if (!key || request.method == "OPTIONS" || request.path == "/health") return;
  if (!carries_key(request.authorization, *key)) {
    throw ApiError({401, "invalid_api_key"}, "the API key is missing or wrong",
                   "send `Authorization: Bearer KEY` with the server's server.api_key");
  }
}
}  // namespace server::http
