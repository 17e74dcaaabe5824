#include "engine/hub/repository.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <utility>

#include "engine/hub/source.h"
#include "support/environment.h"
#include "support/text.h"
#include "support/url.h"

namespace engine::hub {
namespace {
using support::Error;

constexpr std::size_t most_pages = 200;
constexpr std::size_t most_page_bytes = std::size_t{16} << 20;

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

Repository::Repository(std::string name)
    : name_(std::move(name)),
      endpoint_(support::environment_variable("HF_ENDPOINT").value_or("https://huggingface.co")),
      token_(support::environment_variable("HF_TOKEN")) {
  while (endpoint_.ends_with('/')) endpoint_.pop_back();
  if (!endpoint_.starts_with("https://") && !endpoint_.starts_with("http://"))
    throw Error("HF_ENDPOINT is '" + endpoint_ + "', which is not a web address", "begin it with https://");
  // A token that was read from a file often ends in a line end.
  if (token_) std::erase_if(*token_, [](unsigned char c) { return c == ' ' || is_control(c); });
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
    const HttpResult result = http_get({.url = fmt::format("{}/api/models/{}/tree/main{}", endpoint_, name_, *query),
                                        .token = token_,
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
  return {.url = fmt::format("{}/{}/resolve/main/{}", endpoint_, name_, support::escape_url_path(file.path)),
          .token = token_};
}

Error Repository::explain(const HttpResult& result) const {
  if (result.failure) {
    return {fmt::format("the connection to {} failed: {}", endpoint_, *result.failure),
            "check the network and run the command again, which goes on where it stopped"};
  }
  const long status = result.error_status.value();
  if (status == 401 || status == 403) {
    return {fmt::format("{} refused {} (HTTP {})", endpoint_, name_, status),
            token_ ? "check the name, and that HF_TOKEN is valid and may read this repository"
                   : "check the name, and for a private or gated repository set HF_TOKEN"};
  }
  if (status == 404)
    return {fmt::format("{} does not have {} (HTTP 404)", endpoint_, name_), "check the name's spelling"};
  return {fmt::format("{} answered HTTP {} for {}", endpoint_, status, name_),
          "run the command again later, which goes on where it stopped"};
}
}  // namespace engine::hub
