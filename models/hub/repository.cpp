#include "models/hub/repository.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <thread>
#include <utility>

#include "models/source.h"
#include "support/os/environment.h"
#include "support/text/ascii.h"
#include "support/text/url.h"

namespace models {
namespace {
using support::Error;

constexpr std::size_t most_pages = 200;
constexpr std::size_t most_page_bytes = std::size_t{16} << 20;
constexpr long unauthorized = 401;
constexpr long too_many_requests = 429;
// For one request. The hub counts requests in windows of five minutes.
constexpr std::chrono::minutes most_waiting{10};
constexpr std::chrono::seconds longest_backoff{60};
constexpr std::string_view log_in = "run `hf auth login` or set HF_TOKEN";

bool is_control(unsigned char c) { return c < ' ' || c == 0x7f; }

// Also refuses hidden files, since our own lock and work folders are hidden.
bool is_safe_path(const std::string& path) {
  const auto is_plain = [](const std::filesystem::path& part) { return !part.empty() && part.native()[0] != '.'; };
  const std::filesystem::path parts(path);
  return !path.empty() && parts.is_relative() && std::ranges::none_of(path, is_control) &&
         std::all_of(parts.begin(), parts.end(), is_plain);
}

// A gated repository shows asterisks for a large file's hash to those who may not fetch it.
std::optional<Hash> hash_in(const nlohmann::json& item) {
  const auto lfs = item.find("lfs");
  const bool is_large = lfs != item.end() && lfs->is_object();
  Hash hash{is_large ? Hash::Kind::sha256 : Hash::Kind::git_sha1,
            support::lower_case((is_large ? *lfs : item).value("oid", ""))};
  const std::size_t digits = is_large ? 64 : 40;
  if (hash.hex.size() != digits || hash.hex.find_first_not_of("0123456789abcdef") != std::string::npos)
    return std::nullopt;
  return hash;
}

void add_files(std::vector<RemoteFile>& files, const std::string& page) {
  const nlohmann::json listing = nlohmann::json::parse(page);
  for (const nlohmann::json& item : listing.get_ref<const nlohmann::json::array_t&>()) {
    if (item.at("type") != "file") continue;
    RemoteFile file{.path = item.at("path"), .bytes = item.at("size"), .hash = hash_in(item)};
    if (is_safe_path(file.path)) files.push_back(std::move(file));
  }
}

// The query of `<url?query>; rel="next"`. Only the query is taken, so the token goes to no host but the endpoint.
std::optional<std::string> next_query(const std::string& link) {
  const std::size_t relation = link.find("rel=\"next\"");
  if (relation == std::string::npos) return std::nullopt;
  const std::size_t end = link.rfind('>', relation);
  const std::size_t start = link.rfind('?', end);
  if (end == std::string::npos || start == std::string::npos) return std::nullopt;
  return link.substr(start, end - start);
}
}  // namespace

Repository::Repository(std::string name, OnNotice on_rate_limit)
    : name_(std::move(name)),
      endpoint_(support::environment_variable("HF_ENDPOINT").value_or("https://huggingface.co")),
      token_(find_access_token()),
      on_rate_limit_(std::move(on_rate_limit)) {
  while (endpoint_.ends_with('/')) endpoint_.pop_back();
  if (!endpoint_.starts_with("https://") && !endpoint_.starts_with("http://"))
    throw Error("HF_ENDPOINT is '" + endpoint_ + "', which is not a web address", "begin it with https://");
  files_ = list_files();
}

std::vector<std::string> Repository::paths() const {
  std::vector<std::string> paths(files_.size());
  std::ranges::transform(files_, paths.begin(), &RemoteFile::path);
  return paths;
}

const RemoteFile& Repository::file(const std::string& path) const {
  const auto found = std::ranges::find(files_, path, &RemoteFile::path);
  if (found != files_.end()) return *found;
  throw Error(fmt::format("{} has no {}", name_, path), "choose a repository with GGUF files instead");
}

std::vector<RemoteFile> Repository::list_files() const {
  const auto not_a_listing = [&] {
    return Error(fmt::format("{} did not answer with a list of the files of {}", endpoint_, name_),
                 "check HF_ENDPOINT, and whether a proxy or a sign-in page is in the way");
  };
  std::vector<RemoteFile> files;
  std::optional<std::string> query = "?recursive=true";
  for (std::size_t pages = 0; query; ++pages) {
    if (pages == most_pages) throw not_a_listing();
    std::string page;
    const HttpResult result = get({.url = fmt::format("{}/api/models/{}/tree/main{}", endpoint_, name_, *query),
                                   .on_bytes = [&](std::size_t offset, std::string_view bytes) {
                                     if (offset > most_page_bytes) throw not_a_listing();
                                     page += bytes;
                                   }});
    if (result.error_status || result.failure) throw explain(result);
    try {
      add_files(files, page);
    } catch (const nlohmann::json::exception&) {
      throw not_a_listing();
    }
    query = next_query(result.link);
  }
  return files;
}

HttpRequest Repository::request_for(const RemoteFile& file) const {
  return {.url = fmt::format("{}/{}/resolve/main/{}", endpoint_, name_, support::escape_url_path(file.path))};
}

HttpResult Repository::get_once(HttpRequest request) const {
  if (token_) request.token = token_->secret;
  HttpResult result = http_get(request);
  if (result.error_status != unauthorized || !token_ || !token_->is_from_login) return result;
  // A login that expired long ago should not keep the user from a public repository.
  request.token.reset();
  return http_get(request);
}

HttpResult Repository::get(const HttpRequest& request) const {
  std::chrono::seconds waited{0};
  for (std::chrono::seconds backoff{1};; backoff = std::min(2 * backoff, longest_backoff)) {
    HttpResult result = get_once(request);
    if (result.error_status != too_many_requests || !on_rate_limit_) return result;
    const std::chrono::seconds wait = std::max(result.retry_after, backoff);
    if (wait > most_waiting - waited) return result;
    std::string notice = fmt::format("Waiting {} s for the rate limit of {} (HTTP 429), and at most {} minutes in all.",
                                     wait.count(), endpoint_, most_waiting.count());
    if (!token_) notice += fmt::format(" For a higher limit, {}.", log_in);
    on_rate_limit_(notice);
    std::this_thread::sleep_for(wait);
    waited += wait;
  }
}

Error Repository::explain(const HttpResult& result) const {
  if (result.failure) {
    return {fmt::format("the connection to {} failed: {}", endpoint_, *result.failure),
            "check the network and run the command again, which goes on where it stopped"};
  }
  const long status = result.error_status.value();
  if (status == unauthorized || status == 403) {
    return {fmt::format("{} refused {} (HTTP {})", endpoint_, name_, status),
            token_ ? fmt::format("check the name, and that {} is valid and may read this repository", token_->origin)
                   : fmt::format("check the name, and for a private or gated repository {}", log_in)};
  }
  if (status == too_many_requests) {
    const auto seconds = result.retry_after.count();
    return {fmt::format("{} is limiting your requests (HTTP 429){}", endpoint_,
                        seconds > 0 ? fmt::format(" for another {} s", seconds) : ""),
            fmt::format("run the command again later, which goes on where it stopped{}",
                        token_ ? "" : fmt::format(", or {} for a higher limit", log_in))};
  }
  if (status == 404)
    return {fmt::format("{} does not have {} (HTTP 404)", endpoint_, name_), "check the name's spelling"};
  return {fmt::format("{} answered HTTP {} for {}", endpoint_, status, name_),
          "run the command again later, which goes on where it stopped"};
}
}  // namespace models
